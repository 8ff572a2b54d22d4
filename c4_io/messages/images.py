"""Decodes `Image`, `CompressedImage` and `DisparityImage` messages into arrays."""

import math
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_io.messages.compression import check_size, decompress
from c4_stereo.frame import Disparity


class _PixelFormat(NamedTuple):
    """How an encoding lays out its pixels."""

    dtype: str
    channels: int = 1
    to_bgr: int | None = None  # OpenCV's conversion, unless it is BGR or grey already
    chroma_block: tuple[int, int] = (1, 1)  # the width and height of pixels that share a colour
    stored_rows_per_row: float = 1  # more than 1 if a plane of colour follows the brightness


# OpenCV names a Bayer pattern by its second row and column, ROS by the first.
_CHANNELS_AND_CONVERSIONS: dict[str, tuple[int, int | None]] = {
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
_PICTURE_FORMATS = {
    f"{name}{bits}": _PixelFormat(dtype, channels, to_bgr)
    for name, (channels, to_bgr) in _CHANNELS_AND_CONVERSIONS.items()
    for bits, dtype in ((8, "u1"), (16, "u2"))
} | {
    "uyvy": _PixelFormat("u1", 2, cv2.COLOR_YUV2BGR_UYVY, chroma_block=(2, 1)),
    "yuyv": _PixelFormat("u1", 2, cv2.COLOR_YUV2BGR_YUY2, chroma_block=(2, 1)),
    "nv12": _PixelFormat("u1", 1, cv2.COLOR_YUV2BGR_NV12, (2, 2), stored_rows_per_row=1.5),
    "nv21": _PixelFormat("u1", 1, cv2.COLOR_YUV2BGR_NV21, (2, 2), stored_rows_per_row=1.5),
}
_ALIASES = {
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc1": "mono16",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
}
_PICTURE_FORMATS |= {alias: _PICTURE_FORMATS[name] for alias, name in _ALIASES.items()}
_DEPTH_FORMATS = {
    "16uc1": _PixelFormat("u2"),
    "mono16": _PixelFormat("u2"),
    "32fc1": _PixelFormat("f4"),
    "64fc1": _PixelFormat("f8"),
}
# compressedDepth's header: a format, then the scale and offset of inverse depth.
_DEPTH_HEADER = struct.Struct("<iff")
_WHITE_PERCENTILE = 99.5  # of a 16-bit picture, so that a few hot pixels do not darken the rest
_WHITE_SAMPLE_STEP = 7  # odd, so that the samples take in every colour of a Bayer mosaic
_NO_MATCH_MARGIN_PX = 0.5


def encoding_of(message: Any) -> str:
    """Return the encoding of a raw image, or of a compressed one's source, in lower case."""
    text = message.format.split(";")[0] if _is_compressed(message) else message.encoding
    return str(text).strip().lower()


def decode_picture(message: Any) -> Array:
    """Decode a camera image into BGR or grey uint8."""
    encoding = encoding_of(message)
    if _is_compressed(message):
        pixels = decompress(message.data, message.format)
        to_bgr = _conversion_after_decompressing(pixels, encoding, message.format)
    elif encoding in _PICTURE_FORMATS:
        pixel_format = _PICTURE_FORMATS[encoding]
        block_width, block_height = pixel_format.chroma_block
        if message.width % block_width or message.height % block_height:
            raise InputError(f"a {encoding} image cannot be {message.width}x{message.height}")
        pixels, to_bgr = _raw_pixels(message, pixel_format), pixel_format.to_bgr
    else:
        raise InputError(
            f"cannot use {message.encoding!r} as a picture: use RGB, BGR, mono, YUV or Bayer"
        )
    if pixels.dtype == np.uint16:
        pixels = _to_8_bits(pixels)
    return pixels if to_bgr is None else cv2.cvtColor(pixels, to_bgr)


def decode_depth(message: Any) -> Array:
    """Decode a depth image into uint16 millimetres or float32 metres."""
    encoding = encoding_of(message)
    if not _is_compressed(message):
        if encoding not in _DEPTH_FORMATS:
            raise InputError(f"depth must be 16UC1, mono16 or 32FC1, not {message.encoding!r}")
        pixels = _raw_pixels(message, _DEPTH_FORMATS[encoding])
        return pixels.astype(np.float32) if encoding == "64fc1" else pixels
    has_header = "compresseddepth" in message.format.lower()
    payload = memoryview(message.data)[_DEPTH_HEADER.size if has_header else 0 :]
    pixels = decompress(payload, message.format)
    if pixels.dtype != np.uint16 or pixels.ndim != 2 or (encoding == "32fc1" and not has_header):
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
    """Decode a `DisparityImage`, and work out its smallest valid disparity."""
    if encoding_of(message.image) != "32fc1":
        raise InputError(f"disparity must be 32FC1, not {message.image.encoding!r}")
    if not 0 < message.f * message.t < math.inf:
        raise InputError("the DisparityImage's f and t must be positive: calibrate the pair")
    pixels = _raw_pixels(message.image, _DEPTH_FORMATS["32fc1"])
    min_disparity = message.min_disparity
    # stereo_image_proc shifts its mark for "no match" by the gap between the principal points,
    # which can lift it over min_disparity. The columns left of the valid window hold that mark.
    if message.valid_window.x_offset and (pixels[:, 0] == pixels[0, 0]).all():
        min_disparity = max(min_disparity, float(pixels[0, 0]) + _NO_MATCH_MARGIN_PX)
    return Disparity(pixels, message.f * message.t, min_disparity)


def _is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def _conversion_after_decompressing(pixels: Array, encoding: str, image_format: str) -> int | None:
    """Return the OpenCV conversion to BGR that a decompressed picture still needs, if any."""
    # image_transport makes colour BGR, except in a TIFF.
    if pixels.ndim == 3:
        return cv2.COLOR_RGB2BGR if encoding.startswith("rgb") and "tiff" in image_format else None
    # A Bayer mosaic stays a mosaic, unless the format ends by saying that it was made grey.
    is_bayer = encoding.startswith("bayer") and encoding in _PICTURE_FORMATS
    if is_bayer and not image_format.endswith("mono8"):
        return _PICTURE_FORMATS[encoding].to_bgr
    return None


def _to_8_bits(pixels: Array) -> Array:
    """Scale a 16-bit picture to 8 bits, whether its camera fills 10, 12 or all 16 of them."""
    samples = pixels[::_WHITE_SAMPLE_STEP, ::_WHITE_SAMPLE_STEP]
    white = int(np.percentile(samples, _WHITE_PERCENTILE))
    extra_bits = max(white.bit_length() - 8, 0)
    return cv2.convertScaleAbs(pixels, alpha=0.5**extra_bits)


def _raw_pixels(message: Any, pixel_format: _PixelFormat) -> Array:
    """Return a view of an `Image` that skips the rows' padding, in this machine's byte order."""
    check_size(message.width, message.height)
    dtype = np.dtype(pixel_format.dtype).newbyteorder(">" if message.is_bigendian else "<")
    rows = int(message.height * pixel_format.stored_rows_per_row)
    width, channels, size = message.width, pixel_format.channels, len(message.data)
    pixel_bytes = channels * dtype.itemsize
    # Hand-written publishers leave the step out, or give it in pixels. The size then settles it.
    step = width * pixel_bytes if message.step in (0, width) else message.step
    if step < width * pixel_bytes or size != rows * step:
        raise InputError(
            f"a {width}x{message.height} {message.encoding} image with step {message.step} "
            f"cannot have {size} bytes"
        )
    shape, strides = (rows, width, channels), (step, pixel_bytes, dtype.itemsize)
    pixels: Array = np.ndarray(shape, dtype, message.data, strides=strides)
    return (pixels[..., 0] if channels == 1 else pixels).astype(pixel_format.dtype, copy=False)
