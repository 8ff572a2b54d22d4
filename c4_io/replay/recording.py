"""The files that a replay writes."""

import json
import shutil
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
from rosbags.rosbag2 import StoragePlugin, Writer

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_core.errors import InputError
from c4_follower.mount import MountSettings
from c4_io.bags.bag import Bag
from c4_io.bags.types import STORE, build
from c4_io.drawing import draw_result
from c4_io.footage import VideoFile
from c4_io.messages.names import REPLAY_NAMESPACE
from c4_io.messages.outputs import base_topics, camera_link, camera_topics
from c4_io.own_files import has_keys
from c4_pipeline.result import Decision, Result
from c4_stereo.frame import Frame

SEEN_S = 0.3  # a track that has been out of sight for longer is not listed
OUTPUTS = "replay.mp4", "tracks.txt", "frames.jsonl", "bag"


def check_free(folder: Path, source: Path, force: bool) -> None:
    """Refuse an output folder in which anything but an earlier replay's results would be lost.

    Those are replaced only with `force`.
    """
    for path in (folder / name for name in OUTPUTS):
        if source.resolve().is_relative_to(path.resolve()):
            raise InputError(f"the results would replace the input {source}: choose another --out")
        if path.exists() and not _is_result(path):
            raise InputError(f"{path} is not a replay's result: choose another --out")
        if path.exists() and not force:
            raise InputError(f"{path} exists: choose another --out, or pass --force")


def _is_result(path: Path) -> bool:
    """Whether one of `OUTPUTS` was written by a replay."""
    records = path.with_name("frames.jsonl")
    if not records.is_file():
        return False
    with records.open("rb") as file:
        first_line = file.readline()
    if first_line and not has_keys(first_line, ["stamp", "tracks", "state", "command"]):
        return False
    if path.name != "bag":
        return True
    if not path.is_dir() or {each.name for each in path.iterdir()} - {"bag.mcap", "metadata.yaml"}:
        return False
    with ExitStack() as cleanup, suppress(InputError):
        return all(topic.startswith(f"/{REPLAY_NAMESPACE}/") for topic in Bag(path, cleanup).types)
    return False


class Recording:
    """Writes each result to the video, the text files and the bag.

    `files` closes them all, so that an interrupted replay stays readable.
    """

    def __init__(self, folder: Path, rate: float, mount: MountSettings, files: ExitStack) -> None:
        video, tracks, frames, bag = (folder / name for name in OUTPUTS)
        folder.mkdir(parents=True, exist_ok=True)
        if bag.exists():
            shutil.rmtree(bag)
        self._video = files.enter_context(closing(VideoFile(video, rate)))
        self._tracks = files.enter_context(tracks.open("w"))
        self._frames = files.enter_context(frames.open("w"))
        self._bag = Writer(bag, version=8, storage_plugin=StoragePlugin.MCAP)
        self._bag.open()
        files.callback(self._bag.close)
        self._connections: dict[str, Any] = {}
        self._mount = mount
        self._count = 0
        self._period_ns, self._written_ns, self._shift_ns = round(1e9 / rate), -1, 0

    def write(self, result: Result) -> None:
        assert result.frame
        self._count += 1
        picture = draw_result(
            result.frame, result, self._mount.base_from_camera(result.robot_pose.pan)
        )
        self._video.write(picture)
        self._write_text(result.frame, result, result.decision)
        self._write_bag(result, result.decision, picture)

    def _write_text(self, frame: Frame, result: Result, decision: Decision) -> None:
        tracks = result.tracks[result.tracks["unseen_s"] <= SEEN_S]
        boxes = clipped(tracks["box"], frame.camera.width, frame.camera.height).round(1).tolist()
        positions = tracks["position"].astype(float).round(3).tolist()
        listed = list(zip(tracks["id"].tolist(), boxes, positions, strict=True))
        for track_id, (x, y, w, h), _ in listed:
            self._tracks.write(f"{self._count},{track_id},{x},{y},{w},{h},1,-1,-1,-1\n")
        ground = result.scene.ground
        record = {
            "stamp": frame.stamp,
            "ground": ground
            and {"height": round(ground.height, 3), "pitch": round(ground.pitch, 4)},
            "tracks": [{"id": n, "box": box, "position": place} for n, box, place in listed],
            "target": decision.target,
            "state": decision.state.value,
            "reason": decision.reason.value,
            "command": {name: round(value, 4) for name, value in asdict(decision.command).items()},
        }
        self._frames.write(json.dumps(record) + "\n")

    def _write_bag(self, result: Result, decision: Decision, picture: Array) -> None:
        factories = camera_topics(build, result) | base_topics(build, self._mount, result)
        messages = {topic: make() for topic, make in factories.items()}
        messages["c4/state"] = build.new("std_msgs/String", data=decision.state.value)
        messages["c4/debug_image/compressed"] = build.new(
            "sensor_msgs/CompressedImage",
            header=build.header(result.stamp_ns, result.frame_id),
            format="bgr8; jpeg compressed bgr8",
            data=cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 75))[1].ravel(),
        )
        messages["cmd_vel"] = build.twist(decision.command)
        if result.frame_id not in ("", self._mount.base_frame):
            messages["tf"] = camera_link(build, self._mount, result)
        # Where the camera's clock went back, the frames must still play in their order.
        if result.stamp_ns + self._shift_ns <= self._written_ns:
            self._shift_ns = self._written_ns + self._period_ns - result.stamp_ns
        self._written_ns = result.stamp_ns + self._shift_ns
        for topic, message in messages.items():
            kind = message.__msgtype__
            if topic not in self._connections:
                name = f"/{REPLAY_NAMESPACE}/{topic}"  # so that playing it cannot drive a robot
                self._connections[topic] = self._bag.add_connection(name, kind, typestore=STORE)
            raw = STORE.serialize_cdr(message, kind)
            self._bag.write(self._connections[topic], self._written_ns, raw)
