"""Model files: NumPy `.npz` archives of plain arrays, with a format version and no pickles."""

import os
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_detector.archive import Archive, open_archive
from c4_detector.c4 import kernels
from c4_detector.c4.model import C4Model
from c4_detector.c4.svm import HikSvm, LinearSvm
from c4_detector.c4.window import Window
from c4_detector.calibrated import Calibration
from c4_detector.cnn.convolution import Convolution
from c4_detector.cnn.model import CnnModel
from c4_detector.cnn.network import MAX_LAYERS, Network
from c4_detector.hhm.cascade import FEATURES, BoostedCascade
from c4_detector.hhm.model import MAX_CASCADES, HhmModel

FORMAT_VERSION = 1
SHIPPED = {"default": "default.npz", "c4": "c4.npz", "hhm": "hhm.npz"}
# The prefixes of the keys of the two networks.
_FIRST_STAGE_KEY, _SECOND_STAGE_KEY = "sifter", "judge"
_REPLAY_KEY = "memory"

TrainedModel = C4Model | CnnModel | HhmModel


def locate(model: str | Path) -> Path:
    """The file of a shipped model's name, or the path itself."""
    if model in SHIPPED:
        return Path(str(resources.files("c4_models") / SHIPPED[str(model)]))
    path = Path(os.path.expanduser(model))
    if not path.is_file():
        raise InputError(f"model {model} is neither a file nor one of {', '.join(SHIPPED)}")
    return path


def save(model: TrainedModel, path: Path, replay_features: Array | None = None) -> None:
    """Write a model, replacing `path` in one step. Only fine-tuning reads `replay_features`."""
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION, "calibration": model.calibration}
    if isinstance(model, HhmModel):
        arrays.update(kind="hhm", **_cascade_arrays(model.cascades))
    elif isinstance(model, C4Model):
        arrays.update(kind="c4", **_hik_arrays(model.hik), **_linear_arrays(model.linear))
    else:
        arrays.update(kind="refined", **_linear_arrays(model.linear))
        arrays |= _network_arrays(_FIRST_STAGE_KEY, model.first_stage)
        arrays |= _network_arrays(_SECOND_STAGE_KEY, model.second_stage)
    if replay_features is not None:
        arrays[_REPLAY_KEY] = replay_features
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, **arrays)
    partial.replace(path)


def load(model: str | Path) -> TrainedModel:
    """Read and check a shipped model by name, or a file."""
    with open_archive(locate(model)) as file:
        version, kind = int(file.get("format_version", np.integer)), file.text("kind")
        if version != FORMAT_VERSION:
            raise ValueError(f"its format version is {version}, and this C4 reads {FORMAT_VERSION}")
        calibration = Calibration(*file.get("calibration", np.floating, 2).tolist())
        if calibration.slope <= 0:
            raise ValueError("its calibration's slope is not positive")
        if kind == "hhm":
            return HhmModel(_read_cascades(file), calibration)
        if kind == "refined":
            first_stage = _read_network(file, _FIRST_STAGE_KEY)
            second_stage = _read_network(file, _SECOND_STAGE_KEY)
            return CnnModel(_read_linear(file), first_stage, second_stage, calibration)
        if kind == "c4":
            return C4Model(_read_linear(file), _read_hik(file), calibration)
        raise ValueError(f"its kind is {kind}, not c4, refined or hhm")


def load_replay_features(model: str | Path) -> Array:
    """The stored features of training crops, which fine-tuning replays so as not to forget."""
    with open_archive(locate(model)) as file:
        return file.get(_REPLAY_KEY, np.float16, None, None, None, None)


def _linear_arrays(linear: LinearSvm) -> dict[str, Any]:
    window = linear.window
    return {
        "window": (window.block_height, window.block_width, int(window.overhangs)),
        "linear_weights": linear.weights,
        "linear_bias": linear.bias,
        "linear_unit": linear.scale,
    }


def _read_linear(file: Archive) -> LinearSvm:
    height, width, overhangs = file.get("window", np.integer, 3).tolist()
    return LinearSvm(
        Window(height, width, bool(overhangs)),
        file.get("linear_weights", np.int16, kernels.BINS),
        int(file.get("linear_bias", np.integer)),
        float(file.get("linear_unit", np.floating)),
    )


def _hik_arrays(hik: HikSvm) -> dict[str, Any]:
    return {"hik_table": hik.table, "hik_bias": hik.bias, "hik_unit": hik.scale}


def _read_hik(file: Archive) -> HikSvm:
    return HikSvm(
        file.get("hik_table", np.int16, None, kernels.BINS),
        float(file.get("hik_bias", np.floating)),
        float(file.get("hik_unit", np.floating)),
    )


def _network_arrays(name: str, network: Network) -> dict[str, Any]:
    arrays: dict[str, Any] = {
        f"{name}_size": network.crop_size,
        f"{name}_steps": [(layer.stride, layer.padding) for layer in network.layers],
    }
    for index, layer in enumerate(network.layers):
        arrays[f"{name}_weights_{index}"] = layer.weights
        arrays[f"{name}_bias_{index}"] = layer.bias
    return arrays


def _read_network(file: Archive, name: str) -> Network:
    layers = [
        Convolution(
            file.get(f"{name}_weights_{index}", np.float32, None, None, None, None),
            file.get(f"{name}_bias_{index}", np.float32, None),
            stride,
            padding,
        )
        for index, (stride, padding) in enumerate(_read_pairs(file, f"{name}_steps", MAX_LAYERS))
    ]
    width, height = file.get(f"{name}_size", np.integer, 2).tolist()
    return Network((width, height), layers)


def _cascade_arrays(cascades: list[BoostedCascade]) -> dict[str, Any]:
    arrays: dict[str, Any] = {"windows": [cascade.window for cascade in cascades]}
    for index, cascade in enumerate(cascades):
        arrays[f"blocks_{index}"] = cascade.blocks
        arrays[f"weights_{index}"] = cascade.weights
        arrays[f"votes_{index}"] = cascade.vote_parameters
        arrays[f"ends_{index}"] = cascade.level_ends
        arrays[f"thresholds_{index}"] = cascade.thresholds
    return arrays


def _read_cascades(file: Archive) -> list[BoostedCascade]:
    return [
        BoostedCascade(
            window,
            file.get(f"blocks_{index}", np.int32, None, 4),
            file.get(f"weights_{index}", np.int16, None, FEATURES),
            file.get(f"votes_{index}", np.float32, None, 3),
            file.get(f"ends_{index}", np.int32, None),
            file.get(f"thresholds_{index}", np.float32, None),
        )
        for index, window in enumerate(_read_pairs(file, "windows", MAX_CASCADES))
    ]


def _read_pairs(file: Archive, name: str, max_rows: int) -> list[tuple[int, int]]:
    pairs = file.get(name, np.integer, None, 2)
    if len(pairs) > max_rows:
        raise ValueError(f"{name} has more than {max_rows} rows")
    return [(first, second) for first, second in pairs.tolist()]
