"""Measures a node's rate, processing time, latency and dropped frames, for its diagnostics."""

import time
from collections import deque
from statistics import median

WINDOW_S, MAX_SAMPLES = 3.0, 256
OTHER_CLOCK_S = 5.0  # a frame that seems this old or this early was stamped by another clock


class Meter:
    """Keeps the times of a node's recent frames."""

    def __init__(self) -> None:
        self.frames = 0
        self._samples: deque[tuple[float, float, float]] = deque(maxlen=MAX_SAMPLES)

    def add(self, processing_s: float, latency_s: float) -> None:
        """Count a frame that was finished `latency_s` after its stamp."""
        self.frames += 1
        self._samples.append((time.monotonic(), processing_s, latency_s))

    def values(self, frames_sent: int) -> dict[str, str]:
        """The diagnostics' keys and values."""
        since = time.monotonic() - WINDOW_S
        recent = [sample for sample in self._samples if sample[0] > since]
        counts = {"frames": str(self.frames), "dropped": str(max(frames_sent - self.frames, 0))}
        if len(recent) < 2:
            return counts | {"rate_hz": "0"}
        times, processing, latencies = zip(*recent, strict=True)
        latency = median(latencies)
        return counts | {
            "rate_hz": f"{(len(times) - 1) / (times[-1] - times[0]):.1f}",
            "processing_ms": f"{1000 * median(processing):.1f}",
            "latency_ms": f"{1000 * latency:.1f}" if abs(latency) < OTHER_CLOCK_S else "unknown",
        }
