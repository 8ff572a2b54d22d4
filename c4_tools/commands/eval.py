"""`c4 eval`: scores a model on a folder of labelled photos, and plots its curve."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import cv2
from matplotlib.figure import Figure
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector import DEFAULT_THRESHOLD, Detector, cutoff, scoring
from c4_detector.dataset import load_photos, read_image


def run(options: Namespace) -> int:
    """Run the command, and return its exit status."""
    detector, photos = Detector.load(options.model, options.min_height), load_photos(options.folder)

    def labelled() -> Iterator[tuple[Array, Array]]:
        for photo in tqdm(photos, "scoring", leave=False, disable=None):
            image = read_image(photo.path)
            yield (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if options.grey else image), photo.people

    curve = scoring.score((detector.detect(image, 0.0), people) for image, people in labelled())
    recall, fppi = curve.at_threshold(DEFAULT_THRESHOLD)
    print(curve.summary)
    print(f"at the default threshold: {recall:.1%} found, {fppi:.2f} FPPI")
    head, legs = cutoff.cut_off_recall(detector, labelled(), curve.threshold_at(cutoff.FPPI))
    print(
        f"at {cutoff.FPPI} FPPI: {head:.1%} found with the head cut off, {legs:.1%} with the legs"
    )
    _plot(curve, Path(options.model).stem, options.folder.resolve().name, options.plot)
    print(f"wrote {options.plot}")
    return 0


def _plot(curve: scoring.Curve, model: str, photos: str, path: Path) -> None:
    """Write the plot of miss rate against false positives per image."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.set(xscale="log", yscale="log", xlim=(0.01, 10), ylim=(0.01, 1))
    axes.plot(curve.fppi, 1 - curve.recall, drawstyle="steps-post")
    ticks = 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1
    axes.set_yticks(ticks, [f"{tick:.0%}" for tick in ticks])
    axes.set(xlabel="false positives per image", ylabel="missed")
    axes.set_title(f"{model} on {photos}: miss rate {curve.miss_rate:.1%}", parse_math=False)
    axes.grid(alpha=0.4)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120, format=None if path.suffix[1:] in ("svg", "pdf") else "png")
