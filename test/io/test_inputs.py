"""Inputs as drivers and people produce them, from the message to the person's position."""

import math
import re
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
import yaml
from bagging import (
    DEPTH,
    IMAGE,
    INFO,
    OPTICAL,
    PLACE,
    jpeg,
    link,
    position,
    recorded,
    replay,
    tree,
    view,
    write_bag,
)

from c4_io.bags.bag import Bag
from c4_io.bags.types import build
from c4_io.drawing import GROUND, TARGET
from c4_io.messages.calibration import read_calibration
from c4_io.messages.images import decode_depth
from c4_io.messages.names import is_registered_to
from c4_io.messages.synchronizer import stamp_ns
from c4_io.replay.sources import open_source
from c4_stereo.camera import Camera
from c4_tools.cli import main
from c4_tools.commands.cloud import marked_cloud
from c4_tools.replay import Replay


def pixels(topic, change, encoding):
    def edit(messages):
        source = view().depth if topic == DEPTH else view().image
        messages[topic] = build.image(messages[topic].header, change(source), encoding)

    return edit


def info(**fields):
    return lambda messages: vars(messages[INFO]).update(fields)


def binned(messages):
    pixels(IMAGE, lambda image: cv2.resize(image, (320, 240)), "bgr8")(messages)
    info(binning_x=2, binning_y=2)(messages)


def cropped(messages):
    pixels(IMAGE, lambda image: image[40:, 100:500], "bgr8")(messages)
    pixels(DEPTH, lambda depth: depth[40:, 100:500], "16UC1")(messages)
    vars(messages[INFO].roi).update(x_offset=100, y_offset=40, width=400, height=440)


def late_depth(messages):
    messages[DEPTH].header = build.header(stamp_ns(messages[DEPTH]) + 7_000_000, "optical")


def in_4k(messages):
    pixels(IMAGE, lambda image: cv2.resize(image, (3840, 2880)), "bgr8")(messages)
    messages[IMAGE] = jpeg(messages[IMAGE])
    matrix = view().camera.resized(3840, 2880).matrix
    messages[INFO] = build.camera_info(messages[INFO].header, matrix, 3840, 2880)


def mounted(*links):
    return lambda messages: messages.update({"/tf_static": tree(*links)})


def run(tmp_path, edit, *words):
    return replay(write_bag(tmp_path / "b", recorded(edit)), tmp_path / "out", *words)


@pytest.mark.parametrize(
    "edit",
    [
        pixels(IMAGE, lambda image: image[..., ::-1], "rgb8"),
        pixels(IMAGE, lambda image: image[..., 1].astype(np.uint16) * 4, "mono16"),
        pixels(DEPTH, lambda depth: depth / np.float32(1000), "32FC1"),
        pixels(DEPTH, lambda depth: depth[::2, ::2], "mono16"),
        info(k=np.zeros(9)),
        info(p=np.zeros(12), r=np.zeros(9), distortion_model=""),
        info(d=np.full(14, 1e-5), distortion_model="rational_polynomial"),
        binned,
        cropped,
        late_depth,
        in_4k,
        mounted(link("base_link", "optical", (0, 0, 0.8), OPTICAL)),
        mounted(link("base_link", "optical", (0, 0, 0.8), (0, 0.3, 0))),  # a body frame
        lambda messages: messages.update(  # a camera with an odometry of its own
            {"/tf": tree(link("odom", "base_link"), link("odom", "optical", (1, -1, 0), OPTICAL))}
        ),
        mounted(link("camera_link", "optical", (0, 1, 0), OPTICAL)),  # not joined to the base
    ],
)
def test_the_person_is_in_the_same_place(tmp_path, edit):
    records = run(tmp_path, edit)
    assert position(records) == pytest.approx(PLACE, abs=0.15)
    assert records[-1]["command"]["angular"] > 0


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (pixels(DEPTH, np.float32, "32FC1"), "must be in metres"),
        (pixels(DEPTH, lambda depth: depth // 1000, "16UC1"), "must be in millimetres"),
        (lambda m: m.update({DEPTH: jpeg(m[IMAGE])}), "use compressedDepth"),
        (info(k=np.zeros(9), p=np.zeros(12)), "calibrate the camera"),
        (info(width=1280, height=720), "is 640x480, but its CameraInfo describes 1280x720"),
        (lambda m: setattr(m[DEPTH], "header", build.header(stamp_ns(m[DEPTH]), "ir")), "aligned"),
        (mounted(link("base_link", "optical", turn=(0, 0, math.pi))), "camera_yaw must be"),
        (mounted(link("base_link", "optical", turn=(math.pi, 0, 0))), "upside down"),
    ],
)
def test_what_could_be_misread_is_refused_by_replay_and_the_doctor(tmp_path, capsys, edit, cause):
    bag = str(write_bag(tmp_path / "b", recorded(edit, 2)))
    assert main(["replay", bag, "--out", str(tmp_path / "out")]) == 1
    assert cause in capsys.readouterr().err
    assert main(["doctor", bag]) == 1
    assert cause in capsys.readouterr().out


TURNED = (
    link("footprint", "base_link", (0, 0, 0.1)),
    link("footprint", "mast", (0.3, -0.1, 0.8), (0, 0, 0.2)),
    link("mast", "optical", turn=OPTICAL),
)
TURNED_PLACE = 0.3 + 3.1 * 0.980 - 0.6 * 0.199, -0.1 + 3.1 * 0.199 + 0.6 * 0.980


@pytest.mark.parametrize("factor", [0.1, 4, 5])
def test_depth_in_another_unit_moves_nothing_and_the_doctor_gives_the_factor(
    tmp_path, capsys, factor
):
    records = run(tmp_path, pixels(DEPTH, lambda d: (d * float(factor)).astype("u2"), "16UC1"))
    assert not any(each["command"]["linear"] for each in records)
    assert main(["doctor", str(tmp_path / "b")]) == 1
    (ratio,) = re.findall(r"depth is (\S+) times", capsys.readouterr().out)
    assert float(ratio) == pytest.approx(factor, rel=0.2)


def test_with_no_floor_the_range_comes_from_depth_and_the_robot_stands(tmp_path):
    records = run(tmp_path, pixels(DEPTH, lambda depth: np.full_like(depth, 2000), "16UC1"))
    assert position(records)[0] == pytest.approx(2, abs=0.05)
    assert records[-1]["state"] == "blocked"


def test_depth_may_lag_by_half_a_second(tmp_path, capsys):
    late = (
        (time + 8 * 10**8 * (topic == DEPTH), topic, m) for time, topic, m in recorded(count=16)
    )
    bag = write_bag(tmp_path / "b", sorted(late, key=lambda record: record[0]))
    assert len(replay(bag, tmp_path / "out")) == 16
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("depth", "registered"),
    [
        ("/front/aligned_depth_to_color/image_raw/compressedDepth", True),
        ("/front/depth_registered/image", True),
        ("/front/depth_unaligned/image", False),
        ("/front/aligned_depth_to_infra1/image_raw", False),
        ("/rear/aligned_depth_to_color/image_raw", False),
    ],
)
def test_which_names_vouch_for_registration(depth, registered):
    assert is_registered_to(depth, "/front/color/image_raw") == registered


def test_the_mount_comes_from_tf_unless_the_user_gives_it(tmp_path):
    assert position(run(tmp_path, mounted(*TURNED))) == pytest.approx(TURNED_PLACE, abs=0.15)
    by_hand = replay(tmp_path / "b", tmp_path / "by_hand", "camera_x:=0")
    assert position(by_hand) == pytest.approx(PLACE, abs=0.15)


def test_a_pan_angle_in_tf_is_not_counted_twice(tmp_path):
    def edit(messages):
        header = messages[IMAGE].header
        neck = link("base_link", "mast", (0.3, -0.1, 0.8), (0, 0, 0.2), stamp_ns(messages[IMAGE]))
        joints = {"header": header, "name": ["pan_joint"], "position": np.array([0.2])}
        messages["/joint_states"] = build.new("sensor_msgs/JointState", **joints)
        messages.update({"/tf": tree(neck), "/tf_static": tree(TURNED[2])})

    assert position(run(tmp_path, edit, "pan:=true")) == pytest.approx(TURNED_PLACE, abs=0.15)


@pytest.mark.parametrize(
    ("turn", "blocked"), [((0, 0, math.pi / 2), False), ((2.2214, 2.2214, 0), True)]
)
def test_an_upside_down_laser_is_not_mirrored(tmp_path, turn, blocked):
    """It faces left, and sees something 0.35 m away, a quarter turn round."""

    def edit(messages):
        ranges = np.where(np.abs(np.arange(360) - 90) < 50, 0.35, 5).astype(np.float32)
        scan = build.new("sensor_msgs/LaserScan", ranges=ranges, range_max=9.0)
        scan.angle_increment, scan.header = math.tau / 360, build.header(0, "laser")
        messages.update({"/scan": scan, "/tf_static": tree(link("base_link", "laser", turn=turn))})

    assert (run(tmp_path, edit)[-1]["state"] == "blocked") == blocked


@pytest.mark.parametrize("skew_s", [-1e5, -2, 2, 1.7e9])
def test_a_pan_joint_on_another_clock_is_used_until_it_stops(tmp_path, capsys, skew_s):
    def edit(messages):
        stamp = stamp_ns(messages[IMAGE])
        joints = build.new("sensor_msgs/JointState", name=["pan_joint"], position=np.zeros(1))
        joints.header = build.header(stamp + round(skew_s * 1e9), "")
        if stamp < 100.75e9:
            messages["/joint_states"] = joints

    bag = write_bag(tmp_path / "b", recorded(edit, 14))
    states = [each["state"] for each in replay(bag, tmp_path / "out", "pan:=true")]
    assert (states[7], states[-1]) == ("following", "fault")
    assert main(["doctor", str(bag), "pan:=true"]) == 1
    assert "clock skew" in capsys.readouterr().out


def test_a_clock_that_jumps_back_to_zero(tmp_path):
    def edit(messages):
        if (stamp := stamp_ns(messages[IMAGE])) > 100.75e9:
            for message in messages.values():
                message.header = build.header(stamp - 1008 * 10**8, "optical")

    records = replay(write_bag(tmp_path / "b", recorded(edit, 20)), tmp_path / "out")
    assert (records[8]["stamp"], len(records)) == (0, 20)
    assert records[7]["state"] == records[-1]["state"] == "following"


def calibration_file(path, camera):
    content = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_matrix": {"rows": 3, "cols": 3, "data": camera.matrix.ravel().tolist()},
        "distortion_coefficients": {"data": ["1e-05", 0, 0, 0, 0]},
    }
    path.write_text(yaml.safe_dump(content))
    return f"calibration:={path}"


def test_a_calibration_file_serves_frames_and_bags(tmp_path, capsys):
    for number in range(6):
        cv2.imwrite(str(tmp_path / f"{number}.png"), view().image[:, 100:])
    matrix = view().camera.matrix - [[0, 0, 100], [0, 0, 0], [0, 0, 0]]
    narrow = calibration_file(tmp_path / "a.yaml", Camera.pinhole(matrix, 540, 480))
    assert position(replay(tmp_path, tmp_path / "a", narrow)) == pytest.approx(PLACE, rel=0.12)
    whole = calibration_file(tmp_path / "b.yaml", view().camera)
    assert main(["replay", str(tmp_path), "--out", str(tmp_path / "c"), whole]) == 1
    assert "b.yaml describes 640x480" in capsys.readouterr().err
    records = run(tmp_path, lambda messages: messages.pop(INFO), whole)
    assert position(records) == pytest.approx(PLACE, abs=0.15)


def test_real_calibration_files(data):
    mono, right = (
        Camera.from_info(read_calibration(data / "calibration" / name), False)
        for name in ("ost.yaml", "zed_right.yaml")
    )
    assert (mono.width, mono.matrix[0, 0], mono.distortion[3]) == (640, 845.273164, -0.027383)
    assert (right.height, right.projection[0, 3]) == (720, -359.466975)


def test_real_depth_reads_the_same_raw_and_compressed(data):
    forms = {"raw": "", "compressed": "/compressed", "compressed_depth": "/compressedDepth"}
    with ExitStack() as cleanup:
        raw, *others = (
            decode_depth(
                Bag(data / f"bags/third_party/spot_{name}.bag", cleanup).sample(
                    f"/spot/depth/frontleft/image{ending}"
                )
            )
            for name, ending in forms.items()
        )
    assert raw.any()
    assert all((each == raw).all() for each in others)


def test_the_exported_cloud_marks_the_floor_and_the_person(tmp_path):
    run = Replay({})
    with open_source(write_bag(tmp_path / "b", recorded()), {}, run.decoder) as source:
        *_, result = run.results(source.frames)
    points, colours = marked_cloud(result, run.decoder.mount)
    floor, person = (points[(colours == colour).all(axis=1)] for colour in (GROUND, TARGET))
    assert len(floor) > 2000
    assert np.abs(floor[:, 2]).max() < 0.1
    assert person[:, :2].mean(axis=0) == pytest.approx(PLACE, abs=0.15)
    assert person[:, 2].max() == pytest.approx(1.75, abs=0.15)


def test_open3d_reads_the_exported_cloud(tmp_path):
    open3d = pytest.importorskip("open3d", reason="Open3D is an extra", exc_type=ImportError)
    words = ["cloud", str(write_bag(tmp_path / "b", recorded())), "--out", str(tmp_path / "a.ply")]
    assert (main(words), main(words)) == (0, 1)
    cloud = open3d.io.read_point_cloud(str(tmp_path / "a.ply"))
    assert cloud.has_colors()
    assert len(cloud.points) > 5000
