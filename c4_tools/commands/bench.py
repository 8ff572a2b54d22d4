"""`c4 bench`: times every stage and interface, against FastestDet, the *peer*."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from tqdm import tqdm

from c4_bringup import embedded
from c4_bringup.dds import private_dds
from c4_detector import Detector
from c4_io.own_files import check_json_output
from c4_tools.bench.cases import PEOPLE, SIZES, Case, Size, recorded, simulated
from c4_tools.bench.commands import time_commands
from c4_tools.bench.report import Timing, report, table
from c4_tools.bench.stages import time_calls, time_stages
from c4_tools.executable import C4

USUAL_SIZE = 640, 480
# Real footage is timed too if `C4_DATA` names the folder of test data.
FOOTAGE = "videos/eth_crossing.mp4", "bags/lab_rgbd", "bags/eth_bahnhof_stereo"


def run(options: Namespace) -> int:
    check_json_output(options.json, ["profile", "rows"])
    environment = embedded.environment(options.profile)
    if not environment.items() <= os.environ.items():
        os.execve(sys.executable, [*C4, *options.words], os.environ | environment)
    data = Path(os.environ["C4_DATA"]) if "C4_DATA" in os.environ else None
    peer = Detector.load(options.peer) if options.peer else None
    sizes = [options.size] if options.size else list(SIZES)
    timings: list[Timing] = []
    for case, interfaces in tqdm(_cases(options.input, data, sizes), leave=False, disable=None):
        timings += time_calls(case, options.model, peer, options.samples)
        if case.size == USUAL_SIZE or options.size or options.input:
            timings += time_stages(case, options.model, options.samples)
        if interfaces and not options.calls_only:
            timings += time_commands(case, options.model, options.samples)
            timings += [] if options.input else _time_nodes(case, options)

    figures = report(timings, options.profile, options.model)
    print(table(figures))
    if not peer:
        print("There is no ratio: give FastestDet's ONNX file as --peer.")
    for path in filter(None, (options.json, options.plot)):
        path.parent.mkdir(parents=True, exist_ok=True)
    if options.json:
        options.json.write_text(json.dumps(figures, indent=1) + "\n")
    if options.plot and find_spec("matplotlib"):
        from c4_tools.bench.plot import plot

        plot(figures, options.plot)
    print(f"wrote {options.plot}" if find_spec("matplotlib") else "The plot needs matplotlib.")
    return 0


def _cases(given: Path | None, data: Path | None, sizes: list[Size]) -> Iterator[tuple[Case, bool]]:
    """Yield each case, and whether to time the interfaces on it. One at a time saves memory."""
    if given:
        yield from ((case, True) for case in recorded(given, sizes))
        return
    for scene in PEOPLE:
        yield from ((simulated(scene, size), scene == "three people") for size in sizes)
    yield from ((simulated("three people", size, stereo=True), False) for size in sizes)
    for name in FOOTAGE:
        if data and (data / name).exists():
            yield from ((case, False) for case in recorded(data / name, sizes))


def _time_nodes(case: Case, options: Namespace) -> Iterator[Timing]:
    """Time the composed nodes and, at the usual size, the separate ones."""
    if not find_spec("rclpy"):
        print("The nodes are not timed: rclpy is missing.", file=sys.stderr)
        return
    from c4_bringup.nodes.runner import ros_context
    from c4_tools.bench.live import time_nodes

    os.environ.update(private_dds())
    forms = {"composed": "true", "separate": "false"}
    with ros_context([]) as signals:
        for label in forms if case.size == USUAL_SIZE else ["composed"]:
            words = [f"composed:={forms[label]}", f"model:={options.model}"]
            yield from time_nodes(case, words, f"{label} nodes", options.samples)
            if signals:
                raise KeyboardInterrupt
