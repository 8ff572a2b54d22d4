"""`c4 cloud`: exports one frame's points, with the floor and the people marked."""

from argparse import Namespace
from itertools import islice

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_follower.mount import MountSettings
from c4_io.drawing import GROUND, TARGET, in_colour
from c4_io.replay.sources import open_source
from c4_pipeline.result import Result
from c4_stereo.scene import ASSUMED_GROUND
from c4_tools.replay import Replay, offline_values

ON_FLOOR_M, ON_PERSON_M, TALLEST_M = 0.06, 0.4, 2.1


def run(options: Namespace) -> int:
    if options.out.suffix not in (".ply", ".pcd") or options.frame < 1:
        raise InputError("--out must end in .ply or .pcd, and --frame counts from 1")
    if options.out.exists() and not options.force:
        raise InputError(f"{options.out} exists: choose another --out, or pass --force")
    import open3d

    values = offline_values(options.settings)
    replay = Replay(values)
    with open_source(options.input, values, replay.decoder) as source:
        result = next(islice(replay.results(source.frames), options.frame - 1, None), None)
    if result is None:
        too_few = InputError(
            f"{options.input} has only {replay.count} usable frames: lower --frame"
        )
        raise too_few if replay.count else replay.why_no_results()
    points, colours = marked_cloud(result, replay.pipeline.mount)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.colors = open3d.utility.Vector3dVector(colours[:, ::-1] / 255)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    if not open3d.io.write_point_cloud(str(options.out), cloud):
        raise InputError(f"cannot write {options.out}")
    ground = result.scene.ground
    floor = f"the camera is {ground.height:.2f} m up" if ground else "no floor was found"
    print(f"wrote {len(points)} points to {options.out}: {floor}, {len(result.tracks)} tracked")
    return 0


def marked_cloud(result: Result, mount: MountSettings) -> tuple[Array, Array]:
    """(N, 3) points in the base frame, with z from the floor; and their BGR colours."""
    if not (result.frame and (cloud := result.scene.cloud)):
        raise InputError("the input has no depth")
    ground = result.scene.ground or ASSUMED_GROUND
    points = cloud.points.T.astype(float) @ ground.axes.T + (0, 0, ground.height)
    points[:, :2] = mount.base_from_camera(result.robot_pose.pan).apply(points[:, :2])
    colours = in_colour(result.frame.image).reshape(-1, 3)[cloud.pixels]
    upright = (points[:, 2] > ON_FLOOR_M) & (points[:, 2] < TALLEST_M)
    for position in result.tracks["position"]:
        colours[upright & (np.hypot(*(points[:, :2] - position).T) < ON_PERSON_M)] = TARGET
    if result.scene.ground:
        colours[np.abs(points[:, 2]) < ON_FLOOR_M] = GROUND
    return points, colours
