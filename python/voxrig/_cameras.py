"""Lenses, and depth images turned into points."""

import os
import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, get_args

from numpy.typing import ArrayLike

from . import _core
from ._arguments import Path, choice, numbers, pose_bytes, positive
from ._arrays import A
from ._call import Call
from ._depth import as_depth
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
        object.__setattr__(self, "distortion", tuple(numbers(self.distortion).ravel().tolist()))
        _core.intrinsics_check(lens_fields(self))
        pass_on_warnings()

    def __hash__(self) -> int:
        return hash((self.fx, self.cx))  # every frame looks its camera up, and few share these

    @staticmethod
    def from_matrix(
        matrix: ArrayLike,
        shape: tuple[int, ...],
        distortion: ArrayLike | None = None,
        lens: Lens | None = None,
    ) -> "Intrinsics":
        """From OpenCV's 3x3 K, and the images' shape. Distortion is by default Brown-Conrady's."""
        bends = () if distortion is None else tuple(numbers(distortion).ravel().tolist())
        lens = lens or ("brown-conrady" if any(bends) else "pinhole")
        if lens == "pinhole" and not any(bends):
            bends = ()
        return Intrinsics(*size_of(shape), *pinhole_of(matrix), lens, bends)

    @staticmethod
    def read(path: Path, *, shape: tuple[int, ...] | None = None) -> "Intrinsics":
        """From any calibration file. One that does not say its size needs the images' `shape`."""
        fields, _ = _core.intrinsics_read(os.fsencode(path), size_of(shape))
        pass_on_warnings()
        if not fields[0]:
            raise ArgumentError(f"{path} does not say its size; pass the images' `shape`")
        return intrinsics_of(fields)

    def decimated(self, decimate: int) -> "Intrinsics":
        """The camera of the frames that a DepthFilter with this `decimate` gives."""
        return intrinsics_of(_core.intrinsics_decimate(lens_fields(self), decimate))


def read_depth_scale(path: Path) -> float | None:
    """The metres in a unit of depth, if the calibration file says."""
    _, depth_scale = _core.intrinsics_read(os.fsencode(path), (0, 0))
    pass_on_warnings()
    return depth_scale or None


Camera = Intrinsics | ArrayLike
"""A pinhole's 3x3 matrix will do where the images' shape is known."""


def pinhole_of(matrix: Any) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy."""
    try:
        values = numbers(matrix)
    except (TypeError, ValueError):
        kind = type(matrix).__name__
        raise TypeError(f"camera is a {kind}, not a voxrig.Intrinsics or a 3x3 matrix") from None
    if values.shape != (3, 3):
        raise ArgumentError(f"a camera matrix has the shape {values.shape}, but must be 3x3")
    (fx, skew, cx), (below, fy, cy), last = values.tolist()
    if below or last != [0, 0, 1] or abs(skew) > 1e-4 * abs(fx):
        hint = "; this one looks transposed" if last[0] and not cx else ""
        raise ArgumentError(f"a camera matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]{hint}")
    return fx, fy, cx, cy


def as_intrinsics(camera: Camera, shape: tuple[int, ...] | None) -> Intrinsics:
    if isinstance(camera, Intrinsics):
        return camera
    pinhole = pinhole_of(camera)
    if not shape:
        raise ArgumentError("a camera matrix does not say its size; pass the images' `shape`")
    return _cached_intrinsics(*size_of(shape), *pinhole)


_cached_intrinsics = lru_cache(maxsize=64)(Intrinsics)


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
    values = *fields[:6], get_args(Lens)[fields[6]], tuple(distortion)
    camera = Intrinsics.__new__(Intrinsics)  # the library has checked it, and has had its say
    vars(camera).update(zip(Intrinsics.__dataclass_fields__, values, strict=True))
    return camera


@lru_cache(maxsize=64)
def camera_on(device: Device, camera: Intrinsics, depth_scale: float | None) -> "_core.Handle":
    """A table of rays is slow to make, so the last few are kept."""
    scale = positive("depth_scale", depth_scale)
    return _core.camera_create(device.handle, lens_fields(camera), scale)


def deproject(
    depth: A,
    camera: Camera,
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
    depth = as_depth(depth)
    with Call(device, depth) as call:
        view = call.view("depth", depth)
        rays = camera_on(call.device, as_intrinsics(camera, view.shape), depth_scale)
        result, points = call.new_image("the points", (*view.shape[:2], 3), "float32", out)
        _core.deproject(call.stream, rays, call.image(view), pose_bytes(pose), points)
    return result
