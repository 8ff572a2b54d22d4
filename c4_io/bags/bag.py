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

_ROS2_TYPE_NAMES = {"tf/msg/tfMessage": TF}  # of the ROS 1 types that ROS 2 renamed
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass
class Entry:
    """One recorded message, which is decoded only on request."""

    topic: str
    kind: str  # the message type, such as "sensor_msgs/msg/Image"
    time_ns: int  # when it was recorded
    stored: bytes
    is_ros1: bool

    def serialised(self) -> Any:
        """Return the message's bytes as CDR, which is what DDS carries."""
        if self.is_ros1:
            return STORE.ros1_to_cdr(self.stored, self.kind)
        is_compressed = self.stored[: len(_ZSTD_MAGIC)] == _ZSTD_MAGIC
        return zstd.decompress(self.stored) if is_compressed else self.stored

    def message(self) -> Any:
        """Decode the message, or raise `InputError` if it is damaged."""
        try:
            return STORE.deserialize_cdr(memoryview(self.serialised()), self.kind)
        except Exception:  # the generated decoder has no error type of its own
            raise InputError(f"a message on {self.topic} is damaged") from None


class Bag:
    """A ROS 1 or ROS 2 bag of one or more files, which stay open until `cleanup` closes."""

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        paths = files_of(path)
        if not paths:
            raise InputError(f"{path} {'is not a bag' if path.exists() else 'does not exist'}")
        self._missing = [file.name for file in paths if not file.exists()]
        self._files = [BagFile(file, cleanup) for file in paths if file.exists()]
        self.types: dict[str, str] = {}  # the message type of each topic that has messages
        self.counts: Counter[str] = Counter()  # of messages, by topic
        for file in self._files:
            for (topic, message_type), count in file.counts.items():
                if count:
                    self.types.setdefault(topic, _ros2_name(message_type))
                    self.counts[topic] += count
        if not self.types:
            raise InputError(f"cannot read the bag {path}: no message can be found in it")

    @property
    def notes(self) -> list[str]:
        """A line for each file that is missing, or has been found damaged so far."""
        damaged = [f"{file.name} {file.damage}" for file in self._files if file.damage]
        return [f"{name} is missing" for name in self._missing] + damaged

    def read(self, topics: Collection[str]) -> Iterator[Entry]:
        """Yield the entries of `topics` as recorded. Of a topic with several types, only one."""
        for file in self._files:
            for topic, message_type, time_ns, payload in file.read(topics):
                if _ros2_name(message_type) == self.types.get(topic):
                    yield Entry(topic, self.types[topic], time_ns, payload, file.is_ros1)

    def entries(self, topics: Mapping[str, str]) -> Iterator[tuple[str, Entry]]:
        """Yield each entry with its role. `topics` names the topic of each role.

        The static transforms and the first of each calibration come first. They may have been
        published only once, and they hold whenever they were recorded.
        """
        static_topic = topics.get("tf_static")
        if static_topic:
            for entry in self.read([static_topic]):
                yield "tf_static", entry
        for role in sorted(topics.keys() & INFO_OF.values()):
            for entry in islice(self.read([topics[role]]), 1):
                yield role, entry
        for entry in self.read(set(topics.values()) - {static_topic}):
            yield from ((role, entry) for role, topic in topics.items() if topic == entry.topic)

    def sample(self, topic: str) -> Any:
        """Return the topic's first undamaged message, or None."""
        for entry in self.read([topic]):
            try:
                return entry.message()
            except InputError:
                continue
        return None


def _ros2_name(message_type: str) -> str:
    return _ROS2_TYPE_NAMES.get(message_type, message_type)
