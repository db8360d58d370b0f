"""One call's arrays as the library's images and buffers, in the right stream order."""

import math
from collections.abc import Callable
from functools import partial
from types import TracebackType
from typing import Any

from . import _core
from ._arrays import View, as_array, place_of
from ._devices import Device, Loan, find_device
from ._errors import ArgumentError, DeviceError
from ._interrupts import interruptibly
from ._libraries import Shape, library_of

_NO_ORDERING, _LEGACY_STREAM, _PER_THREAD_STREAM = -1, 1, 2  # as DLPack numbers them
_LONG = 2e8  # steps of work, beside which starting a thread costs little


def device_for(array: Any, which: str | None) -> Device:
    """Work runs where its array lies, unless it is sent elsewhere."""
    return find_device(which or place_of(array))


def _native_stream(array: Any) -> tuple[int, object] | None:
    current = library_of(array).stream()
    if current and current[0] <= _PER_THREAD_STREAM:
        return 0, None  # the legacy stream is in order with every thread's default one
    return current


class Call:
    """Results are arrays like `example`, and work is queued where its library queues its own.

    Arrays in the device's memory are used in place. Those on the host are copied to and from a GPU.
    """

    def __init__(self, device: Device, example: Any) -> None:
        self.device = device
        self.library = library_of(example)
        self._stream = device.stream
        self._native: int | None = None  # the cudaStream_t of the first array on a GPU
        self._in_order = True  # with all later work of the arrays' libraries
        self._example, self._example_order = example, self._order("an array", example)
        self._loan = Loan()
        self._downloads: list[Callable[[], None]] = []

    @property
    def stream(self) -> "_core.Handle":
        """Read it after the arrays are in: the first one on a GPU may choose another."""
        return self._stream

    def __enter__(self) -> "Call":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            for download in self._downloads if error is None else ():
                download()
        except BaseException:
            self._loan.end()
            raise
        if self._native is not None and self._in_order and error is None:
            self.device.end_later(self._stream, self._loan)
        else:
            self._loan.end()

    def run(self, steps: float, function: Callable[..., object], *arguments: Any) -> None:
        """The call's last work: function(stream, ...). Ctrl-C leaves a long one on the CPU."""
        if steps < _LONG or self.device.is_gpu:
            function(self._stream, *arguments)
            return
        loan, self._loan = self._loan, Loan()

        def work() -> None:
            try:
                function(self._stream, *arguments)
            finally:
                loan.end()

        interruptibly(work)

    def view(self, name: str, image: Any) -> View:
        return View.of_image(name, image, self._admit(name, image))

    def image(self, view: View) -> int:
        handle = self._image(view)
        if self._is_staged(view):
            _core.image_upload(self._stream, view.pixels(), handle)
        return handle

    def new_image(self, name: str, shape: Shape, dtype: str, out: Any = None) -> tuple[Any, int]:
        array, view = self._result(name, shape, dtype, out)
        view.check_image()
        if not view.has_rows():
            raise ArgumentError(f"{view.name} must have contiguous rows, in order")
        handle = self._image(view)
        if self._is_staged(view):
            self._downloads.append(lambda: _core.image_download(self.stream, handle, view.pixels()))
        return array, handle

    def rows(self, name: str, table: Any, dtype: str, row: Shape | None) -> tuple[Shape, int]:
        """A buffer with an element for each `row` at the end of the shape, and the shape before.

        With no `row`, it is any last axis from 3 up.
        """
        table = as_array(table)
        view = View.of(name, library_of(table).packed(table, dtype), self._admit(name, table))
        row = row or (max((3, *view.shape[-1:])),)
        if view.shape[-len(row) :] != row:
            wanted = ", ".join(map(str, row))
            raise ArgumentError(f"{name} has the shape {view.shape}, but must be (..., {wanted})")
        handle = self._buffer(view, math.prod(row))
        if self._is_staged(view) and view.size:
            _core.buffer_upload(self._stream, view.address, view.size, handle)
        return view.shape[: -len(row)], handle

    def new_rows(
        self, name: str, shape: Shape, dtype: str, row: Shape = (), out: Any = None
    ) -> tuple[Any, int]:
        array, view = self._result(name, shape + row, dtype, out)
        if not view.is_packed():
            raise ArgumentError(f"{view.name} must be contiguous")
        handle = self._buffer(view, math.prod(row))
        if self._is_staged(view) and view.size:
            self._downloads.append(
                lambda: _core.buffer_download(self.stream, handle, view.address, view.size)
            )
        return array, handle

    def _result(self, name: str, shape: Shape, dtype: str, out: Any) -> tuple[Any, View]:
        if out is None:
            array = self.library.empty(shape, dtype)
            return array, View.of(name, array, self._example_order)
        if not hasattr(out, "__dlpack__"):
            raise ArgumentError(f"out is a {type(out).__name__}, not an array")
        name = "out"
        view = View.of(name, out, self._admit(name, out))
        if (view.shape, view.dtype) != (shape, dtype):
            raise ArgumentError(
                f"{name} is {view.shape} of {view.dtype}, but the result is {shape} of {dtype}"
            )
        if not view.writable:
            raise ArgumentError(f"{name} is read-only")
        return out, view

    def _admit(self, name: str, array: Any) -> int | None:
        return self._example_order if array is self._example else self._order(name, array)

    def _order(self, name: str, array: Any) -> int | None:
        """The stream to export the array for."""
        place = place_of(array)
        if place == "cpu":
            return None
        if place != self.device.id:
            raise DeviceError(f"{name} lies on {place}, but the work runs on {self.device.id}")
        current = _native_stream(array)
        if self._native is None:
            self._native, keeper = current or (0, None)
            self._stream = self.device.wrap_stream(self._native, keeper)
        if current and current[0] == self._native:
            return _NO_ORDERING
        self._in_order = False
        return self._native or _LEGACY_STREAM

    def _is_staged(self, view: View) -> bool:
        return view.on_host and self.device.is_gpu

    def _image(self, view: View) -> int:
        make = _core.image_create if self._is_staged(view) else _core.image_wrap
        return self._hold(
            view, _core.image_release, make(self.device.handle, view.name, view.pixels())
        )

    def _buffer(self, view: View, row_length: int) -> int:
        device, element = self.device.handle, row_length * view.item_size
        if self._is_staged(view) or not view.size:
            make = partial(_core.buffer_create, device, view.name)
        else:
            make = partial(_core.buffer_wrap, device, view.name, view.address)
        return self._hold(view, _core.buffer_release, make(element, view.size // element))

    def _hold(self, view: View, release: Callable[[int], None], handle: int) -> int:
        self._loan.keepers.append(view.capsule)
        self._loan.handles.append((release, handle))
        return handle
