"""Runs the node executables as child processes, for `c4 follow` and `c4 demo`."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

from c4_bringup.interpreter import module_command
from c4_bringup.launching import LaunchPlan, Process
from c4_bringup.restarts import RESPAWN_ARGUMENTS, RestartPolicy, exit_error
from c4_io.program import ExitStatus

_PR_SET_PDEATHSIG = 1  # from linux/prctl.h
_KILL_AFTER_S = 5.0


def command_of(process: Process) -> list[str]:
    """The command line that runs a node executable in this Python environment."""
    return [*module_command("c4_bringup.node_main"), process.executable, *process.arguments]


class Children:
    """The running processes of a launch plan."""

    def __init__(self, launch_plan: LaunchPlan) -> None:
        self._nodes = [_NodeProcess(process) for process in launch_plan.processes]
        self._viewers = []
        if launch_plan.rviz_arguments:
            self._viewers.append(_start(["rviz2", *launch_plan.rviz_arguments], {}))
        self._stopping = False

    def poll(self) -> bool:
        """Restart any node that has exited. Returns whether the simulator or the bag has ended."""
        return any(node.poll() for node in self._nodes)

    def stop(self) -> bool:
        """Ask the processes to exit, without waiting. Returns whether all have."""
        if not self._stopping:
            for child in self._children():
                child.terminate()
            self._stopping = True
        return all(child.poll() is not None for child in self._children())

    def close(self) -> None:
        """Stop the processes and wait for them, killing any that does not exit in time."""
        self.stop()
        for child in self._children():
            try:
                child.wait(_KILL_AFTER_S)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    def _children(self) -> list[subprocess.Popen[bytes]]:
        return [node.child for node in self._nodes] + self._viewers


class _NodeProcess:
    """One node executable, which is restarted when it exits."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._policy = RestartPolicy(process.executable)
        self._restart_at: float | None = None  # set while it waits for a restart
        self._run()

    def poll(self) -> bool:
        """Restart the process if that is due. Returns whether it is a source that has ended."""
        status, now = self.child.poll(), time.monotonic()
        if status is None:
            return False
        name = self._process.executable
        if self._process.is_source:
            if status != ExitStatus.SUCCESS:
                raise exit_error(name, status)
            return True
        if self._restart_at is None:
            self._restart_at = now + self._policy.restart_delay_s(status, now - self._started_at)
            print(f"c4: {name} ended with status {status}: starting it again", file=sys.stderr)
        if now >= self._restart_at:
            self._run(*RESPAWN_ARGUMENTS)
        return False

    def _run(self, *extra_arguments: str) -> None:
        command = [*command_of(self._process), *extra_arguments]
        self.child = _start(command, self._process.environment)
        self._started_at = time.monotonic()
        self._restart_at = None


def _start(command: Sequence[str], environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """Start a child that gets SIGTERM when we die, so that no orphan goes on driving."""
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        command,
        env=os.environ | environment,
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
        start_new_session=True,
    )
