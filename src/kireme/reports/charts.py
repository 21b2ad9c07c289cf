"""Line charts as SVG."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from kireme.reports.findings import Chart

COLOURS = ("#2a6fb0", "#d1702a", "#3b9464", "#8a5bb5", "#6b7280")
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "kireme",  # the same chart gives the same bytes
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def draw_chart(chart: Chart) -> str:
    """An `<svg>` element, fit for a file or for the middle of a page."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(5.4, 3.4), layout="constrained")
        axes = figure.subplots()
        axes.set_prop_cycle(color=COLOURS)
        for label, points in chart.curves.items():
            marker = "o" if len(points) < 20 else ""
            axes.plot(*zip(*points, strict=True), label=label, marker=marker, markersize=4)
        if chart.log_x:
            smallest = min(x for points in chart.curves.values() for x, _ in points if x)
            axes.set_xscale("symlog", linthresh=smallest)  # a logarithmic axis with a place for 0
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
        axes.set_title(chart.title, loc="left", fontweight="bold")
        axes.grid(axis="y", alpha=0.25)
        if len(chart.curves) > 1:
            figure.legend(loc="outside lower center", ncols=len(chart.curves), frameon=False)
        output = io.StringIO()
        figure.savefig(output, format="svg", metadata=dict.fromkeys(("Creator", "Date")))
    svg = output.getvalue()
    return svg[svg.index("<svg") :]
