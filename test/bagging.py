"""Writes and replays bags of a simulated person, who stands 3 m ahead and 0.6 m to the left."""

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
    """Render the frame that a camera at this height sees."""
    return rig(height).frame(standing(PLACE))


def moment(stamp, height=0.8):
    """Build the messages of one frame, by topic."""
    frame, header = view(height), build.header(stamp, "optical")
    return {
        INFO: build.camera_info(header, frame.camera.matrix, 640, 480),
        IMAGE: build.image(header, frame.image),
        DEPTH: build.image(header, frame.depth, "16UC1"),
    }


def recorded(edit=None, count=8, height=0.8):
    """Yield time, topic and message. `edit` changes each frame's messages in place."""
    for time in range(10**11, 10**11 + count * PERIOD_NS, PERIOD_NS):
        messages = moment(time, height)
        if edit:
            edit(messages)
        yield from ((time, topic, message) for topic, message in messages.items())


def write_bag(path, records, storage="MCAP", compression=None):
    """Write the records as a ROS 2 bag, or as a ROS 1 bag if `path` ends in .bag."""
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
            message_type = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message_type, typestore=store)
            raw = STORE.serialize_cdr(message, message_type)
            writer.write(
                connections[topic], time, STORE.cdr_to_ros1(raw, message_type) if ros1 else raw
            )
    return path


def link(parent, child, place=(0, 0, 0), turn=(0, 0, 0), stamp=0, builder=build):
    """Build a `TransformStamped` from a position and a rotation vector."""
    pose = builder.pose(place, turn)
    message = builder.new("geometry_msgs/TransformStamped", child_frame_id=child)
    message.header = builder.header(stamp, parent)
    message.transform.translation, message.transform.rotation = builder.xyz(place), pose.orientation
    return message


def tree(*links):
    """Build a `TFMessage`."""
    return build.new("tf2_msgs/TFMessage", transforms=list(links))


def jpeg(image):
    """Compress an `Image` into a `CompressedImage`."""
    pixels = image.data.reshape(image.height, image.width, -1)
    data = cv2.imencode(".jpg", pixels)[1].ravel()
    return build.new("sensor_msgs/CompressedImage", header=image.header, format="jpeg", data=data)


def replay(source, out, *arguments):
    """Run `c4 replay`, and return the records of its `frames.jsonl`."""
    assert main(["replay", str(source), "--out", str(out), *arguments]) == 0
    return [json.loads(line) for line in (out / "frames.jsonl").read_text().splitlines()]


def position(records):
    """Return the position of the only track in the last frame."""
    (track,) = records[-1]["tracks"]
    return np.array(track["position"])
