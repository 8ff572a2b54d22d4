"""The states of the robot, and the reason codes that explain them."""

from enum import Enum


class State(str, Enum):
    """What the robot is doing. The values are published on `c4/state`."""

    DISABLED = "disabled"
    WAITING = "waiting"
    FOLLOWING = "following"
    BLOCKED = "blocked"
    SEARCHING = "searching"
    LOST = "lost"
    FAULT = "fault"

    def __str__(self) -> str:
        return self.value


MOVING = State.FOLLOWING, State.BLOCKED, State.SEARCHING  # a blocked robot may still turn


class Reason(str, Enum):
    """Why the robot is in its state. Each has a fixed code, and a meaning for the docs."""

    meaning: str

    def __new__(cls, code: str, meaning: str = "") -> "Reason":
        member = str.__new__(cls, code)
        member._value_, member.meaning = code, meaning
        return member

    def __str__(self) -> str:
        return self.value

    NOT_ENABLED = "not_enabled", "It has not been enabled, or was disabled"

    NO_ONE_DETECTED = "no_one_detected", "It is enabled, and sees no one to choose"
    CHOOSING_TARGET = "choosing_target", "It is choosing among the people within 4 m"
    SELECTION_EXPIRED = "selection_expired", "No one was chosen within 10 s of the enable"
    DEADMAN_RELEASED = "deadman_released", "`joy_button` is not held, or `joy` is silent"
    CLOCK_PAUSED = "clock_paused", "`/clock` and the camera both stand still"

    TARGET_IN_SIGHT = "target_in_sight", "The target was recognised in the last 0.3 s"
    TARGET_OUT_OF_SIGHT = "target_out_of_sight", "The target has been unseen for over 0.3 s"
    TARGET_LOST = "target_lost", "They have been unseen for `search_time`"
    TARGET_GONE = "target_gone", "They have been unseen for `resume_time`"

    OBSTACLE = "obstacle", "An obstacle, a person or a drop is in the way"
    UNKNOWN_SPACE = "unknown_space", "The way ahead has not been seen to be free"
    NO_OBSTACLE_SENSOR = "no_obstacle_sensor", "There is neither depth nor a scan"
    DEPTH_BLIND = "depth_blind", "Depth has shown no floor, or measures nothing ahead"
    SCAN_BLIND = "scan_blind", "The scan has no valid range"

    FRAME_TIMEOUT = "frame_timeout", "No usable frame came for `input_timeout`"
    FRAMES_LATE = "frames_late", "The frames' delay has grown by more than `input_timeout`"
    IMAGE_FROZEN = "image_frozen", "The image repeats while the robot drives"
    DEPTH_FROZEN = "depth_frozen", "The depth repeats while the robot drives"
    ODOMETRY_TIMEOUT = "odometry_timeout", "Odometry has ceased"
    ODOMETRY_LATE = "odometry_late", "Its delay has grown by more than 0.5 s"
    ODOMETRY_JUMP = "odometry_jump", "Its pose jumped in the last second"
    ODOMETRY_STUCK = "odometry_stuck", "It stands still while the images show the robot driving"
    SCAN_TIMEOUT = "scan_timeout", "The scan has ceased"
    SCAN_LATE = "scan_late", "Its delay has grown by more than 2 s"
    SCAN_FROZEN = "scan_frozen", "It repeats while the robot drives"
    SCAN_UNUSABLE = "scan_unusable", "TF does not place the laser, or its messages are invalid"
    PAN_TIMEOUT = "pan_timeout", "With `pan:=true`, there is no recent pan angle"
    CLOCK_STOPPED = "clock_stopped", "`/clock` stands still while frames keep coming"
    CMD_VEL_TYPE = "cmd_vel_type", "The base takes another type of command than we may send"
