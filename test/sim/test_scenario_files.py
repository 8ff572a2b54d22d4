"""Reading scenario files as people write them."""

import numpy as np
import pytest

from c4_core.errors import InputError
from c4_sim.scenario import Scenario

TARGET = "target: {path: [[2.5, 0], [7, 0]]}\n"


def world_of(folder, text):
    (folder / "mine.yaml").write_text(text)
    figure = [np.full((9, 3, 4), 255, np.uint8)]
    return Scenario.load(str(folder / "mine.yaml")).trial(0, [figure]).world


def test_numbers_that_yaml_reads_as_text_are_numbers(tmp_path):
    plain = """
        jitter: 0.05
        field_of_view: 1.2
        drop_x: 9
        target: {path: [[2.5, 0], [7, 0]]}
        strangers: [{path: [[6, -3], [7, 0]], meets: [1, 1, 0.7]}]
    """
    as_text = """
        jitter: 5e-2
        field_of_view: "1.2"
        drop_x: "9"
        target: {path: [["2.5", "0"], ["7", "0"]]}
        strangers: [{path: [["6", "-3"], ["7", "0"]], meets: ["1", "1", "0.7"]}]
    """
    expected, world = world_of(tmp_path, plain), world_of(tmp_path, as_text)
    assert world.drop_x == 9
    for walker, twin in zip(world.walkers, expected.walkers, strict=True):
        assert walker.path.tolist() == twin.path.tolist()
        assert walker.times.tolist() == twin.times.tolist()


def test_a_key_whose_entries_are_commented_out_has_its_default(tmp_path):
    world = world_of(tmp_path, TARGET + "strangers:\n#  - {path: [[4, 1]]}\nwalls:\n")
    assert (len(world.walkers), len(world.walls)) == (1, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it has no `target`"),
        ("target: {path: []}", "need a `path`"),
        ("target: {path: [[2, 0]], meets: [0, 0, 1]}", "only a stranger"),
        (TARGET + "jitter: 0,1", "`jitter` must be a number, not '0,1'"),
        (TARGET + "drop_x: .nan", "`drop_x` must be a number"),
        (TARGET + "strangers: [{path: [[4, 1]], dressed_alike: 'false'}]", "without quotes"),
        (TARGET + "strangers: [{path: [[4, 1]], meets: [0, 2, 1]}]", "names waypoint 2"),
        (TARGET + "strangers: [{path: [[4, 1]], meets: [0.5, 1, 1]}]", "names waypoint 0.5"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        world_of(tmp_path, text)
