"""The median filter, and frame differencing."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from . import _core
from ._arguments import choice, positive, window
from ._arrays import A, Array
from ._call import Call, device_for
from ._errors import ArgumentError

Border = Literal["replicate", "reflect", "constant", "mirror"]
Even = Literal["default", "lower", "upper", "mean"]
Follow = Literal["nothing", "previous", "average"]
_Operation = Callable[["_core.Handle", "_core.Handle", int, int], None]

_SIGNED = {"uint8": "int16", "uint16": "int32"}


def median(
    image: A,
    size: int | tuple[int, int] = 3,
    *,
    anchor: tuple[int, int] | None = None,
    border: Border = "replicate",
    border_value: float = 0,
    ignore_zero: bool = False,
    depth: bool = False,
    even: Even = "default",
    out: A | None = None,
    device: str | None = None,
) -> A:
    """The exact median over a window of `size`, which like `anchor` is (rows, columns).

    `ignore_zero` leaves out zeros and NaNs, and `depth` also 65535 and negative floats. `out` may
    be `image`.
    """
    width, height = window("size", size)
    row, column = anchor or (0, 0)
    options = (
        (width, height),
        anchor is not None,
        (column, row),
        choice("border", border, Border),
        border_value,
        ignore_zero,
        depth,
        choice("even", even, Even),
    )
    result: A
    with Call(device, image) as call:
        view = call.view("image", image)
        result, target = call.new_image("the median", view.shape, view.dtype, out)
        steps = view.shape[0] * view.shape[1] * width * height
        call.run(steps, _core.median, call.image(view), target, *options)
    return result


class Changes(NamedTuple):
    mask: Any
    counts: Any  # of changed pixels, for each block
    sums: Any  # of |frame - reference|, for each block; None for float32


class Difference:
    """Compares frames with a reference, which stays on the device.

    After each frame the reference may `follow` it, or a running average in which a new frame has
    the weight `rate`. With `depth`, a pixel with no reading has not changed. Threads may share one.
    """

    def __init__(
        self,
        reference: Array,
        *,
        follow: Follow = "nothing",
        rate: float | None = None,
        depth: bool = False,
        bits: int | None = None,
        device: str | None = None,
    ) -> None:
        self._device = device_for(reference, device)
        options = choice("follow", follow, Follow), positive("rate", rate), depth
        with Call(self._device, reference) as call:
            view = call.view("reference", reference)
            self._shape, self._dtype = view.shape, view.dtype
            self._handle = _core.difference_create(
                self._device.handle, view.pixels(), *options, positive("bits", bits)
            )
            _core.difference_set_reference(call.stream, self._handle, call.image(view))

    def set_reference(self, reference: Array) -> None:
        """Copies it, and restarts the average."""
        with Call(self._device, reference) as call:
            image = call.image(call.view("reference", reference))
            _core.difference_set_reference(call.stream, self._handle, image)

    def reference(self, *, like: Array | None = None) -> Any:
        with Call(self._device, like) as call:
            result, target = call.new_image("the reference", self._shape, self._dtype)
            _core.difference_get_reference(call.stream, self._handle, target)
        return result

    def subtract(self, frame: A, *, out: A | None = None) -> A:
        """max(frame - reference, 0)."""
        return self._apply(_core.difference_subtract, frame, self._dtype, out)

    def absolute(self, frame: A, *, out: A | None = None) -> A:
        """|frame - reference|."""
        return self._apply(_core.difference_absolute, frame, self._dtype, out)

    def residual(self, frame: A, *, wrap: bool = False, out: A | None = None) -> A:
        """frame - reference, signed and twice as wide; or plus half the range, wrapped."""
        dtype = self._dtype if wrap else _SIGNED.get(self._dtype, self._dtype)
        return self._apply(_core.difference_residual, frame, dtype, out)

    def restore(self, residual: A, *, out: A | None = None) -> A:
        """The exact inverse of `residual`, given the same reference and order of frames."""
        return self._apply(_core.difference_restore, residual, self._dtype, out)

    def mask(self, frame: A, threshold: float = 0, *, out: A | None = None) -> A:
        """255 where any channel differs by more than `threshold`, and 0 elsewhere."""
        result: A
        with Call(self._device, frame) as call:
            source = call.image(call.view("frame", frame))
            result, mask = call.new_image("the mask", self._shape[:2], "uint8", out)
            _core.difference_mask(call.stream, self._handle, source, mask, threshold, 0, 0, 0)
        return result

    def changes(self, frame: Array, threshold: float = 0, *, block: int = 16) -> Changes:
        """The mask, and figures for each square of `block` pixels."""
        if block not in (8, 16, 32, 64):
            raise ArgumentError(f"block is {block}, but must be 8, 16, 32 or 64")
        blocks = tuple(-(-side // block) for side in self._shape[:2])
        with Call(self._device, frame) as call:
            source = call.image(call.view("frame", frame))
            mask = call.new_image("the mask", self._shape[:2], "uint8")
            counts = call.new_image("the counts", blocks, "uint32")
            summed = self._dtype != "float32"
            sums = call.new_image("the sums", blocks, "uint32") if summed else (None, 0)
            _core.difference_mask(
                call.stream, self._handle, source, mask[1], threshold, counts[1], sums[1], block
            )
        return Changes(mask[0], counts[0], sums[0])

    def _apply(self, operation: _Operation, frame: A, dtype: str, out: A | None) -> A:
        result: A
        with Call(self._device, frame) as call:
            source = call.image(call.view("frame", frame))
            result, target = call.new_image("the difference", self._shape, dtype, out)
            operation(call.stream, self._handle, source, target)
        return result
