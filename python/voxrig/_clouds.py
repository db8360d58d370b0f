"""Point cloud files."""

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Path, pose_matrix, positive
from ._arrays import Array
from ._depth import as_bytes
from ._errors import ArgumentError, warn
from ._interrupts import interruptibly
from ._libraries import on_host


class Cloud(NamedTuple):
    points: Any  # rows of x, y, z as in the file; float32, or float64 where that would round them
    colour: Any  # uint8 red, green and blue of each; or None
    times: Any  # seconds within the sweep; or None
    viewpoint: NDArray[np.float64]  # a .pcd's sensor pose among the points; else the identity


def read_cloud(path: Path) -> Cloud:
    """A .pcd, a .ply or KITTI's .bin. Recording takes these too, and folders of them."""
    read = interruptibly(_core.cloud_file_read, os.fsencode(path))
    rows, colours, times, origin, viewpoint, unused_time = read
    if unused_time:
        warn(f"{os.fspath(path)}: {unused_time!r} is no time within a sweep, and is not used")
    points = np.frombuffer(rows or b"", "float32").reshape(-1, 3)
    return Cloud(
        points + np.array(origin) if any(origin) else points,
        None if colours is None else np.frombuffer(colours, "uint8").reshape(-1, 3),
        None if times is None else np.frombuffer(times, "float32"),
        pose_matrix(viewpoint),
    )


def write_cloud(
    path: Path,
    points: Array | ArrayLike,
    *,
    colour: Array | ArrayLike | None = None,
    max_range: float | None = None,
) -> int:
    """Writes (..., 3) as a .ply or a .pcd, whole or not at all, and counts the points written.

    Those that are not finite, or further than `max_range` from the origin, are left out. `colour`
    is uint8 for each point: gray, or with red first. float64 keeps its precision.
    """
    given = on_host(points)
    if given.shape[-1:] != (3,):
        raise ArgumentError(f"points has the shape {given.shape}, but must be (..., 3)")
    rows = given.astype(np.float64).reshape(-1, 3)
    kept = np.isfinite(rows).all(1)
    if max_range is not None:
        kept &= np.linalg.norm(rows, axis=1) <= positive("max_range", max_range)
    rows = np.ascontiguousarray(rows[kept])
    tints = None if colour is None else np.ascontiguousarray(_colours(colour, given.shape)[kept])
    addresses = rows.ctypes.data, 0 if tints is None else tints.ctypes.data
    _core.cloud_file_write(os.fsencode(path), len(rows), *addresses, given.dtype == np.float64)
    return len(rows)


def _colours(colour: Any, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    tints: NDArray[np.uint8] = as_bytes(on_host(colour))
    if tints.shape == shape[:-1]:
        return tints.reshape(-1, 1).repeat(3, 1)
    if tints.shape not in (shape, (*shape[:-1], 4)):
        raise ArgumentError(f"colour has the shape {tints.shape}, but the points have {shape}")
    return tints[..., :3].reshape(-1, 3)
