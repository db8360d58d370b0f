"""The occupancy map, and what a robot asks of it."""

from __future__ import annotations

import math
import os
import threading
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Path, choice, point, pose_bytes, positive, unsigned
from ._arrays import Array, place_of
from ._call import Call
from ._cameras import Camera, as_intrinsics, camera_on
from ._depth import as_depth
from ._devices import Device, find_device
from ._errors import ArgumentError, DeviceError, pass_on_warnings, warn
from ._interrupts import interruptibly
from ._options import MapOptions, PlayOptions, Rays
from ._player import Player
from ._recording import Recording
from ._stats import RigStats
from ._watchers import Watchers

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Up = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]

UNKNOWN = -32768
"""The log-odds of a voxel that was never seen."""

_LONGEST_SIDE = 16384
_FARTHEST_VOXEL = 2_000_000_000
_IDENTITY = np.eye(4)
_settling = threading.Lock()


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


class Map:
    """An unbounded map of occupied, free and unknown voxels, by OctoMap's rule.

    Lengths are metres. A pose is sensor-to-world: a 4x4 or 3x4 matrix, or tx ty tz qx qy qz qw.
    Threads may share a map. `voxel` is 0.05 by default; but what is left out here may still be
    chosen by a rig.yaml, if add_recording is the first to fill the map. With `check`, frames that
    look wrong give an InputWarning, as they do in the command.
    """

    def __init__(
        self,
        voxel: float | None = None,
        *,
        device: str | None = None,
        check: bool = True,
        **options: Unpack[MapOptions],
    ) -> None:
        self._begin(find_device(device), check)
        self._create({"voxel": voxel, **options})
        self._is_settled = False

    def _begin(self, device: Device, check: bool) -> None:
        self._device = device
        self._watchers = Watchers(check)
        self._paths: _core.Paths = ()  # of the last recording's sensors, for pictures
        self._guesses: dict[object, bytes] = {}  # of the first save with each set of options

    def _create(self, options: dict[str, Any]) -> None:
        self._handle = _core.map_create(self._device.handle, options)
        self._options = {name: value for name, value in options.items() if value is not None}
        self._voxel = self.stats().voxel

    def _settled(self, wanted: dict[str, Any] | None = None) -> _core.Handle:
        """The map, to be filled. The first to ask may still choose its options."""
        if not self._is_settled:
            with _settling:
                if not self._is_settled and wanted and wanted != self._options:
                    self._create(wanted)
                self._is_settled = True
        return self._handle

    @classmethod
    def load(cls, path: Path, *, max_memory: int | None = None, device: str | None = None) -> Self:
        """Goes on from a .vxm, or from OctoMap's .bt or .ot."""
        limit = unsigned("max_memory", positive("max_memory", max_memory))
        snapshot = interruptibly(_core.map_file_read, os.fsencode(path), limit)
        pass_on_warnings()
        return cls._of_snapshot(snapshot, find_device(device), {"max_memory": max_memory})

    @classmethod
    def _of_snapshot(cls, snapshot: _core.Handle, device: Device, options: dict[str, Any]) -> Self:
        self = cls.__new__(cls)
        self._handle, self._voxel = _core.map_restore(device.handle, snapshot, options)
        self._options, self._is_settled = options, True
        self._begin(device, check=True)
        return self

    def _snapshot(self) -> _core.Handle:
        return _core.map_snapshot(self._device.stream, self._handle)

    def copy(self, *, device: str | None = None) -> Self:
        """A map of its own with the same voxels, rule and cap, by default on the same device."""
        place = find_device(device) if device else self._device
        return self._of_snapshot(self._snapshot(), place, self._options)

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        vxm = _core.map_file_encode(self._snapshot())
        return self._unpickle, (vxm, self.device, self._options)

    @classmethod
    def _unpickle(cls, vxm: bytes, device: str, options: dict[str, Any]) -> Self:
        try:
            place = find_device(device)
        except DeviceError:  # it was pickled on another machine
            place = find_device(None)
        return cls._of_snapshot(_core.map_file_decode(vxm), place, options)

    def save(
        self,
        path: Path,
        *,
        up: Up = "auto",
        band: tuple[float, float] = (0, 0),
        level: bool = False,
        title: str | None = None,
    ) -> None:
        """As .vxm, .bt, .ot, .ply, .pcd, .csv, .png, .html, or nav2's .yaml of the heights `band`.

        The file is written whole or not at all. What the first save guesses, such as the floor,
        later ones keep. `level` turns the costmap of a tilted world until its floor is level.
        """
        low, high = band
        shaping = {"up": up, "band_low": low, "band_high": high, "level": level}
        key = tuple(shaping.values())
        what = os.fsencode(path), {**shaping, "title": title}, self._paths, self._guesses.get(key)
        self._guesses[key] = interruptibly(
            _core.map_save, self._device.stream, self._handle, *what, keeps=True
        )
        self._watchers.finish()

    @property
    def device(self) -> str:
        return self._device.id

    @property
    def voxel(self) -> float:
        return self._voxel

    def add_depth(
        self,
        depth: Array,
        camera: Camera,
        pose: ArrayLike = _IDENTITY,
        *,
        depth_scale: float | None = None,
        **rays: Unpack[Rays],
    ) -> None:
        """`depth_scale` is metres a unit: by default 0.001 for uint16, and 1 for float32."""
        depth, placed = as_depth(depth), pose_bytes(pose)
        with Call(self._device, depth) as call:
            view = call.view("depth", depth)
            camera = as_intrinsics(camera, view.shape)
            lens, image = camera_on(self._device, camera, depth_scale), call.image(view)
            watcher = self._watchers.of(camera, view.dtype, depth_scale, rays.get("max_range"))

            def add(stream: _core.Handle) -> None:
                _core.map_add_depth(stream, self._settled(), lens, image, placed, rays)
                if watcher:
                    _core.watcher_watch(stream, watcher, lens, image, placed, view.on_host)

            call.run(self._steps(view.shape[:2], rays.get("max_range")), add)
        pass_on_warnings()

    def add_points(
        self,
        points: Array | ArrayLike,
        pose: ArrayLike = _IDENTITY,
        **rays: Unpack[Rays],
    ) -> None:
        """A scan whose last axis starts with x, y, z in the sensor's frame."""
        placed, on_host = pose_bytes(pose), place_of(points) == "cpu"
        with Call(self._device, points) as call:
            shape, scan = call.rows("points", points, "float32", None)
            watcher = self._watchers.of(None, "float32", None, rays.get("max_range"))

            def add(stream: _core.Handle) -> None:
                _core.map_add_points(stream, self._settled(), scan, placed, rays)
                if watcher:
                    _core.watcher_watch(stream, watcher, None, scan, placed, on_host)

            call.run(self._steps(shape, rays.get("max_range")), add)
        pass_on_warnings()

    def _steps(self, rays: tuple[int, ...], max_range: float | None) -> float:
        """Roughly the work of walking so many rays."""
        return math.prod(rays) * (max_range or 5) / self._voxel

    def add_recording(
        self, recording: Recording | Path, **options: Unpack[PlayOptions]
    ) -> RigStats:
        """Plays a Recording, a folder, a bag or a rig.yaml into the map, as `voxrig map` does.

        After an error or Ctrl-C, the frames that came before it stay in the map.
        """
        player = Player(recording, self._options, self._is_settled, options)
        wanted = player.map_options()
        handle = self._settled(wanted)
        if wanted.get("voxel", self._voxel) != self._voxel:
            warn(f"voxel={wanted['voxel']} suits this recording, but the map's is {self._voxel}")
        try:
            return player.play(self._device, handle)
        finally:
            self._paths = player.paths

    def stats(self) -> MapStats:
        return MapStats(*_core.map_measure(self._device.stream, self._handle))

    def occupied(self) -> NDArray[np.int32]:
        """Sorted rows of x, y, z. A voxel's centre is (index + 0.5) * map.voxel."""
        rows = _core.map_occupied(self._device.stream, self._handle)
        self._watchers.finish()
        return np.frombuffer(rows, np.int32).reshape(-1, 3)

    def query_points(self, points: Array | ArrayLike) -> Any:
        """int16 log-odds times 4096: occupied from 0 up, free below, or voxrig.UNKNOWN."""
        with Call(self._device, points) as call:
            shape, questions = call.rows("points", points, "float64", (3,))
            result, answers = call.new_rows("the log-odds", shape, "int16")
            call.run(
                20 * math.prod(shape), _core.map_query_points, self._handle, questions, answers
            )
        return result

    def query_boxes(self, boxes: Array | ArrayLike) -> Any:
        """For each (low, high) pair of corners: its occupied, free and unknown voxels (uint64)."""
        with Call(self._device, boxes) as call:
            shape, questions = call.rows("boxes", boxes, "float64", (2, 3))
            result, answers = call.new_rows("the counts", shape, "uint64", (3,))
            call.run(
                1e4 * math.prod(shape), _core.map_query_boxes, self._handle, questions, answers
            )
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
            steps = 4 * self._steps(
                shape, max_range if isinstance(max_range, int | float) else None
            )
            call.run(steps, _core.map_query_rays, self._handle, probes, hits, stop_at_unknown)
        distance = result.view(call.library.dtype("float32"))[..., 1]
        return Hits(result[..., 0], distance, result[..., 2:])

    def render(
        self,
        camera: Camera,
        pose: ArrayLike = _IDENTITY,
        *,
        max_range: float = 5,
        stop_at_unknown: bool = False,
        shape: tuple[int, int] | None = None,
        like: Array | None = None,
    ) -> Any:
        """The float32 depth that `camera` would see: inf for nothing in range, NaN for unknown."""
        camera = as_intrinsics(camera, shape)
        shape = camera.height, camera.width
        view = camera_on(self._device, camera, None), pose_bytes(pose)
        options = positive("max_range", max_range), stop_at_unknown
        with Call(self._device, like) as call:
            result, depth = call.new_image("the depth", shape, "float32")
            steps = 4 * self._steps(shape, max_range)
            call.run(steps, _core.map_render, self._handle, *view, depth, *options)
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
            steps = 50 * math.prod(size)
            call.run(steps, _core.map_distances, self._handle, first, size, *targets, *options)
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

    def merge(self, other: Map) -> None:
        """Adds the log-odds of a map with the same voxel size, on any device."""
        _core.map_merge(self._device.stream, self._settled(), other._snapshot())

    def _region(
        self, low: tuple[float, ...], high: tuple[float, ...]
    ) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Checked here, before the result is allocated."""
        scaled = [[value / self._voxel for value in corner] for corner in (low, high)]
        if all(abs(value) <= _FARTHEST_VOXEL for corner in scaled for value in corner):
            first, last = (tuple(map(math.floor, corner)) for corner in scaled)
            size = tuple(b - a + 1 for a, b in zip(first, last, strict=True))
            if all(1 <= side <= _LONGEST_SIDE for side in size):
                return first, size
        raise ArgumentError(
            f"the box from {low} to {high} must span 1 to {_LONGEST_SIDE} voxels on each axis"
        )
