"""What DLPack leaves out: making an array, and a library's current stream."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ._errors import ArgumentError

Shape = tuple[int, ...]


class Library:
    """Any producer of DLPack. voxrig reads and fills its arrays, but cannot make them."""

    def __init__(self, example: Any) -> None:
        self.example = example

    def empty(self, shape: Shape, dtype: str) -> Any:
        raise self._cannot("make a {}; pass `out`, or convert it with from_dlpack")

    def packed(self, array: Any, dtype: str) -> Any:
        """`array` in C order and of this type, where the example lies."""
        raise self._cannot(f"copy a {{}}, so it must be contiguous and of {dtype}")

    def to_numpy(self, array: Any) -> Any:
        return np.from_dlpack(array)

    def dtype(self, name: str) -> Any:
        return name

    def stream(self) -> tuple[int, object] | None:
        """The cudaStream_t on which the library queues work now, and its owner."""
        return None

    def on_its_device(self) -> AbstractContextManager[Any]:
        """Makes the example's GPU the library's current one, without which it exports nothing."""
        return nullcontext()

    def _cannot(self, action: str) -> ArgumentError:
        kind = type(self.example)
        return ArgumentError("voxrig cannot " + action.format(f"{kind.__module__}.{kind.__name__}"))


class NumPy(Library):
    def empty(self, shape: Shape, dtype: str) -> Any:
        return np.empty(shape, dtype)

    def packed(self, array: Any, dtype: str) -> Any:
        return np.require(array, dtype, ["C", "ALIGNED", "WRITEABLE"])

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)


class PyTorch(Library):
    def empty(self, shape: Shape, dtype: str) -> Any:
        return self.example.new_empty(shape, dtype=self.dtype(dtype))

    def packed(self, array: Any, dtype: str) -> Any:
        as_tensor = sys.modules["torch"].as_tensor
        return as_tensor(array, dtype=self.dtype(dtype), device=self.example.device).contiguous()

    def to_numpy(self, array: Any) -> Any:
        return array.numpy(force=True)

    def dtype(self, name: str) -> Any:
        return getattr(sys.modules["torch"], name)

    def stream(self) -> tuple[int, object]:
        stream = sys.modules["torch"].cuda.current_stream(self.example.device)
        return stream.cuda_stream, stream

    def on_its_device(self) -> Any:
        return sys.modules["torch"].cuda.device(self.example.device)


class CuPy(Library):
    def empty(self, shape: Shape, dtype: str) -> Any:
        with self.example.device:
            return sys.modules["cupy"].empty(shape, dtype)

    def packed(self, array: Any, dtype: str) -> Any:
        with self.example.device:
            return sys.modules["cupy"].asarray(array, dtype, order="C")

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def stream(self) -> tuple[int, object]:
        with self.example.device:
            stream = sys.modules["cupy"].cuda.get_current_stream()
        return stream.ptr, stream

    def on_its_device(self) -> Any:
        return sys.modules["cupy"].cuda.Device(self.example.device.id)


_KNOWN = (("numpy", "ndarray", NumPy), ("torch", "Tensor", PyTorch), ("cupy", "ndarray", CuPy))


def library_of(array: Any) -> Library:
    """Lists and None count as NumPy's. Nothing is imported that the caller has not imported."""
    for module, kind, library in _KNOWN:
        if isinstance(array, getattr(sys.modules.get(module), kind, ())):
            return library(array)
    return Library(array) if hasattr(array, "__dlpack__") else NumPy(array)


def on_host(array: Any) -> Any:
    """As a NumPy array, which is a copy only if it lay on a GPU."""
    return library_of(array).to_numpy(array)
