import os
import sys
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent
# `colcon test` runs in the source folder, which would hide the build that it is meant to test.
if not any(ROOT.glob("c4_detector/_loops.*so")):
    sys.path[:] = [each for each in sys.path if Path(each).resolve() != ROOT.resolve()]

dds = import_module("c4_bringup.dds")
os.environ.update(dds.private_dds() | dds.large_message_environment())
import_module("c4_io.program").configure_libraries()  # before anything loads OpenCV
kernels = import_module("c4_detector.kernels")
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    phases=["generate"],  # shrinking a failure of these sizes takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """Real photos and bags, which are not ours to ship."""
    path = Path(os.environ.get("C4_DATA", ROOT.parent / "shared" / "data"))
    if not path.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            f"no data at {path}: set C4_DATA"
        )
    return path


@pytest.fixture
def start():
    """Starts a simulated robot, and `c4 follow` with the given words."""
    rclpy = pytest.importorskip("rclpy")
    from robot import Robot

    robots = []
    rclpy.init(args=[])
    yield lambda *words, **options: robots.append(Robot(*words, **options)) or robots[-1]
    for robot in robots:
        robot.close()
    rclpy.shutdown()


@pytest.fixture(params=list(kernels.instruction_sets()))
def _each_instruction_set(request, monkeypatch):
    monkeypatch.setattr(kernels, "loops", kernels.instruction_sets()[request.param])
