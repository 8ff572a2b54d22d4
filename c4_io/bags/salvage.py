"""Readers that scan a bag file from its start, for when its index is missing or cut off.

Each yields records until the file ends or breaks. rosbags refuses such files, and the `mcap`
package drops the chunk in which the file ends: `benchmarks/salvage.py` compares them.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD_BYTES = 2**30  # a longer record can only be damage
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}

_MCAP_MAGIC = b"\x89MCAP0\r\n"
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6  # opcodes
_MCAP_MESSAGE_HEADER = struct.Struct("<HIQQ")  # channel, sequence, log time, publish time
_MCAP_CHUNK_HEADER = struct.Struct("<QQQI")  # start time, end time, uncompressed size, CRC

_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"  # opcodes


class Record(NamedTuple):
    """One message as a file stores it."""

    topic: str
    message_type: str
    time_ns: int
    payload: bytes


class _Block(NamedTuple):
    """Bytes that the file stores behind their length."""

    content: bytes
    complete: bool  # false if it is empty, or the file ends inside it


def scan_mcap(path: Path) -> Iterator[Record]:
    """Read the messages of an MCAP file in the order in which they were written."""
    schemas: dict[int, str] = {}  # the message type, by ID
    channels: dict[int, tuple[str, str]] = {}  # the topic and message type, by ID

    def scan(stream: BinaryIO) -> Iterator[Record]:
        while opcode := _read_uint(stream, 1):
            content, complete = _read_block(stream, length_bytes=8)
            body = BytesIO(content)
            if opcode == _MCAP_CHUNK:
                body.seek(_MCAP_CHUNK_HEADER.size)
                compression = _read_block(body).content
                compressed = _read_block(body, length_bytes=8).content
                yield from scan(_open_chunk(compression, compressed))
            elif opcode == _MCAP_SCHEMA and complete:
                schema_id = _read_uint(body, 2)
                schemas[schema_id] = _read_block(body).content.decode()
            elif opcode == _MCAP_CHANNEL and complete:
                channel_id, schema_id = _read_uint(body, 2), _read_uint(body, 2)
                topic = _read_block(body).content.decode()
                channels[channel_id] = topic, schemas.get(schema_id, "")
            elif opcode == _MCAP_MESSAGE and complete:
                channel_id, _, time_ns, _ = _MCAP_MESSAGE_HEADER.unpack_from(content)
                yield Record(*channels[channel_id], time_ns, content[_MCAP_MESSAGE_HEADER.size :])

    with path.open("rb") as file:
        if file.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC:
            yield from scan(file)


def scan_ros1(path: Path) -> Iterator[Record]:
    """Read the messages of a ROS 1 bag in the order in which they were written."""
    connections: dict[bytes, tuple[str, str]] = {}  # the topic and message type, by ID

    def scan(stream: BinaryIO) -> Iterator[Record]:
        while header := _parse_ros1_fields(_read_block(stream).content):
            opcode = header.get(b"op")
            content, complete = _read_block(stream)
            if opcode == _ROS1_CHUNK:
                # The chunk that was being written claims to be empty, and runs to the end.
                content = content or stream.read(MAX_RECORD_BYTES)
                yield from scan(_open_chunk(header[b"compression"], content))
            elif opcode == _ROS1_CONNECTION and complete:
                message_type = _parse_ros1_fields(content)[b"type"].decode().replace("/", "/msg/")
                connections[header[b"conn"]] = header[b"topic"].decode(), message_type
            elif opcode == _ROS1_MESSAGE and complete:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield Record(*connections[header[b"conn"]], seconds * 10**9 + nanoseconds, content)

    with path.open("rb") as file:
        if file.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
            yield from scan(file)


def scan_sqlite(path: Path) -> Iterator[Record]:
    """Read the messages of a rosbag2 SQLite file, with those in its write-ahead log."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # lets a file that is too short be opened
        rows = database.execute("SELECT id, name, type FROM topics")
        topics = {topic_id: (topic, message_type) for topic_id, topic, message_type in rows}
        # One row a query, since a cursor reads ahead and would lose the last good row.
        query = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        last_id = -1
        while row := database.execute(query, (last_id,)).fetchone():
            last_id, topic_id, time_ns, payload = row
            yield Record(*topics[topic_id], time_ns, payload)


SCANNERS = {".mcap": scan_mcap, ".db3": scan_sqlite, ".bag": scan_ros1, ".active": scan_ros1}


def _read_uint(stream: BinaryIO, size: int) -> int:
    """Read a little-endian integer of `size` bytes. The end of the stream reads as 0."""
    return int.from_bytes(stream.read(size), "little")


def _read_block(stream: BinaryIO, length_bytes: int = 4) -> _Block:
    length = _read_uint(stream, length_bytes)
    content = stream.read(min(length, MAX_RECORD_BYTES))
    return _Block(content, complete=0 < len(content) == length)


def _open_chunk(compression: bytes, compressed: bytes) -> BinaryIO:
    """Decompress as much of a chunk as there is."""
    if compression in (b"", b"none"):
        return BytesIO(compressed)
    return BytesIO(_DECOMPRESSORS[compression]().decompress(compressed, MAX_RECORD_BYTES))


def _parse_ros1_fields(header: bytes) -> dict[bytes, bytes]:
    """Split a ROS 1 record's header into its `name=value` fields."""
    stream, fields = BytesIO(header), {}
    while field := _read_block(stream).content:
        name, _, value = field.partition(b"=")
        fields[name] = value
    return fields
