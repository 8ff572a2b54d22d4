"""Plots a report of timings."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from c4_tools.bench.report import PEER, title

_MAX_COLUMNS = 3
_PANEL_WIDTH_IN, _PANEL_HEIGHT_IN = 4, 3.2
_LEGEND_WIDTH_IN, _MARGINS_HEIGHT_IN = 10, 1.3  # the margins hold the title and the legend
_TICKS_MS = 0.5, 1, 2, 5, 10, 20, 50, 100
_PAPER_MARKERS = "**^v+x"  # one for each of `report.PAPERS`
_ASSUMED_SIZE = 640, 480  # of a paper's time that comes with no size


def plot(summary: dict[str, Any], path: Path) -> None:
    """Plot each call's time against the image's size, with one panel for each case."""
    calls = [row for row in summary["rows"] if row["name"].startswith(("detect", "whole"))]
    names = list(dict.fromkeys(row["name"] for row in calls))
    cases = list(dict.fromkeys(row["case"] for row in calls))
    # A case that was timed at only one size has no curve, so it is shown only if none has.
    cases = [case for case in cases if sum(r["case"] == case for r in calls) > len(names)] or cases
    size_labels = {np.prod(row["size"]): "{}x{}".format(*row["size"]) for row in calls}
    columns = min(len(cases), _MAX_COLUMNS)
    panel_rows = math.ceil(len(cases) / columns)
    width_in = max(_PANEL_WIDTH_IN * columns, _LEGEND_WIDTH_IN)
    height_in = _PANEL_HEIGHT_IN * panel_rows + _MARGINS_HEIGHT_IN
    figure = Figure(figsize=(width_in, height_in), layout="constrained")
    panels = figure.subplots(panel_rows, columns, sharey=True, squeeze=False).ravel()
    for panel in panels[len(cases) :]:
        panel.set_visible(False)
    for case, panel in zip(cases, panels, strict=False):
        panel.set(xscale="log", yscale="log", title=case)
        for name in names:
            rows = [row for row in calls if (row["case"], row["name"]) == (case, name)]
            pixels = [np.prod(row["size"]) for row in rows]
            style = "k--" if name == PEER else "o-"
            panel.plot(pixels, [row["median_ms"] for row in rows], style, label=name)
        for paper, marker in zip(summary["papers"], _PAPER_MARKERS, strict=True):
            is_embedded = paper["size"] is None  # as only the times on the paper's robot are
            if is_embedded == summary["simulated"]:
                pixels = [np.prod(paper["size"] or _ASSUMED_SIZE)]
                label = f"paper: {paper['what']}"
                panel.plot(pixels, paper["ms"], marker, color="grey", label=label)
        panel.set_xticks(list(size_labels), list(size_labels.values()), fontsize=8)
        panel.minorticks_off()
        panel.set_yticks(_TICKS_MS)
        panel.yaxis.set_major_formatter(ScalarFormatter())
        panel.grid(alpha=0.3)
    handles, labels = panels[0].get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
    figure.supylabel("ms a frame")
    figure.suptitle(title(summary), fontsize=10)
    figure.savefig(path, dpi=90)
