"""The files of a bag."""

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
from c4_io.bags.salvage import SALVAGERS, Record, zstd
from c4_io.footage import natural_order

_PACKED = ".zstd"


def files_of(path: Path) -> list[Path]:
    """A bag's files in order; none if `path` is no bag. Those that are missing are listed too."""
    found = [path] if path.is_file() else list(path.iterdir()) if path.is_dir() else []
    found = [each for each in found if Path(each.name.removesuffix(_PACKED)).suffix in SALVAGERS]
    found = [each for each in found if each == path or each.name[0] != "."]
    with suppress(InputError, KeyError, TypeError):  # a recorder that was killed wrote none
        listed = read_yaml(path / "metadata.yaml")["rosbag2_bagfile_information"]
        files = [path / Path(name).name for name in listed["relative_file_paths"]]
        if set(files) & set(found):
            return files
    found = [each for each in found if each.suffix != _PACKED or each.with_suffix("") not in found]
    found.sort(key=natural_order)
    # The parts of one recording end in different numbers. ROS 1 also puts each one's time there.
    parts = [re.fullmatch(r"(.*?)[-_\d]*_(\d+)\.[a-z3.]+", each.name) for each in found]
    stems, numbers = ({part[group] for part in parts if part} for group in (1, 2))
    if len(found) > 1 and (len(stems) > 1 or len(numbers) < len(found)):
        names = ", ".join(each.name for each in found)
        raise InputError(f"{path} holds several bags: name one of {names}")
    return found


def _rooted(topic: str) -> str:
    """A recorder may store a name as it was typed."""
    return f"/{topic.lstrip('/')}"


class BagFile:
    """Read through its index by rosbags or, failing that, from its start."""

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self.name, self.damage = path.name, ""
        self.counts: Counter[tuple[str, str]] = Counter()  # by topic and type
        self._path = self._unpack(path, cleanup) if path.suffix == _PACKED else path
        self.is_ros1 = self._path.suffix in (".bag", ".active")
        self._reader: Any = None
        try:
            self._open_index(cleanup)
        except Exception:  # rosbags lets the errors of its storage libraries through as they are
            self.damage = "is cut short or was never closed"
            self.counts = Counter(record[:2] for record in self.read())

    def read(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        """Stops where the file is damaged, and notes that in `damage`."""
        try:
            if self._reader is None:
                records = SALVAGERS[self._path.suffix](self._path)
                rooted = ((_rooted(each[0]), *each[1:]) for each in records)
                yield from (each for each in rooted if topics is None or each[0] in topics)
            elif wanted := [
                c for c in self._reader.connections if _rooted(c.topic) in (topics or ())
            ]:
                for connection, time, raw in self._reader.messages(wanted):
                    yield _rooted(connection.topic), connection.msgtype, time, raw
        except Exception as error:
            self.damage = self.damage or f"is damaged ({error or type(error).__name__})"

    def _open_index(self, cleanup: ExitStack) -> None:
        log = Path(f"{self._path}-wal")
        if log.exists() and log.stat().st_size:
            raise InputError("rosbags would not read SQLite's write-ahead log")
        reader = (rosbag1 if self.is_ros1 else rosbag2).Reader(self._path)
        self._reader = cleanup.enter_context(reader)
        for connection in reader.connections:
            self.counts[_rooted(connection.topic), connection.msgtype] += connection.msgcount

    def _unpack(self, path: Path, cleanup: ExitStack) -> Path:
        plain = Path(cleanup.enter_context(TemporaryDirectory()), path.stem)
        cut_short = suppress(EOFError, zstd.ZstdError)
        with zstd.open(path) as packed, plain.open("wb") as file, cut_short:
            shutil.copyfileobj(packed, file)
        return plain
