"""Disparity and depth from a stereo pair."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Path, choice, numbers, pose_bytes, positive
from ._arrays import A
from ._call import Call
from ._cameras import Intrinsics, Lens, intrinsics_of, lens_fields, size_of
from ._devices import Device
from ._errors import ArgumentError, pass_on_warnings, warn

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["sgm", "block"]

_OFF = -1
_WIDEST_BASELINE = 5  # metres; above it, millimetres are likelier


class Matching(TypedDict, total=False):
    """The options of docs/stereo.md. A 0 turns off `uniqueness`, `left_right` or `speckle`."""

    method: Method
    min_disparity: int
    disparities: int
    paths: int
    p1: int
    p2: int
    window: int
    uniqueness: int
    left_right: int
    speckle: int
    whole_pixels: bool
    fill_holes: bool
    accurate: bool


def matching_fields(matching: Matching) -> tuple[int, ...]:
    known = Matching.__annotations__
    if strange := [name for name in matching if name not in known]:
        raise TypeError(f"{strange[0]} is not an option of matching; there are {', '.join(known)}")

    def check(name: Literal["uniqueness", "left_right", "speckle"]) -> int:
        return _OFF if matching.get(name) == 0 else positive(name, matching.get(name))

    return (
        choice("method", matching.get("method", "sgm"), Method),
        matching.get("min_disparity", 0),
        positive("disparities", matching.get("disparities")),
        positive("paths", matching.get("paths")),
        positive("p1", matching.get("p1")),
        positive("p2", matching.get("p2")),
        positive("window", matching.get("window")),
        check("uniqueness"),
        check("left_right"),
        check("speckle"),
        matching.get("whole_pixels", False),
        matching.get("fill_holes", False),
        matching.get("accurate", False),
    )


def _steps(shape: tuple[int, ...], matching: Matching) -> int:
    return shape[0] * shape[1] * (matching.get("disparities") or 128) * 8


def stereo(
    left: A,
    right: A,
    *,
    out: A | None = None,
    device: str | None = None,
    **matching: Unpack[Matching],
) -> A:
    """The left view's disparity in a rectified pair, as float32; inf where there is no match."""
    result: A
    with Call(device, left) as call:
        views = call.view("left", left), call.view("right", right)
        result, disparity = call.new_image("the disparity", views[0].shape[:2], "float32", out)
        pair = call.image(views[0]), call.image(views[1])
        options = matching_fields(matching)
        call.run(_steps(views[0].shape, matching), _core.stereo_match, *pair, disparity, 0, options)
    return result


def stereo_with_confidence(
    left: A, right: A, *, device: str | None = None, **matching: Unpack[Matching]
) -> tuple[A, A]:
    """The disparity, and a uint8 image from 0 (unmatched or filled in) to 255 (no rival)."""
    with Call(device, left) as call:
        views = call.view("left", left), call.view("right", right)
        disparity = call.new_image("the disparity", views[0].shape[:2], "float32")
        confidence = call.new_image("the confidence", views[0].shape[:2], "uint8")
        pair = call.image(views[0]), call.image(views[1])
        options = matching_fields(matching)
        targets = disparity[1], confidence[1]
        call.run(_steps(views[0].shape, matching), _core.stereo_match, *pair, *targets, options)
    return disparity[0], confidence[0]


def stereo_range(left: A, right: A, *, device: str | None = None) -> Matching:
    """The `min_disparity` and `disparities` that cover a rectified pair, as the command finds them.

    A pair that looks swapped or unrectified gives an InputWarning. It is slow, so call it once.
    """
    with Call(device, left) as call:
        views = call.view("left", left), call.view("right", right)
        pair = call.image(views[0]), call.image(views[1])
        first, count = _core.stereo_range(call.stream, *pair)
    pass_on_warnings()
    return {"min_disparity": first, "disparities": count}


def _left_to_right(rotation: Any, translation: Any, baseline: float) -> bytes | None:
    """OpenCV's R, as a matrix or a rotation vector, and T."""
    turn, shift = numbers(rotation).squeeze(), numbers(translation).squeeze()
    if turn.shape not in ((3,), (3, 3)) or shift.shape != (3,):
        raise ArgumentError(f"R is {turn.shape} and T {shift.shape}, but must be 3x3 and 3 numbers")
    length = math.hypot(*shift)
    if baseline and length:
        shift = shift * (baseline / length)
    elif length > _WIDEST_BASELINE:
        warn(f"T is {length:g} long, but must be in metres; if it is not, pass `baseline`")
    if turn.ndim == 2:
        return pose_bytes(np.column_stack([turn, shift]))
    half = math.hypot(*turn) / 2
    return pose_bytes([*shift, *(turn * np.sinc(half / math.pi) / 2), math.cos(half)])


class StereoCalibration:
    """A calibrated pair: from one file, from several that belong together, or from the six arrays
    of OpenCV's stereoCalibrate, as StereoCalibration(K1, D1, K2, D2, R, T, shape=...).

    Arrays, and files that do not say their size, need the images' `shape`. `baseline`, in metres,
    takes the place of theirs; with one camera's file alone it makes a rectified pair. Arrays from
    OpenCV's fisheye module need `lens="kannala-brandt"`.
    """

    camera: Intrinsics
    """The rectified left view, which disparity and depth belong to."""
    baseline: float

    def __init__(
        self,
        *paths: Path | ArrayLike | None,
        shape: tuple[int, ...] | None = None,
        baseline: float | None = None,
        lens: Lens | None = None,
    ) -> None:
        given: tuple[Any, ...] = paths
        apart = positive("baseline", baseline)
        read: _core.Pair | None
        if all(isinstance(path, str | bytes | os.PathLike) for path in given):
            if lens:
                raise ArgumentError("`lens` is for arrays; a file says which it has")
            sources = tuple(map(os.fsencode, given))
            read = _core.stereo_calibration_read(sources, size_of(shape), apart)
        elif len(given) == 6 and shape:
            views = (Intrinsics.from_matrix(given[i], shape, given[i + 1], lens) for i in (0, 2))
            left, right = map(lens_fields, views)
            left_to_right = _left_to_right(given[4], given[5], apart)
            read = _core.stereo_calibration_fit(left, right, left_to_right)
        else:
            raise ArgumentError("give files, or K1, D1, K2, D2, R, T and the images' `shape`")
        pass_on_warnings()
        if not read:
            raise ArgumentError(f"{given[0]} does not say its size; pass the images' `shape`")
        self._adopt(read)

    @classmethod
    def _of(cls, pair: _core.Pair) -> StereoCalibration:
        self = cls.__new__(cls)
        self._adopt(pair)
        return self

    def _adopt(self, pair: _core.Pair) -> None:
        self._packed, self.camera, self.baseline = pair[0], intrinsics_of(pair[1]), pair[2]
        self._rectifiers: dict[Device, _core.Handle] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_rectifiers": {}}

    def rectify(self, left: A, right: A, *, device: str | None = None) -> tuple[A, A]:
        """Both raw views, with their rows lined up."""
        with Call(device, left) as call:
            views = self._rectify(call, left, right)
        return views[0][0], views[1][0]

    def depth(
        self,
        left: A,
        right: A,
        *,
        rectified: bool = False,
        depth_scale: float | None = None,
        out: A | None = None,
        device: str | None = None,
        **matching: Unpack[Matching],
    ) -> A:
        """Matches two views: float32 metres, or NaN where there is no match.

        They are rectified first, unless they are `rectified` already. With `depth_scale` the result
        is uint16 in units of so many metres, and 0 where there is no match or it is too far.
        """
        result: A
        shape, scale = (self.camera.height, self.camera.width), positive("depth_scale", depth_scale)
        with Call(device, left) as call:
            if rectified:
                views = call.view("left", left), call.view("right", right)
                pair = [call.image(view) for view in views]
            else:
                pair = [handle for _, handle in self._rectify(call, left, right)]
            result, depth = call.new_image(
                "the depth", shape, "uint16" if scale else "float32", out
            )
            disparity = call.new_image("the disparity", shape, "float32")[1] if scale else depth
            options = matching_fields(matching)

            def measure(stream: _core.Handle) -> None:
                _core.stereo_match(stream, pair[0], pair[1], disparity, 0, options)
                if not rectified:
                    _core.rectify_mask(stream, self._rectifier(call.device), disparity)
                _core.disparity_to_depth(stream, self._packed, disparity, depth, scale)

            call.run(_steps(shape, matching), measure)
        return result

    def _rectifier(self, device: Device) -> _core.Handle:
        if device not in self._rectifiers:
            self._rectifiers[device] = _core.rectifier_create(device.handle, self._packed)
        return self._rectifiers[device]

    def _rectify(self, call: Call, left: A, right: A) -> list[tuple[A, int]]:
        raw = call.view("left", left), call.view("right", right)
        size = self.camera.height, self.camera.width
        made = [call.new_image(f"rectified {v.name}", size + v.shape[2:], v.dtype) for v in raw]
        pair = call.image(raw[0]), call.image(raw[1])
        _core.rectify(call.stream, self._rectifier(call.device), *pair, made[0][1], made[1][1])
        return made
