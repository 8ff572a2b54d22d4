"""Miss rate against time, ours beside the peers': `accuracy.py DATA FASTESTDET_ONNX PLOT`."""

import sys
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from c4_core.boxes import clipped, intersections
from c4_detector import MIN_HEIGHT, Detector, scoring
from c4_detector.dataset import load_photos, read_image
from c4_detector.model_file import SHIPPED
from c4_io.footage import open_footage

STREET_FRAME_STEP = 5
MIN_VISIBLE_SHARE = 0.5
# F is FastestDet's time on a frame. These peers are not run here: their time in F and miss rate in
# per cent were measured on the same kind of CPU, where F is `F_MS`.
F_MS = 5.8
OTHER_PEERS = {
    "C4, the authors' C++": (45 / F_MS, 58.5),
    "OpenCV HOG": (128 / F_MS, 46.3),
    "ACF": (12 / F_MS, 17.5),
    "YOLOv5n": (13 / F_MS, 7.3),
    "NanoDet-Plus": (21 / F_MS, 6.0),
}


def time_in_f(detector: Detector, peer: Detector, data: Path) -> float:
    """The ratio of their median CPU times, as they take turns on each frame of a crowded street."""
    cv2.setNumThreads(1)
    times = []
    for image in open_footage(data / "videos/eth_crossing.mp4").images:
        for timed in detector, peer:
            started = time.thread_time()
            timed.detect(image)
            times.append(time.thread_time() - started)
    return float(np.median(times[::2]) / np.median(times[1::2]))


def street_curve(detector: Detector, data: Path) -> scoring.Curve:
    """The detector's curve on every fifth frame of a street video.

    Its labels include hidden people. Those who are over half covered by someone nearer, or mostly
    out of frame, count neither way.
    """
    truth = np.loadtxt(data / "videos/adl_rundle_6.gt.txt", delimiter=",")
    frames = enumerate(open_footage(data / "videos/adl_rundle_6.mp4").images, 1)
    results = []
    for number, image in islice(frames, 0, None, STREET_FRAME_STEP):
        whole = truth[truth[:, 0] == number, 2:6]
        people = clipped(whole, image.shape[1], image.shape[0])
        nearer = whole[:, 3] > whole[:, 3:]
        visible_area = people[:, 2:].prod(axis=1) - (intersections(people, people) * nearer).sum(
            axis=1
        )
        visible = (visible_area > MIN_VISIBLE_SHARE * whole[:, 2:].prod(axis=1)) & (
            people[:, 3] >= MIN_HEIGHT
        )
        found = detector.detect(image, 0.0)
        counted = scoring.without_ignored(found, people[visible], people[~visible])
        results.append((counted, people[visible]))
    return scoring.score(results)


def main(data: Path, peer: str, plot: str) -> None:
    """Score and time each model, print the figures, and plot them."""
    photos, measured = load_photos(data / "inria_test"), {}
    for name, model in ({name: name for name in SHIPPED} | {"FastestDet": peer}).items():
        detector = Detector.load(model)
        curve = scoring.score((detector.detect(read_image(p.path), 0.0), p.people) for p in photos)
        print(f"{name}: {curve.summary}\n{name}, street: {street_curve(detector, data).summary}")
        ratio = 1.0 if model == peer else time_in_f(detector, Detector.load(peer), data)
        print(f"{name}: {ratio:.2f} F")
        measured[name] = ratio, 100 * curve.miss_rate

    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, point in (measured | OTHER_PEERS).items():
        colour = "tab:red" if name in SHIPPED else "dimgrey"
        axes.loglog(*point, "o", color=colour, fillstyle="full" if name in measured else "none")
        axes.annotate(name, point, xytext=(0, 7), textcoords="offset points", ha="center")
    axes.set_xticks([0.5, 1, 2, 5, 10, 20], ["0.5", "1", "2", "5", "10", "20"])
    axes.set_yticks([5, 10, 20, 40, 80], ["5%", "10%", "20%", "40%", "80%"])
    axes.minorticks_off()
    axes.set(xlim=(0.35, 35), xlabel="time for 640x480, as a multiple of FastestDet's")
    axes.set(ylabel="miss rate on INRIA's test photos", title="Lower left is better")
    axes.grid(alpha=0.3)
    figure.savefig(plot, dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
