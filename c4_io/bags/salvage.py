"""Reading a bag file from its start, for when its index was never written or is cut off.

Each reader yields topic, type, time in nanoseconds and bytes, until the file ends or breaks.
"""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Record = tuple[str, str, int, bytes]
LARGEST = 2**30  # bytes of a record: a longer one is damage
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": lz4.frame.LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}


def _unpacked(compression: bytes, packed: bytes) -> BinaryIO:
    """As much as there is of a chunk."""
    if compression in (b"", b"none"):
        return BytesIO(packed)
    return BytesIO(_DECOMPRESSORS[compression]().decompress(packed, LARGEST))


def _number(stream: BinaryIO, size: int) -> int:
    return int.from_bytes(stream.read(size), "little")


def _sized(stream: BinaryIO, size: int = 4) -> tuple[bytes, bool]:
    """Bytes that follow their own count, and whether all of them were there."""
    count = _number(stream, size)
    content = stream.read(min(count, LARGEST))
    return content, 0 < len(content) == count


def _mcap(path: Path) -> Iterator[Record]:
    schemas: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}

    def records(stream: BinaryIO) -> Iterator[Record]:
        while opcode := _number(stream, 1):
            content, whole = _sized(stream, 8)
            body = BytesIO(content)
            if opcode == 6:  # a chunk
                body.seek(28)
                yield from records(_unpacked(_sized(body)[0], _sized(body, 8)[0]))
            elif opcode == 3 and whole:
                schema = _number(body, 2)
                schemas[schema] = _sized(body)[0].decode()
            elif opcode == 4 and whole:
                channel, schema = _number(body, 2), _number(body, 2)
                channels[channel] = _sized(body)[0].decode(), schemas.get(schema, "")
            elif opcode == 5 and whole:
                channel, _, time = struct.unpack_from("<HIQ", content)
                yield *channels[channel], time, content[22:]

    with path.open("rb") as file:
        if file.read(8) == b"\x89MCAP0\r\n":
            yield from records(file)


def _ros1(path: Path) -> Iterator[Record]:
    connections: dict[bytes, tuple[str, str]] = {}

    def fields(header: bytes) -> dict[bytes, bytes]:
        stream = BytesIO(header)
        return dict(each.partition(b"=")[::2] for each in iter(lambda: _sized(stream)[0], b""))

    def records(stream: BinaryIO) -> Iterator[Record]:
        while header := fields(_sized(stream)[0]):
            (content, whole), opcode = _sized(stream), header.get(b"op")
            if opcode == b"\x05":
                # The chunk that was being written claims to be empty, and runs to the end.
                content = content or stream.read(LARGEST)
                yield from records(_unpacked(header[b"compression"], content))
            elif opcode == b"\x07" and whole:
                kind = fields(content)[b"type"].decode().replace("/", "/msg/")
                connections[header[b"conn"]] = header[b"topic"].decode(), kind
            elif opcode == b"\x02" and whole:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield *connections[header[b"conn"]], seconds * 10**9 + nanoseconds, content

    with path.open("rb") as file:
        if file.read(13) == b"#ROSBAG V2.0\n":
            yield from records(file)


def _sqlite(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # lets a file that is too short be opened
        topics = {n: rest for n, *rest in database.execute("SELECT id, name, type FROM topics")}
        # One row a query, since a cursor reads ahead and would lose the last good row.
        query = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        last = -1
        while row := database.execute(query, (last,)).fetchone():
            last, topic, time, content = row
            name, kind = topics[topic]
            yield name, kind, time, content


SALVAGERS = {".mcap": _mcap, ".db3": _sqlite, ".bag": _ros1, ".active": _ros1}
