"""The report of a synthesis run as one HTML page, with no script and nothing to fetch."""

from kireme.reports.charts import draw_chart
from kireme.reports.findings import Findings
from kireme.reports.templates import render


def render_report(findings: Findings) -> str:
    return render("run.html", run=findings, charts=list(map(draw_chart, findings.charts)))
