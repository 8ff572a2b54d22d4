"""Reading bags of every format, whole and damaged, and the bag that a replay writes."""

import shutil
import signal
import sqlite3
import subprocess
import time
import tracemalloc
from contextlib import ExitStack, closing

import cv2
import numpy as np
import pytest
from bagging import DEPTH, IMAGE, INFO, PLACE, position, recorded, replay, write_bag

from c4_io.bags.bag import Bag
from c4_io.messages.synchronizer import stamp_ns
from c4_tools.cli import main
from c4_tools.executable import C4

FORMATS = {
    "mcap": ("b", "MCAP", None),
    "sqlite": ("b", "SQLITE3", None),
    "zstd chunks": ("b", "MCAP", "STORAGE"),
    "zstd messages": ("b", "SQLITE3", "MESSAGE"),
    "zstd file": ("b", "MCAP", "FILE"),
    "ros1": ("b.bag", "", None),
    "ros1 lz4": ("b.bag", "", "LZ4"),
}


def add_noise(messages):
    """Add noise to the images, since frames that repeated exactly would compress to nothing."""
    rng = np.random.default_rng(stamp_ns(messages[IMAGE]))
    for image in messages[IMAGE], messages[DEPTH]:
        image.data = image.data.copy()
        image.data[::2] ^= rng.integers(4, size=len(image.data) // 2, dtype=np.uint8)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The replay of an undamaged bag."""
    folder = tmp_path_factory.mktemp("expected")
    records = replay(write_bag(folder / "b", recorded(add_noise)), folder / "out")
    assert position(records) == pytest.approx(PLACE, abs=0.15)
    return records


@pytest.fixture(params=FORMATS)
def bag(request, tmp_path):
    name, *options = FORMATS[request.param]
    return write_bag(tmp_path / name, recorded(add_noise), *options)


def file_of(bag):
    return bag if bag.is_file() else next(bag.glob("b.*"))


def test_every_format_gives_the_same_result(bag, expected, tmp_path):
    assert replay(bag, tmp_path / "out") == expected


def test_a_bare_file_and_a_folder_with_no_metadata(bag, expected, tmp_path):
    bare = tmp_path / "what? 100% #1"
    bare.mkdir()
    assert replay(shutil.copy(file_of(bag), bare), tmp_path / "a") == expected
    assert replay(bare, tmp_path / "c") == expected


def test_a_bag_that_is_cut_short_gives_what_it_has_and_says_so(bag, expected, tmp_path, capsys):
    content = file_of(bag).read_bytes()
    file_of(bag).write_bytes(content[: len(content) * 7 // 10])
    records = replay(bag, tmp_path / "out")
    assert len(records) == 5
    assert records == expected[:5]
    assert "cut short" in capsys.readouterr().err


def test_what_a_killed_recorder_left_in_the_write_ahead_log_is_read(expected, tmp_path):
    path = file_of(write_bag(tmp_path / "b", recorded(add_noise), "SQLITE3"))
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        late = database.execute("SELECT * FROM messages WHERE id > 12").fetchall()
        database.execute("DELETE FROM messages WHERE id > 12")
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA wal_autocheckpoint = 0")
        database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", late)
        shutil.copytree(path.parent, tmp_path / "killed")
    assert replay(tmp_path / "killed", tmp_path / "out") == expected


@pytest.mark.parametrize("suffix", [".mcap", ".bag"])
def test_the_parts_of_a_split_bag_are_read_in_order(expected, tmp_path, suffix):
    records, folder = list(recorded(add_noise)), tmp_path / "split"
    folder.mkdir()
    for number, part in (9, records[:10]), (10, records[10:]):
        (tmp_path / str(number)).mkdir()
        written = write_bag(tmp_path / str(number) / f"b{suffix}".removesuffix(".mcap"), part)
        file_of(written).rename(folder / f"run_{number}{suffix}")
    assert replay(folder, tmp_path / "out") == expected
    shutil.copy(folder / f"run_9{suffix}", folder / f"other{suffix}")
    assert main(["replay", str(folder), "--out", str(tmp_path / "refused")]) == 1


def test_a_calibration_that_was_recorded_late_and_once_serves_every_frame(expected, tmp_path):
    records = list(recorded(add_noise))
    once = [(ns, topic, message) for ns, topic, message in records if topic != INFO] + [records[-3]]
    assert replay(write_bag(tmp_path / "b", once), tmp_path / "out") == expected


@pytest.mark.parametrize("cut", [0, 1000])
def test_memory_does_not_grow_with_the_bag(tmp_path, cut):
    file = file_of(write_bag(tmp_path / "b", recorded(count=60)))
    with file.open("r+b") as stream:
        stream.truncate(file.stat().st_size - cut)
    tracemalloc.start()
    with ExitStack() as cleanup:
        count = sum(1 for _ in Bag(file, cleanup).read([IMAGE, DEPTH]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 120
    assert peak < file.stat().st_size / 6


def test_an_interrupted_replay_leaves_files_that_agree(tmp_path):
    video = cv2.VideoWriter(
        str(tmp_path / "long.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 15, (64, 48)
    )
    for _ in range(5000):
        video.write(cv2.UMat(48, 64, cv2.CV_8UC3, (90, 90, 90)))
    video.release()
    out = tmp_path / "out"
    with subprocess.Popen([*C4, "replay", tmp_path / "long.avi", "--out", out]) as process:
        while process.poll() is None and not (out / "bag").exists():
            time.sleep(0.1)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
    count = len((out / "frames.jsonl").read_text().splitlines())
    assert process.returncode == 130
    assert 0 < count < 5000
    assert cv2.VideoCapture(str(out / "replay.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == count
    with ExitStack() as cleanup:
        written = Bag(out / "bag", cleanup)
        assert (written.counts["/c4_replay/cmd_vel"], written.notes) == (count, [])


def test_the_output_repeats_exactly_and_foxgloves_reader_decodes_it(tmp_path):
    reader = pytest.importorskip("mcap.reader")
    decoders = [pytest.importorskip("mcap_ros2.decoder").DecoderFactory()]
    bag, outputs = write_bag(tmp_path / "b", recorded(add_noise)), [tmp_path / "1", tmp_path / "2"]
    for out in outputs:
        replay(bag, out)
    for name in "replay.mp4", "tracks.txt", "bag/bag.mcap":
        assert len({(out / name).read_bytes() for out in outputs}) == 1
    with (outputs[0] / "bag/bag.mcap").open("rb") as file:
        messages = reader.make_reader(file, True, decoders).iter_decoded_messages()
        last = {m.channel.topic.removeprefix("/c4_replay/"): m.decoded_message for m in messages}
    assert last["c4/target"].pose.position.y == pytest.approx(PLACE[1], abs=0.15)
    assert last["tf"].transforms[0].transform.translation.z == pytest.approx(0.8, abs=0.03)
    assert "body" in {marker.ns for marker in last["c4/markers"].markers}
    assert last["c4/debug_image/compressed"].data[:2] == b"\xff\xd8"
