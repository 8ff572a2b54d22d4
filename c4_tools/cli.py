"""The `c4` command."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from c4_core.limits import MAX_SIDE
from c4_io.program import exit_status_of


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _size(text: str) -> tuple[int, int]:
    width, height = map(int, text.split("x"))
    if not 16 <= min(width, height) <= max(width, height) <= MAX_SIDE:
        raise ValueError
    return width, height


def _count(text: str) -> int:
    if int(text) < 2:
        raise ValueError
    return int(text)


def _seeds(text: str) -> list[int]:
    spans = [[int(end) for end in part.split("-", 1)] for part in text.split(",")]
    if any(not span[0] <= span[-1] < span[0] + 10**4 for span in spans):
        raise ValueError
    return [seed for span in spans for seed in range(span[0], span[-1] + 1)]


def _parser() -> ArgumentParser:
    from c4_detector import DEFAULT_THRESHOLD, MIN_HEIGHT

    parser = _Parser(prog="c4", description="Find a person and follow them.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, settings: bool = False) -> ArgumentParser:
        epilog = "Settings are given as name:=value; see docs/settings.md." if settings else None
        added = commands.add_parser(name, help=purpose, description=purpose, epilog=epilog)
        added.set_defaults(takes_settings=settings)
        return added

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

    score = command("eval", "score a model on a COCO-format folder, and plot its curve")
    score.add_argument("folder", type=Path, metavar="FOLDER")
    score.add_argument("--grey", action="store_true", help="take the colour out first")
    score.add_argument("--plot", type=Path, default=Path("out/eval.png"), metavar="FILE")

    bench = command("bench", "time every stage and interface, beside a peer")
    bench.add_argument("input", nargs="?", type=Path, help="bag, video or folder; else a suite")
    bench.add_argument("--profile", choices=("host", "embedded"), default="host")
    bench.add_argument("--size", type=_size, metavar="WxH", help="only this size")
    bench.add_argument("--samples", type=_count, default=120, help="frames for each figure")
    bench.add_argument("--calls-only", action="store_true", help="leave out commands and nodes")
    bench.add_argument("--peer", type=Path, metavar="ONNX", help="FastestDet, whose time is F")
    bench.add_argument("--json", type=Path, metavar="FILE", help="write the figures here")
    bench.add_argument("--plot", type=Path, default=Path("out/bench.png"), metavar="FILE")

    for each in detect, score, bench:
        each.add_argument("--model", default="default", help="a shipped model's name, or a file")
    for each in detect, score:
        each.add_argument("--min-height", type=int, default=MIN_HEIGHT, metavar="PX")
    for each in replay, cloud, train:
        each.add_argument("--force", action="store_true", help="replace earlier results")
    return parser


def _options(words: Sequence[str]) -> Namespace:
    # argparse cannot take a list of positional words from both sides of an option.
    parser, settings = _parser(), [word for word in words if ":=" in word]
    options = parser.parse_args([word for word in words if ":=" not in word])
    if settings and not options.takes_settings:
        parser.error(f"{options.command} takes no name:=value settings")
    options.settings, options.words = settings, words
    return options


def main(words: Sequence[str] | None = None) -> int:
    def run() -> int:
        options = _options(sys.argv[1:] if words is None else words)
        return int(import_module(f"c4_tools.commands.{options.command}").run(options))

    return exit_status_of(run)
