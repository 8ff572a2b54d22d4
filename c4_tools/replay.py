"""The pipeline on recorded frames. `c4 replay`, `c4 cloud` and `c4 doctor` all run it so."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from c4_bringup.arguments import assignments, read_settings
from c4_bringup.settings import NODE_SETTINGS, RECORDING_DEFAULTS, LaunchSettings
from c4_core.errors import InputError
from c4_core.settings import Settings
from c4_io.messages.robot import RobotDecoder
from c4_io.replay.frames import FootageSettings
from c4_pipeline.pipeline import Pipeline, Result
from c4_stereo.frame import Frame


def offline_values(words: Iterable[str]) -> dict[str, Any]:
    """A robot's own arguments and parameter file will do. What only launching needs is ignored."""
    groups: tuple[type[Settings], ...] = (*NODE_SETTINGS, FootageSettings, LaunchSettings)
    values, overrides = read_settings(assignments(words), groups)
    return values | overrides


class Replay:
    def __init__(self, values: Mapping[str, Any]) -> None:
        values = RECORDING_DEFAULTS | dict(values)
        self.pipeline = Pipeline(values)
        self.pipeline.follower.enable(values["autostart"])
        self.senses = RobotDecoder(self.pipeline.mount, values)
        self.skipped: Counter[str] = Counter()  # by cause
        self.count = 0

    def results(self, frames: Iterable[Frame | InputError]) -> Iterator[Result]:
        for frame in frames:
            try:
                if isinstance(frame, InputError):
                    raise frame
                motion = self.senses.motion(frame.stamp, frame.frame_id)
                result = self.pipeline.step(frame, motion, self.senses.scan(frame.stamp))
            except InputError as error:
                self.skipped[str(error)] += 1
                continue
            self.count += 1
            yield result

    def why_nothing(self) -> InputError:
        causes = [cause for cause, _ in self.skipped.most_common(1)]
        return InputError([*causes, "no image has depth with its stamp (see sync_tolerance)"][0])
