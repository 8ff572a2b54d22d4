"""Model files: NumPy `.npz` archives of plain arrays, with a format version and no pickles."""

import os
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_detector import kernels
from c4_detector.archive import Archive, opened
from c4_detector.c4.model import Cascade
from c4_detector.c4.svm import HikLayer, LinearLayer
from c4_detector.c4.window import Window
from c4_detector.cnn.convolution import Convolution
from c4_detector.cnn.model import Refiner
from c4_detector.cnn.network import MAX_LAYERS, Network
from c4_detector.hhm.cascade import FEATURES, Boosted
from c4_detector.hhm.model import MAX_DETECTORS, Hhm

FORMAT_VERSION = 1
SHIPPED = {"default": "default.npz", "c4": "c4.npz", "hhm": "hhm.npz"}
# The type and shape of each array of one HHM detector.
_BOOSTED: dict[str, tuple[Any, ...]] = {
    "blocks": (np.int32, None, 4),
    "weights": (np.int16, None, FEATURES),
    "votes": (np.float32, None, 3),
    "ends": (np.int32, None),
    "thresholds": (np.float32, None),
}

Trained = Cascade | Refiner | Hhm


def locate(model: str | Path) -> Path:
    """The file of a shipped model's name, or the path itself."""
    if model in SHIPPED:
        return Path(str(resources.files("c4_models") / SHIPPED[str(model)]))
    path = Path(os.path.expanduser(model))
    if not path.is_file():
        raise InputError(f"model {model} is neither a file nor one of {', '.join(SHIPPED)}")
    return path


def save(model: Trained, path: Path, memory: Array | None = None) -> None:
    """`memory` is what fine-tuning rehearses; detection never reads it."""
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION, "calibration": model.calibration}
    if isinstance(model, Hhm):
        arrays.update(kind="hhm", windows=[each.window for each in model.detectors])
        for index, detector in enumerate(model.detectors):
            arrays |= {f"{name}_{index}": getattr(detector, name) for name in _BOOSTED}
    elif isinstance(model, Cascade):
        hik = model.hik
        arrays.update(kind="c4", hik_table=hik.table, hik_bias=hik.bias, hik_unit=hik.unit)
        arrays |= _linear_arrays(model.linear)
    else:
        arrays.update(kind="refined", **_linear_arrays(model.linear))
        arrays |= _network_arrays("sifter", model.sifter) | _network_arrays("judge", model.judge)
    if memory is not None:
        arrays["memory"] = memory
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        np.savez_compressed(file, **arrays)
    partial.replace(path)


def load(model: str | Path) -> Trained:
    with opened(locate(model)) as file:
        version, kind = int(file.get("format_version", np.integer)), file.text("kind")
        if version != FORMAT_VERSION:
            raise ValueError(f"its format version is {version}, and this C4 reads {FORMAT_VERSION}")
        slope, intercept = file.get("calibration", np.floating, 2).tolist()
        if slope <= 0:
            raise ValueError("its calibration's slope is not positive")
        if kind == "hhm":
            return Hhm(_detectors(file), (slope, intercept))
        if kind == "refined":
            networks = _network(file, "sifter"), _network(file, "judge")
            return Refiner(_linear(file), *networks, (slope, intercept))
        if kind == "c4":
            return Cascade(_linear(file), _hik(file), (slope, intercept))
        raise ValueError(f"its kind is {kind}, not c4, refined or hhm")


def load_memory(model: str | Path) -> Array:
    with opened(locate(model)) as file:
        return file.get("memory", np.float16, None, None, None, None)


def _linear_arrays(linear: LinearLayer) -> dict[str, Any]:
    window = linear.window
    return {
        "window": (window.block_height, window.block_width, int(window.hangs)),
        "linear_weights": linear.weights,
        "linear_bias": linear.bias,
        "linear_unit": linear.unit,
    }


def _linear(file: Archive) -> LinearLayer:
    height, width, hangs = file.get("window", np.integer, 3).tolist()
    return LinearLayer(
        Window(height, width, bool(hangs)),
        file.get("linear_weights", np.int16, kernels.BINS),
        int(file.get("linear_bias", np.integer)),
        float(file.get("linear_unit", np.floating)),
    )


def _hik(file: Archive) -> HikLayer:
    return HikLayer(
        file.get("hik_table", np.int16, None, kernels.BINS),
        float(file.get("hik_bias", np.floating)),
        float(file.get("hik_unit", np.floating)),
    )


def _network_arrays(name: str, network: Network) -> dict[str, Any]:
    arrays: dict[str, Any] = {
        f"{name}_size": network.size,
        f"{name}_steps": [(each.stride, each.padding) for each in network.layers],
    }
    for index, layer in enumerate(network.layers):
        arrays[f"{name}_weights_{index}"] = layer.weights
        arrays[f"{name}_bias_{index}"] = layer.bias
    return arrays


def _network(file: Archive, name: str) -> Network:
    layers = [
        Convolution(
            file.get(f"{name}_weights_{index}", np.float32, None, None, None, None),
            file.get(f"{name}_bias_{index}", np.float32, None),
            *step,
        )
        for index, step in enumerate(_pairs(file, f"{name}_steps", MAX_LAYERS))
    ]
    width, height = file.get(f"{name}_size", np.integer, 2).tolist()
    return Network((width, height), layers)


def _detectors(file: Archive) -> list[Boosted]:
    return [
        Boosted(window, *(file.get(f"{name}_{index}", *form) for name, form in _BOOSTED.items()))
        for index, window in enumerate(_pairs(file, "windows", MAX_DETECTORS))
    ]


def _pairs(file: Archive, name: str, most: int) -> list[tuple[int, int]]:
    pairs = file.get(name, np.integer, None, 2)
    if len(pairs) > most:
        raise ValueError(f"{name} has more than {most} rows")
    return [(first, second) for first, second in pairs.tolist()]
