"""Decompresses the payloads of `CompressedImage`: JPEG, PNG and RVL."""

import struct
from typing import Any

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.limits import MAX_SIDE
from c4_io import _loops  # type: ignore[attr-defined]

_RVL_HEADER = struct.Struct("<II")  # width and height
_RVL_WORD = np.dtype("<u4")


def check_size(width: int, height: int) -> None:
    """Refuse an image that is empty or too large, before memory is allocated for it."""
    if not 0 < min(width, height) <= max(width, height) <= MAX_SIDE:
        raise InputError(f"an image is {width}x{height}: each side must be 1 to {MAX_SIDE} pixels")


def decompress(payload: Any, image_format: str) -> Array:
    """Return grey or BGR pixels at their stored bit depth. `image_format` is the message's."""
    if image_format == "zstd":
        raise InputError("the zstd image transport is not read: use the raw or compressed topic")
    if image_format.endswith("rvl"):
        return _decompress_rvl(payload)
    # The calibration describes the sensor's rows, so an EXIF tag must not turn them.
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    try:
        pixels = cv2.imdecode(np.frombuffer(payload, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None or pixels.dtype.kind != "u":
        raise InputError(
            f"a compressed image ({image_format}) is damaged, over {MAX_SIDE} pixels a side, "
            "or neither JPEG nor PNG"
        )
    return pixels


def _decompress_rvl(payload: Any) -> Array:
    """Decode an RVL depth image into uint16."""
    word_count = (len(payload) - _RVL_HEADER.size) // _RVL_WORD.itemsize
    if word_count > 0:
        width, height = _RVL_HEADER.unpack_from(payload)
        check_size(width, height)
        pixels = np.zeros((height, width), np.uint16)
        words = np.frombuffer(payload, _RVL_WORD, word_count, _RVL_HEADER.size).astype(np.uint32)
        if _loops.unpack_rvl(words, pixels.ravel()):
            return pixels
    raise InputError("an RVL depth image is damaged")
