"""Finds the files of a bag, and reads each one."""

import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags import rosbag1, rosbag2

from c4_core.errors import InputError
from c4_core.settings import read_yaml
from c4_io.bags.salvage import SCANNERS, Record, zstd
from c4_io.footage import natural_order

_COMPRESSED_SUFFIX = ".zstd"  # of a file that rosbag2 compressed whole
# The parts of a split recording end in a number. ROS 1 puts each part's start time before it.
_PART_NAME = re.compile(r"(?P<recording>.*?)[-_\d]*_(?P<number>\d+)\.[a-z3.]+")


def files_of(path: Path) -> list[Path]:
    """List a bag's files in order, with any that its metadata names but that are missing.

    The list is empty if `path` is not a bag.
    """
    if path.is_file():
        return [path] if _is_bag_file(path) else []
    if not path.is_dir():
        return []
    present = [file for file in path.iterdir() if _is_bag_file(file) and file.name[0] != "."]
    listed = _files_in_metadata(path)
    if set(listed) & set(present):
        return listed
    files = [file for file in present if not _is_compressed_copy(file, present)]
    files.sort(key=natural_order)
    if len(files) > 1 and not _are_parts_of_one_recording(files):
        names = ", ".join(file.name for file in files)
        raise InputError(f"{path} holds several bags: name one of {names}")
    return files


class BagFile:
    """One file of a bag, read through its index by rosbags or, failing that, from its start."""

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self.name = path.name
        self.damage = ""  # what is wrong with the file, in words that follow its name
        self.counts: Counter[tuple[str, str]] = Counter()  # of messages, by topic and type
        self._path = _decompress(path, cleanup) if path.suffix == _COMPRESSED_SUFFIX else path
        self.is_ros1 = self._path.suffix in (".bag", ".active")
        self._indexed_reader: Any = None
        try:
            self._open_index(cleanup)
        except Exception:  # rosbags lets the errors of its storage libraries through as they are
            self.damage = "is cut short or was never closed"
            self.counts = Counter((record.topic, record.message_type) for record in self.read())

    def read(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        """Yield the records of `topics`, or of all. At damage it stops, and sets `damage`."""

        def is_wanted(stored_name: str) -> bool:
            return topics is None or _absolute(stored_name) in topics

        try:
            if self._indexed_reader is None:
                for record in SCANNERS[self._path.suffix](self._path):
                    if is_wanted(record.topic):
                        yield record._replace(topic=_absolute(record.topic))
                return
            connections = [c for c in self._indexed_reader.connections if is_wanted(c.topic)]
            if connections:  # rosbags takes an empty list to mean all
                for connection, time_ns, payload in self._indexed_reader.messages(connections):
                    yield Record(_absolute(connection.topic), connection.msgtype, time_ns, payload)
        except Exception as error:
            self.damage = self.damage or f"is damaged ({error or type(error).__name__})"

    def _open_index(self, cleanup: ExitStack) -> None:
        write_ahead_log = Path(f"{self._path}-wal")
        if write_ahead_log.exists() and write_ahead_log.stat().st_size:
            raise InputError("rosbags would not read SQLite's write-ahead log")
        reader = (rosbag1 if self.is_ros1 else rosbag2).Reader(self._path)
        self._indexed_reader = cleanup.enter_context(reader)
        for connection in reader.connections:
            self.counts[_absolute(connection.topic), connection.msgtype] += connection.msgcount


def _is_bag_file(path: Path) -> bool:
    return Path(path.name.removesuffix(_COMPRESSED_SUFFIX)).suffix in SCANNERS


def _is_compressed_copy(file: Path, others: list[Path]) -> bool:
    return file.suffix == _COMPRESSED_SUFFIX and file.with_suffix("") in others


def _files_in_metadata(folder: Path) -> list[Path]:
    """List the files that `metadata.yaml` names. A recorder that was killed wrote none."""
    try:
        metadata = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        return [folder / Path(name).name for name in metadata["relative_file_paths"]]
    except (InputError, KeyError, TypeError):
        return []


def _are_parts_of_one_recording(files: list[Path]) -> bool:
    """Tell whether the files share one name, and each has a number of its own."""
    parts = [part for file in files if (part := _PART_NAME.fullmatch(file.name))]
    recordings = {part["recording"] for part in parts}
    numbers = {part["number"] for part in parts}
    return len(recordings) == 1 and len(numbers) == len(files)


def _absolute(topic: str) -> str:
    """Give a topic its leading slash, since a recorder may store the name as it was typed."""
    return f"/{topic.lstrip('/')}"


def _decompress(path: Path, cleanup: ExitStack) -> Path:
    """Decompress as much of a file as there is, into a folder that `cleanup` removes."""
    copy = Path(cleanup.enter_context(TemporaryDirectory()), path.stem)
    with zstd.open(path) as source, copy.open("wb") as target, suppress(EOFError, zstd.ZstdError):
        shutil.copyfileobj(source, target)
    return copy
