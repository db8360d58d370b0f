"""Recordings, as observations in NumPy arrays."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Path, numbers, pose_matrix
from ._arrays import array_of, layout_of
from ._cameras import Intrinsics, intrinsics_of, lens_fields, pinhole_of
from ._errors import ArgumentError, pass_on_warnings
from ._interrupts import interruptibly
from ._options import RecordingOptions, with_paths_encoded
from ._stereo import StereoCalibration

if TYPE_CHECKING:
    from typing_extensions import Unpack

SensorKind = Literal["depth", "lidar", "stereo"]

_ROWS: dict[str, np.dtype[Any]] = {
    "points": np.dtype(("float32", 3)),
    "mask": np.dtype("uint8"),
    "colour": np.dtype(("uint8", 3)),
    "times": np.dtype("float32"),
    "motion": np.dtype([("time", "float64"), ("pose", "float64", (3, 4))]),
}


@dataclass(frozen=True, eq=False)
class Sensor:
    name: str  # the topic, the folder, or its name in a rig.yaml
    kind: SensorKind
    frames: int  # taken or not, with a pose or without
    camera: Intrinsics | StereoCalibration | None
    dtype: str
    depth_scale: float  # metres a unit
    mounting: NDArray[np.float64] | None = field(repr=False)  # sensor-to-body, if there is a body
    colour_intrinsics: Intrinsics | None
    colour_mounting: NDArray[np.float64] | None = field(repr=False)  # in this sensor's frame


@dataclass(frozen=True, eq=False)
class Observation:
    """What one sensor saw at one moment. The arrays are the caller's, and absent ones are None."""

    name: str  # the file, or the bag, topic and time
    sensor: Sensor
    time: float  # the frame's number, where a recording has no times
    pose: NDArray[np.float64]  # sensor-to-world, 4x4
    depth: Any = None
    left: Any = None
    right: Any = None
    points: Any = None
    colour: Any = None  # an image, or a row for each point
    colour_pose: NDArray[np.float64] | None = None  # of the colour camera, when it took its image
    mask: Any = None
    times: Any = None  # of each point, in seconds after `time`
    motion: Any = None  # the lidar's (time, pose) pairs around its sweep

    @property
    def camera(self) -> Any:
        return self.sensor.camera

    @property
    def colour_intrinsics(self) -> Intrinsics | None:
        return self.sensor.colour_intrinsics

    @property
    def depth_scale(self) -> float:
        return self.sensor.depth_scale


def recording_choice(given: Mapping[str, Any]) -> _core.RecordingChoice:
    options: dict[str, Any] = dict(given)
    fields = None
    if isinstance(options.get("intrinsics"), Intrinsics):
        fields = lens_fields(options.pop("intrinsics"))
    for name in "intrinsics", "colour_intrinsics":
        options[name] = _calibration(name, options.get(name))
    topics = options.pop("topic", None) or ()
    return with_paths_encoded(options), fields, (topics,) if isinstance(topics, str) else (*topics,)


def _calibration(name: str, lens: Any) -> Path | None:
    """A file, or the text "fx,fy,cx,cy"."""
    if lens is None or isinstance(lens, str | os.PathLike):
        return lens
    if isinstance(lens, Intrinsics):
        if lens.lens != "pinhole":
            raise ArgumentError(f"{name} has distortion, so it must be given as a calibration file")
        lens = lens.fx, lens.fy, lens.cx, lens.cy
    values = numbers(lens)
    if values.shape not in ((4,), (3, 3)):
        raise ArgumentError(
            f"{name} has the shape {values.shape}, but must be fx, fy, cx, cy, "
            "a 3x3 matrix, a calibration file or a voxrig.Intrinsics"
        )
    return ",".join(map(repr, pinhole_of(values) if values.ndim == 2 else values.tolist()))


def _placed(pose: bytes | None) -> NDArray[np.float64] | None:
    return pose_matrix(pose) if pose else None


def _mounted(
    pose: NDArray[np.float64], mounting: NDArray[np.float64] | None
) -> NDArray[np.float64]:
    return pose if mounting is None else pose @ mounting


def sensor_of(fields: _core.Sensor) -> Sensor:
    name, number, frames, format, lens, pair, depth_scale, mounting, colour_lens, beside = fields
    kind = get_args(SensorKind)[number]
    has_lens = kind == "depth" and lens[2]
    camera = intrinsics_of(lens) if has_lens else pair and StereoCalibration._of(pair)
    dtype = "float32" if kind == "lidar" else layout_of(0, 0, format)[1]
    colour = intrinsics_of(colour_lens) if colour_lens else None, _placed(beside)
    return Sensor(
        name, kind, frames, camera or None, dtype, depth_scale, _placed(mounting), *colour
    )


class Recording:
    """A folder, a bag or a rig.yaml: what `voxrig map` takes. See docs/recordings.md.

    Iterating gives its Observations that have a pose, by time and then by sensor, from the start
    each time. Map.add_recording takes it into a map without bringing them into Python.
    """

    path: Path
    options: RecordingOptions
    sensors: tuple[Sensor, ...]
    total: int
    """The frames of all sensors, taken or not; 0 if that is not known."""

    def __init__(self, path: Path, **options: Unpack[RecordingOptions]) -> None:
        self.path, self.options = path, options
        self._unread = [self._open()]  # opening a bag reads it through, so this one is kept
        sensors, self.total = _core.recording_describe(self._unread[0])
        self.sensors = tuple(map(sensor_of, sensors))

    def _open(self) -> _core.Handle:
        try:
            choice = recording_choice({**self.options, "colour": True})
            return interruptibly(_core.recording_open, os.fsencode(self.path), choice)
        finally:
            pass_on_warnings()

    def __iter__(self) -> Observations:
        try:
            return Observations(self._unread.pop(), self.sensors)
        except IndexError:
            return Observations(self._open(), self.sensors)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_unread": []}

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"Recording({os.fspath(self.path)!r}{options})"


class Observations:
    """One pass over a recording. After a frame that raised an error, it goes on with the next."""

    def __init__(self, handle: _core.Handle, sensors: tuple[Sensor, ...]) -> None:
        self._handle, self._sensors = handle, sensors
        self._lock = threading.Lock()

    @property
    def unposed(self) -> int:
        """The frames passed over so far for want of a pose."""
        with self._lock:
            return _core.recording_skipped(self._handle)[0]

    @property
    def bad(self) -> int:
        """The frames passed over so far under `skip_bad`."""
        with self._lock:
            return _core.recording_skipped(self._handle)[1]

    def __iter__(self) -> Observations:
        return self

    def __next__(self) -> Observation:
        try:
            with self._lock:
                frame = _core.recording_next(self._handle)
        finally:
            pass_on_warnings()
        if frame is None:
            raise StopIteration
        name, index, time, placed, colour_body, images, rows = frame
        pose = pose_matrix(placed)
        sensor = self._sensors[index]
        parts: dict[str, Any] = {}
        if sensor.kind == "lidar":
            parts["points"] = np.empty(0, _ROWS["points"])
        parts |= {part: array_of(image) for part, image in images.items() if image}
        parts |= {part: np.frombuffer(data, _ROWS[part]) for part, data in rows.items() if data}
        if "motion" in parts:
            parts["motion"] = [
                (float(when), _mounted(pose_matrix(body.tobytes()), sensor.mounting))
                for when, body in parts["motion"]
            ]
        if images["colour"]:
            then = _mounted(pose_matrix(colour_body), sensor.mounting) if colour_body else pose
            parts["colour_pose"] = _mounted(then, sensor.colour_mounting)
        return Observation(name, sensor, time, pose, **parts)
