"""A node's rate, latency and drops, for its diagnostics."""

import time
from collections import deque
from statistics import median

WINDOW_S = 3.0
OTHER_CLOCK_S = 5.0  # a frame that seems this old or this early was stamped by another clock


class Meter:
    def __init__(self) -> None:
        self.frames = 0
        self._recent: deque[tuple[float, float, float]] = deque(maxlen=256)

    def add(self, busy_s: float, latency_s: float) -> None:
        """A frame is done, `latency_s` after its stamp."""
        self.frames += 1
        self._recent.append((time.monotonic(), busy_s, latency_s))

    def figures(self, offered: int) -> dict[str, str]:
        """`offered` is how many frames were sent to the node."""
        since = time.monotonic() - WINDOW_S
        recent = [each for each in self._recent if each[0] > since]
        figures = {"frames": str(self.frames), "dropped": str(max(offered - self.frames, 0))}
        if len(recent) < 2:
            return figures | {"rate_hz": "0"}
        times, busy, latencies = zip(*recent, strict=True)
        latency = median(latencies)
        return figures | {
            "rate_hz": f"{(len(times) - 1) / (times[-1] - times[0]):.1f}",
            "processing_ms": f"{1000 * median(busy):.1f}",
            "latency_ms": f"{1000 * latency:.1f}" if abs(latency) < OTHER_CLOCK_S else "unknown",
        }
