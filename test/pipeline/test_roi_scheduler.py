import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from c4_pipeline.roi_scheduler import RoiScheduler

PERSON = np.array([[300.0, 100, 80, 240]])


@given(st.floats(4, 60), st.floats(-20, 660), st.booleans())
def test_the_person_is_always_watched_and_the_rest_within_0_3_s(rate, x, depth):
    hypotheses = np.vstack([PERSON, [x - 10, 400, 20, 60]]) if depth else None
    scheduler, searched = RoiScheduler(), []
    for stamp in np.arange(40) / rate:
        boxes, strip = scheduler.plan(stamp, 640, hypotheses)
        scheduler.remember(PERSON)
        assert boxes is None or (boxes[0] == PERSON).all()
        if (
            boxes is None
            or len(boxes) == 2
            or (strip and strip[0] <= np.clip(x / 640, 0, 0.99) <= strip[1])
        ):
            searched.append(stamp)
    assert np.diff([*searched, 39 / rate]).max() <= 0.3


def test_with_no_one_to_watch_every_frame_is_searched_whole():
    scheduler = RoiScheduler()
    assert all(scheduler.plan(number / 30, 640, None) == (None, None) for number in range(5))


def test_in_a_crowd_the_nearest_are_always_watched_and_the_rest_in_turn():
    crowd = np.array([[60.0 * n, 100, 40, 100 + 10 * n] for n in range(10)])
    scheduler, seen = RoiScheduler(), []
    for number in range(5):
        boxes, _ = scheduler.plan(number / 15, 640, crowd)
        scheduler.remember(boxes)
        seen.append(set(boxes[:, 3]))
    assert all({160, 170, 180, 190} <= each and len(each) < 10 for each in seen[1:])
    assert len(set.union(*seen[1:4])) == 10
