"""What happens when a node's process exits, under both `ros2 launch` and `c4 follow`."""

from c4_core.errors import InputError
from c4_io.program import ChildCrashError, ExitStatus

# The restarted node sends a zero first, and ignores `autostart`.
RESPAWN_ARGUMENTS = "--ros-args", "-p", "respawned:=true"
# The wait before each restart in a row. The first are at once, since the base may still be moving.
RESTART_DELAYS_S = 0.0, 0.0, 1.0, 2.0, 4.0
STABLE_UPTIME_S = 10.0  # a process that ran this long starts again from the first delay


class RestartPolicy:
    """Decides whether one process is restarted, and after how long."""

    def __init__(self, executable: str) -> None:
        self._executable = executable
        self._restarts_in_a_row = 0

    def restart_delay_s(self, status: int, uptime_s: float) -> float:
        """The wait before restarting the process. Raises if a restart would not help."""
        if status == ExitStatus.REFUSED:
            raise exit_error(self._executable, status)
        if uptime_s >= STABLE_UPTIME_S:
            self._restarts_in_a_row = 0
        if self._restarts_in_a_row == len(RESTART_DELAYS_S):
            raise ChildCrashError(
                f"{self._executable} ended with status {status} after each of "
                f"{len(RESTART_DELAYS_S)} restarts: giving up"
            )
        self._restarts_in_a_row += 1
        return RESTART_DELAYS_S[self._restarts_in_a_row - 1]


def exit_error(executable: str, status: int) -> InputError | ChildCrashError:
    """The error that passes a child's failure on, as a refusal or as a crash."""
    message = f"{executable} ended with status {status}"
    return InputError(message) if status == ExitStatus.REFUSED else ChildCrashError(message)
