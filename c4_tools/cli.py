"""The `c4` command: parses its options, and runs the subcommand's module in `commands/`."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from c4_core.limits import MAX_SIDE
from c4_io.program import ExitStatus, exit_status_of

_MIN_SIDE = 16
_MIN_SAMPLES = 2
_MAX_SEEDS_IN_RANGE = 10_000


class _Parser(ArgumentParser):
    """An argument parser that reports a usage error in one line, as refused input."""

    def error(self, message: str) -> NoReturn:
        self.exit(ExitStatus.REFUSED, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _image_size(text: str) -> tuple[int, int]:
    """Parse `WIDTHxHEIGHT`."""
    width, _, height = text.partition("x")
    if not all(side.isdecimal() and _MIN_SIDE <= int(side) <= MAX_SIDE for side in (width, height)):
        raise ArgumentTypeError(f"must be WxH, each {_MIN_SIDE} to {MAX_SIDE}, not {text!r}")
    return int(width), int(height)


def _sample_count(text: str) -> int:
    """Parse the number of frames to time."""
    if not text.isdecimal() or int(text) < _MIN_SAMPLES:
        raise ArgumentTypeError(f"must be a whole number from {_MIN_SAMPLES}, not {text!r}")
    return int(text)


def _seeds(text: str) -> list[int]:
    """Parse a list of seeds and inclusive ranges, such as `1,4-6`."""
    error = ArgumentTypeError(f"must be like 3, 0-9 or 1,4, not {text!r}")
    seeds: list[int] = []
    for part in text.split(","):
        try:
            ends = [int(end) for end in part.split("-", 1)]
        except ValueError:
            raise error from None
        first, last = ends[0], ends[-1]
        if not first <= last < first + _MAX_SEEDS_IN_RANGE:
            raise error
        seeds.extend(range(first, last + 1))
    return seeds


def _build_parser() -> ArgumentParser:
    """The parser of every subcommand's options."""
    # This loads OpenCV, which must be configured first.
    from c4_detector import DEFAULT_THRESHOLD, MIN_HEIGHT

    parser = _Parser(prog="c4", description="Find a person and follow them.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, settings: bool = False) -> ArgumentParser:
        """Add a subcommand. With `settings`, it takes `name:=value` words."""
        epilog = "Settings are given as name:=value; see docs/settings.md." if settings else None
        subparser = commands.add_parser(name, help=purpose, description=purpose, epilog=epilog)
        subparser.set_defaults(takes_settings=settings)
        return subparser

    command("follow", "run the nodes, as follow.launch.py does", settings=True)

    demo = command("demo", "follow a simulated person over DDS, and write a video", settings=True)
    demo.add_argument("--out", type=Path, default=Path("out/demo"), metavar="DIR")
    demo.add_argument("--seconds", type=float, default=30, help="how long the person walks")

    detect = command("detect", "find people in photos, folders or video")
    detect.add_argument("inputs", nargs="+", type=Path, metavar="INPUT")
    detect.add_argument("--threshold", type=float, default=DEFAULT_THRESHOLD, help="least score")
    detect.add_argument("--json", type=Path, metavar="FILE", help="write the boxes here")
    detect.add_argument("--draw", type=Path, metavar="DIR", help="write marked copies here")

    replay = command("replay", "run a bag, video or folder through the pipeline", settings=True)
    replay.add_argument("input", type=Path, metavar="INPUT")
    replay.add_argument("--out", type=Path, required=True, metavar="DIR")

    doctor = command("doctor", "say what would stop the robot from following", settings=True)
    doctor.add_argument("bag", nargs="?", type=Path, metavar="BAG", help="else the live graph")

    cloud = command("cloud", "export a frame's points, with floor and people marked", settings=True)
    cloud.add_argument("input", type=Path, metavar="BAG")
    cloud.add_argument("--frame", type=int, default=5, metavar="N", help="counted from 1")
    cloud.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .ply or .pcd")

    sim = command("sim", "closed-loop runs in the simulator, without ROS", settings=True)
    sim.add_argument(
        "scenarios", nargs="*", metavar="SCENARIO", help="names or YAML files; else all"
    )
    sim.add_argument("--seeds", type=_seeds, default=[0], help="such as 3, 0-9 or 1,4")
    sim.add_argument("--people", type=Path, metavar="DIR", help="RGBA cut-outs; else drawn figures")
    sim.add_argument("--profile", choices=("host", "embedded"), help="as profile:=")
    sim.add_argument("--baseline", action="store_true", help="steer at the nearest detection")
    sim.add_argument("--video", type=Path, metavar="DIR", help="film each run")
    sim.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time")
    sim.add_argument("--json", type=Path, metavar="FILE", help="write each run's score here")

    train = command("train", "train or fine-tune a model", settings=True)
    train.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="in COCO format")
    for name, meaning in {
        "--backgrounds": "COCO-format folders that give only negatives",
        "--empty": "videos or folders of frames with no one in them",
    }.items():
        train.add_argument(name, nargs="+", type=Path, default=[], metavar="PATH", help=meaning)
    train.add_argument("--out", type=Path, required=True, metavar="FILE")
    train.add_argument(
        "--recipe", default="c4", help="c4, hhm, default, or a YAML file of settings"
    )
    train.add_argument("--tune", metavar="MODEL", help="fine-tune this model, such as default")

    evaluate = command("eval", "score a model on a COCO-format folder, and plot its curve")
    evaluate.add_argument("folder", type=Path, metavar="FOLDER")
    evaluate.add_argument("--grey", action="store_true", help="take the colour out first")
    evaluate.add_argument("--plot", type=Path, default=Path("out/eval.png"), metavar="FILE")

    bench = command("bench", "time every stage and interface, against FastestDet")
    bench.add_argument("input", nargs="?", type=Path, help="bag, video or folder; else a suite")
    bench.add_argument("--profile", choices=("host", "embedded"), default="host")
    bench.add_argument("--size", type=_image_size, metavar="WxH", help="only this size")
    bench.add_argument("--samples", type=_sample_count, default=120, help="frames for each figure")
    bench.add_argument("--calls-only", action="store_true", help="leave out commands and nodes")
    bench.add_argument("--peer", type=Path, metavar="ONNX", help="FastestDet, whose time is F")
    bench.add_argument("--json", type=Path, metavar="FILE", help="write the figures here")
    bench.add_argument("--plot", type=Path, default=Path("out/bench.png"), metavar="FILE")

    for subparser in detect, evaluate, bench:
        subparser.add_argument(
            "--model", default="default", help="a shipped model's name, or a file"
        )
    for subparser in detect, evaluate:
        subparser.add_argument("--min-height", type=int, default=MIN_HEIGHT, metavar="PX")
    for subparser in replay, cloud, train:
        subparser.add_argument("--force", action="store_true", help="replace earlier results")
    return parser


def _parse_options(words: Sequence[str]) -> Namespace:
    """Parse a command line. `settings` gets its `name:=value` words, and `words` all of it."""
    parser = _build_parser()
    # argparse cannot take a list of positional words from both sides of an option.
    settings = [word for word in words if ":=" in word]
    options = parser.parse_args([word for word in words if ":=" not in word])
    if settings and not options.takes_settings:
        parser.error(f"{options.command} takes no name:=value settings")
    options.settings = settings
    options.words = words
    return options


def main(words: Sequence[str] | None = None) -> int:
    """Run `c4` with these words, or with the process's own. Returns the exit status."""

    def run() -> int:
        options = _parse_options(sys.argv[1:] if words is None else words)
        return int(import_module(f"c4_tools.commands.{options.command}").run(options))

    return exit_status_of(run)
