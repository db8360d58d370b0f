"""Cameras on any threads feeding one map."""

import threading
import weakref
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._arguments import choice, pose_bytes, positive
from ._arrays import Array, View, pixel_format, place_of
from ._call import Call
from ._cameras import Intrinsics, lens_fields
from ._devices import Device
from ._errors import ArgumentError, pass_on_warnings
from ._map import Map
from ._stereo import Matching, StereoCalibration, matching_fields

WhenFull = Literal["block", "drop-oldest"]


class RigStats(NamedTuple):
    pushed: int  # always the sum of the next five
    integrated: int
    dropped: int  # from a full queue
    unposed: int  # lost for want of a pose
    failed: int
    pending: int
    rate: float  # integrated frames a second, of late
    latency_median: float  # seconds from the push until the frame was in the map
    latency_p99: float
    latency_max: float


def _still_open(handle: "_core.Handle | None", what: str) -> "_core.Handle":
    if handle is None:
        raise ArgumentError(f"the {what} is closed")
    return handle


class RigCamera:
    """Made by Rig.join. It leaves the rig when it is closed."""

    def __init__(self, device: Device, handle: "_core.Handle", views: int) -> None:
        self._device = device
        self._handle: _core.Handle | None = handle
        self._views = views
        self._ring = threading.Lock()  # it lends one buffer at a time

    def push(
        self, frame: Array | tuple[Array, Array], time: float, pose: ArrayLike | None = None
    ) -> None:
        """Queues a copy of a depth image, or of a (left, right) pair.

        `pose` is the body's at `time`; by default it is interpolated from Rig.add_pose.
        """
        handle, body = _still_open(self._handle, "camera"), pose_bytes(pose)
        images = frame if isinstance(frame, tuple) else (frame,)
        names = ("depth",) if self._views == 1 else ("left", "right")
        if len(images) != len(names):
            wanted = "one depth image" if self._views == 1 else "a tuple (left, right)"
            raise ArgumentError(f"this camera's frame is {wanted}")
        named = list(zip(names, images, strict=True))
        if all(place_of(image) == "cpu" for image in images):
            views = [View.of_image(name, image, None) for name, image in named]
            _core.rig_push(handle, time, body, *(view.pixels() for view in views))
        else:
            with self._ring, Call(self._device, images[0]) as call:
                held = [call.image(call.view(name, image)) for name, image in named]
                _core.rig_push_images(call.stream, handle, time, body, *held)
        pass_on_warnings()

    def advance(self, time: float) -> None:
        """In a replay, promises no frame before `time`, so that other cameras need not wait."""
        _core.rig_advance(_still_open(self._handle, "camera"), time)

    def stats(self) -> RigStats:
        return RigStats(*_core.rig_camera_measure(_still_open(self._handle, "camera")))

    def close(self) -> None:
        """Its queued frames still reach the map."""
        self._handle = None

    def __enter__(self) -> "RigCamera":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Rig:
    """Feeds `map`, which may be queried all the while, on a thread of its own.

    With `replay`, frames reach the map by time and then by camera, so every run gives the same
    map. `window` (metres around the cameras) and `half_life` (seconds) make the map forget. The
    other options are seconds; see docs/rig.md.
    """

    def __init__(
        self,
        map: Map,
        *,
        replay: bool = False,
        window: float | None = None,
        half_life: float | None = None,
        max_gap: float | None = None,
        pose_history: float | None = None,
        pose_wait: float | None = None,
    ) -> None:
        self.map = map
        self._cameras: weakref.WeakSet[RigCamera] = weakref.WeakSet()
        self._handle: _core.Handle | None = _core.rig_create(
            map._device.handle,
            map._handle,
            replay,
            positive("max_gap", max_gap),
            positive("pose_history", pose_history),
            positive("pose_wait", pose_wait),
            positive("window", window),
            positive("half_life", half_life),
        )

    def join(
        self,
        camera: Intrinsics | StereoCalibration,
        *,
        name: str | None = None,
        dtype: DTypeLike | None = None,
        channels: int = 1,
        depth_scale: float | None = None,
        matching: Matching | None = None,
        mounting: ArrayLike | None = None,
        static: bool = False,
        median: int | None = None,
        max_range: float = 5,
        margin: float = 0,
        queue: int = 4,
        when_full: WhenFull = "block",
    ) -> RigCamera:
        """Adds a depth camera (by default of uint16) or a stereo pair (of uint8).

        `mounting` is camera-to-body, or for a `static` camera, which needs no poses, to the world.
        """
        is_pair = isinstance(camera, StereoCalibration)
        if channels not in (1, 3, 4):
            raise ArgumentError(f"channels is {channels}, but must be 1, 3 or 4")
        if matching and not is_pair:
            raise ArgumentError("`matching` is for a stereo pair, and this is a depth camera")
        sample = np.dtype(("uint8" if is_pair else "uint16") if dtype is None else dtype)
        handle = _core.rig_join(
            _still_open(self._handle, "rig"),
            camera._packed if isinstance(camera, StereoCalibration) else lens_fields(camera),
            name,
            pixel_format("the camera", sample.name, channels),
            positive("depth_scale", depth_scale),
            matching_fields(matching or {}),
            pose_bytes(mounting),
            static,
            positive("median", median),
            positive("max_range", max_range),
            margin,
            positive("queue", queue),
            choice("when_full", when_full, WhenFull),
        )
        joined = RigCamera(self.map._device, handle, 2 if is_pair else 1)
        self._cameras.add(joined)
        pass_on_warnings()
        return joined

    def add_pose(self, time: float, pose: ArrayLike) -> None:
        """Where the rig's body was in the world."""
        _core.rig_add_pose(_still_open(self._handle, "rig"), time, pose_bytes(pose))

    def flush(self) -> None:
        """Waits until each frame is in the map or counted as lost, and raises the first failure."""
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
            for camera in list(self._cameras):
                camera.close()
            self._handle = None

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
