import json
import os
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from bagging import recorded, replay, write_bag
from rosbags.highlevel import AnyReader
from scenes import rig, standing, true_box

from c4_core.boxes import iou
from c4_io.replay.sources import open_source
from c4_stereo.scene import SceneFinder, SceneSettings
from c4_tools.bench.stages import STAGES
from c4_tools.cli import main
from c4_tools.executable import C4
from c4_tools.replay import Replay


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    for number in range(12):
        cv2.imwrite(str(folder / f"{number}.jpg"), rig().frame(standing((3.5, number / 25))).image)
    return folder


def test_detect_writes_boxes_and_never_draws_over_its_input(frames, tmp_path):
    photo = tmp_path / "0.jpg"
    photo.write_bytes(original := (frames / "0.jpg").read_bytes())
    assert (
        main(["detect", str(photo), "--json", str(tmp_path / "a.json"), "--draw", str(tmp_path)])
        == 0
    )
    (record,) = json.loads((tmp_path / "a.json").read_text())
    assert (record["source"], record["frame"]) == (str(photo), 1)
    assert iou(np.array([record["people"][0]["box"]]), true_box(3.5, 0)) > 0.6
    assert photo.read_bytes() == original
    assert cv2.imread(str(tmp_path / "0_2.jpg")).shape == (480, 640, 3)


@pytest.mark.parametrize("command", ["detect", "sim", "bench"])
def test_a_forgotten_json_name_costs_no_photo(frames, tmp_path, capsys, command):
    photo = tmp_path / "0.jpg"
    photo.write_bytes(original := (frames / "0.jpg").read_bytes())
    assert main([command, "--json", str(photo), str(frames / "1.jpg")]) == 1
    assert "name another --json file" in capsys.readouterr().err
    assert photo.read_bytes() == original


def test_detect_replaces_its_own_results_and_no_photo_of_the_same_name(frames, tmp_path):
    (tmp_path / "0.jpg").write_bytes(original := (frames / "5.jpg").read_bytes())
    words = "--draw", str(tmp_path), "--json", str(tmp_path / "found.json")
    for _ in range(2):
        assert main(["detect", str(frames / "0.jpg"), *words]) == 0
    assert (tmp_path / "0.jpg").read_bytes() == original
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0.jpg", "0_2.jpg", "found.json"]


@pytest.mark.parametrize("replayed_before", [False, True])
def test_a_forced_replay_keeps_a_users_own_bag(frames, tmp_path, replayed_before):
    if replayed_before:
        replay(frames, tmp_path)
        shutil.rmtree(tmp_path / "bag")
    size = (write_bag(tmp_path / "bag", recorded(count=1)) / "bag.mcap").stat().st_size
    assert main(["replay", str(frames), "--out", str(tmp_path), "--force"]) == 1
    assert (tmp_path / "bag/bag.mcap").stat().st_size == size


def test_replay_of_a_folder_writes_every_file_and_repeats_itself(frames, tmp_path):
    records = replay(frames, tmp_path)
    assert records[-1]["state"] == "following"
    assert records[-1]["tracks"][0]["position"] == pytest.approx([3.5, 0.44], abs=0.4)
    assert (tmp_path / "tracks.txt").read_text().splitlines()[-1].startswith("12,1,")
    assert cv2.VideoCapture(str(tmp_path / "replay.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 12
    with AnyReader([tmp_path / "bag"]) as bag:
        assert bag.topics["/c4_replay/cmd_vel"].msgcount == 12
        assert all(topic.startswith("/c4_replay/") for topic in bag.topics)
    assert main(["replay", str(frames), "--out", str(tmp_path)]) == 1
    assert replay(frames, tmp_path, "--force") == records


@pytest.mark.parametrize("model", ["c4", "default"])
def test_replay_of_a_real_stereo_bag(data, tmp_path, model):
    records = replay(data / "bags/eth_bahnhof_stereo", tmp_path, f"model:={model}")
    assert len(records) == 11
    assert all(abs(record["ground"]["height"] - 0.98) <= 0.08 for record in records)
    truth = np.loadtxt(data / "bags/eth_bahnhof_stereo.gt.txt", delimiter=",")
    man_in_red = [
        track
        for record, box in zip(records, truth[truth[:, 1] == 3, 2:6], strict=True)
        for track in record["tracks"]
        if iou(np.array([track["box"]]), box[None]) >= 0.5
    ]
    assert len(man_in_red) >= 8
    assert len({track["id"] for track in man_in_red}) == 1
    assert man_in_red[0]["position"][0] == pytest.approx(5.8, abs=0.3)


def test_replay_finds_the_floor_and_not_the_desks(data, tmp_path):
    grounds = [record["ground"] for record in replay(data / "bags/lab_rgbd", tmp_path)]
    assert len(grounds) == 20
    assert all(
        abs(each["height"] - 2.36) < 0.06 and abs(each["pitch"] - 0.478) < 0.03 for each in grounds
    )


@pytest.mark.parametrize(
    ("bag", "cause"),
    [("talker_no_camera", "no image topic; it has /"), ("spot_raw.bag", "image_topic:=")],
)
def test_a_bag_with_no_camera_or_several_lists_its_topics(data, tmp_path, capsys, bag, cause):
    assert main(["replay", str(data / "bags/third_party" / bag), "--out", str(tmp_path)]) == 1
    assert cause in capsys.readouterr().err


def test_real_pavement_is_not_taken_for_a_drop(data):
    finder = SceneFinder(SceneSettings())
    with open_source(data / "bags/eth_bahnhof_stereo", {}, Replay({}).decoder) as source:
        each = [finder.find(frame).obstacles for frame in source.frames]
    ahead = [((rays["top"] == 0) & (np.abs(rays["position"][:, 1]) < 0.5)).any() for rays in each]
    assert not np.logical_and(ahead[1:], ahead[:-1]).any()  # the map keeps what two frames show


def test_bench_times_every_stage_and_interface_under_the_profile(tmp_path):
    pytest.importorskip("rclpy")
    words = f"bench --profile embedded --size 320x240 --samples 4 --json {tmp_path}/b.json"
    done = subprocess.run(
        [*C4, *words.split()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ | {"C4_DATA": "none"},
    )
    assert done.returncode == 0, done.stderr
    assert "SIMULATED" in done.stdout
    figures = json.loads((tmp_path / "b.json").read_text())
    assert (figures["simulated"], figures["instruction_set"]) == (True, "baseline")
    names = {row["name"] for row in figures["rows"]}
    assert {name.partition(": ")[2] for name in names} >= {"decode", *STAGES}
    assert {"whole pipeline", "c4 replay, a frame", "composed nodes, CPU a frame at 15 Hz"} <= names


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("detect missing.jpg", "does not exist"),
        ("detect junk.jpg", "not a readable picture"),
        pytest.param(
            "detect junk.mp4",
            "not a readable picture or video",
            marks=pytest.mark.xfail(cv2.__version__ == "4.5.4", reason="its FFmpeg adds a line"),
        ),
        ("detect empty", "holds no pictures"),
        ("detect junk.jpg --model junk.mp4", "not a usable model"),
        ("replay junk.mcap --out out", "cannot read the bag"),
        ("replay junk.db3 --out out", "cannot read the bag"),
        ("replay junk.bag --out out", "cannot read the bag"),
        ("replay junk.mp4 --out out max_sped:=1", "did you mean max_speed"),
        ("eval empty", "annotations.json"),
        ("eval .", "annotations.json"),
        ("follow max_speed:=9", "max_speed must be"),
        ("follow params_file:=junk.yaml", "cannot read junk.yaml"),
    ],
)
def test_bad_input_gets_one_line_and_a_failure(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    for name in [f"junk.{kind}" for kind in ("jpg", "mp4", "mcap", "db3", "bag", "yaml")]:
        (tmp_path / name).write_text("{junk: [\n")
    (tmp_path / "annotations.json").write_text("[1]")
    done = subprocess.run([*C4, *words.split()], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert cause in line
