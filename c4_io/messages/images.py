"""Decoding `Image`, `CompressedImage` and `DisparityImage`, live and in replay."""

import math
import struct
from typing import Any

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_io.messages.compression import check_size, decompress
from c4_stereo.frame import Disparity

# A layout's channels, and its conversion to BGR. OpenCV names a Bayer pattern by its second row
# and column, ROS by the first.
_LAYOUTS: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_SEMI_PLANAR = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_PICTURES: dict[str, tuple[str, int, int | None]] = {
    **{f"{name}{8 * n}": (f"u{n}", *each) for name, each in _LAYOUTS.items() for n in (1, 2)},
    **{
        f"{8 * n}uc{_LAYOUTS[name][0]}": (f"u{n}", *_LAYOUTS[name])
        for name in ("mono", "bgr", "bgra")
        for n in (1, 2)
    },
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    **{name: ("u1", 1, conversion) for name, conversion in _SEMI_PLANAR.items()},
}
_DEPTHS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4", "64fc1": "f8"}
_DEPTH_HEADER = struct.Struct("<iff")


def encoding_of(message: Any) -> str:
    """In lower case: the encoding of a raw image, or of what a compressed one was made from."""
    text = message.format.split(";")[0] if _compressed(message) else message.encoding
    return str(text).strip().lower()


def decode_picture(message: Any) -> Array:
    """BGR or grey uint8."""
    encoding = encoding_of(message)
    if _compressed(message):
        # image_transport makes colour BGR, except in a TIFF. A Bayer mosaic stays a mosaic unless
        # the format ends by saying that it was made grey.
        pixels, kind = decompress(message.data, message.format), message.format
        mosaic = pixels.ndim == 2 and encoding.startswith("bayer") and not kind.endswith("mono8")
        swapped = pixels.ndim == 3 and encoding.startswith("rgb") and "tiff" in kind
        conversion = cv2.COLOR_RGB2BGR if swapped else None
        if mosaic and encoding in _PICTURES:
            conversion = _PICTURES[encoding][2]
    elif encoding in _PICTURES:
        element, channels, conversion = _PICTURES[encoding]
        halved = [message.width] * (channels == 2)  # the sides along which pixels share a colour
        halved += [message.width, message.height] * (encoding in _SEMI_PLANAR)
        if any(side % 2 for side in halved):
            raise InputError(f"a {encoding} image cannot be {message.width}x{message.height}")
        pixels = _pixels(message, element, channels, 1.5 if encoding in _SEMI_PLANAR else 1)
    else:
        raise InputError(
            f"cannot use {message.encoding!r} as a picture: use RGB, BGR, mono, YUV or Bayer"
        )
    if pixels.dtype == np.uint16:
        # Cameras fill 10, 12 or all 16 bits, and the detector does not mind the gain. A few hot
        # pixels must not darken the rest.
        brightest = int(np.percentile(pixels[::7, ::7], 99.5))
        scale = 0.5 ** max(brightest.bit_length() - 8, 0)
        pixels = cv2.convertScaleAbs(pixels, alpha=scale)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_depth(message: Any) -> Array:
    """uint16 millimetres or float32 metres."""
    encoding = encoding_of(message)
    if not _compressed(message):
        if encoding not in _DEPTHS:
            raise InputError(f"depth must be 16UC1, mono16 or 32FC1, not {message.encoding!r}")
        pixels = _pixels(message, _DEPTHS[encoding], 1)
        return pixels.astype(np.float32) if encoding == "64fc1" else pixels
    skipped = _DEPTH_HEADER.size if "compresseddepth" in message.format.lower() else 0
    pixels = decompress(memoryview(message.data)[skipped:], message.format)
    if pixels.dtype != np.uint16 or pixels.ndim != 2 or (encoding == "32fc1" and not skipped):
        raise InputError(
            f"depth was compressed as a picture ({message.format}): use compressedDepth"
        )
    if encoding != "32fc1":
        return pixels
    _, scale, offset = _DEPTH_HEADER.unpack_from(message.data)
    metres = np.full(pixels.shape, np.nan, np.float32)
    inverse = pixels - np.float32(offset)
    return np.divide(np.float32(scale), inverse, out=metres, where=(pixels > 0) & (inverse > 0))


def decode_disparity(message: Any) -> Disparity:
    if encoding_of(message.image) != "32fc1":
        raise InputError(f"disparity must be 32FC1, not {message.image.encoding!r}")
    if not 0 < message.f * message.t < math.inf:
        raise InputError("the DisparityImage's f and t must be positive: calibrate the pair")
    pixels, smallest = _pixels(message.image, "f4", 1), message.min_disparity
    # stereo_image_proc shifts its mark for "no match" by the gap between the principal points,
    # which can lift it over min_disparity. The columns left of the valid window hold that mark.
    if message.valid_window.x_offset and (pixels[:, 0] == pixels[0, 0]).all():
        smallest = max(smallest, float(pixels[0, 0]) + 0.5)
    return Disparity(pixels, message.f * message.t, smallest)


def _compressed(message: Any) -> bool:
    return hasattr(message, "format")


def _pixels(message: Any, element: str, channels: int, planes: float = 1) -> Array:
    """A view of the pixels that honours padded rows, in this machine's byte order."""
    check_size(message.width, message.height)
    dtype = np.dtype(element).newbyteorder(">" if message.is_bigendian else "<")
    rows, width, size = int(message.height * planes), message.width, len(message.data)
    pixel = channels * dtype.itemsize
    # Hand-written publishers leave the step out, or give it in pixels. The size then settles it.
    step = width * pixel if message.step in (0, width) else message.step
    if step < width * pixel or size != rows * step:
        raise InputError(
            f"a {width}x{message.height} {message.encoding} image with step {message.step} "
            f"cannot have {size} bytes"
        )
    shape, strides = (rows, width, channels), (step, pixel, dtype.itemsize)
    pixels: Array = np.ndarray(shape, dtype, message.data, strides=strides)
    return (pixels[..., 0] if channels == 1 else pixels).astype(element, copy=False)
