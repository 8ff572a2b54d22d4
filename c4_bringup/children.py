"""Node executables as child processes, where there is no `ros2 launch` to run them."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence

from c4_bringup.interpreter import module_command
from c4_bringup.launching import REFUSED, RESPAWNED, LaunchPlan, Process
from c4_core.errors import InputError

_PR_SET_PDEATHSIG = 1


def command_of(process: Process) -> list[str]:
    return [*module_command("c4_bringup.node_main"), process.executable, *process.arguments]


class Children:
    def __init__(self, planned: LaunchPlan) -> None:
        self._planned = planned.processes
        self._running = [_start(command_of(each), each.environment) for each in self._planned]
        self._stopping = False
        if planned.rviz_arguments:
            self._running.append(_start(["rviz2", *planned.rviz_arguments], {}))

    def check(self) -> bool:
        """Start again any node that has ended. Returns whether the input has run out."""
        for index, process in enumerate(self._planned):
            status = self._running[index].poll()
            if status is None:
                continue
            if process.source and status == 0:
                return True
            ending = f"{process.executable} ended with status {status}"
            if process.source or status == REFUSED:
                raise InputError(ending)
            print(f"c4: {ending}: starting it again", file=sys.stderr)
            self._running[index] = _start([*command_of(process), *RESPAWNED], process.environment)
        return False

    def stop(self) -> bool:
        """Ask them to end. Returns whether all have."""
        for child in () if self._stopping else self._running:
            child.terminate()
        self._stopping = True
        return all(child.poll() is not None for child in self._running)

    def close(self) -> None:
        self.stop()
        for child in self._running:
            try:
                child.wait(5)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


def _start(command: Sequence[str], environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        command,
        env=os.environ | environment,
        # If we are killed outright, no orphan may go on driving.
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
        start_new_session=True,
    )
