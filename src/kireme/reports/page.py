"""The report of a synthesis run as one HTML page, with no script and nothing to fetch."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from kireme.reports.charts import draw_chart
from kireme.reports.findings import Findings


def render_report(findings: Findings) -> str:
    environment = Environment(
        loader=PackageLoader("kireme.reports", "."), autoescape=True, undefined=StrictUndefined
    )
    template = environment.get_template("run.html")
    return template.render(run=findings, charts=list(map(draw_chart, findings.charts)))
