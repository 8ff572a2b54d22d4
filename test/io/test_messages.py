import struct
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from itertools import groupby

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_core.errors import InputError
from c4_core.rows import DETECTION, TRACK, rows
from c4_follower.mount import MountSettings
from c4_io.messages.clouds import read_rows
from c4_io.messages.images import decode_depth, decode_disparity, decode_picture
from c4_io.messages.outputs import camera_topics, read_ground, read_hypotheses
from c4_io.messages.scans import decode_scan
from c4_io.messages.synchronizer import Synchronizer, stamp_ns
from c4_pipeline.result import Result
from c4_stereo.ground import Ground
from c4_stereo.scene import Scene, SearchArea

# test_inputs.py uses rosbags' messages, so these use rclpy's where there are any.
build = import_module("c4_bringup.nodes.types" if find_spec("rclpy") else "c4_io.bags.types").build
HEADER = build.header(0, "camera")
RED = np.full((4, 6, 3), (0, 0, 255), np.uint8)


def compressed(kind, payload):
    return build.new("sensor_msgs/CompressedImage", format=kind, data=bytes(payload))


def tiled(cell):
    cell = np.array(cell, np.uint8)
    return np.tile(cell, (4 // cell.shape[0], 6 // cell.shape[1], *[1] * (cell.ndim - 2)))


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bgr8", RED),
        ("8UC3", RED),
        ("rgb8", tiled([[[255, 0, 0]]])),
        ("rgba8", tiled([[[255, 0, 0, 9]]])),
        ("bgra8", tiled([[[0, 0, 255, 9]]])),
        ("yuv422", tiled([[[90, 81], [240, 81]]])),
        ("uyvy", tiled([[[90, 81], [240, 81]]])),
        ("yuyv", tiled([[[81, 90], [81, 240]]])),
        ("yuv422_yuy2", tiled([[[81, 90], [81, 240]]])),
        ("RGB8", tiled([[[255, 0, 0]]])),
        ("rgb16", tiled([[[255, 0, 0]]]).astype(np.uint16) * 257),
        ("bayer_rggb16", tiled([[255, 0], [0, 0]]).astype(np.uint16) * 16),
        ("bayer_rggb8", tiled([[255, 0], [0, 0]])),
        ("bayer_grbg8", tiled([[0, 255], [0, 0]])),
        ("bayer_gbrg8", tiled([[0, 0], [255, 0]])),
        ("bayer_bggr8", tiled([[0, 0], [0, 255]])),
    ],
)
def test_red_stays_red(encoding, pixels):
    assert_allclose(decode_picture(build.image(HEADER, pixels, encoding)), RED, atol=2)


@pytest.mark.parametrize(("encoding", "chroma"), [("nv12", (90, 240)), ("nv21", (240, 90))])
def test_red_stays_red_in_two_planes(encoding, chroma):
    message = build.image(HEADER, np.array([[81] * 6] * 4 + [chroma * 3] * 2, np.uint8), encoding)
    message.height = 4
    assert_allclose(decode_picture(message), RED, atol=2)


def test_a_hot_pixel_does_not_darken_a_12_bit_picture():
    pixels = np.full((210, 210), 3200, np.uint16)
    pixels[0, 0] = 65535
    assert decode_picture(build.image(HEADER, pixels, "mono16"))[5, 5] == 200


@pytest.mark.parametrize("step", [0, 6])
def test_a_step_that_is_missing_or_in_pixels(step):
    message = build.image(HEADER, RED)
    message.step = step
    assert_array_equal(decode_picture(message), RED)


def test_what_image_transport_leaves_unconverted():
    mosaic = cv2.imencode(".png", tiled([[255, 0], [0, 0]]))[1]
    assert_array_equal(decode_picture(compressed("bayer_rggb8; png compressed ", mosaic)), RED)
    assert decode_picture(compressed("bayer_rggb8; jpeg compressed mono8", mosaic)).ndim == 2
    tiff = cv2.imencode(".tiff", RED[..., ::-1])[1]
    assert_array_equal(decode_picture(compressed("rgb8; tiff compressed ", tiff)), RED)


def rvl(depth):
    """The format's definition, one nibble at a time."""
    numbers, previous = [], 0
    runs = [list(run) for _, run in groupby(depth.ravel().tolist(), bool)]
    runs = [[]] * bool(runs[0][0]) + runs + [[]] * (not runs[-1][0])
    for zeros, values in zip(runs[::2], runs[1::2], strict=True):
        numbers += [len(zeros), len(values)]
        for value in values:
            step, previous = value - previous, value
            numbers.append(2 * step if step >= 0 else -2 * step - 1)
    digits = [f"{number:o}"[::-1] for number in numbers]
    text = "".join(f"{int(d) + 8 * (i < len(n) - 1):x}" for n in digits for i, d in enumerate(n))
    words = [int(text[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(text), 8)]
    return struct.pack(f"<iffII{len(words)}I", 0, 0, 0, *depth.shape[::-1], *words)


@given(st.integers(0, 999), st.floats(0, 1))
def test_rvl_depth_is_read_or_refused(seed, holes):
    random = np.random.default_rng(seed)
    depth = random.integers(1, 2**16, (7, 9)) * (random.random((7, 9)) > holes)
    payload = rvl(depth)
    assert_array_equal(decode_depth(compressed("16UC1; compressedDepth rvl", payload)), depth)
    with pytest.raises(InputError, match="damaged"):
        decode_depth(compressed("16UC1; compressedDepth rvl", payload[:-4]))
    noise = payload[:20] + random.bytes(len(payload))
    with suppress(InputError):
        assert decode_depth(compressed("16UC1; compressedDepth rvl", noise)).shape == (7, 9)


def test_the_mark_for_no_match_is_not_depth_even_above_min_disparity():
    pixels = np.full((4, 6), 2.0, np.float32)
    pixels[:, 3:] = 20
    message = build.new("stereo_msgs/DisparityImage", f=500.0, t=0.1)
    message.image, message.valid_window.x_offset = build.image(HEADER, pixels, "32FC1"), 2
    assert 2 < decode_disparity(message).smallest < 20


def test_a_header_that_claims_a_vast_image_is_refused():
    jpeg = bytearray(cv2.imencode(".jpg", RED)[1])
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 30000, 30000)
    raw = build.image(HEADER, np.zeros((1, 9000), np.uint8), "mono8")
    for message in compressed("jpeg", jpeg), raw:
        with pytest.raises(InputError, match="8192"):
            decode_picture(message)


def test_a_jpeg_is_bgr_whatever_its_format_says():
    message = compressed("rgb8; jpeg compressed bgr8", cv2.imencode(".jpg", RED)[1])
    assert_allclose(decode_picture(message), RED, atol=2)


@given(st.integers(1, 9), st.integers(0, 5), st.booleans())
def test_padded_and_big_endian_rows(width, padding, big):
    values = np.arange(3 * width).reshape(3, width) * 300
    stored = values.astype(">u2" if big else "<u2").view(np.uint8)
    message = build.image(
        HEADER, np.pad(stored, [(0, 0), (0, padding)], constant_values=7), "16UC1"
    )
    message.width, message.is_bigendian = width, int(big)
    assert_array_equal(decode_depth(message), values)


def test_compressed_float_depth():
    png = cv2.imencode(".png", np.array([[4041, 0]], np.uint16))[1].tobytes()
    message = compressed("32FC1; compressedDepth png", struct.pack("<iff", 0, 10100, -1009) + png)
    assert_allclose(decode_depth(message), [[2.0, np.nan]])


def test_bad_images_name_their_cause():
    lying = build.image(HEADER, RED)
    lying.height = 4000
    for decode, message, cause in [
        (decode_picture, lying, "cannot have 72 bytes"),
        (decode_picture, build.image(HEADER, RED, "xyz"), "'xyz'"),
        (decode_picture, compressed("jpeg", b""), "damaged"),
        (decode_depth, compressed("jpeg", cv2.imencode(".jpg", RED)[1]), "use compressedDepth"),
        (decode_depth, build.image(HEADER, RED), "depth must be"),
    ]:
        with pytest.raises(InputError, match=cause):
            decode(message)


@pytest.mark.parametrize(
    ("encoding", "kind", "shape"), [("bgr8", "u1", (5, 7, 3)), ("mono16", "u2", (5, 7))]
)
def test_cv_bridge_reads_the_images_that_we_publish(encoding, kind, shape):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    pixels = np.random.default_rng(0).integers(0, 256, shape).astype(kind)
    message = build.image(HEADER, pixels, encoding)
    assert_array_equal(bridge.imgmsg_to_cv2(message), pixels)
    assert_array_equal((decode_picture if kind == "u1" else decode_depth)(message), pixels)


def topics(scene, detections):
    result = Result(12, scene=scene, detections=detections)
    return {topic: make() for topic, make in camera_topics(build, result).items()}


@given(st.integers(0, 5))
def test_rows_and_the_ground_survive_the_wire(count):
    found = np.arange(DETECTION.itemsize // 4 * count, dtype="f4").view(DETECTION)
    sent = topics(Scene(True, Ground.below(0.9, 0.3)), found)
    assert_array_equal(read_rows(sent["c4/detections"], DETECTION), found)
    assert read_hypotheses(sent["c4/hypotheses"]).search_area is SearchArea.WHOLE_FRAME
    assert read_ground(sent["c4/ground"]).pitch == pytest.approx(0.3)


def test_a_cloud_that_lacks_a_field_or_bytes_is_refused():
    cloud = topics(Scene(), rows(DETECTION, 2))["c4/detections"]
    with pytest.raises(InputError, match="lacks the field 'id'"):
        read_rows(cloud, TRACK)
    cloud.width = 3
    with pytest.raises(InputError, match="shorter"):
        read_rows(cloud, DETECTION)


def feed(pairing, **milliseconds):
    for role, stamps in milliseconds.items():
        for stamp in stamps:
            pairing.add(role, build.image(build.header(stamp * 10**6, ""), RED))
    taken = pairing.take()
    return taken and [stamp_ns(message) // 10**6 for message in taken.values()]


def test_pairing_takes_the_newest_and_survives_a_clock_that_restarts():
    pairing = Synchronizer(["image", "depth"], 0.02)
    assert feed(pairing, image=[9000, 9033, 9066], depth=[9004, 9037]) == [9033, 9037]
    assert feed(pairing, image=[0], depth=[4]) == [0, 4]
    with pytest.raises(InputError, match="do not advance"):
        feed(pairing, image=[0], depth=[4])
    with pytest.raises(InputError, match="never agree"):
        feed(pairing, image=range(100, 700, 100), depth=range(150, 750, 100))


def test_a_scan_follows_rep_117():
    ranges = np.array([2.0, np.inf, np.nan, 0.0, -np.inf, 7.0, 10.0], np.float32)
    limits = {"angle_increment": np.pi / 2, "range_min": 0.1, "range_max": 10.0}
    message = build.new("sensor_msgs/LaserScan", ranges=ranges.tolist(), **limits)
    rays = decode_scan(message).rays()
    assert_allclose(rays.ends, [[2, 0], [0, 4], [0.1, 0], [0, 4], [-4, 0]], atol=1e-5)
    assert rays.hit.tolist() == [True, False, True, False, False]
    assert rays.returned.tolist() == [True, False, True, True, False]
    flipped = MountSettings(scan_upside_down=True).mount_scan(decode_scan(message)).rays()
    assert_allclose(flipped.ends, rays.ends * (1, -1), atol=1e-5)
