"""Simulated sensors, with the truth to check a pipeline against."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import Path, pose_matrix
from ._arrays import Array
from ._call import Call
from ._cameras import Intrinsics, intrinsics_of, size_of
from ._devices import find_device
from ._errors import ArgumentError
from ._interrupts import interruptibly
from ._libraries import on_host
from ._map import Map
from ._options import with_paths_encoded
from ._robot import Robot
from ._stereo import StereoCalibration

if TYPE_CHECKING:
    from typing_extensions import Unpack


class World(TypedDict, total=False):
    scene: Literal["room", "street", "sphere"]
    seed: int  # of the noise
    cameras: int  # spread evenly along the loop; default 1
    baseline: float  # of stereo pairs; default 0.2
    still: bool  # the ball stays where it starts
    speed: float  # along the street; default 10 m/s
    beams: int  # of the lidar; default 32
    columns: int  # default 1024
    people: int  # who walk to and fro in the room, or along each 100 m of street; up to 8
    walking_speed: float  # default 1.4 m/s
    traffic: bool  # cars drive both ways along the street
    parked: bool  # the sensors stay where they start
    arm: bool  # a robot arm swings in the room


class DepthNoise(TypedDict, total=False):
    """A 0 turns a kind of noise off."""

    noise: float  # the deviation at 1 m; default 0.001
    dropouts: float  # the share of pixels with no reading; default 0.01
    speckle: float  # the share with a wild one; default 0.002
    exact: bool  # none of the three


class SweepOptions(TypedDict, total=False):
    """A 0 turns each off."""

    duration: float  # default 0.1 s
    noise: float  # the deviation of the range; default 0.01
    dropouts: float  # the share of beams with no return; default 0.01
    exact: bool  # neither noise nor dropouts


class DataSet(TypedDict, total=False):
    frames: int  # of each sensor; default 40
    rate: float  # default 5 a second, or 10 with the lidar
    stereo: int  # so many of the cameras, the last ones, are pairs; default none
    lidar: bool  # the street always has it; beside it there are only the `cameras` asked for
    no_colour: bool
    truth: Path  # a file for the true map at the last frame


class Sweep(NamedTuple):
    points: Any  # rows of x, y, z in the lidar's frame at their own times; NaN for no return
    times: Any  # seconds after the sweep began


class Simulator:
    """The world of docs/simulator.md. A frame depends only on the options, the camera and the time.

    Frames are NumPy arrays, or arrays like `like`. Threads may share a simulator.
    """

    camera: Intrinsics
    """The pinhole that every depth camera and stereo view has."""
    colour_camera: Intrinsics
    colour_mounting: NDArray[np.float64]
    """Where a colour camera is, in the frame of the camera that it is beside."""
    baseline: float
    arm: Robot | None
    """With `arm=True`, the robot that the frames show. Its root is the world."""

    def __init__(
        self,
        *,
        shape: tuple[int, int] = (240, 424),
        colour_shape: tuple[int, int] | None = None,
        device: str | None = None,
        **world: Unpack[World],
    ) -> None:
        self._device = find_device(device)
        names = "width", "height", "colour_width", "colour_height"
        sizes = dict(zip(names, size_of(shape) + size_of(colour_shape), strict=True))
        self._options = {**world, **sizes}
        self._handle = _core.sim_create(self._device.handle, self._options)
        lens, colour_lens, mounting, self.baseline, self._points = _core.sim_describe(self._handle)
        self.camera, self.colour_camera = intrinsics_of(lens), intrinsics_of(colour_lens)
        self.colour_mounting = pose_matrix(mounting)
        self._shape = self.camera.height, self.camera.width
        self.arm = Robot._of_simulator() if world.get("arm") else None

    def joints(self, time: float) -> NDArray[np.float64]:
        """The arm's values, in the order of its `joints`."""
        if self.arm is None:
            raise ArgumentError("this simulator has no arm; give it arm=True")
        return np.frombuffer(_core.sim_joints(self.arm._handle, time))

    def stereo_calibration(self) -> StereoCalibration:
        """Of every pair, for Rig.join."""
        lens = self.camera
        matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
        apart = [-self.baseline, 0, 0]
        return StereoCalibration(matrix, None, matrix, None, np.eye(3), apart, shape=self._shape)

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
            _core.sim_depth(call.stream, self._handle, camera, time, depth, options, 0)
        return result

    def moving_pixels(self, time: float, camera: int = 0, **noise: Unpack[DepthNoise]) -> Any:
        """Beside `depth`: 255 for the readings of things that move, and otherwise 0."""
        with Call(self._device, None) as call:
            depth = call.new_image("the depth", self._shape, "float32")[1]
            result, mask = call.new_image("the mask", self._shape, "uint8")
            _core.sim_depth(call.stream, self._handle, camera, time, depth, {**noise}, mask)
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

    def colour(
        self,
        time: float,
        camera: int = 0,
        *,
        noise: float | None = None,
        aligned: bool = False,
        like: Array | None = None,
    ) -> Any:
        """uint8 red, green and blue; if `aligned`, pixel for pixel with the depth."""
        lens = self.camera if aligned else self.colour_camera
        options = {"noise": noise, "aligned": aligned}
        with Call(self._device, like) as call:
            result, colour = call.new_image("the colour", (lens.height, lens.width, 3), "uint8")
            _core.sim_colour(call.stream, self._handle, camera, time, colour, options)
        return result

    def lidar_pose(self, time: float) -> NDArray[np.float64]:
        """Lidar-to-world, with x forward and z up."""
        return pose_matrix(_core.sim_lidar_pose(self._handle, time))

    def scan(
        self, time: float, *, like: Array | None = None, **options: Unpack[SweepOptions]
    ) -> Sweep:
        """One turn of the lidar, which moves meanwhile, from `time` on."""
        with Call(self._device, like) as call:
            points = call.new_rows("the points", (self._points,), "float32", (3,))
            times = call.new_rows("the times", (self._points,), "float32")
            _core.sim_scan(call.stream, self._handle, time, points[1], times[1], options, 0)
        return Sweep(points[0], times[0])

    def moving_points(self, time: float, **options: Unpack[SweepOptions]) -> Any:
        """Beside `scan`: 255 for the returns of things that move, and otherwise 0."""
        with Call(self._device, None) as call:
            points = call.new_rows("the points", (self._points,), "float32", (3,))[1]
            result, mask = call.new_rows("the mask", (self._points,), "uint8")
            _core.sim_scan(call.stream, self._handle, time, points, 0, options, mask)
        return result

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
        snapshot = interruptibly(_core.sim_occupancy, self._handle, time, voxel)
        return Map._of_snapshot(snapshot, self._device, {})

    def record(
        self,
        folder: Path,
        *,
        depth: DepthNoise | None = None,
        scan: SweepOptions | None = None,
        **data_set: Unpack[DataSet],
    ) -> None:
        """Writes what `voxrig simulate` does into a new or empty folder, whole or not at all."""
        options = with_paths_encoded({**data_set}), {**(depth or {})}, {**(scan or {})}
        _core.sim_record(os.fsencode(folder), self._device.handle, self._options, *options)
