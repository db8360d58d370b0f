"""A program's own steps in a rig."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import pose_bytes, pose_matrix
from ._arrays import host_view, layout_of
from ._cameras import Intrinsics, intrinsics_of
from ._errors import ArgumentError, Error

_PLACES = {"before_pose": 1, "find_pose": 2, "after_pose": 3, "after_map": 4}
_PARTS = "depth", "colour", "mask", "points", "known_moving", "found_moving"


class Frame:
    """An observation on its way to the map, lent to a stage for the length of its call.

    Its arrays are NumPy's, or None where the sensor has none. Each is fetched from the device when
    it is first used, and goes back afterwards with whatever the stage changed in place.
    """

    __slots__ = ("time", "pose", "camera", "left_out", "_stream", "_parts", "_count", "_fetched")

    time: float
    pose: ArrayLike | None
    """Sensor-to-world, as a 4x4 matrix. A `find_pose` stage sets it."""
    camera: Intrinsics | None
    """The lens of `depth`, after rectification and decimation."""
    left_out: bool
    """Set it to keep the whole frame out of the map."""

    def __init__(
        self,
        stream: "_core.Handle",
        time: float,
        pose: bytes | None,
        lens: "_core.Lens | None",
        parts: tuple[int, ...],
        point_count: int,
    ) -> None:
        self.time, self.left_out = time, False
        self.pose = pose_matrix(pose) if pose else None
        self.camera = intrinsics_of(lens) if lens else None
        self._stream: _core.Handle | None = stream
        self._parts = dict(zip(_PARTS, parts, strict=True))
        self._count = point_count
        self._fetched: dict[str, NDArray[Any]] = {}

    @property
    def depth(self) -> Any:
        """In the camera's units; of a stereo pair, float32 metres."""
        return self._fetch("depth")

    @property
    def colour(self) -> Any:
        return self._fetch("colour")

    @property
    def mask(self) -> Any:
        """uint8, of the depth's shape. Readings are left out where it is not 0."""
        return self._fetch("mask")

    @property
    def points(self) -> Any:
        """A lidar's float32 rows of x, y, z. A point that is made NaN is left out."""
        if not self.camera and not self._count:
            return np.empty((0, 3), "float32")
        return self._fetch("points")

    @property
    def known_moving(self) -> Any:
        """For Map(moving=True), uint8 for each pixel or point. Set it where things move."""
        return self._fetch("known_moving")

    @property
    def found_moving(self) -> Any:
        """The same in an `after_map` stage: 255 for each reading that moves."""
        return self._fetch("found_moving")

    def _is_rows(self, name: str) -> bool:
        return not self.camera and name != "colour"

    def _fetch(self, name: str) -> NDArray[Any] | None:
        handle = self._parts[name]
        if not handle or name in self._fetched:
            return self._fetched.get(name)
        if self._stream is None:
            raise ArgumentError(f"the stage has returned, and the frame's {name} is gone")
        if self._is_rows(name):
            shape, dtype = ((3,), "float32") if name == "points" else ((), "uint8")
            array = np.empty((self._count, *shape), dtype)
            _core.buffer_download(self._stream, handle, array.ctypes.data, array.nbytes)
        else:
            array = np.empty(*layout_of(*_core.image_describe(handle)))
            _core.image_download(self._stream, handle, host_view(name, array).pixels())
        self._fetched[name] = array
        return array

    def _put_back(self, stream: "_core.Handle") -> None:
        for name, array in self._fetched.items():
            if self._is_rows(name):
                _core.buffer_upload(stream, array.ctypes.data, array.nbytes, self._parts[name])
            else:
                _core.image_upload(stream, host_view(name, array).pixels(), self._parts[name])


Stage = Callable[[Frame], object]


class Stages:
    """One rig's stages, kept alive for it, and what they raised on its thread."""

    def __init__(self) -> None:
        self._functions: list[object] = []
        self._raised: dict[str, BaseException] = {}  # the last of each stage, by its message

    def __bool__(self) -> bool:
        return bool(self._functions)

    def take(self, options: dict[str, Any]) -> list[tuple[int, Callable[..., object]]]:
        """Removes the stages from a camera's options, and returns them as the extension wants."""
        taken: list[tuple[int, Callable[..., object]]] = []
        for name, place in _PLACES.items():
            given = options.pop(name, None) or ()
            for stage in [given] if callable(given) else given:
                if not callable(stage):
                    raise ArgumentError(f"{name} holds {stage!r}, which is no function")
                message = f"Python stage {len(self._functions) + len(taken)} raised an exception"
                taken.append((place, partial(self._run, stage, message)))
        self._functions += taken
        return taken

    def _run(self, stage: Stage, message: str, stream: "_core.Handle", *parts: Any) -> object:
        frame = Frame(stream, *parts)
        try:
            stage(frame)
            frame._put_back(stream)
            return pose_bytes(frame.pose), frame.left_out
        except BaseException as error:
            self._raised[message] = error
            return message.encode()
        finally:
            frame._stream = None

    @contextmanager
    def raising(self) -> Iterator[None]:
        """Where the library reports that a stage failed, raises what the stage itself raised."""
        try:
            yield
        except Error as error:
            for message, raised in self._raised.copy().items():
                if message in str(error):
                    raise raised from None
            raise
