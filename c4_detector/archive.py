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
MAX_TEXT_LENGTH = 40
MAX_MAGNITUDE = 2**30
_ZIP_ENTRY_SIGNATURE = b"PK\x01\x02"  # begins each entry of a zip file's directory
# What zipfile and NumPy's header parser raise, besides our own ValueError.
_READ_ERRORS = (
    *(KeyError, OSError, ValueError, EOFError, MemoryError, RuntimeError, OverflowError),
    *(TypeError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error),
)


class Archive:
    """An `.npz` file whose sizes are checked before unpacking, and each array as it is read."""

    def __init__(self, path: Path) -> None:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB")
        content = path.read_bytes()
        if content.count(_ZIP_ENTRY_SIGNATURE) > MAX_ARRAYS:
            raise ValueError(f"it holds more than {MAX_ARRAYS} arrays")
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        entries = self._zip.infolist()
        if sum(entry.file_size for entry in entries) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MB")
        # Only with these does zipfile stop unpacking at the size that an entry claims.
        if {entry.compress_type for entry in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise ValueError("it is not packed as NumPy packs")

    def text(self, name: str) -> str:
        """One string, cut short enough to quote in a message."""
        return str(self._read(name))[:MAX_TEXT_LENGTH]

    def get(self, name: str, dtype: type, *shape: int | None) -> Array:
        """One array of numbers. None in `shape` stands for any length but zero."""
        array = self._read(name)
        sides = zip(array.shape, shape, strict=False)
        sides_fit = all(length > 0 and wanted in (length, None) for length, wanted in sides)
        fits = array.ndim == len(shape) and sides_fit
        plain = array.dtype.kind in "iuf" and array.dtype.isnative and array.itemsize <= 8
        if not (fits and plain and np.issubdtype(array.dtype, dtype)):
            raise ValueError(f"{name} is {array.dtype} {array.shape}, not {dtype.__name__} {shape}")
        if not -MAX_MAGNITUDE < float(array.min()) <= float(array.max()) < MAX_MAGNITUDE:
            raise ValueError(f"{name} holds a value that is out of range")
        return array

    def _read(self, name: str) -> Array:
        """Unpack one array, after checking that its header asks for no more than it holds."""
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
def open_archive(path: Path) -> Iterator[Archive]:
    """Open an archive. Any fault found while it is open becomes an `InputError` that names it."""
    try:
        yield Archive(path)
    except _READ_ERRORS as error:
        raise InputError(f"{path} is not a usable model: {error}") from None
