"""Point cloud files."""

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Path, pose_matrix
from ._errors import warn
from ._interrupts import interruptibly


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
