"""Lenses, and depth images turned into points."""

import os
import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

from numpy.typing import ArrayLike

from . import _core
from ._arguments import Path, choice, pose_bytes, positive
from ._arrays import A
from ._call import Call, device_for
from ._devices import Device
from ._errors import ArgumentError, pass_on_warnings

Lens = Literal[
    "pinhole",
    "brown-conrady",
    "modified-brown-conrady",
    "inverse-brown-conrady",
    "f-theta",
    "kannala-brandt",
]

_COEFFICIENTS = 14


@dataclass(frozen=True)
class Intrinsics:
    """A camera's size and lens. `distortion` is in OpenCV's order."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    lens: Lens = "pinhole"
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "distortion", tuple(map(float, self.distortion)))
        _core.intrinsics_check(lens_fields(self))

    @staticmethod
    def read(path: Path, *, shape: tuple[int, ...] | None = None) -> "Intrinsics":
        """From any calibration file. One that does not say its size needs the images' `shape`."""
        fields = _core.intrinsics_read(os.fsencode(path), size_of(shape))
        pass_on_warnings()
        if not fields[0]:
            raise ArgumentError(f"{path} does not say its size; pass the images' `shape`")
        return intrinsics_of(fields)

    def decimated(self, decimate: int) -> "Intrinsics":
        """The camera of the frames that a DepthFilter with this `decimate` gives."""
        return intrinsics_of(_core.intrinsics_decimate(lens_fields(self), decimate))


def size_of(shape: tuple[int, ...] | None) -> tuple[int, int]:
    return (positive("the width", shape[1]), positive("the height", shape[0])) if shape else (0, 0)


def lens_fields(camera: Intrinsics) -> "_core.Lens":
    spare = _COEFFICIENTS - len(camera.distortion)
    if spare < 0:
        raise ArgumentError(f"a lens has at most {_COEFFICIENTS} distortion coefficients")
    distortion = struct.pack(f"{_COEFFICIENTS}d", *camera.distortion, *[0] * spare)
    lens = choice("lens", camera.lens, Lens)
    return camera.width, camera.height, camera.fx, camera.fy, camera.cx, camera.cy, lens, distortion


def intrinsics_of(fields: "_core.Lens") -> Intrinsics:
    distortion = list(struct.unpack(f"{_COEFFICIENTS}d", fields[7]))
    while distortion and not distortion[-1]:
        distortion.pop()
    return Intrinsics(*fields[:6], get_args(Lens)[fields[6]], tuple(distortion))


@lru_cache(maxsize=64)
def camera_on(device: Device, camera: Intrinsics, depth_scale: float | None) -> "_core.Handle":
    """A table of rays is slow to make, so the last few are kept."""
    if not isinstance(camera, Intrinsics):
        raise TypeError(f"camera is a {type(camera).__name__}, not a voxrig.Intrinsics")
    scale = positive("depth_scale", depth_scale)
    return _core.camera_create(device.handle, lens_fields(camera), scale)


def deproject(
    depth: A,
    camera: Intrinsics,
    pose: ArrayLike | None = None,
    *,
    depth_scale: float | None = None,
    out: A | None = None,
    device: str | None = None,
) -> A:
    """Each pixel's x, y, z in metres, or NaNs; in the world if there is a `pose`.

    `depth_scale` is metres a unit: by default 0.001 for uint16, and 1 for float32.
    """
    result: A
    with Call(device_for(depth, device), depth) as call:
        rays = camera_on(call.device, camera, depth_scale)
        view = call.view("depth", depth)
        result, points = call.new_image("the points", (*view.shape[:2], 3), "float32", out)
        _core.deproject(call.stream, rays, call.image(view), pose_bytes(pose), points)
    return result
