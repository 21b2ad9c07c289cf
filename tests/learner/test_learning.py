import pytest

from kireme.errors import KiremeError
from kireme.evaluation.scores import score_segmenter
from kireme.learner import LearnerConfig, SmallCorpusWarning, learn
from tests.learner import made_up

TEXT = made_up.lines(2000)
HELD_OUT = made_up.sentences(200, seed=1)


def f1(tagger, gold=HELD_OUT):
    return score_segmenter(tagger, gold).word.f1


def saved(tagger, path):
    tagger.save(path, overwrite=True)
    return path.read_bytes()


def test_recovers_a_made_up_language():
    assert f1(learn(TEXT)) > 95


def test_symbols_lets_letters_digits_and_punctuation_form_words():
    alphabet = sorted(set("".join(TEXT)))
    cipher = dict(zip(map(ord, alphabet), [*range(33, 127), *range(192, 400)], strict=False))
    gold = [[word.translate(cipher) for word in words[:-1]] for words in HELD_OUT]
    assert f1(learn([line[:-1].translate(cipher) for line in TEXT], symbols=True), gold) > 90


def test_one_huge_line_is_as_good_as_many():
    assert f1(learn(["".join(TEXT)])) > 95


def test_a_huge_line_without_punctuation():
    gold = [words[:-1] for words in HELD_OUT]
    assert f1(learn(["".join(TEXT).replace("。", "")]), gold) > 90


def test_copies_of_a_line_change_nothing(tmp_path):
    notice = "この記事の無断転載を禁じます。"
    once, often = (learn(TEXT + [notice] * copies) for copies in (1, 20_000))
    assert saved(once, tmp_path / "model") == saved(often, tmp_path / "model")
    assert len(often.segment(notice)) > 2


def test_the_seed_decides_the_bytes_and_threads_do_not(tmp_path):
    config = LearnerConfig(shard_units=10_000, rounds=3)
    one, three, other_seed = (
        saved(learn(TEXT, seed=seed, threads=threads, config=config), tmp_path / "model")
        for seed, threads in [(0, 1), (0, 3), (1, 1)]
    )
    assert one == three != other_seed


def test_shards_learn_one_language():
    assert f1(learn(made_up.lines(4000), config=LearnerConfig(shard_units=20_000))) > 95


@pytest.mark.parametrize("symbols", [False, True])
@pytest.mark.parametrize(
    "lines",
    [
        ["猫が寝る。", "犬が走る。"],
        ["猫"],
        ["。"],
        ["abc 123"],
        ["あ" * 1000],
        ["\ud800猫\0が"],
        ["\u0301"],
    ],
)
def test_tiny_corpora_warn_and_give_a_working_model(lines, symbols):
    with pytest.warns(SmallCorpusWarning, match="small"):
        tagger = learn(lines, symbols=symbols)
    assert "".join(tagger.segment("猫が走る。")) == "猫が走る。"


def test_progress_rises_to_one_and_nothing_is_printed(capsys):
    fractions = []
    learn(TEXT, config=LearnerConfig(rounds=2), progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1
    assert capsys.readouterr() == ("", "")


def test_bad_arguments_are_named():
    with pytest.raises(KiremeError, match="empty"):
        learn(["", " \u3000"])
    with pytest.raises(TypeError, match="not one string"):
        learn("猫が寝る。")
    with pytest.raises(ValueError, match="threads"):
        learn(TEXT, threads=0)
    with pytest.raises(ValueError, match="rounds"):
        LearnerConfig(rounds=0)


def test_a_run_of_a_script_that_the_corpus_lacks_is_one_word():
    words = made_up.sentences(1, seed=1)[0]
    words[1:1] = ["мир", "안녕하세요", "カタカナ"]
    assert learn(TEXT, config=LearnerConfig(rounds=4)).segment("".join(words)) == words
