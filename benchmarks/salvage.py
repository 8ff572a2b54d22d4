"""Counts the messages that C4, rosbags and mcap recover from truncated bags: `salvage.py`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mcap.reader import NonSeekingReader
from mcap.writer import CompressionType, Writer
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from c4_io.bags.salvage import SCANNERS

TOPIC, MESSAGE_TYPE = "/image/compressed", "sensor_msgs/msg/CompressedImage"
MESSAGES, MESSAGE_BYTES = 150, 30_000  # ten seconds of 640x480 JPEGs at 15 Hz
CUTS = 40
FORMATS = {
    "mcap": ("NONE", "ZSTD", "LZ4"),
    "db3": ("NONE",),
    "bag": ("NONE", "LZ4", "BZ2"),
}


def write_bag(folder: Path, suffix: str, compression: str, payloads: list[bytes]) -> Path:
    """Write one file, in chunks of the writer's default size (1 MiB)."""
    path = folder / f"{compression}.{suffix}"
    if suffix == "mcap":
        with path.open("wb") as file:
            mcap = Writer(file, compression=CompressionType[compression])
            mcap.start("ros2")
            schema = mcap.register_schema(MESSAGE_TYPE, "ros2msg", b"")
            channel = mcap.register_channel(TOPIC, "cdr", schema)
            for time_ns, payload in enumerate(payloads):
                mcap.add_message(channel, time_ns, payload, time_ns)
            mcap.finish()
        return path
    writer: rosbag1.Writer | rosbag2.Writer
    if suffix == "bag":
        writer = rosbag1.Writer(path)
        if compression != "NONE":
            writer.set_compression(writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(folder / compression, version=8)
        path = folder / compression / path.name
    with writer:
        store = get_typestore(Stores.ROS2_JAZZY)
        connection = writer.add_connection(TOPIC, MESSAGE_TYPE, typestore=store)
        for time_ns, payload in enumerate(payloads):
            writer.write(connection, time_ns, payload)
    return path


def read_with_c4(path: Path) -> Iterator[bytes]:
    yield from (record.payload for record in SCANNERS[path.suffix](path))


def read_with_rosbags(path: Path) -> Iterator[bytes]:
    with (rosbag1 if path.suffix == ".bag" else rosbag2).Reader(path) as reader:
        yield from (payload for _, _, payload in reader.messages())


def read_with_mcap(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        for _, _, message in NonSeekingReader(file).iter_messages(log_time_order=False):
            yield message.data


def count_intact(read: Callable[[Path], Iterator[bytes]], path: Path, payloads: list[bytes]) -> int:
    """Count the messages that a reader returns unchanged before it stops or fails."""
    count = 0
    with suppress(Exception):
        for found, written in zip(read(path), payloads, strict=False):
            count += found == written
    return count


def main() -> None:
    rng = np.random.default_rng(0)
    # Seven random bits a byte compress about as badly as a JPEG does.
    payloads = [
        row.tobytes() for row in rng.integers(128, size=(MESSAGES, MESSAGE_BYTES), dtype="u1")
    ]
    print(f"Of {MESSAGES} messages: the mean recovered over {CUTS} cuts (cuts that gave none)")
    with TemporaryDirectory() as folder:
        for suffix, compressions in FORMATS.items():
            readers = {"c4": read_with_c4, "rosbags": read_with_rosbags}
            if suffix == "mcap":
                readers["mcap"] = read_with_mcap
            for compression in compressions:
                path = write_bag(Path(folder), suffix, compression, payloads)
                content = path.read_bytes()
                assert all(
                    count_intact(read, path, payloads) == MESSAGES for read in readers.values()
                )
                counts: dict[str, list[int]] = {name: [] for name in readers}
                for cut in range(1, CUTS + 1):
                    path.write_bytes(content[: len(content) * cut // (CUTS + 1)])
                    for name, read in readers.items():
                        counts[name].append(count_intact(read, path, payloads))
                cells = [f"{name} {np.mean(n):5.1f} ({n.count(0):2})" for name, n in counts.items()]
                print(f"{suffix:5}{compression.lower():6}", *cells, sep="   ")


if __name__ == "__main__":
    main()
