"""Reading arrays from a NumPy `.npz` archive that may be damaged."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError

MAX_BYTES = 64 * 2**20  # packed, and unpacked
MAX_ARRAYS = 1000
_ENTRY = b"PK\x01\x02"  # begins each entry of a zip file's directory
# What zipfile and NumPy's header parser raise, besides our own ValueError.
_FAILURES = (
    *(KeyError, OSError, ValueError, EOFError, MemoryError, RuntimeError, OverflowError),
    *(TypeError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error),
)


class Archive:
    """Sizes are checked before anything is unpacked, and each array when it is asked for."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB")
        content = path.read_bytes()
        if content.count(_ENTRY) > MAX_ARRAYS:
            raise ValueError(f"it holds more than {MAX_ARRAYS} arrays")
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        entries = self._zip.infolist()
        if sum(entry.file_size for entry in entries) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MB")
        # Only with these does zipfile stop unpacking at the size that an entry claims.
        if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise ValueError("it is not packed as NumPy packs")

    def text(self, name: str) -> str:
        return str(self._read(name))[:40]

    def get(self, name: str, kind: type, *shape: int | None) -> Array:
        """One array of numbers. None in `shape` stands for any length but zero."""
        array = self._read(name)
        sides = zip(array.shape, shape, strict=False)
        fits = array.ndim == len(shape) and all(n and wanted in (n, None) for n, wanted in sides)
        plain = array.dtype.kind in "iuf" and array.dtype.isnative and array.itemsize <= 8
        if not (fits and plain and np.issubdtype(array.dtype, kind)):
            raise ValueError(f"{name} is {array.dtype} {array.shape}, not {kind.__name__} {shape}")
        if not -(2**30) < float(array.min()) <= float(array.max()) < 2**30:
            raise ValueError(f"{name} holds a value that is out of range")
        return array

    def _read(self, name: str) -> Array:
        entry = self._zip.getinfo(f"{name}.npy")
        with self._zip.open(entry) as file:
            if np.lib.format.read_magic(file) != (1, 0):
                raise ValueError(f"{name} is not a plain array")
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            if math.prod(shape) * max(dtype.itemsize, 1) > entry.file_size:
                raise ValueError(f"{name} claims more values than it holds")
            file.seek(0)
            return np.lib.format.read_array(file, allow_pickle=False)


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """Whatever is found wrong while it is open becomes an `InputError` that names the file."""
    try:
        yield Archive(path)
    except _FAILURES as error:
        raise InputError(f"{path} is not a usable model: {error}") from None
