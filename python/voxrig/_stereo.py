"""Disparity and depth from a stereo pair."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal, TypedDict

from . import _core
from ._arguments import Path, choice, positive
from ._arrays import A
from ._call import Call, device_for
from ._cameras import Intrinsics, intrinsics_of, size_of
from ._devices import Device
from ._errors import ArgumentError, pass_on_warnings

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["sgm", "block"]

_OFF = -1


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
    )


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
    with Call(device_for(left, device), left) as call:
        views = call.view("left", left), call.view("right", right)
        result, disparity = call.new_image("the disparity", views[0].shape[:2], "float32", out)
        pair = call.image(views[0]), call.image(views[1])
        _core.stereo_match(call.stream, *pair, disparity, 0, matching_fields(matching))
    return result


def stereo_with_confidence(
    left: A, right: A, *, device: str | None = None, **matching: Unpack[Matching]
) -> tuple[A, A]:
    """The disparity, and a uint8 image from 0 (unmatched or filled in) to 255 (no rival)."""
    with Call(device_for(left, device), left) as call:
        views = call.view("left", left), call.view("right", right)
        disparity = call.new_image("the disparity", views[0].shape[:2], "float32")
        confidence = call.new_image("the confidence", views[0].shape[:2], "uint8")
        pair = call.image(views[0]), call.image(views[1])
        options = matching_fields(matching)
        _core.stereo_match(call.stream, *pair, disparity[1], confidence[1], options)
    return disparity[0], confidence[0]


class StereoCalibration:
    """A calibrated pair, from one file or from several that belong together.

    Files that do not say their size need the images' `shape`. `baseline`, in metres, takes the
    place of the files'; with one camera alone it makes a rectified pair.
    """

    camera: Intrinsics
    """The rectified left view, which disparity and depth belong to."""
    baseline: float

    def __init__(
        self, *paths: Path, shape: tuple[int, ...] | None = None, baseline: float | None = None
    ) -> None:
        sources = tuple(map(os.fsencode, paths))
        read = _core.stereo_calibration_read(
            sources, size_of(shape), positive("baseline", baseline)
        )
        pass_on_warnings()
        if not read:
            raise ArgumentError(f"{paths[0]} does not say its size; pass the images' `shape`")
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
        with Call(device_for(left, device), left) as call:
            views = self._rectify(call, left, right)
        return views[0][0], views[1][0]

    def depth(
        self,
        left: A,
        right: A,
        *,
        out: A | None = None,
        device: str | None = None,
        **matching: Unpack[Matching],
    ) -> A:
        """Rectifies and matches raw views: float32 metres, or NaN where there is no match."""
        result: A
        with Call(device_for(left, device), left) as call:
            views = self._rectify(call, left, right)
            shape = self.camera.height, self.camera.width
            result, depth = call.new_image("the depth", shape, "float32", out)
            options = matching_fields(matching)
            _core.stereo_match(call.stream, views[0][1], views[1][1], depth, 0, options)
            _core.disparity_to_depth(call.stream, self._rectifier(call.device), depth)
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
