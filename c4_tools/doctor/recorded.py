"""The doctor's checks of a bag."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from c4_core.errors import InputError
from c4_io.bags.bag import Bag, Entry
from c4_io.messages.topics import find_topics
from c4_tools.doctor.clocks import Clocks
from c4_tools.doctor.findings import Findings
from c4_tools.doctor.frames import FRAMES, check_frames


def examine_bag(findings: Findings, path: Path, values: Mapping[str, Any]) -> None:
    def read(role: str, entry: Entry) -> Any:
        clocks.add(role, message := entry.message(), entry.time_ns)
        return message

    def arrivals() -> Iterator[tuple[str, Callable[[], Any]]]:
        images = 0
        for role, entry in bag.entries(topics):
            images += role == "image"
            if images > 10 * FRAMES:  # give up if so many images have made too few frames
                return
            yield role, partial(read, role, entry)

    with ExitStack() as cleanup:
        bag = Bag(path, cleanup)
        clocks = Clocks(simulated="/clock" in bag.types)
        try:
            camera, topics = find_topics(bag.types, bag.sample, values)
        except InputError as error:
            findings.problem(str(error))
        else:
            findings.ok(f"camera:={camera.kind} on {', '.join(topics.values())}")
            check_frames(findings, values, camera, topics, arrivals(), clocks)
        for note in bag.notes:
            findings.note(f"{note}: the rest can be replayed")
