"""Pictures of what the pipeline sees: the camera's view beside a plan view."""

import math

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_core.rows import ends_at_drop, ends_at_obstacle, visible
from c4_pipeline.result import Result
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame
from c4_stereo.ground import Ground

Colour = tuple[int, int, int]
GROUND, HYPOTHESIS, DETECTION = (255, 220, 60), (0, 200, 255), (255, 255, 255)
TRACK, TARGET, OBSTACLE, GRID = (255, 140, 220), (80, 230, 80), (170, 170, 170), (70, 66, 62)
DROP = 60, 60, 255
LEGEND = {
    "ground": GROUND,
    "hypothesis": HYPOTHESIS,
    "detection": DETECTION,
    "track": TRACK,
    "target": TARGET,
}
HEIGHT, PLAN_WIDTH = 480, 400  # pixels
HORIZON_M = 1000
PLAN_PIXELS_PER_M, PLAN_ROBOT = 44, (PLAN_WIDTH // 2, HEIGHT - 56)


def in_colour(image: Array) -> Array:
    """A BGR copy to draw on."""
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()


def draw_text(image: Array, text: str, x: float, y: float, colour: Colour = DETECTION) -> None:
    """Write text on a dark strip, which is moved if it would leave the picture."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.48, 1)
    left = round(max(min(x, image.shape[1] - width - 2), 2))
    base = round(min(max(y, height + 4), image.shape[0] - 5))
    cv2.rectangle(
        image, (left - 2, base - height - 3), (left + width + 1, base + 4), (32, 30, 28), -1
    )
    cv2.putText(image, text, (left, base), cv2.FONT_HERSHEY_SIMPLEX, 0.48, colour, 1, cv2.LINE_AA)


def draw_box(image: Array, box: Array, colour: Colour, thickness: int, label: str = "") -> None:
    """Outline an x, y, w, h box, with a label over it."""
    x, y, w, h = np.clip(box[:4], -1e4, 1e4).tolist()
    cv2.rectangle(image, (round(x), round(y)), (round(x + w), round(y + h)), colour, thickness)
    if label:
        draw_text(image, label, x, y - 6, colour)


def draw_result(frame: Frame, result: Result, base_from_camera: Pose) -> Array:
    """Draw the annotated camera view beside a plan view."""
    return np.hstack([_camera_view(frame, result), _plan_view(frame, result, base_from_camera)])


def track_colour(result: Result, track_id: int) -> Colour:
    return TARGET if result.target == track_id else TRACK


def _camera_view(frame: Frame, result: Result) -> Array:
    """The image with the ground plane, the hypotheses, the tracks and the detections on it."""
    zoom = HEIGHT / frame.camera.height
    width = max(2 * round(frame.camera.width * zoom / 2), 2)  # video codecs need even sides
    view = in_colour(cv2.resize(frame.image, (width, HEIGHT)))
    if result.scene.ground:
        _draw_ground(view, result.scene.ground, frame.camera, zoom)
    for box in result.scene.hypotheses["box"]:
        draw_box(view, box * zoom, HYPOTHESIS, 1)
    for track in visible(result.tracks):
        label = f"{track['id']}: {math.hypot(*track['position']):.1f} m"
        draw_box(
            view, track["box"] * zoom + (-3, -3, 6, 6), track_colour(result, track["id"]), 2, label
        )
    for box in result.detections["box"]:
        draw_box(view, box * zoom, DETECTION, 1)
    for place, (name, colour) in zip((6, 68, 160, 242, 292), LEGEND.items(), strict=True):
        draw_text(view, name, place, HEIGHT, colour)
    return view


def _draw_ground(view: Array, ground: Ground, camera: Camera, zoom: float) -> None:
    """Draw the horizon, and arcs on the ground every 2 m."""
    bearings = np.linspace(-1.1, 1.1, 30)
    for metres in 2, 4, 6, HORIZON_M:
        arc = ground.to_optical(metres * np.c_[np.cos(bearings), np.sin(bearings)])
        pixels = np.clip(camera.project(arc) * zoom, -1e4, 1e4).round().astype(np.int32)
        cv2.polylines(view, [pixels], False, GROUND, 2 if metres == HORIZON_M else 1, cv2.LINE_AA)


def _plan_view(frame: Frame, result: Result, base_from_camera: Pose) -> Array:
    """The base frame from above, with the robot at the bottom and facing up."""
    plan = np.empty((HEIGHT, PLAN_WIDTH, 3), np.uint8)
    cv2.rectangle(plan, (0, 0), (PLAN_WIDTH, HEIGHT), (32, 30, 28), -1)

    def pixels(positions: Array) -> list[list[int]]:
        places = PLAN_ROBOT - positions[:, ::-1] * PLAN_PIXELS_PER_M
        return list(np.clip(places, -1e4, 1e4).round().astype(int).tolist())

    for metres in range(2, 12, 2):
        cv2.circle(plan, PLAN_ROBOT, metres * PLAN_PIXELS_PER_M, GRID, 1, cv2.LINE_AA)
    half_view = frame.camera.width / 2 / frame.camera.matrix[0, 0]
    wedge = np.array([[12, 12 * half_view], [0, 0], [12, -12 * half_view]])
    cv2.polylines(
        plan, [np.array(pixels(base_from_camera.apply(wedge)))], False, GRID, 1, cv2.LINE_AA
    )
    rays = result.scene.obstacles
    for colour, selected in (OBSTACLE, ends_at_obstacle(rays)), (DROP, ends_at_drop(rays)):
        for place in pixels(base_from_camera.apply(rays["position"][selected])):
            cv2.circle(plan, place, 2, colour, -1)
    for place in pixels(base_from_camera.apply(result.scene.hypotheses["position"])):
        cv2.circle(plan, place, 6, HYPOTHESIS, 1)

    tracks = result.tracks
    ahead = pixels(tracks["position"] + tracks["velocity"])
    for track_id, place, tip in zip(tracks["id"], pixels(tracks["position"]), ahead, strict=True):
        colour = track_colour(result, track_id)
        cv2.circle(plan, place, 10, colour, 2, cv2.LINE_AA)
        cv2.line(plan, place, tip, colour, 2, cv2.LINE_AA)
        draw_text(plan, str(track_id), place[0] + 16, place[1] + 4, colour)
    cv2.circle(plan, PLAN_ROBOT, 11, DETECTION, -1, cv2.LINE_AA)
    cv2.line(plan, PLAN_ROBOT, (PLAN_ROBOT[0], PLAN_ROBOT[1] - 11), GRID, 3)
    draw_text(plan, "rings: 2 m", PLAN_WIDTH, HEIGHT - 26, OBSTACLE)
    if "follower" in result.stage_seconds:
        linear, angular = result.command.linear, result.command.angular
        draw_text(plan, f"{result.state}  {linear:.2f} m/s  {angular:+.2f} rad/s", 8, HEIGHT)
    return plan
