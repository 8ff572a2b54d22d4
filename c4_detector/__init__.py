"""Person detection. `Detector` is the entry point to every model.

`c4/`, `hhm/` and `cnn/` hold one kind of model each, and `training/` trains them. `cnn/` takes its
proposals from the linear scan of `c4/`.
"""

from c4_detector.detector import DEFAULT_THRESHOLD, MIN_HEIGHT, Detector

__all__ = ["DEFAULT_THRESHOLD", "MIN_HEIGHT", "Detector"]
