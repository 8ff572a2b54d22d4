"""Converts structured arrays to and from `PointCloud2`, with one point for each row."""

from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError

# The NumPy type of each `PointField.datatype`, and the reverse.
_DTYPE_OF = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
_DATATYPE_OF = {dtype: datatype for datatype, dtype in _DTYPE_OF.items()}


def pack_rows(rows: Array, points: Array) -> tuple[Array, list[dict[str, Any]]]:
    """Put (N, 3) `points` before the rows as x, y and z, and describe each `PointField`."""
    packed = np.empty(len(rows), [(axis, "<f4") for axis in "xyz"] + rows.dtype.descr)
    packed["x"], packed["y"], packed["z"] = points.T
    packed[list(rows.dtype.names or ())] = rows
    fields = [
        {
            "name": name,
            "offset": offset,
            "datatype": _DATATYPE_OF[dtype.base.str[1:]],
            "count": dtype.itemsize // dtype.base.itemsize,
        }
        for name, (dtype, offset, *_) in (packed.dtype.fields or {}).items()
    ]
    return packed, fields


def read_rows(cloud: Any, dtype: np.dtype) -> Array:
    """Read the fields of `dtype` by name, wherever they lie and whatever else the cloud holds."""
    fields = {field.name: field for field in cloud.fields}
    rows = np.empty(cloud.height * cloud.width if len(cloud.data) else 0, dtype)
    for name in dtype.names or ():
        count = int(np.prod(dtype[name].shape))
        field = fields.get(name)
        if field is None or field.count != count or field.datatype not in _DTYPE_OF:
            raise InputError(f"the cloud lacks the field {name!r} with {count} number(s)")
        if not cloud.height * cloud.width:
            continue
        byte_order = ">" if cloud.is_bigendian else "<"
        element = np.dtype(byte_order + _DTYPE_OF[field.datatype])
        shape = cloud.height, cloud.width, count
        strides = cloud.row_step, cloud.point_step, element.itemsize
        try:
            values: Array = np.ndarray(shape, element, cloud.data, field.offset, strides)
        except (TypeError, ValueError):
            raise InputError("the cloud's data is shorter than its header says") from None
        rows[name] = values.reshape(rows[name].shape)
    return rows
