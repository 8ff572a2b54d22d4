"""Exit statuses, and the restarts that depend on them."""

import time
from contextlib import closing

import pytest

from c4_bringup import children, restarts
from c4_bringup.launching import LaunchPlan, Process
from c4_bringup.restarts import RESTART_DELAYS_S, STABLE_UPTIME_S, RestartPolicy
from c4_core.errors import InputError
from c4_io.program import ChildCrashError, exit_status_of
from c4_tools.cli import main


@pytest.mark.parametrize(
    ("error", "status", "has_traceback"),
    [
        (InputError("bad value"), 1, False),
        (FileNotFoundError("bad path"), 1, False),
        (ModuleNotFoundError(name="rclpy"), 1, False),
        (ModuleNotFoundError(name="c4_stereo._loops"), 70, True),
        (ValueError("a bug"), 70, True),
        (ChildCrashError("a child's bug"), 70, False),
        (KeyboardInterrupt(), 130, False),
    ],
)
def test_a_crash_has_its_own_status_and_a_traceback(capsys, error, status, has_traceback):
    def body():
        raise error

    assert exit_status_of(body) == status
    assert ("Traceback" in capsys.readouterr().err) == has_traceback


@pytest.mark.parametrize(
    "words", ["", "fly", "detect", "bench --size 8x8", "bench --samples 1", "sim --seeds 9-0"]
)
def test_a_usage_error_is_refused_input(capsys, words):
    with pytest.raises(SystemExit) as raised:
        main(words.split())
    assert raised.value.code == 1
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_a_node_that_crashes_now_and_then_is_always_restarted_at_once():
    policy = RestartPolicy("c4_follower")
    assert {policy.restart_delay_s(70, STABLE_UPTIME_S) for _ in range(20)} == {0}


def test_a_node_that_crashes_at_each_start_is_slowed_and_then_given_up():
    policy = RestartPolicy("c4_follower")
    assert [policy.restart_delay_s(-11, 1.0) for _ in RESTART_DELAYS_S] == [0, 0, 1, 2, 4]
    with pytest.raises(ChildCrashError, match="giving up"):
        policy.restart_delay_s(-11, 1.0)


@pytest.mark.parametrize(
    ("is_source", "status", "error", "runs"),
    [
        (False, 1, InputError, 1),
        (False, 70, ChildCrashError, 3),
        (True, 1, InputError, 1),
        (True, 70, ChildCrashError, 1),
    ],
)
def test_c4_follow_passes_a_childs_failure_on(
    monkeypatch, tmp_path, is_source, status, error, runs
):
    log = tmp_path / "runs"
    command = ["sh", "-c", f'echo "run $*" >> {log}; exit {status}', "sh"]
    monkeypatch.setattr(children, "command_of", lambda _: command)
    monkeypatch.setattr(restarts, "RESTART_DELAYS_S", (0.0, 0.1))
    launch_plan = LaunchPlan([Process("c4_test", [], is_source=is_source)], [])

    def supervise(running):
        deadline = time.monotonic() + 10
        while not running.poll() and time.monotonic() < deadline:
            time.sleep(0.01)

    with closing(children.Children(launch_plan)) as running, pytest.raises(error):
        supervise(running)
    respawned = ["respawned:=true" in line for line in log.read_text().splitlines()]
    assert respawned == [False] + [True] * (runs - 1)
