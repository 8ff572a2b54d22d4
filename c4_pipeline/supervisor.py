"""The supervisor: the one place that decides whether the robot may move."""

import math
from dataclasses import dataclass

from c4_core.settings import Settings, setting
from c4_follower.follower import Follower, Proposal
from c4_follower.observation import DepthObservation, Observation
from c4_follower.robot_pose import RobotPose
from c4_follower.states import MOVING, Reason, State
from c4_pipeline.clocks import SensorClock, Timeline
from c4_pipeline.health.sensors import Fault, SensorHealth
from c4_pipeline.result import DISABLED, Decision, Result
from c4_pipeline.robot_state import RobotState

DEADMAN_TIMEOUT_S = 0.3  # the joy node repeats itself at 20 Hz, so silence is a lost joystick
RELEASE_ZERO_S = 0.3  # of zeros before the base is left to others
RESPAWN_ZERO_S = 1.0  # longer, since the base may be discovered after another subscriber
FRAMES_WITHOUT_CLOCK = 5  # this many frames with no new /clock are a fault, and not a pause


@dataclass
class SupervisorSettings(Settings):
    autostart: bool = setting(False, "Enable once, at the first frame.")
    respawned: bool = setting(
        False, "Start with a brief zero, in case the last run died moving, and ignore `autostart`."
    )
    joy_button: int = setting(
        -1, "Drive only while this button is held on `joy`; -1 needs none.", "", (-1, 63)
    )
    recorded_input: bool = setting(
        False,
        "The input is a recording, so its pictures need not change when the robot is told to "
        "drive. Never set it on a robot.",
    )


class Supervisor:
    """Passes the follower's command on, or stops the robot and gives the reason.

    It owns the enable, autostart, the deadman, the watchdog and the sensors' health. It reads no
    clock of its own: the pipeline advances `timeline` to the time that its caller passes in.
    """

    def __init__(
        self,
        settings: SupervisorSettings,
        follower: Follower,
        timeline: Timeline,
        camera_clock: SensorClock,
        robot_state: RobotState,
    ) -> None:
        self.settings, self.follower = settings, follower
        self._timeline, self._camera_clock, self._robot_state = timeline, camera_clock, robot_state
        self.health = SensorHealth(follower.safety, timeline, camera_clock, robot_state)
        self.enabled = False
        self.decision = DISABLED  # the latest
        self.base_listening = True  # whether cmd_vel has a subscriber; the caller keeps it current
        self._autostart = settings.autostart and not settings.respawned
        self._startup_zero_pending = settings.respawned
        self._decision_unsent = False  # a control made it, and `tick` has yet to return it
        self._external_faults: dict[Reason, str] = {}
        self._deadman_until_s, self._deadman_pressed = -math.inf, False
        self._frame_s = 0.0  # when the last frame came
        self._watchdog_fed_s = 0.0  # when the watchdog was last fed, or last timed out
        self._owns_cmd_vel = False  # it is enabled, and any deadman is held
        self._decided_s, self._zeros_until_s = 0.0, -math.inf  # in real time
        self._frames_without_clock = 0

    # The controls.

    def enable(self) -> None:
        """Start following. While it already follows someone who is not lost, nothing changes."""
        self._autostart = False
        was_enabled, self.enabled = self.enabled, True
        lost = self.decision.state is State.LOST and self.follower.target_lost
        if lost or not self.follower.has_target:  # so one selected before the enable is kept
            self.follower.choose_target()
        if lost or not was_enabled:
            self._stop_for_control()

    def disable(self) -> None:
        """Stop, and forget the target. While it is already disabled, nothing changes."""
        self._autostart = False
        if self.enabled:
            self.enabled = False
            self.follower.forget_target()
            self.health.stuck_odometry.reset()
            self._stop_for_control()

    def reset(self) -> None:
        """Stop, forget the target and, if enabled, choose again."""
        if self.enabled:
            self.follower.choose_target()
        else:
            self.follower.forget_target()
        self._stop_for_control()

    def set_deadman(self, held: bool) -> None:
        """Report the deadman button. A press counts only briefly, so it must be repeated."""
        self._deadman_pressed = held
        if not held:
            self._deadman_until_s = -math.inf

    def set_fault(self, reason: Reason, message: str | None) -> None:
        """Report a fault that only the caller can see or, with no message, that it is over."""
        if message:
            self._external_faults[reason] = message
        else:
            self._external_faults.pop(reason, None)

    # The decisions.

    def decide(self, result: Result) -> Decision:
        """Decide on a frame that the other stages have finished."""
        decision = self._decide(result)
        # Only now is the watchdog fed, so that it still stops the robot if deciding raises.
        self._watchdog_fed_s = self._timeline.time_s
        return decision

    def tick(self, cause: str = "") -> Decision | None:
        """The watchdog, for the time between frames. Returns any decision that must be sent.

        `cause` is what keeps frames from coming, if the caller knows.
        """
        self._note_deadman()
        timeline, timeout_s = self._timeline, self.follower.safety.input_timeout
        if timeline.stopped:
            if self.decision.may_move or timeline.real_s - self._decided_s >= timeout_s:
                return self._stop_for_clock()
        elif self.seconds_to_timeout <= 0:
            self._count_time_without_frames()
            message = cause or f"no frame for {timeout_s:g} s"
            return self._stop(State.FAULT, Reason.FRAME_TIMEOUT, message)
        elif self.decision.may_move:
            if fault := self._fault():
                return self._stop(State.FAULT, *fault)
            if not self._deadman_held:
                return self._stop_for_deadman()
        changed, self._decision_unsent = self._decision_unsent, False
        return self.decision if changed else None

    def shut_down(self) -> Decision:
        """The last decision before the process ends, since a base may keep its last command."""
        self.disable()
        return self._stop_disabled()

    @property
    def seconds_to_timeout(self) -> float:
        """How long the caller may wait for a frame before `tick` is due."""
        return self._watchdog_fed_s + self.follower.safety.input_timeout - self._timeline.time_s

    def _decide(self, result: Result) -> Decision:
        if self._autostart:
            self.enable()
        self._check_health(result)
        robot_pose, follower = result.robot_pose, self.follower
        if robot_pose.pan is not None and not self.decision.may_move:
            follower.controller.set_pan(robot_pose.pan)

        fault, no_pan = self._fault(), follower.mount.pan and robot_pose.pan is None
        if no_pan and not fault:
            message = f"joint_states has no recent {follower.mount.pan_joint}"
            fault = Fault(Reason.PAN_TIMEOUT, message)
        if no_pan or self.health.camera_frozen:
            self._count_time_without_frames()
        else:
            follower.observe(self._observation(result))

        if not self.enabled:
            return self._stop_disabled()
        if self._timeline.stopped:
            return self._stop_for_clock()
        if fault:
            return self._stop(State.FAULT, *fault)
        pan = follower.controller.command.pan
        proposal = follower.propose()
        if proposal.state in MOVING and not self._deadman_held:
            follower.controller.set_pan(pan)  # or it would wind up while the joint stands
            return self._stop_for_deadman()
        decision = self._issue(proposal)
        if not self.base_listening:
            follower.controller.stop()  # a base that appears later must be started from rest
        return decision

    def _check_health(self, result: Result) -> None:
        """Compare the frame with how the robot has been driving."""
        self._note_deadman()
        now_s, stopped = self._timeline.time_s, self._timeline.stopped
        self._frames_without_clock = self._frames_without_clock + 1 if stopped else 0
        seconds = min(now_s - self._frame_s, self.follower.safety.input_timeout)
        self._frame_s = now_s

        closed_loop = self.base_listening and not self.settings.recorded_input
        self.health.update(result.camera_check, seconds, self.decision.command, closed_loop)

    def _observation(self, result: Result) -> Observation:
        """What the follower is to be told, with any motion added that the odometry has missed."""
        corrected, clock = self.health.stuck_odometry.corrected, self._camera_clock
        robot_pose = RobotPose(corrected(result.robot_pose.odom_from_base), result.robot_pose.pan)
        depth = None
        if result.scene.has_depth:
            depth = DepthObservation(result.scene.obstacles, result.camera_check.depth.repeated)
        scans = [
            scan._replace(odom_from_base=corrected(scan.odom_from_base))
            for scan in self._robot_state.take_scans(clock.delay_s)
        ]
        lasers = self._robot_state.lasers.keys()
        return Observation(
            clock.continuous_stamp, result.tracks, robot_pose, depth, scans, lasers, clock.delay_s
        )

    def _fault(self) -> Fault | None:
        if self._external_faults:
            return Fault(*next(iter(self._external_faults.items())))
        return self.health.fault()

    def _count_time_without_frames(self) -> None:
        self.follower.add_time_without_frames(self._timeline.time_s - self._watchdog_fed_s)
        self._watchdog_fed_s = self._timeline.time_s

    def _note_deadman(self) -> None:
        if self._deadman_pressed:
            self._deadman_pressed = False
            self._deadman_until_s = self._timeline.time_s + DEADMAN_TIMEOUT_S

    @property
    def _deadman_held(self) -> bool:
        return self.settings.joy_button < 0 or self._timeline.time_s < self._deadman_until_s

    def _stop_disabled(self) -> Decision:
        return self._stop(DISABLED.state, DISABLED.reason, DISABLED.message)

    def _stop_for_control(self) -> None:
        if self.decision.state is State.FAULT:  # no control ends a fault
            self._stop(State.FAULT, self.decision.reason, self.decision.message)
        else:
            self._stop(State.WAITING, Reason.CHOOSING_TARGET, "choosing a target")
        self._decision_unsent = True

    def _stop_for_deadman(self) -> Decision:
        message = f"hold joy button {self.settings.joy_button} to drive"
        return self._stop(State.WAITING, Reason.DEADMAN_RELEASED, message)

    def _stop_for_clock(self) -> Decision:
        if self._frames_without_clock < FRAMES_WITHOUT_CLOCK:
            return self._stop(State.WAITING, Reason.CLOCK_PAUSED, "/clock stands still")
        message = "/clock stands still while frames come: publish it, or set use_sim_time:=false"
        return self._stop(State.FAULT, Reason.CLOCK_STOPPED, message)

    def _stop(self, state: State, reason: Reason, message: str) -> Decision:
        """Issue a zero. The next command will start from rest."""
        if not self.enabled:
            state, reason, message = DISABLED.state, DISABLED.reason, DISABLED.message
        self.follower.controller.stop()
        return self._issue(Proposal(state, reason, message, self.follower.controller.command))

    def _issue(self, proposal: Proposal) -> Decision:
        """Make a proposal the decision. Every command that gets out passes through here.

        The velocity is to be sent in three cases: while we own `cmd_vel`; for a short time after
        giving it up or after a respawn, when it is a zero; and if such a zero has yet to be sent.
        """
        now_s = self._decided_s = self._timeline.real_s
        owned, self._owns_cmd_vel = self._owns_cmd_vel, self.enabled and self._deadman_held
        if self._owns_cmd_vel:
            self._startup_zero_pending = False
        elif self._startup_zero_pending and self.base_listening:
            self._zeros_until_s, self._startup_zero_pending = now_s + RESPAWN_ZERO_S, False
        elif owned:
            self._zeros_until_s = now_s + RELEASE_ZERO_S
        zero_unsent = self._decision_unsent and self.decision.send_velocity
        send = self._owns_cmd_vel or now_s < self._zeros_until_s or zero_unsent
        self.decision = Decision(*proposal, self.follower.target_id, send)
        self._decision_unsent = False
        return self.decision
