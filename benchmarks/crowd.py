"""The time of tracker, identity and follower as a crowd grows: `crowd.py FASTESTDET_ONNX`."""

import sys
import time
from dataclasses import replace

import numpy as np

from c4_core.pose import Pose
from c4_core.rows import APPEARANCE, DETECTION, HYPOTHESIS, rows
from c4_detector import Detector
from c4_follower.states import State
from c4_io.program import configure_libraries
from c4_pipeline import Result
from c4_pipeline.pipeline import Pipeline
from c4_sim.hall import hall
from c4_sim.render import Renderer
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame
from c4_stereo.hypotheses import standing_boxes
from c4_stereo.scene import SceneFinder, SceneSettings
from c4_tools.bench.stages import metered

TIMED_STAGES = "track", "identity", "control"


def main(peer_file: str, spent: dict[str, float]) -> None:
    """`spent` gathers the seconds of each stage as it runs."""
    configure_libraries()
    rng, peer = np.random.default_rng(0), Detector.load(peer_file)
    renderer = Renderer(rng)
    image, depth = renderer.render(hall(rng))
    frame = Frame(0, image, Camera.pinhole(renderer.matrix, *renderer.size), depth)
    scene = SceneFinder(SceneSettings()).find(frame)
    assert scene.ground
    for count in 5, 10, 25, 50:
        pipeline, times = Pipeline(("tracker", "follower"), autostart=True), []
        row, column = np.divmod(np.arange(count), 7)
        homes = np.column_stack([3 + 1.1 * row, 0.9 * ((column + 3) % 7 - 3)])
        descriptors = rng.normal(0, 0.3, (count, APPEARANCE))
        for step in range(300):
            places = homes + 0.3 * np.sin(step / 15) + rng.normal(0, 0.03, homes.shape)
            boxes = standing_boxes(places, np.full(count, 1.7), scene.ground, frame.camera)
            seen = {"box": boxes, "position": places, "appearance": rng.normal(descriptors, 0.02)}
            result = Result(
                step * 10**9 // 15,
                scene=replace(scene, hypotheses=rows(HYPOTHESIS, count, **seen)),
                detections=rows(DETECTION, count, range_sigma=0.12, score=0.9, **seen),
            )
            pipeline.add_odometry(result.stamp, Pose())
            start = time.perf_counter()
            peer.detect(image)  # which also leaves the caches as cold as a real frame would
            middle = time.perf_counter()
            spent.clear()
            pipeline.run(result)
            whole_s = time.perf_counter() - middle
            times.append((middle - start, sum(spent[name] for name in TIMED_STAGES), whole_s))
        assert (len(result.tracks), result.state) == (count, State.FOLLOWING)
        f, ours, whole = 1000 * np.median(times, axis=0)
        print(f"{count:3} people: {ours:.2f} ms, {ours / f:.3f} F; supervised, {whole / f:.3f} F")


if __name__ == "__main__":
    with metered() as stage_seconds:
        main(sys.argv[1], stage_seconds)
