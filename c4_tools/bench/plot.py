"""Timings as a plot."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from c4_tools.bench.report import PEER, title


def plot(figures: dict[str, Any], path: Path) -> None:
    """Each call's time against the image's size, with one panel a case."""
    calls = [row for row in figures["rows"] if row["name"].startswith(("detect", "whole"))]
    cases, names = (list(dict.fromkeys(row[key] for row in calls)) for key in ("case", "name"))
    cases = [case for case in cases if sum(r["case"] == case for r in calls) > len(names)] or cases
    ticks = {np.prod(row["size"]): "{}x{}".format(*row["size"]) for row in calls}
    columns = min(len(cases), 3)
    lines = -(-len(cases) // columns)
    figure = Figure(figsize=(max(4 * columns, 10), 3.2 * lines + 1.3), layout="constrained")
    panels = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
    for panel in panels[len(cases) :]:
        panel.set_visible(False)
    for case, panel in zip(cases, panels, strict=False):
        panel.set(xscale="log", yscale="log", title=case)
        for name in names:
            rows = [row for row in calls if (row["case"], row["name"]) == (case, name)]
            pixels = [np.prod(row["size"]) for row in rows]
            style = "k--" if name == PEER else "o-"
            panel.plot(pixels, [row["median_ms"] for row in rows], style, label=name)
        for paper, mark in zip(figures["papers"], "**^v+x", strict=True):
            if figures["simulated"] != bool(paper["size"]):
                pixels = [np.prod(paper["size"] or (640, 480))]
                panel.plot(pixels, paper["ms"], mark, color="grey", label=f"paper: {paper['what']}")
        panel.set_xticks(list(ticks), list(ticks.values()), fontsize=8)
        panel.minorticks_off()
        panel.set_yticks([0.5, 1, 2, 5, 10, 20, 50, 100])
        panel.yaxis.set_major_formatter(ScalarFormatter())
        panel.grid(alpha=0.3)
    handles, labels = panels[0].get_legend_handles_labels()
    legend = dict(zip(labels, handles, strict=True))
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=3, frameon=False)
    figure.supylabel("ms a frame")
    figure.suptitle(title(figures), fontsize=10)
    figure.savefig(path, dpi=90)
