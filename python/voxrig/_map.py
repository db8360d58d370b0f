"""The occupancy map, and what a robot asks of it."""

import math
import os
from enum import IntEnum
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Path, choice, point, pose_bytes, positive, unsigned
from ._arrays import Array
from ._call import Call
from ._cameras import Intrinsics, camera_on
from ._devices import Device, find_device
from ._errors import ArgumentError, pass_on_warnings

Up = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]

UNKNOWN = -32768
"""The log-odds of a voxel that was never seen."""

_LONGEST_SIDE = 16384
_FARTHEST_VOXEL = 2_000_000_000
_IDENTITY = np.eye(4)


class MapStats(NamedTuple):
    voxel: float
    frames: int
    blocks: int
    occupied: int
    free: int
    memory: int  # bytes


class Outcome(IntEnum):
    CLEAR = 0
    OCCUPIED = 1
    UNKNOWN = 2
    INVALID = 3


class Hits(NamedTuple):
    outcome: Any  # values of Outcome
    distance: Any  # at which each ray enters its voxel; inf if clear
    voxel: Any


class DistanceField(NamedTuple):
    first: tuple[int, ...]  # x, y, z of the voxel at distances[0, 0, 0]
    distances: Any  # metres, indexed [z, y, x]
    gradients: Any  # along x, y, z, in a last axis; None unless asked for


def _cap(max_memory: int | None) -> int:
    return unsigned("max_memory", positive("max_memory", max_memory))


class Map:
    """An unbounded map of occupied, free and unknown voxels, by OctoMap's rule.

    Lengths are metres. A pose is sensor-to-world: a 4x4 or 3x4 matrix, or tx ty tz qx qy qz qw.
    Threads may share a map.
    """

    def __init__(
        self,
        voxel: float = 0.05,
        *,
        max_memory: int | None = None,
        hit: float = 0.7,
        miss: float = 0.4,
        lowest: float = 0.1192,
        highest: float = 0.971,
        device: str | None = None,
    ) -> None:
        self._device: Device = find_device(device)
        self._voxel = positive("voxel", voxel)
        rule = {"hit": hit, "miss": miss, "lowest": lowest, "highest": highest}
        self._handle = _core.map_create(
            self._device.handle, voxel, _cap(max_memory), *(positive(*p) for p in rule.items())
        )

    @classmethod
    def load(cls, path: Path, *, max_memory: int | None = None, device: str | None = None) -> "Map":
        """Goes on from a .vxm, or from OctoMap's .bt or .ot."""
        self = cls.__new__(cls)
        self._device = find_device(device)
        self._handle = _core.map_load(self._device.handle, os.fsencode(path), _cap(max_memory))
        self._voxel = self.stats().voxel
        pass_on_warnings()
        return self

    def save(self, path: Path, *, up: Up = "auto", band: tuple[float, float] = (0, 0)) -> None:
        """As .vxm, .bt, .ot, .ply, .pcd, .csv, .png, .html, or nav2's .yaml of the heights `band`.

        The file is written whole or not at all.
        """
        axis = choice("up", up, Up)
        _core.map_save(self._device.stream, self._handle, os.fsencode(path), axis, band)
        pass_on_warnings()

    @property
    def device(self) -> str:
        return self._device.id

    @property
    def voxel(self) -> float:
        return self._voxel

    def add_depth(
        self,
        depth: Array,
        camera: Intrinsics,
        pose: ArrayLike = _IDENTITY,
        *,
        depth_scale: float | None = None,
        max_range: float = 5,
        margin: float = 0,
    ) -> None:
        """`depth_scale` is metres a unit: by default 0.001 for uint16, and 1 for float32.

        A ray longer than `max_range` is cut and marks no hit. The last `margin` frees nothing.
        """
        lens = camera_on(self._device, camera, depth_scale)
        rays = pose_bytes(pose), positive("max_range", max_range), margin
        with Call(self._device, depth) as call:
            image = call.image(call.view("depth", depth))
            _core.map_add_depth(call.stream, self._handle, lens, image, *rays)

    def add_points(
        self,
        points: Array | ArrayLike,
        pose: ArrayLike = _IDENTITY,
        *,
        max_range: float = 5,
        margin: float = 0,
    ) -> None:
        """A scan whose last axis starts with x, y, z in the sensor's frame."""
        rays = pose_bytes(pose), positive("max_range", max_range), margin
        with Call(self._device, points) as call:
            _, scan = call.rows("points", points, "float32", None)
            _core.map_add_points(call.stream, self._handle, scan, *rays)

    def stats(self) -> MapStats:
        return MapStats(*_core.map_measure(self._device.stream, self._handle))

    def occupied(self) -> NDArray[np.int32]:
        """Sorted rows of x, y, z. A voxel's centre is (index + 0.5) * map.voxel."""
        rows = _core.map_occupied(self._device.stream, self._handle)
        return np.frombuffer(rows, np.int32).reshape(-1, 3)

    def query_points(self, points: Array | ArrayLike) -> Any:
        """int16 log-odds times 4096: occupied from 0 up, free below, or voxrig.UNKNOWN."""
        with Call(self._device, points) as call:
            shape, questions = call.rows("points", points, "float64", (3,))
            result, answers = call.new_rows("the log-odds", shape, "int16")
            _core.map_query_points(call.stream, self._handle, questions, answers)
        return result

    def query_boxes(self, boxes: Array | ArrayLike) -> Any:
        """For each (low, high) pair of corners: its occupied, free and unknown voxels (uint64)."""
        with Call(self._device, boxes) as call:
            shape, questions = call.rows("boxes", boxes, "float64", (2, 3))
            result, answers = call.new_rows("the counts", shape, "uint64", (3,))
            _core.map_query_boxes(call.stream, self._handle, questions, answers)
        return result

    def query_rays(
        self,
        origins: Array | ArrayLike,
        directions: Array | ArrayLike,
        max_range: float = 5,
        *,
        stop_at_unknown: bool = False,
    ) -> Hits:
        """The first occupied voxel on each ray. One origin may serve for all."""
        with Call(self._device, directions) as call:
            starts, ways = (call.library.packed(a, "float64") for a in (origins, directions))
            if ways.shape[-1:] != (3,) or starts.shape not in ((3,), ways.shape):
                raise ArgumentError(
                    f"origins are {tuple(starts.shape)} and directions {tuple(ways.shape)}, "
                    "but both must be (..., 3)"
                )
            table = call.library.empty((*ways.shape[:-1], 7), "float64")
            table[..., :3], table[..., 3:6], table[..., 6] = starts, ways, max_range
            shape, probes = call.rows("the rays", table, "float64", (7,))
            result, hits = call.new_rows("the hits", shape, "int32", (5,))
            _core.map_query_rays(call.stream, self._handle, probes, hits, stop_at_unknown)
        distance = result.view(call.library.dtype("float32"))[..., 1]
        return Hits(result[..., 0], distance, result[..., 2:])

    def render(
        self,
        camera: Intrinsics,
        pose: ArrayLike = _IDENTITY,
        *,
        max_range: float = 5,
        stop_at_unknown: bool = False,
        like: Array | None = None,
    ) -> Any:
        """The float32 depth that `camera` would see: inf for nothing in range, NaN for unknown."""
        view = camera_on(self._device, camera, None), pose_bytes(pose)
        options = positive("max_range", max_range), stop_at_unknown
        with Call(self._device, like) as call:
            result, depth = call.new_image("the depth", (camera.height, camera.width), "float32")
            _core.map_render(call.stream, self._handle, *view, depth, *options)
        return result

    def distances(
        self,
        low: ArrayLike,
        high: ArrayLike,
        *,
        max_distance: float | None = None,
        unknown_is_occupied: bool = False,
        gradients: bool = False,
        like: Array | None = None,
    ) -> DistanceField:
        """The exact distance from each voxel of a box to the nearest occupied one in that box."""
        first, size = self._region(point("low", low), point("high", high))
        options = positive("max_distance", max_distance), unknown_is_occupied
        with Call(self._device, like) as call:
            field = call.new_rows("the distances", size[::-1], "float32")
            slopes = call.new_rows("gradients", size[::-1], "float32", (3,)) if gradients else None
            targets = field[1], slopes[1] if slopes else 0
            _core.map_distances(call.stream, self._handle, first, size, *targets, *options)
        return DistanceField(first, field[0], slopes and slopes[0])

    def costmap(
        self,
        origin: tuple[float, float],
        shape: tuple[int, int],
        *,
        band: tuple[float, float] = (0.1, 1.5),
        up: Up = "z",
        like: Array | None = None,
    ) -> Any:
        """nav2's uint8 cells for the heights `band`: 0 occupied, 254 free and 205 unknown.

        `origin` lies in the lower left cell, and the bottom row has the lowest y.
        """
        with Call(self._device, like) as call:
            result, cells = call.new_image("the costmap", tuple(shape), "uint8")
            _core.map_costmap(call.stream, self._handle, cells, choice("up", up, Up), band, origin)
        return result

    def decay(self, seconds: float, half_life: float) -> None:
        """Lets time pass: every log-odds halves in `half_life`, and faint ones are forgotten."""
        _core.map_decay(self._device.stream, self._handle, seconds, half_life)

    def clear_box(self, low: ArrayLike, high: ArrayLike) -> None:
        corners = point("low", low), point("high", high)
        _core.map_forget(self._device.stream, self._handle, *corners, True)

    def keep_box(self, low: ArrayLike, high: ArrayLike) -> None:
        """Forgets all else."""
        corners = point("low", low), point("high", high)
        _core.map_forget(self._device.stream, self._handle, *corners, False)

    def merge(self, other: "Map") -> None:
        """Adds the log-odds of a map with the same voxel size, on any device."""
        _core.map_merge(self._device.stream, self._handle, other._device.stream, other._handle)

    def _region(
        self, low: tuple[float, ...], high: tuple[float, ...]
    ) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Checked here, before the result is allocated."""
        scaled = [[value * (1 / self._voxel) for value in corner] for corner in (low, high)]
        if all(abs(value) <= _FARTHEST_VOXEL for corner in scaled for value in corner):
            first, last = (tuple(map(math.floor, corner)) for corner in scaled)
            size = tuple(b - a + 1 for a, b in zip(first, last, strict=True))
            if all(1 <= side <= _LONGEST_SIDE for side in size):
                return first, size
        raise ArgumentError(
            f"the box from {low} to {high} must span 1 to {_LONGEST_SIDE} voxels on each axis"
        )
