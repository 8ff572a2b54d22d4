"""Checks that run the pipeline on some of the frames."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from statistics import median
from typing import Any

import numpy as np

from c4_bringup.embedded import slowdown
from c4_core.arrays import Array
from c4_detector import Detector
from c4_follower.states import State
from c4_io.messages.cameras import CameraSettings
from c4_io.replay.frames import FootageSettings, frames_from
from c4_pipeline.pipeline import Result
from c4_stereo.depth import cloud_of
from c4_stereo.frame import Frame
from c4_stereo.ranging import depths_in, range_from_box
from c4_tools.doctor.clocks import Clocks
from c4_tools.doctor.findings import Findings
from c4_tools.replay import Replay

FRAMES = 30
WAIST_M = 1.0  # with less of a person in view than this, the detector loses them


def examine(
    findings: Findings,
    values: Mapping[str, Any],
    camera: CameraSettings,
    topics: Mapping[str, str],
    arrivals: Iterable[tuple[str, Callable[[], Any]]],
    clocks: Clocks,
) -> None:
    """`clocks` has seen `arrivals` by the time that they have been read."""
    if "camera_info" not in topics and not camera.calibration:
        findings.problem(
            f"{topics['image']} has no calibration: publish its CameraInfo, or give calibration:="
        )
    if not (camera.has_depth or "scan" in topics or values.get("drive_blind")):
        findings.problem(
            "nothing senses obstacles: add depth or a laser scan, or set drive_blind:=true"
        )
    if "odom" not in topics:
        findings.note("there is no odometry, so the gap will grow with speed: set odom_topic")
    replay = Replay(values)
    frames = frames_from(arrivals, camera, topics, replay.senses, FootageSettings.pick(values))
    last, costs, people, floors = None, [], 0, 0
    hindrances: Counter[str] = Counter()
    started = time.thread_time()
    for last in replay.results(islice(frames, FRAMES)):
        costs.append((time.thread_time() - started) * slowdown())
        people += bool(len(last.tracks))
        floors += bool(last.scene.ground)
        if last.decision and last.decision.state is State.BLOCKED:
            hindrances[last.decision.reason] += 1
        started = time.thread_time()
    for cause, count in replay.skipped.items():
        (findings.problem if count > len(costs) / 4 else findings.note)(cause)
    timeout_s = replay.pipeline.follower.safety.input_timeout
    clocks.check(findings, topics, timeout_s)
    if last is None:
        findings.problem(str(replay.why_nothing()))
        return

    findings.ok(f"the camera is at {replay.senses.describe_camera()}")
    if replay.senses.mount.pan and last.motion.pan is None:
        findings.problem(f"no joint is named {replay.senses.mount.pan_joint}: set pan_joint")
    if replay.senses.adrift:
        findings.note(replay.senses.adrift)
    if camera.has_depth and last.frame and _check_scale(findings, last.frame, values):
        if floors <= len(costs) / 2:
            findings.problem(
                "no floor is in view: tilt the camera down, or face clear floor; "
                "else the depth's unit is wrong"
            )
        elif last.scene.obstacles is not None and not len(last.scene.obstacles):
            findings.problem("depth measures nothing ahead: clear the view, or check the camera")
        _check_view(findings, last, replay)
    if (scan := replay.senses.scan(last.stamp)) is not None:
        _check_scan(findings, scan, replay)
    for reason, count in hindrances.most_common(1) if not findings.problems else ():
        findings.note(f"the robot would be blocked in {count} of {len(costs)} frames: {reason}")
    _check_speed(findings, median(costs), clocks.period_s, timeout_s)
    if people:
        findings.ok(f"someone is tracked in {people} of {len(costs)} frames")
    else:
        findings.note("no one was seen: stand 2 to 3 m in front of the camera to check")


def _check_scale(findings: Findings, frame: Frame, values: Mapping[str, Any]) -> bool:
    """People are of a known size, so they show depth that is in the wrong unit."""
    people, cloud = (
        Detector.load(values.get("model", "default")).detect(frame.image),
        cloud_of(frame),
    )
    if not (len(people) and cloud):
        return True
    ratios = (
        depths_in(people, cloud, frame.camera) / range_from_box(people, frame)["position"][:, 0]
    )
    ratios = ratios[np.isfinite(ratios)]
    if not len(ratios) or ((ratios > 0.45) & (ratios < 2.2)).any():
        return True
    findings.problem(
        f"depth units: people's depth is {np.median(ratios):.2g} times the range that their size "
        "gives. Publish 16UC1 in millimetres or 32FC1 in metres, or check a pair's baseline"
    )
    return False


def _check_scan(findings: Findings, scan: Array, replay: Replay) -> None:
    ends = replay.senses.mount.base_from_scan.apply(scan["position"][scan["top"] > 0])
    if (np.hypot(*ends.T) < replay.pipeline.follower.safety.robot_radius).any():
        findings.problem(
            "the laser sees something within robot_radius, such as the robot itself: "
            "filter the scan, or set scan_topic:=none"
        )


def _check_view(findings: Findings, result: Result, replay: Replay) -> None:
    if not ((ground := result.scene.ground) and result.frame):
        return
    tilt = f"{abs(math.degrees(ground.pitch)):.0f}° {'down' if ground.pitch > 0 else 'up'}"
    findings.ok(f"the floor is {ground.height:.2f} m under the camera, which looks {tilt}")
    camera, distance = result.frame.camera, replay.pipeline.follower.control.follow_distance
    forward, _, up = ground.axes @ camera.rays(np.array([[camera.width / 2, 0]]))[0]
    top = ground.height + (distance - replay.senses.mount.camera_x) * up / forward
    if top < WAIST_M:
        findings.problem(
            f"the camera is too low: at {distance:g} m it sees a person only up to {top:.2f} m. "
            f"Raise it by {WAIST_M - top:.2f} m, tilt it up, or increase follow_distance"
        )


def _check_speed(
    findings: Findings, cost_s: float, period_s: float | None, timeout_s: float
) -> None:
    cost = f"a frame takes {1000 * cost_s:.0f} ms on this CPU"
    remedy = "use smaller images, or run the detector on another machine"
    if cost_s > timeout_s / 2:
        findings.problem(f"the CPU is too slow: {cost}, so the robot would keep stopping: {remedy}")
    elif period_s and cost_s > period_s:
        findings.note(f"{cost}, so some frames will be dropped: {remedy}")
    else:
        findings.ok(cost)
