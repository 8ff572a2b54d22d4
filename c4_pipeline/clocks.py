"""Time for the timeouts, and each sensor's delay, from clocks that may jump, run slow or stop."""

import time
from collections import deque
from dataclasses import dataclass
from statistics import median

# With no steady clock to compare with, a longer gap than this is a step of the clock. It counts
# as a short gap, after which the target must be recognised anew.
LONGEST_GAP_S, SHORT_GAP_S = 120.0, 0.4
# Simulated time has stepped if it moves by more than this, plus this many times the real time.
SIMULATED_STEP_S, FASTEST_SIMULATOR = 0.5, 10.0
# It has stopped if it stands for this long in real time, and for this many of its usual intervals.
STOPPED_S, STOPPED_INTERVALS = 1.2, 2.5

# A sensor whose messages are this old on arrival is taken to share our clock, and to be that late.
MIN_AGE_S, MAX_AGE_S = -0.05, 1.2
# If such a sensor's stamps go back by less than this, its messages are late. Otherwise its clock
# was restarted.
RESTART_S = 10.0
STAMP_STEP_S = 0.5  # a stamp that moves this much further than our own time has stepped
CLOCK_DRIFT = 0.001  # the most by which the rates of two clocks differ
AGE_JITTER_S = 0.1


@dataclass(frozen=True)
class Instant:
    """A reading of the host's clocks, in seconds."""

    clock_s: float  # the clock that stamps messages
    steady_s: float | None = None  # a monotonic clock, which tells a step from a long wait
    simulated: bool = False  # `clock_s` is simulated time, on which the timeouts then run

    @classmethod
    def now(cls) -> "Instant":
        return cls(time.time(), time.monotonic())


class Timeline:
    """Continuous time, from zero at the first `Instant`. It never jumps and never goes back."""

    def __init__(self) -> None:
        self.time_s = 0.0  # on which timeouts run: steady time, or else simulated time
        self.real_s = 0.0  # steady time, even under a simulator
        self.clock_s = 0.0  # the last `Instant.clock_s`, which may jump
        self.stopped = False  # simulated time stands still, or has not begun
        self._last: Instant | None = None
        self._moved_at_s = 0.0
        self._intervals: deque[float] = deque([0.0], maxlen=5)

    def advance(self, now: Instant) -> None:
        """Move on to `now`, leaving out any step of the clock."""
        last, self._last, self.clock_s = self._last or now, now, now.clock_s
        change_s = now.clock_s - last.clock_s
        if now.steady_s is None or last.steady_s is None:
            step_s = SHORT_GAP_S if change_s > LONGEST_GAP_S else max(0.0, change_s)
            self.time_s += step_s
            self.real_s += step_s
            return

        real_step_s = max(0.0, now.steady_s - last.steady_s)
        self.real_s += real_step_s
        if not now.simulated:
            self.time_s += real_step_s
            return

        if 0 < change_s <= SIMULATED_STEP_S + FASTEST_SIMULATOR * real_step_s:
            self.time_s += change_s
        if change_s:
            self._intervals.append(self.real_s - self._moved_at_s)
            self._moved_at_s = self.real_s
        standing_s = self.real_s - self._moved_at_s
        never_published = not now.clock_s  # ROS time is zero until the first /clock
        self.stopped = never_published or (
            standing_s > STOPPED_S and standing_s > STOPPED_INTERVALS * median(self._intervals)
        )


class SensorClock:
    """Compares one sensor's stamps with the times at which its messages arrive.

    - The *offset* is the timeline's time at arrival, less the stamp. The sensor may keep another
      clock, so its value means nothing.
    - The *growth* is the offset less the least that it has been. Messages are that much later.
    - The *age* is the host's clock at arrival, less the stamp. It is the delay itself if the
      sensor shares that clock.
    """

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.continuous_stamp = (
            0.0  # the latest stamp, less any forward steps of the sensor's clock
        )
        self.delay_growth_s = 0.0
        self.delay_s = 0.0  # the growth, plus the usual delay if the sensor shares our clock
        self._stamp: float | None = None
        self._age_s = self._arrival_s = self._stepped_s = 0.0
        self._least_offset_s = 0.0
        self._offsets: deque[float] = deque(maxlen=3)
        self._periods: deque[float] = deque(maxlen=5)
        self._usual_age_s: float | None = None  # known only on a shared clock

    @property
    def started(self) -> bool:
        return self._stamp is not None

    @property
    def silence_s(self) -> float:
        """The time since the last message, or since the start if there has been none."""
        return self._timeline.time_s - self._arrival_s

    @property
    def period_s(self) -> float:
        """The usual time between stamps, or zero until there have been two."""
        return median(self._periods) if self._periods else 0.0

    def add(self, stamp: float) -> None:
        """Record that a message with this stamp has just arrived."""
        offset_s, age_s = self._timeline.time_s - stamp, self._timeline.clock_s - stamp
        waited_s = self.silence_s
        if self._stamp is None:
            self._rebase(offset_s, 0.0)
        elif self._clock_stepped(stamp - self._stamp, waited_s, age_s):
            # If our clock stepped too, the age still shows what happened to the delay meanwhile.
            aged_s = age_s - self._age_s
            both_stepped = abs(aged_s) < abs(stamp - self._stamp - waited_s) / 2
            self._rebase(
                offset_s, max(self.delay_growth_s + (aged_s if both_stepped else 0.0), 0.0)
            )
        elif stamp > self._stamp:
            self._periods.append(stamp - self._stamp)
        self._stamp, self._age_s, self._arrival_s = stamp, age_s, self._timeline.time_s
        self.continuous_stamp = stamp - self._stepped_s

        # One early message may be a fluke, so it takes three to lower the least offset.
        self._offsets.append(offset_s)
        self._least_offset_s = min(
            self._least_offset_s + CLOCK_DRIFT * waited_s, max(self._offsets)
        )
        growth_s = max(offset_s - self._least_offset_s, 0.0)
        if self._usual_age_s is not None:
            # On a shared clock, trust the age over the offset. A small step of that clock changes
            # the offset as a delay would, but leaves the age as it was.
            extra_age_s = age_s - self._usual_age_s
            if -AGE_JITTER_S < extra_age_s < growth_s - AGE_JITTER_S:
                growth_s = max(extra_age_s, 0.0)
                self._rebase(offset_s, growth_s)

        self.delay_growth_s = self.delay_s = growth_s
        if MIN_AGE_S <= age_s - growth_s <= MAX_AGE_S:
            self._usual_age_s = age_s - growth_s
            self.delay_s = max(age_s, growth_s)

    def _rebase(self, offset_s: float, growth_s: float) -> None:
        """Start again from an offset at which the delay is known to have grown by so much."""
        self._least_offset_s = offset_s - growth_s
        self._offsets.clear()

    def _clock_stepped(self, stamp_change_s: float, waited_s: float, age_s: float) -> bool:
        """Whether the sensor's clock has been set. A forward step is noted in `_stepped_s`."""
        if stamp_change_s > waited_s + self.delay_growth_s + STAMP_STEP_S:
            self._stepped_s += stamp_change_s - max(waited_s, self.period_s)
            return True
        merely_late = self._usual_age_s is not None and 0 < age_s < RESTART_S
        return stamp_change_s < 0 and not merely_late
