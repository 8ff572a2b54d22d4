"""`c4 replay`: runs a bag, a video or a folder of frames through the pipeline."""

import sys
from argparse import Namespace
from contextlib import ExitStack
from itertools import takewhile

from tqdm import tqdm

from c4_io.replay.recording import Recording, check_free
from c4_io.replay.sources import open_source
from c4_io.signals import deferred_signals
from c4_tools.replay import Replay, offline_values

MAX_CAUSES = 10
SIGNAL_STATUS = 128  # plus the signal's number, as in a shell


def run(options: Namespace) -> int:
    values = offline_values(options.settings)
    if values.get("detections_topic"):
        print("detections_topic is only for the live nodes: the model is used", file=sys.stderr)
    check_free(options.out, options.input, options.force)
    replay, recording = Replay(values), None
    with (
        open_source(options.input, values, replay.decoder) as source,
        deferred_signals() as signals,  # so that no file is left with half a frame
        ExitStack() as files,
    ):
        print(source.description, flush=True)
        frames = takewhile(lambda _: not signals, source.frames)
        for result in replay.results(tqdm(frames, total=source.count, leave=False, disable=None)):
            recording = recording or Recording(
                options.out, source.rate, replay.decoder.mount, files
            )
            recording.write(result)
    for note in source.notes():
        print(f"{note}: the rest was read", file=sys.stderr)
    if not (recording or signals):
        raise replay.why_no_results()
    for cause, count in replay.skipped.most_common(MAX_CAUSES):
        print(f"skipped {count}: {cause}", file=sys.stderr)
    summary = f"wrote {replay.count} frames to {options.out}"
    print(f"interrupted: {summary}" if signals else summary)
    return SIGNAL_STATUS + signals[0] if signals else 0
