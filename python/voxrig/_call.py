"""One call's arrays as the library's images and buffers, in the right stream order."""

import math
from collections.abc import Callable
from types import TracebackType
from typing import Any

from ._arrays import image_view
from ._core import View, loan_create
from ._devices import Device, find_device
from ._errors import ArgumentError, DeviceError
from ._interrupts import interruptibly
from ._libraries import LEGACY_STREAM, NO_ORDERING, PER_THREAD_STREAM, Library, Shape, library_of

_LONG = 2e8  # steps of work, beside which starting a thread costs little


def device_for(array: Any, which: str | None) -> Device:
    """Work runs where its array lies, unless it is sent elsewhere."""
    return find_device(which or library_of(array).place())


class Call:
    """Results are arrays like `example`, and work is queued where its library queues its own.

    Arrays in the device's memory are used in place. Those on the host are copied to and from a GPU.
    Read `stream` after the arrays are in: the first one on a GPU may choose another.
    """

    __slots__ = ("device", "library", "stream", "_native", "_in_order", "_example_order", "_loan")

    def __init__(self, device: Device | str | None, example: Any) -> None:
        """With no `device`, the work runs where the example lies."""
        self.library = library_of(example)
        place = self.library.place()
        self.device = device = (
            device if isinstance(device, Device) else find_device(device or place)
        )
        self.stream = device.stream
        self._native: int | None = None  # the cudaStream_t of the first array on a GPU
        self._in_order = True  # with all later work of the arrays' libraries
        self._example_order = self._order("an array", self.library, place)
        self._loan = loan_create(device.handle, device.is_gpu)

    @property
    def is_from_host(self) -> bool:
        """Whether the example lies there."""
        return self._example_order is None

    def __enter__(self) -> "Call":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            if error is None and self.device.is_gpu:
                self._loan.download(self.stream)
        except BaseException:
            self._loan.end()
            raise
        if self._native is not None and self._in_order and error is None:
            self.device.end_later(self.stream, self._loan)
        else:
            self._loan.end()

    def run(self, steps: float, function: Callable[..., object], *arguments: Any) -> None:
        """The call's last work: function(stream, ...). Ctrl-C leaves a long one on the CPU."""
        if steps < _LONG or self.device.is_gpu:
            function(self.stream, *arguments)
        else:
            self._run_aside(function, arguments)

    def view(self, name: str, image: Any) -> View:
        library, order = self._admit(name, image)
        return image_view(name, library, image, order)

    def image(self, view: View) -> int:
        return self._loan.image(self.stream, view)

    def new_image(self, name: str, shape: Shape, dtype: str, out: Any = None) -> tuple[Any, int]:
        array, view = self._result(name, shape, dtype, out)
        return array, self._loan.new_image(view)

    def rows(self, name: str, table: Any, dtype: str, row: Shape | None) -> tuple[Shape, int]:
        """A buffer with an element for each `row` at the end of the shape, and the shape before.

        With no `row`, it is any last axis from 3 up.
        """
        library, order = self._admit(name, table)
        view = library.view(
            name, library.packed(table, dtype) if library.can_copy else table, order
        )
        if view.dtype != dtype or not view.is_packed:
            library.packed(table, dtype)  # which says that it cannot
        row = row or (max((3, *view.shape[-1:])),)
        if view.shape[-len(row) :] != row:
            wanted = ", ".join(map(str, row))
            raise ArgumentError(f"{name} has the shape {view.shape}, but must be (..., {wanted})")
        return view.shape[: -len(row)], self._loan.rows(self.stream, view, math.prod(row))

    def new_rows(
        self, name: str, shape: Shape, dtype: str, row: Shape = (), out: Any = None
    ) -> tuple[Any, int]:
        array, view = self._result(name, shape + row, dtype, out)
        return array, self._loan.new_rows(view, math.prod(row))

    def _result(self, name: str, shape: Shape, dtype: str, out: Any) -> tuple[Any, View]:
        if out is None:
            array = self.library.empty(shape, dtype)
            return array, self.library.view(name, array, self._example_order)
        if not hasattr(out, "__dlpack__"):
            raise ArgumentError(f"out is a {type(out).__name__}, not an array")
        library, order = self._admit("out", out)
        view = library.view("out", out, order)
        if view.shape != shape or view.dtype != dtype:
            raise ArgumentError(
                f"out is {view.shape} of {view.dtype}, but the result is {shape} of {dtype}"
            )
        if not view.writable:
            raise ArgumentError("out is read-only")
        return out, view

    def _admit(self, name: str, array: Any) -> tuple[Library, int | None]:
        if array is self.library.example:
            return self.library, self._example_order
        library = library_of(array)
        return library, self._order(name, library, library.place())

    def _order(self, name: str, library: Library, place: str) -> int | None:
        """The stream to export the library's example for."""
        if place == "cpu":
            return None
        if place != self.device.id:
            raise DeviceError(f"{name} lies on {place}, but the work runs on {self.device.id}")
        current = library.stream()
        if current and current[0] <= PER_THREAD_STREAM:
            current = 0, None  # the legacy stream is in order with every thread's default one
        if self._native is None:
            self._native, keeper = current or (0, None)
            self.stream = self.device.wrap_stream(self._native, keeper)
        if current and current[0] == self._native:
            return NO_ORDERING
        self._in_order = False
        return self._native or LEGACY_STREAM

    def _run_aside(self, function: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        """The work takes the loan with it, since it may outlast the call."""
        loan, self._loan = self._loan, loan_create(self.device.handle, self.device.is_gpu)

        def work() -> None:
            try:
                function(self.stream, *arguments)
            finally:
                loan.end()

        interruptibly(work)
