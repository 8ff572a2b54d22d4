"""Tracks and obstacles for RViz, in the base's frame so that they show without TF."""

from typing import Any

from c4_core.pose import Pose
from c4_core.rows import ends_at_drop, ends_at_obstacle
from c4_io.drawing import DROP, OBSTACLE, Colour, track_colour
from c4_io.messages.building import Builder
from c4_pipeline.result import Result

_CYLINDER, _POINTS, _TEXT = 3, 8, 9
_DELETE_ALL = 3
_BODY_SIZE, _LABEL_SIZE, _DOT_SIZE = (0.45, 0.45, 1.7), (0, 0, 0.3), (0.05, 0.05, 0)
_LABEL_HEIGHT_M = 1.95


def markers(build: Builder, header: Any, result: Result, base_from_camera: Pose) -> Any:
    """A cylinder with its id above it for each track, and a dot where each free ray ends."""

    def marker(name: str, colour: Colour, place: Any, size: Any, **fields: Any) -> Any:
        blue, green, red = (value / 255 for value in colour)
        fields |= {"ns": name, "pose": build.pose(place), "scale": build.xyz(size)}
        fields["color"] = build.new("std_msgs/ColorRGBA", r=red, g=green, b=blue, a=0.8)
        return build.new("visualization_msgs/Marker", header=header, **fields)

    shown = [build.new("visualization_msgs/Marker", header=header, action=_DELETE_ALL)]
    tracks = result.tracks
    for track_id, (x, y) in zip(tracks["id"].tolist(), tracks["position"], strict=True):
        colour = track_colour(result, track_id)
        centre, over_head = (x, y, _BODY_SIZE[2] / 2), (x, y, _LABEL_HEIGHT_M)
        shown.append(marker("body", colour, centre, _BODY_SIZE, id=track_id, type=_CYLINDER))
        label = {"id": track_id, "type": _TEXT, "text": str(track_id)}
        shown.append(marker("id", colour, over_head, _LABEL_SIZE, **label))

    rays = result.scene.obstacles
    for name, colour, selected in (
        ("obstacles", OBSTACLE, ends_at_obstacle(rays)),
        ("drops", DROP, ends_at_drop(rays)),
    ):
        ends = base_from_camera.apply(rays["position"][selected])
        if points := [build.xyz((x, y, 0), "Point") for x, y in ends]:
            shown.append(marker(name, colour, (0, 0, 0), _DOT_SIZE, type=_POINTS, points=points))
    return build.new("visualization_msgs/MarkerArray", markers=shown)
