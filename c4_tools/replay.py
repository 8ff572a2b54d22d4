"""Runs the pipeline on recorded frames, for `c4 replay`, `c4 cloud` and `c4 doctor`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from c4_bringup.arguments import assignments, read_settings
from c4_bringup.settings import NODE_SETTINGS, RECORDING_DEFAULTS, LaunchSettings
from c4_core.errors import InputError
from c4_core.settings import Settings
from c4_io.messages.robot import RobotDecoder
from c4_io.replay.frames import FootageSettings
from c4_pipeline import Frame, Pipeline, Result
from c4_pipeline.pipeline import pipeline_settings

# Offline there is no joystick to hold, and no earlier run that could have left the base moving.
NO_OPERATOR = {"joy_button": -1, "respawned": False}


def offline_values(words: Iterable[str]) -> dict[str, Any]:
    """Read `name:=value` words. A robot's own arguments and parameter file are all accepted."""
    groups: tuple[type[Settings], ...] = (*NODE_SETTINGS, FootageSettings, LaunchSettings)
    values, overrides = read_settings(assignments(words), groups)
    return values | overrides


class Replay:
    """A pipeline whose time is the frames' stamps. The robot's messages go to `decoder`."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        values = RECORDING_DEFAULTS | dict(values) | NO_OPERATOR
        self.pipeline = Pipeline(**pipeline_settings(values))
        self.decoder = RobotDecoder(self.pipeline, values)
        self.skipped: Counter[str] = Counter()  # by cause
        self.count = 0

    def results(self, frames: Iterable[Frame | InputError]) -> Iterator[Result]:
        """Yield the result of each frame that can be used, and count the others in `skipped`."""
        for frame in frames:
            try:
                if isinstance(frame, InputError):
                    raise frame
                self.decoder.place_camera(frame.frame_id)
                result = self.pipeline.step(frame)
            except InputError as error:
                self.skipped[str(error)] += 1
                continue
            self.count += 1
            yield result

    def why_no_results(self) -> InputError:
        if self.skipped:
            return InputError(self.skipped.most_common(1)[0][0])
        return InputError("no image has depth with its stamp (see sync_tolerance)")
