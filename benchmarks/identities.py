"""IDF1 of a replay's tracks: `identities.py TRUTH.gt.txt tracks.txt`."""

import sys

import motmetrics
import numpy as np

from c4_core.boxes import iou


def main(truth_file: str, tracks_file: str) -> None:
    truth, tracks = (np.loadtxt(name, delimiter=",", ndmin=2) for name in (truth_file, tracks_file))
    truth, events = truth[truth[:, 6] > 0], motmetrics.MOTAccumulator(auto_id=True)
    for frame in np.union1d(truth[:, 0], tracks[:, 0]):
        people, found = truth[truth[:, 0] == frame], tracks[tracks[:, 0] == frame]
        overlap = iou(people[:, 2:6], found[:, 2:6])
        events.update(people[:, 1], found[:, 1], np.where(overlap >= 0.5, 1 - overlap, np.nan))
    names = ["idf1", "mota", "recall", "precision", "num_switches"]
    print(motmetrics.metrics.create().compute(events, metrics=names).to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
