import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from c4_bringup import embedded
from c4_pipeline.pipeline import Pipeline
from c4_sim.scenario import Scenario
from c4_tools.simulation.loop import simulate

PROBE = """
import json, os, time, cv2
from c4_bringup.embedded import ThrottledPipeline, pin_to_one_core
from c4_detector import kernels
pin_to_one_core()
started, used = time.monotonic(), time.process_time()
ThrottledPipeline([])
cores, stalled = len(os.sched_getaffinity(0)), time.monotonic() - started
print(json.dumps([kernels.INSTRUCTION_SET, cv2.checkHardwareSupport(11), cores, stalled / used]))
"""


def test_a_process_under_the_profile_is_narrow_pinned_and_stalled(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    environment = os.environ | embedded.environment("embedded") | {"C4_SLOWDOWN": "3"}
    done = subprocess.run([sys.executable, "-c", PROBE], env=environment, capture_output=True)
    *limits, stall = json.loads(done.stdout)
    assert limits == ["baseline", False, 1]
    assert stall >= 2  # a sleep can only overrun


def test_the_slowdown_follows_the_measured_clock(monkeypatch):
    assert embedded.clock_ghz() < 8  # the compiler has not folded the loop
    monkeypatch.setattr(embedded, "clock_ghz", lambda: 3.0)
    assert float(embedded.environment("embedded")["C4_SLOWDOWN"]) == pytest.approx(5)


def test_a_slow_cpu_drops_frames_in_the_closed_loop():
    def frames(slowdown):
        trial = replace(Scenario.load("straight").trial(0, []), seconds=1)
        return sum(bool(each.frame) for each in simulate(trial, Pipeline(), 0, slowdown=slowdown))

    assert frames(0) == 15
    assert frames(10**6) == 1
