"""A bag as one stream of ROS 2 messages, whatever its storage."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from c4_core.errors import InputError
from c4_io.bags.files import BagFile, files_of
from c4_io.bags.salvage import zstd
from c4_io.bags.types import STORE
from c4_io.messages.roles import INFO_OF, TF

_RENAMED = {"tf/msg/tfMessage": TF}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass
class Entry:
    topic: str
    kind: str
    time_ns: int  # when it was recorded
    stored: bytes
    is_ros1: bool

    def serialised(self) -> Any:
        """As CDR, which is what DDS carries."""
        if self.is_ros1:
            return STORE.ros1_to_cdr(self.stored, self.kind)
        return zstd.decompress(self.stored) if self.stored[:4] == _ZSTD_MAGIC else self.stored

    def message(self) -> Any:
        try:
            return STORE.deserialize_cdr(memoryview(self.serialised()), self.kind)
        except Exception:  # whatever the generated decoder trips over
            raise InputError(f"a message on {self.topic} is damaged") from None


class Bag:
    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        paths = files_of(path)
        if not paths:
            raise InputError(f"{path} {'is not a bag' if path.exists() else 'does not exist'}")
        self._missing = [each.name for each in paths if not each.exists()]
        self._files = [BagFile(each, cleanup) for each in paths if each.exists()]
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        for file in self._files:
            for (topic, kind), count in (+file.counts).items():
                self.types.setdefault(topic, _RENAMED.get(kind, kind))
                self.counts[topic] += count
        if not self.types:
            raise InputError(f"cannot read the bag {path}: no message can be found in it")

    @property
    def notes(self) -> list[str]:
        """What could not be read so far."""
        damaged = [f"{file.name} {file.damage}" for file in self._files if file.damage]
        return [f"{name} is missing" for name in self._missing] + damaged

    def read(self, topics: Collection[str]) -> Iterator[Entry]:
        for file in self._files:
            for topic, kind, time, stored in file.read(topics):
                if _RENAMED.get(kind, kind) == self.types.get(topic):
                    yield Entry(topic, self.types[topic], time, stored, file.is_ros1)

    def entries(self, topics: Mapping[str, str]) -> Iterator[tuple[str, Entry]]:
        """Each role's entries. What may have been published only once comes first, since it holds
        whenever it was recorded: the static transforms, and the first of each calibration."""
        if static := topics.get("tf_static"):
            yield from (("tf_static", entry) for entry in self.read([static]))
        for role in sorted(topics.keys() & INFO_OF.values()):
            yield from ((role, entry) for entry in islice(self.read([topics[role]]), 1))
        for entry in self.read(set(topics.values()) - {static}):
            yield from ((role, entry) for role, topic in topics.items() if topic == entry.topic)

    def sample(self, topic: str) -> Any:
        """The topic's first sound message, or None."""
        for entry in self.read([topic]):
            try:
                return entry.message()
            except InputError:
                continue
        return None
