"""Tracks and obstacles for RViz, in the base's frame so that they show without TF."""

from typing import Any

from c4_core.pose import Pose
from c4_io.drawing import DROP, OBSTACLE, Colour, track_colour
from c4_io.messages.building import Builder
from c4_pipeline.pipeline import Result

_CYLINDER, _POINTS, _TEXT = 3, 8, 9
_DELETE_ALL = 3


def markers(build: Builder, header: Any, result: Result, base_from_camera: Pose) -> Any:
    """A cylinder with its id above it for each track, and a dot where each free ray ends."""

    def marker(name: str, colour: Colour, place: Any, size: Any, **fields: Any) -> Any:
        blue, green, red = (value / 255 for value in colour)
        fields |= {"ns": name, "pose": build.pose(place), "scale": build.xyz(size)}
        fields["color"] = build.new("std_msgs/ColorRGBA", r=red, g=green, b=blue, a=0.8)
        return build.new("visualization_msgs/Marker", header=header, **fields)

    shown = [build.new("visualization_msgs/Marker", header=header, action=_DELETE_ALL)]
    for n, (x, y) in zip(result.tracks["id"].tolist(), result.tracks["position"], strict=True):
        colour = track_colour(result, n)
        shown.append(marker("body", colour, (x, y, 0.85), (0.45, 0.45, 1.7), id=n, type=_CYLINDER))
        shown.append(marker("id", colour, (x, y, 1.95), (0, 0, 0.3), id=n, type=_TEXT, text=str(n)))
    if (rays := result.scene.obstacles) is not None:
        kinds = ("obstacles", OBSTACLE, rays["top"] > 0), ("drops", DROP, rays["top"] == 0)
        for name, colour, which in kinds:
            ends = base_from_camera.apply(rays["position"][which])
            if points := [build.xyz((x, y, 0), "Point") for x, y in ends]:
                dots = {"type": _POINTS, "points": points}
                shown.append(marker(name, colour, (0, 0, 0), (0.05, 0.05, 0), **dots))
    return build.new("visualization_msgs/MarkerArray", markers=shown)
