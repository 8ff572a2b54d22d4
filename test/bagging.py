"""Bags of a simulated person, who stands 3 m ahead and 0.6 m to the left."""

import json
from functools import cache

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from scenes import rig, standing

from c4_io.bags.types import STORE, build
from c4_tools.cli import main

PLACE = 3.1, 0.6
IMAGE, INFO, DEPTH = "/cam/color/image_raw", "/cam/color/camera_info", "/cam/depth/image"
OPTICAL = -1.2092, 1.2092, -1.2092  # the rotation vector of a level camera that faces forward
PERIOD_NS = 10**8


@cache
def view(height=0.8):
    return rig(height).frame(standing((3.1, 0.6)))


def moment(stamp, height=0.8):
    frame, header = view(height), build.header(stamp, "optical")
    return {
        INFO: build.camera_info(header, frame.camera.matrix, 640, 480),
        IMAGE: build.image(header, frame.image),
        DEPTH: build.image(header, frame.depth, "16UC1"),
    }


def recorded(edit=None, count=8, height=0.8):
    """Time, topic and message. `edit` changes each moment's messages in place."""
    for time in range(10**11, 10**11 + count * PERIOD_NS, PERIOD_NS):
        messages = moment(time, height)
        if edit:
            edit(messages)
        yield from ((time, topic, message) for topic, message in messages.items())


def write_bag(path, records, storage="MCAP", compression=None):
    """A `path` that ends in .bag makes a ROS 1 bag."""
    ros1, connections = path.suffix == ".bag", {}
    if ros1:
        writer, store = rosbag1.Writer(path), get_typestore(Stores.ROS1_NOETIC)
        if compression:
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        plugin, store = rosbag2.StoragePlugin[storage], STORE
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        if compression:
            mode = rosbag2.CompressionMode[compression]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    with writer:
        for time, topic, message in records:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            raw = STORE.serialize_cdr(message, kind)
            writer.write(connections[topic], time, STORE.cdr_to_ros1(raw, kind) if ros1 else raw)
    return path


def link(parent, child, place=(0, 0, 0), turn=(0, 0, 0), stamp=0, builder=build):
    pose = builder.pose(place, turn)
    made = builder.new("geometry_msgs/TransformStamped", child_frame_id=child)
    made.header = builder.header(stamp, parent)
    made.transform.translation, made.transform.rotation = builder.xyz(place), pose.orientation
    return made


def tree(*links):
    return build.new("tf2_msgs/TFMessage", transforms=list(links))


def jpeg(image):
    pixels = image.data.reshape(image.height, image.width, -1)
    data = cv2.imencode(".jpg", pixels)[1].ravel()
    return build.new("sensor_msgs/CompressedImage", header=image.header, format="jpeg", data=data)


def replay(source, out, *words):
    assert main(["replay", str(source), "--out", str(out), *words]) == 0
    return [json.loads(line) for line in (out / "frames.jsonl").read_text().splitlines()]


def position(records):
    (track,) = records[-1]["tracks"]
    return np.array(track["position"])
