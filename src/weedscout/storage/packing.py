"""Named arrays as one string of bytes, without pickle.

First comes a checksum of the rest, then a line of JSON with each array's name, type and shape, and
then the values. For the many small arrays of a picture, NumPy's own files take ten times as long.
"""

import json
import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CHECKSUM_BYTES = 4


def packed(arrays: dict[str, NDArray[Any]]) -> list[bytes | memoryview]:
    """The bytes in parts, which share the arrays' memory. Those hold numbers, flags or text."""
    index = [(name, each.dtype.str, each.shape) for name, each in arrays.items()]
    parts: list[bytes | memoryview] = [json.dumps(index).encode() + b"\n"]
    parts += [each.ravel().view(np.uint8).data for each in arrays.values()]
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return [checksum.to_bytes(_CHECKSUM_BYTES), *parts]


def unpacked(data: bytes | bytearray) -> dict[str, NDArray[Any]]:
    """The arrays again, each with memory of its own. Damage raises a ValueError."""
    if zlib.crc32(memoryview(data)[_CHECKSUM_BYTES:]) != int.from_bytes(data[:_CHECKSUM_BYTES]):
        raise ValueError("wrong checksum")
    arrays, at = {}, data.index(b"\n", _CHECKSUM_BYTES) + 1
    for name, kind, shape in json.loads(data[_CHECKSUM_BYTES:at]):
        arrays[name] = np.frombuffer(data, kind, math.prod(shape), at).reshape(shape).copy()
        at += arrays[name].nbytes
    return arrays
