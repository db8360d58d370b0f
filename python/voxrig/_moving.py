"""What moves in a map."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import as_array
from ._libraries import library_of, on_host
from ._queries import Queries

_GROUP = np.dtype([("vectors", "f8", (4, 3)), ("age", "f8"), ("watched", "f8"), ("voxels", "u8")])


class MovingGroup(NamedTuple):
    low: NDArray[np.float64]  # the corners of the box around what is seen of it
    high: NDArray[np.float64]
    centre: NDArray[np.float64]
    velocity: NDArray[np.float64]  # metres a second; zeros until it has been watched for 0.02 s
    age: float  # seconds from the frame that last saw it to the map's latest
    watched: float  # seconds over which the velocity was measured
    voxels: int


def as_mask(mask: Any) -> Any:
    """Bytes, from booleans or from numbers of any type."""
    mask = as_array(mask)
    return library_of(mask).packed(mask != 0, "uint8")


def without_speckle(points: Any, voxel: float) -> Any:
    """A copy on the host, as a rig would give it to the map."""
    scan = on_host(points)
    if scan.ndim < 2 or scan.shape[-1] < 3:
        return points
    copy = np.array(scan[..., :3], "float32", order="C")
    _core.drop_speckle(copy.ctypes.data, copy.size // 3, voxel)
    return copy


class Moving(Queries):
    """The part of a Map that needs `moving=True`; see docs/moving.md."""

    @property
    def moving(self) -> bool:
        """Whether the map has the moving layer."""
        return _core.map_has_moving(self._handle)

    def moving_groups(self) -> list[MovingGroup]:
        """The moving things that the frames of the last 0.12 s have seen, the largest first."""
        rows = np.frombuffer(_core.map_moving_groups(self._device.stream, self._handle), _GROUP)
        return [
            MovingGroup._make((*vectors, float(age), float(watched), int(voxels)))
            for vectors, age, watched, voxels in rows
        ]

    def moving_voxels(self) -> NDArray[np.int32]:
        """Sorted rows of x, y, z: the obstacles that queries see besides `occupied()`."""
        rows = _core.map_moving_voxels(self._device.stream, self._handle)
        return np.frombuffer(rows, np.int32).reshape(-1, 3)
