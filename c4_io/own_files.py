"""Recognises the files that C4 has written, which are the only ones that it may replace."""

import json
import os
import struct
from collections.abc import Collection
from pathlib import Path

from c4_core.errors import InputError

# It ends a drawn JPEG or MP4. JPEG readers stop before it, and MP4 readers skip a `free` box.
_SIGNATURE_TEXT = b"Drawn by C4"
_SIGNATURE = struct.pack(">I4s", 8 + len(_SIGNATURE_TEXT), b"free") + _SIGNATURE_TEXT


def sign(path: Path) -> None:
    """Mark a finished JPEG or MP4 file as ours."""
    with path.open("ab") as file:
        file.write(_SIGNATURE)


def is_signed(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size < len(_SIGNATURE):
        return False
    with path.open("rb") as file:
        file.seek(-len(_SIGNATURE), os.SEEK_END)
        return file.read() == _SIGNATURE


def has_keys(text: bytes, keys: Collection[str]) -> bool:
    """Whether JSON text is an object with all of these keys, or a list that starts with one."""
    try:
        content = json.loads(text)
    except ValueError:
        return False
    record = content[0] if isinstance(content, list) and content else content
    return isinstance(record, dict) and all(key in record for key in keys)


def check_json_output(path: Path | None, keys: Collection[str]) -> None:
    """Refuse a `--json` file that holds anything but earlier results, which have these keys."""
    if path and path.is_file() and path.stat().st_size and not has_keys(path.read_bytes(), keys):
        raise InputError(f"{path} holds something else than C4's results: name another --json file")
