"""The stages' rows as `PointCloud2`, one point a row."""

from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError

_DATATYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
_CODES = {name: code for code, name in _DATATYPES.items()}


def pack_rows(rows: Array, points: Array) -> tuple[Array, list[dict[str, Any]]]:
    """The rows with (N, 3) `points` in front as x, y and z, and each `PointField`'s values."""
    packed = np.empty(len(rows), [(axis, "<f4") for axis in "xyz"] + rows.dtype.descr)
    packed["x"], packed["y"], packed["z"] = points.T
    packed[list(rows.dtype.names or ())] = rows
    fields = [
        {
            "name": name,
            "offset": offset,
            "datatype": _CODES[kind.base.str[1:]],
            "count": kind.itemsize // kind.base.itemsize,
        }
        for name, (kind, offset, *_) in (packed.dtype.fields or {}).items()
    ]
    return packed, fields


def read_rows(cloud: Any, dtype: np.dtype) -> Array:
    """Read the fields of `dtype` by name, wherever they lie and whatever else the cloud holds."""
    fields = {field.name: field for field in cloud.fields}
    rows = np.empty(cloud.height * cloud.width if len(cloud.data) else 0, dtype)
    for name in dtype.names or ():
        count = int(np.prod(dtype[name].shape))
        field = fields.get(name)
        if field is None or field.count != count or field.datatype not in _DATATYPES:
            raise InputError(f"the cloud lacks the field {name!r} with {count} number(s)")
        if not cloud.height * cloud.width:
            continue
        kind = np.dtype(_DATATYPES[field.datatype]).newbyteorder(">" if cloud.is_bigendian else "<")
        layout = (cloud.height, cloud.width, count), kind, cloud.data, field.offset
        try:
            values: Array = np.ndarray(*layout, (cloud.row_step, cloud.point_step, kind.itemsize))
        except (TypeError, ValueError):
            raise InputError("the cloud's data is shorter than its header says") from None
        rows[name] = values.reshape(rows[name].shape)
    return rows
