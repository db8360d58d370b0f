"""Simulated sensors, with the truth to check a pipeline against."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import pose_matrix
from ._arrays import Array
from ._call import Call
from ._cameras import Intrinsics, intrinsics_of, size_of
from ._devices import find_device
from ._errors import ArgumentError
from ._libraries import on_host
from ._map import Map

if TYPE_CHECKING:
    from typing_extensions import Unpack


class World(TypedDict, total=False):
    seed: int  # of the noise
    cameras: int  # spread evenly along the loop; default 1
    baseline: float  # of stereo pairs; default 0.2
    still: bool  # the ball stays where it starts


class DepthNoise(TypedDict, total=False):
    """A 0 turns a kind of noise off."""

    noise: float  # the deviation at 1 m; default 0.001
    dropouts: float  # the share of pixels with no reading; default 0.01
    speckle: float  # the share with a wild one; default 0.002
    exact: bool  # none of the three


class Simulator:
    """The world of docs/simulator.md. A frame depends only on the options, the camera and the time.

    Frames are NumPy arrays, or arrays like `like`. Threads may share a simulator.
    """

    camera: Intrinsics
    """The pinhole that every camera has."""
    baseline: float

    def __init__(
        self,
        *,
        shape: tuple[int, int] = (240, 424),
        device: str | None = None,
        **world: Unpack[World],
    ) -> None:
        self._device = find_device(device)
        width, height = size_of(shape)
        self._shape = height, width
        options = {**world, "width": width, "height": height}
        self._handle, lens, self.baseline = _core.sim_create(self._device.handle, options)
        self.camera = intrinsics_of(lens)

    def pose(self, time: float, camera: int = 0) -> NDArray[np.float64]:
        """Camera-to-world, as a 4x4 matrix; of a stereo pair, its left camera's."""
        return pose_matrix(_core.sim_pose(self._handle, camera, time))

    def depth(
        self,
        time: float,
        camera: int = 0,
        *,
        dtype: DTypeLike = "uint16",
        depth_scale: float | None = None,
        like: Array | None = None,
        **noise: Unpack[DepthNoise],
    ) -> Any:
        """By default millimetres in uint16, and metres in float32. No reading is 0."""
        options = {**noise, "depth_scale": depth_scale}
        with Call(self._device, like) as call:
            result, depth = call.new_image("the depth", self._shape, np.dtype(dtype).name)
            _core.sim_depth(call.stream, self._handle, camera, time, depth, options)
        return result

    def stereo(
        self, time: float, camera: int = 0, *, noise: float | None = None, like: Array | None = None
    ) -> tuple[Any, Any]:
        """A rectified uint8 pair. `noise` is in gray levels; default 1.5."""
        with Call(self._device, like) as call:
            left, right = (call.new_image(name, self._shape, "uint8") for name in ("left", "right"))
            views = left[1], right[1]
            _core.sim_stereo(call.stream, self._handle, camera, time, *views, {"noise": noise})
        return left[0], right[0]

    def distance(self, points: Array | ArrayLike, time: float = 0) -> NDArray[np.float64]:
        """From each point to the nearest surface; negative inside a solid."""
        rows = np.require(on_host(points), "float64", ["C", "ALIGNED"])
        if rows.shape[-1:] != (3,):
            raise ArgumentError(f"points has the shape {rows.shape}, but must be (..., 3)")
        result = np.empty(rows.shape[:-1])
        _core.sim_distances(self._handle, time, rows.ctypes.data, result.size, result.ctypes.data)
        return result

    def truth(self, time: float = 0, *, voxel: float = 0.05) -> Map:
        """Occupied where a surface faces the air, free where there is only air."""
        return Map._of_snapshot(_core.sim_occupancy(self._handle, time, voxel), self._device, {})
