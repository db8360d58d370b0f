"""Cameras on any threads feeding one map."""

from __future__ import annotations

import atexit
import threading
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._arguments import pose_bytes, window
from ._arrays import Array, View, pixel_format, place_of
from ._call import Call
from ._cameras import Intrinsics, lens_fields
from ._devices import Device
from ._errors import ArgumentError, pass_on_warnings
from ._libraries import on_host
from ._map import Map
from ._options import CameraOptions, CleanUp, Rays, RigOptions, SensorOptions, take
from ._recording import SensorKind
from ._stages import Stages
from ._stats import RigStats
from ._stereo import Matching, StereoCalibration, matching_fields

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _still_open(handle: _core.Handle | None, what: str) -> _core.Handle:
    if handle is None:
        raise ArgumentError(f"the {what} is closed")
    return handle


def _mask_bytes(mask: Any) -> Any:
    return (on_host(mask) != 0).view(np.uint8)


class RigCamera:
    """Made by Rig.join or Rig.join_lidar. It leaves the rig when it is closed."""

    def __init__(
        self, device: Device, handle: _core.Handle, kind: SensorKind, stages: Stages
    ) -> None:
        self._device = device
        self._handle: _core.Handle | None = handle
        self._kind = kind
        self._stages = stages
        self._ring = threading.Lock()  # it lends one buffer at a time

    def push(
        self,
        frame: Array | ArrayLike | tuple[Array, Array],
        time: float,
        pose: ArrayLike | None = None,
        *,
        mask: Array | ArrayLike | None = None,
        colour: Array | None = None,
    ) -> None:
        """Queues a copy of a depth image, a (left, right) pair, or a lidar's rows of x, y, z.

        `pose` is the body's at `time`; by default it is interpolated from Rig.add_pose. Readings
        are left out where `mask` is true. `colour` is (height, width, 3) of uint8, red first.
        """
        parts: dict[str, object] = {"time": time}
        if colour is not None:
            colours = View.of_image("colour", on_host(colour), None)
            parts["colour"] = colours.pixels()
        with self._stages.raising():
            push = self._push_points if self._kind == "lidar" else self._push_images
            push(frame, pose_bytes(pose), mask, parts)
        pass_on_warnings()

    def _push_points(
        self, frame: Any, body: bytes | None, mask: Any, parts: dict[str, object]
    ) -> None:
        scan = on_host(frame)
        if scan.ndim < 1 or scan.shape[-1] < 3:
            raise ArgumentError(f"points has the shape {scan.shape}, but must be (..., 3)")
        points = np.require(scan[..., :3], "float32", ["C", "ALIGNED"])
        parts |= {"points": points.ctypes.data, "point_count": points.size // 3}
        if mask is not None:
            mask = np.ascontiguousarray(_mask_bytes(mask))
            if mask.shape != points.shape[:-1]:
                raise ArgumentError(
                    f"mask has the shape {mask.shape}, but the points' is {points.shape[:-1]}"
                )
            parts["point_mask"] = mask.ctypes.data
        _core.rig_observe(_still_open(self._handle, "camera"), body, parts)

    def _push_images(
        self, frame: Any, body: bytes | None, mask: Any, parts: dict[str, object]
    ) -> None:
        images = frame if isinstance(frame, tuple) else (frame,)
        names = ("depth",) if self._kind == "depth" else ("left", "right")
        if len(images) != len(names):
            wanted = "one depth image" if self._kind == "depth" else "a tuple (left, right)"
            raise ArgumentError(f"this camera's frame is {wanted}")
        named = list(zip(names, images, strict=True))
        if mask is not None:
            masked = View.of_image("mask", _mask_bytes(mask), None)
            parts["mask"] = masked.pixels()
        if all(place_of(image) == "cpu" for image in images):
            views = [View.of_image(name, image, None) for name, image in named]
            parts |= {view.name: view.pixels() for view in views}
            _core.rig_observe(_still_open(self._handle, "camera"), body, parts)
        else:
            with self._ring, Call(self._device, images[0]) as call:
                held = [call.image(call.view(name, image)) for name, image in named]
                _core.rig_observe_images(
                    call.stream, _still_open(self._handle, "camera"), body, parts, *held
                )

    def advance(self, time: float) -> None:
        """In a replay, promises no frame before `time`, so that other cameras need not wait."""
        _core.rig_advance(_still_open(self._handle, "camera"), time)

    def stats(self) -> RigStats:
        return RigStats(*_core.rig_camera_measure(_still_open(self._handle, "camera")))

    def close(self) -> None:
        """Its queued frames still reach the map."""
        self._handle = None

    def __enter__(self) -> RigCamera:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


# A rig with stages is never left to the garbage collector, which may run on the rig's own thread
# and would then wait for itself. It is closed while that thread can still take the GIL.
_with_stages: dict[Rig, list[RigCamera]] = {}


@atexit.register
def _close_rigs_with_stages() -> None:
    for rig in list(_with_stages):
        rig._leave()


class Rig:
    """Feeds `map`, which may be queried all the while, on a thread of its own; see docs/rig.md."""

    def __init__(self, map: Map, **options: Unpack[RigOptions]) -> None:
        self.map = map
        self._cameras: weakref.WeakSet[RigCamera] = weakref.WeakSet()
        self._stages = Stages()
        self._handle: _core.Handle | None = _core.rig_create(
            map._device.handle, map._settled(), self._stages, options
        )

    def join(
        self,
        camera: Intrinsics | StereoCalibration,
        *,
        dtype: DTypeLike | None = None,
        channels: int = 1,
        matching: Matching | None = None,
        **options: Unpack[CameraOptions],
    ) -> RigCamera:
        """Adds a depth camera (by default of uint16) or a stereo pair (of uint8)."""
        is_pair = isinstance(camera, StereoCalibration)
        if channels not in (1, 3, 4):
            raise ArgumentError(f"channels is {channels}, but must be 1, 3 or 4")
        if matching and not is_pair:
            raise ArgumentError("`matching` is for a stereo pair, and this is a depth camera")
        sample = np.dtype(("uint8" if is_pair else "uint16") if dtype is None else dtype)
        return self._join(
            "stereo" if is_pair else "depth",
            camera._packed if isinstance(camera, StereoCalibration) else lens_fields(camera),
            matching or {},
            {**options, "format": pixel_format("the camera", sample.name, channels)},
        )

    def join_lidar(self, **options: Unpack[SensorOptions]) -> RigCamera:
        """Adds a sensor that brings any number of points at a time."""
        return self._join("lidar", None, {}, {**options})

    def _join(
        self,
        kind: SensorKind,
        lens: _core.Lens | bytes | None,
        matching: Matching,
        options: dict[str, Any],
    ) -> RigCamera:
        mounting, median = options.pop("mounting", None), options.pop("median", None)
        clean_up, rays = take(CleanUp, options), take(Rays, options)
        stages = self._stages.take(options)
        with self._stages.raising():
            handle = _core.rig_join(
                _still_open(self._handle, "rig"),
                lens,
                options,
                matching_fields(matching),
                pose_bytes(mounting),
                (0, 0) if median is None else window("median", median),
                clean_up,
                rays,
                stages,
            )
        joined = RigCamera(self.map._device, handle, kind, self._stages)
        self._cameras.add(joined)
        if self._stages:
            _with_stages[self] = list(self._cameras)
        pass_on_warnings()
        return joined

    def add_pose(self, time: float, pose: ArrayLike) -> None:
        """Where the rig's body was in the world."""
        _core.rig_add_pose(_still_open(self._handle, "rig"), time, pose_bytes(pose))

    def flush(self) -> None:
        """Waits until each frame is in the map or counted as lost, and raises the first failure."""
        with self._stages.raising():
            _core.rig_flush(_still_open(self._handle, "rig"))
        pass_on_warnings()

    def stats(self) -> RigStats:
        """Over all cameras, those that have left too."""
        return RigStats(*_core.rig_measure(_still_open(self._handle, "rig")))

    def close(self) -> None:
        """Flushes, and closes its cameras."""
        try:
            if self._handle:
                self.flush()
        finally:
            self._leave()

    def _leave(self) -> None:
        for camera in list(self._cameras):
            camera.close()
        self._handle = None
        _with_stages.pop(self, None)

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
