"""The doctor's checks that run the pipeline on some frames."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from statistics import median
from typing import Any

import numpy as np

from c4_bringup.embedded import slowdown
from c4_detector import Detector
from c4_follower.navigation.controller import ControlSettings
from c4_follower.navigation.safety import SafetySettings
from c4_io.messages.cameras import CameraSettings
from c4_io.replay.frames import FootageSettings, frames_from
from c4_pipeline import Pipeline, Pose, Reason, Result, State
from c4_stereo.ranging import depths_in, range_from_box
from c4_tools.doctor.clocks import Clocks
from c4_tools.doctor.findings import Findings
from c4_tools.replay import Replay

FRAMES = 30
WAIST_M = 1.0  # with less of a person in view than this, the detector loses them
MAX_SKIPPED_SHARE = 0.25
DEPTH_RATIO_LIMITS = 0.45, 2.2  # of a person's depth to the range that their size gives


@dataclass
class _Summary:
    """What the pipeline made of the frames."""

    last: Result | None = None
    cpu_seconds: list[float] = field(default_factory=list)
    with_people: int = 0
    with_floor: int = 0
    blocked: Counter[str] = field(default_factory=Counter)  # by cause


def check_frames(
    findings: Findings,
    values: Mapping[str, Any],
    camera: CameraSettings,
    topics: Mapping[str, str],
    arrivals: Iterable[tuple[str, Callable[[], Any]]],
    clocks: Clocks,
) -> None:
    """Run the pipeline on `arrivals`, and report what would keep the robot from following.

    `clocks` must have been given each message by the time that it is read.
    """
    _check_inputs(findings, values, camera, topics)
    replay = Replay(values)
    frames = frames_from(arrivals, camera, topics, replay.decoder, FootageSettings.pick(values))
    summary = _summarise(replay.results(islice(frames, FRAMES)))
    count, last, pipeline = len(summary.cpu_seconds), summary.last, replay.pipeline
    for cause, skipped in replay.skipped.items():
        (findings.problem if skipped > MAX_SKIPPED_SHARE * count else findings.note)(cause)
    timeout_s = pipeline.settings(SafetySettings).input_timeout
    clocks.check(findings, topics, timeout_s)
    if last is None:
        findings.problem(str(replay.why_no_results()))
        return

    findings.ok(f"the camera is at {replay.decoder.describe_camera()}")
    if pipeline.mount.pan and last.robot_pose.pan is None:
        findings.problem(f"no joint is named {pipeline.mount.pan_joint}: set pan_joint")
    if replay.decoder.camera_warning:
        findings.note(replay.decoder.camera_warning)
    if camera.has_depth and _check_depth_unit(findings, last, values):
        if summary.with_floor <= count / 2:
            findings.problem(
                "no floor is in view: tilt the camera down, or face clear floor; "
                "else the depth's unit is wrong"
            )
        elif not len(last.scene.obstacles):
            findings.problem("depth measures nothing ahead: clear the view, or check the camera")
        _check_view(findings, last, pipeline)
    _check_scans(findings, pipeline)
    if last.reason is Reason.SCAN_UNUSABLE:
        findings.problem(last.message)
    if summary.blocked and not findings.problems:
        ((cause, blocked),) = summary.blocked.most_common(1)
        findings.note(f"the robot would be blocked in {blocked} of {count} frames: {cause}")

    _check_speed(findings, median(summary.cpu_seconds), clocks.period_s, timeout_s)
    if summary.with_people:
        findings.ok(f"someone is tracked in {summary.with_people} of {count} frames")
    else:
        findings.note("no one was seen: stand 2 to 3 m in front of the camera to check")


def _summarise(results: Iterable[Result]) -> _Summary:
    summary, started = _Summary(), time.thread_time()
    for result in results:
        summary.last = result
        summary.cpu_seconds.append((time.thread_time() - started) * slowdown())
        summary.with_people += len(result.tracks) > 0
        summary.with_floor += result.scene.ground is not None
        if result.state is State.BLOCKED:
            summary.blocked[result.message] += 1
        started = time.thread_time()
    return summary


def _check_inputs(
    findings: Findings, values: Mapping[str, Any], camera: CameraSettings, topics: Mapping[str, str]
) -> None:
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


def _check_depth_unit(findings: Findings, result: Result, values: Mapping[str, Any]) -> bool:
    """Compare people's depth with their size. Returns False if the depth's unit is wrong."""
    frame, cloud = result.frame, result.scene.cloud
    if not (frame and cloud):
        return True
    people = Detector.load(values.get("model", "default")).detect(frame.image)
    if not len(people):
        return True
    by_size = range_from_box(people, frame)["position"][:, 0]
    ratios = depths_in(people, cloud, frame.camera) / by_size
    ratios = ratios[np.isfinite(ratios)]
    lowest, highest = DEPTH_RATIO_LIMITS
    if not len(ratios) or ((ratios > lowest) & (ratios < highest)).any():
        return True
    findings.problem(
        f"depth units: people's depth is {np.median(ratios):.2g} times the range that their size "
        "gives. Publish 16UC1 in millimetres or 32FC1 in metres, or check a pair's baseline"
    )
    return False


def _check_scans(findings: Findings, pipeline: Pipeline) -> None:
    radius = pipeline.settings(SafetySettings).robot_radius
    for laser in pipeline.robot_state.lasers.values():
        rays, base_from_sensor = laser.scan.rays(), laser.scan.base_from_sensor or Pose()
        if (np.hypot(*base_from_sensor.apply(rays.ends[rays.hit]).T) < radius).any():
            findings.problem(
                "the laser sees something within robot_radius, such as the robot itself: "
                "filter the scan, or set scan_topic:=none"
            )


def _check_view(findings: Findings, result: Result, pipeline: Pipeline) -> None:
    """Check that the camera sees a person up to the waist at the following distance."""
    if not ((ground := result.scene.ground) and result.frame):
        return
    tilt = f"{abs(math.degrees(ground.pitch)):.0f}° {'down' if ground.pitch > 0 else 'up'}"
    findings.ok(f"the floor is {ground.height:.2f} m under the camera, which looks {tilt}")
    camera, distance = result.frame.camera, pipeline.settings(ControlSettings).follow_distance
    forward, _, up = ground.axes @ camera.rays(np.array([[camera.width / 2, 0]]))[0]
    top = ground.height + (distance - pipeline.mount.camera_x) * up / forward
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
