"""What stereo hypotheses do to false positives and recall: `hypotheses.py DATA FASTESTDET_ONNX`.

A third argument names the model, if it is not `default`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped, intersections
from c4_core.pose import Pose
from c4_detector import DEFAULT_THRESHOLD, Detector, scoring
from c4_detector.dataset import load_photos, read_image
from c4_io.replay.sources import open_source
from c4_sim.figures import read_cutout
from c4_sim.hall import outline
from c4_sim.render import WALL_TILES, Renderer
from c4_sim.textures import TEXELS
from c4_sim.world import Robot, Walker, World
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame
from c4_stereo.ranging import range_from_depth
from c4_stereo.scene import SceneFinder, SceneSettings, SearchArea
from c4_tools.replay import Replay

# Each frame, the boxes of the people who count, and of those who count neither way.
LabelledFrames = Iterator[tuple[Frame, Array, Array]]
CAMERA_HEIGHTS, SCENES_PER_HEIGHT = 30, 15
PEOPLE, PANELS = 2, 3  # in a scene
MIN_BAG_HEIGHT_PX = 105  # a shorter person in the stereo bag is beyond 8 m


def scenery(data: Path, peer: str, rng: np.random.Generator) -> list[Array]:
    """Squares of test photos, in which neither the labels nor the peer have anyone."""
    detector, squares = Detector.load(peer), []
    for photo in load_photos(data / "inria_test"):
        image = read_image(photo.path)
        people = np.vstack([photo.people, detector.detect(image, 0.2)[:, :4]])
        side = min(image.shape[:2]) * 2 // 3
        for x, y in rng.integers(0, np.subtract(image.shape[1::-1], side), (20, 2)):
            if not intersections(np.array([[x, y, side, side]]), people).any():
                squares.append(cv2.resize(image[y : y + side, x : x + side], (TEXELS, TEXELS)))
                break
    return squares


def rendered(data: Path, peer: str, panel_count: int) -> LabelledFrames:
    """Two cut-outs within 8 m, and up to three person-sized panels, before walls of photos."""
    rng = np.random.default_rng(0)
    squares = scenery(data, peer, rng)
    cutouts = [read_cutout(path) for path in sorted((data / "cutouts").glob("*.png"))]
    for _ in range(CAMERA_HEIGHTS):
        height = rng.uniform(0.4, 1.3)
        renderer = Renderer(rng, height)
        for _ in range(SCENES_PER_HEIGHT):
            chosen = [
                squares[index] for index in rng.integers(len(squares), size=WALL_TILES + PANELS)
            ]
            renderer.wallpaper = np.hstack(chosen[PANELS:])
            panels = [
                [cv2.cvtColor(square[:, 160:340], cv2.COLOR_BGR2BGRA)] for square in chosen[:PANELS]
            ]
            figures = [cutouts[index] for index in rng.permutation(len(cutouts))[:PEOPLE]] + panels
            wall_m = rng.uniform(4.5, 8.6)
            forward, heights_m = (
                rng.uniform(2.8, wall_m - 0.6, PEOPLE + PANELS),
                rng.uniform(1.55, 1.9, PEOPLE + PANELS),
            )
            left = forward * rng.permutation(np.linspace(-0.48, 0.48, PEOPLE + PANELS))
            paths = np.column_stack([forward, left])[:, None]
            walkers = [
                Walker(figure, path, np.zeros(1), height_m)
                for figure, path, height_m in zip(figures, paths, heights_m, strict=True)
            ]
            image, depth = renderer.render(
                World(outline(-1, -7, wall_m, 7), walkers[: PEOPLE + panel_count], Robot(Pose()))
            )
            zoom, widths_m = renderer.matrix[0, 0] / forward, 0.35 * heights_m
            boxes = (
                np.column_stack([-left - widths_m / 2, height - heights_m, widths_m, heights_m])
                * zoom[:, None]
            )
            boxes = clipped(boxes + np.r_[renderer.matrix[:2, 2], 0, 0], *renderer.size)
            camera = Camera.pinhole(renderer.matrix, *renderer.size)
            yield Frame(0, image, camera, depth), boxes[:PEOPLE], boxes[:0]


def recorded(data: Path) -> LabelledFrames:
    """The frames of the real stereo bag, with the people within 8 m."""
    truth = np.loadtxt(data / "bags/eth_bahnhof_stereo.gt.txt", delimiter=",")
    with open_source(data / "bags/eth_bahnhof_stereo", {}, Replay({}).decoder) as source:
        for number, frame in enumerate(source.frames, 1):
            assert isinstance(frame, Frame)
            labels = truth[truth[:, 0] == number]
            near = (labels[:, 6] > 0) & (labels[:, 5] >= MIN_BAG_HEIGHT_PX)
            yield frame, labels[near, 2:6], labels[~near, 2:6]


def compare(name: str, frames: LabelledFrames, detector: Detector) -> None:
    """Print recall and false positives without hypotheses, and with them."""
    results: tuple[list[tuple[Array, Array]], ...] = [], []
    for frame, people, ignored in frames:
        whole = guided = detector.detect(frame.image, 0.0)
        scene = SceneFinder(SceneSettings()).find(frame)
        if scene.search_area is SearchArea.HYPOTHESES:
            hypotheses = scene.hypotheses
            near = detector.detect(frame.image, 0.0, hypotheses["box"])
            placed = range_from_depth(near, hypotheses, frame.camera)
            guided = np.column_stack([placed["box"], placed["score"]])
        for kept, found in zip(results, (whole, guided), strict=True):
            kept.append((scoring.without_ignored(found, people, ignored), people))
    curves = [scoring.score(result) for result in results]
    recalls = [curve.at_threshold(DEFAULT_THRESHOLD)[0] for curve in curves]
    print(f"{name}: {curves[0].people} people in {curves[0].images} frames; without, then with")
    print("  found at the default threshold: {:.1%}, {:.1%}".format(*recalls))
    max_recall = min(curve.recall[-1] for curve in curves)
    for recall in sorted({r for r in (0.95, 0.98, 0.99, max_recall) if r <= max_recall}):
        false = [int((~c.hits[: np.argmax(c.recall >= recall)]).sum()) for c in curves]
        print(f"  false positives at {recall:.1%} found: {false[0]}, {false[1]}")


if __name__ == "__main__":
    detector = Detector.load(sys.argv[3] if sys.argv[3:] else "default")
    for panels in 0, PANELS:
        frames = rendered(Path(sys.argv[1]), sys.argv[2], panels)
        compare(f"simulated, {panels} panels", frames, detector)
    compare("stereo bag", recorded(Path(sys.argv[1])), detector)
