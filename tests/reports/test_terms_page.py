"""The page of terms, in a real browser."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from kireme.formats.word_lists import read_word_list
from kireme.reports.terms_page import render_terms
from kireme.terms.finding import Term

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and its driver")

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- &amp; {{ 1 }}"
TERMS = [
    Term(f"語{number}", 50_000 - number, number % 100 / 100, [("前の文と", "と後の文")] * 3)
    for number in range(49_998)
] + [Term("ＱＸ7エンジン", 1, 1.0, [("", "")]), Term(MARKUP, 1, 0.5, [(MARKUP, MARKUP)])]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "terms.html").write_text(render_terms(TERMS, MARKUP), "utf-8")
    return folder


@pytest.fixture(scope="module")
def browser(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
        yield browser


@pytest.fixture
def find(browser, folder):
    browser.get((folder / "terms.html").as_uri())
    yield lambda selector: browser.find_element("css selector", selector)
    assert browser.get_log("browser") == []  # no script failed, and nothing was fetched


def test_paging_and_sorting_fifty_thousand_terms(find):
    assert find("#status").text == "1–100 of 50,000"
    find("#next").click()
    assert find("tbody label").text == "語100"
    find("[data-key=confidence]").click()
    assert find("tbody label").text == "ＱＸ7エンジン"
    find("[data-key=count]").click()
    assert find("tbody label").text == "語0"
    find("[data-key=count]").click()
    assert find("tbody label").text == "ＱＸ7エンジン"


def test_markup_stays_text(find, browser):
    find("#search").send_keys("<IMG")
    assert find("tbody label").text == find("mark").text == MARKUP
    assert find(".before").get_attribute("textContent") == MARKUP
    assert MARKUP in browser.title
    assert not browser.find_elements("css selector", "img")


def test_ticks_outlast_a_search_and_download_as_user_words(find, browser, folder):
    find("tbody input").click()
    find("#search").send_keys("qx7")
    find("tbody label").click()
    find("#search").clear()
    find("#search").send_keys("語4999")
    find("#tick").click()
    find("tbody input").click()
    find("#download").click()
    WebDriverWait(browser, 30, 0.1).until(lambda _: (folder / "user-words.txt").exists())
    expected = ["語0", *(f"語4999{digit}" for digit in range(8)), "ＱＸ7エンジン"]
    assert read_word_list(folder / "user-words.txt") == expected
