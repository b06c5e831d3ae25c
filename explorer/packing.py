"""Data for the browser: JSON, with NumPy arrays as bytes. `ui/web/packed.js` reads it."""

import json
from typing import Any

import numpy as np

_ALIGNMENT = 8  # bytes: the widest element of a typed array


def pack(data: dict[str, Any]) -> bytes:
    """The length of the data's JSON, the JSON, and then the bytes of its arrays."""
    text, arrays = encode(data)
    return len(text).to_bytes(4, "little") + text + (arrays or b"")


def encode(data: dict[str, Any]) -> tuple[bytes, bytes | None]:
    """The data as JSON, and the bytes of the arrays that it points to, if it has any."""
    chunks: list[bytes] = []

    def place(array: object) -> dict[str, Any]:
        if not isinstance(array, np.ndarray):
            raise TypeError(f"A component cannot be sent {type(array).__name__}")
        # The browser's 64-bit integers do not mix with its other numbers.
        values = array.astype(np.int32) if array.dtype == np.int64 else array
        offset = sum(map(len, chunks))
        chunks.append(values.tobytes() + bytes(-values.nbytes % _ALIGNMENT))
        return {"$array": values.dtype.name, "offset": offset, "length": values.size}

    return json.dumps(data, default=place).encode(), b"".join(chunks) if chunks else None
