"""Loads the build of the compiled loops that suits this CPU."""

import os
from importlib import import_module
from types import ModuleType

from c4_core.errors import InputError


def instruction_sets() -> dict[str, ModuleType]:
    """The builds of the loops that this CPU can run, fastest last."""
    builds = {"baseline": import_module("c4_detector._loops")}
    if builds["baseline"].has_avx2():
        builds["avx2"] = import_module("c4_detector._loops_avx2")
    return builds


_builds = instruction_sets()
INSTRUCTION_SET = os.environ.get("C4_INSTRUCTION_SET") or list(_builds)[-1]
if INSTRUCTION_SET not in _builds:
    raise InputError(f"C4_INSTRUCTION_SET must be {' or '.join(_builds)} on this CPU")
loops = _builds[INSTRUCTION_SET]

# As in `_vectors.pxi`. Scratch arrays leave room for a whole vector past their last value.
LANES = 8  # 16-bit integers in a vector
MAX_FLOATS = 8  # floats in a vector of the widest build
