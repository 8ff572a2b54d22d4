"""The time of tracker, identity and follower as a crowd grows: `crowd.py FASTESTDET_ONNX`."""

import sys
import time

import numpy as np

from c4_core.pose import Pose
from c4_core.rows import APPEARANCE, DETECTION, HYPOTHESIS, rows
from c4_detector import Detector
from c4_follower.motion import Motion
from c4_follower.states import State
from c4_io.program import configure_libraries
from c4_pipeline.pipeline import Pipeline
from c4_sim.hall import hall
from c4_sim.render import Renderer
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame
from c4_stereo.hypotheses import standing_boxes


def main(peer_file: str) -> None:
    configure_libraries()
    random, peer = np.random.default_rng(0), Detector.load(peer_file)
    renderer = Renderer(random)
    image, depth = renderer.render(hall(random))
    frame = Frame(0, image, Camera.pinhole(renderer.matrix, *renderer.size), depth)
    for count in 5, 10, 25, 50:
        stages = Pipeline({})
        stages.follower.enable(True)
        scene, times = stages.scenes.find(frame), []
        assert scene.ground
        row, column = np.divmod(np.arange(count), 7)
        homes = np.column_stack([3 + 1.1 * row, 0.9 * ((column + 3) % 7 - 3)])
        looks = random.normal(0, 0.3, (count, APPEARANCE))
        for step in range(300):
            places = homes + 0.3 * np.sin(step / 15) + random.normal(0, 0.03, homes.shape)
            boxes = standing_boxes(places, np.full(count, 1.7), scene.ground, frame.camera)
            seen = {"box": boxes, "position": places, "appearance": random.normal(looks, 0.02)}
            found = rows(DETECTION, count, range_sigma=0.12, score=0.9, **seen)
            hypotheses, motion = rows(HYPOTHESIS, count, **seen), Motion(Pose())
            start = time.perf_counter()
            peer.detect(image)  # which also leaves the caches as cold as a real frame would
            middle = time.perf_counter()
            tracks = stages.tracker.update(step / 15, found, hypotheses, motion)
            decision = stages.follower.step(step / 15, tracks, scene.obstacles, motion)
            times.append((middle - start, time.perf_counter() - middle))
        assert (len(tracks), decision.state) == (count, State.FOLLOWING)
        f, ours = 1000 * np.median(times, axis=0)
        print(f"{count:3} people: {ours:.2f} ms, {ours / f:.3f} F")


if __name__ == "__main__":
    main(sys.argv[1])
