"""Each array library's quickest way into DLPack, and what that leaves out: making an array, and
the current stream."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any

import numpy as np

from ._core import View, view_of_capsule
from ._errors import ArgumentError, DeviceError

Shape = tuple[int, ...]

NO_ORDERING, LEGACY_STREAM, PER_THREAD_STREAM = -1, 1, 2  # as DLPack numbers streams

_PLACES = {1: "cpu", 3: "cpu", 2: "cuda:{}", 13: "cuda:{}"}  # 3 is pinned, and 13 managed
_NUMPY_HAS_DLPACK_1 = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
_STAY = nullcontext()


class Library:
    """Any producer of DLPack. voxrig reads and fills its arrays, but cannot make them."""

    __slots__ = ("example",)
    can_copy = False

    def __init__(self, example: Any) -> None:
        self.example = example

    def place(self) -> str:
        """The name of the device whose memory holds the example."""
        if not hasattr(self.example, "__dlpack_device__"):
            return "cpu"
        kind, index = self.example.__dlpack_device__()
        if kind not in _PLACES:
            raise DeviceError(
                f"an array lies on DLPack's device type {kind}, not on the CPU or CUDA"
            )
        return _PLACES[kind].format(index)

    def view(self, name: str, array: Any, stream: int | None) -> View:
        """Of an array that lies where the example does.

        `stream` is DLPack's: None for the host's memory, else the one that must see the data.
        """
        try:
            return view_of_capsule(name, self._export(array, stream), stream is None)
        except BufferError as error:
            raise ArgumentError(f"{name} cannot be used as it is: {error}") from None

    def exportable(self, array: Any) -> Any:
        """`array`, or a copy if DLPack cannot describe it."""
        return array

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

    def _export(self, array: Any, stream: int | None) -> object:
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # a producer from before DLPack 1
            return array.__dlpack__(stream=stream)

    def _cannot(self, action: str) -> ArgumentError:
        kind = type(self.example)
        return ArgumentError("voxrig cannot " + action.format(f"{kind.__module__}.{kind.__name__}"))


class NumPy(Library):
    __slots__ = ()
    can_copy = True

    def exportable(self, array: Any) -> Any:
        """DLPack counts strides in elements, and before version 1 knows nothing read-only."""
        array = np.asarray(array)
        flags = array.flags
        whole = flags.c_contiguous or all(stride % array.itemsize == 0 for stride in array.strides)
        plain = array.dtype.isnative and flags.aligned and whole
        if plain and (flags.writeable or _NUMPY_HAS_DLPACK_1):
            return array
        return self.packed(array, array.dtype.name)

    def empty(self, shape: Shape, dtype: str) -> Any:
        return np.empty(shape, dtype)

    def packed(self, array: Any, dtype: str) -> Any:
        array = np.asarray(array, dtype, order="C")
        return array if array.flags.carray else array.copy()  # aligned and writeable too

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)


class PyTorch(Library):
    """Its DLPack methods and its Stream are written in Python, and cost microseconds each."""

    __slots__ = ()
    can_copy = True

    def place(self) -> str:
        if self.example.is_cuda:
            return f"cuda:{self.example.get_device()}"
        return "cpu" if self.example.is_cpu else super().place()

    def empty(self, shape: Shape, dtype: str) -> Any:
        return self.example.new_empty(shape, dtype=self.dtype(dtype))

    def packed(self, array: Any, dtype: str) -> Any:
        wanted = self.dtype(dtype)
        if array is not self.example or array.dtype is not wanted:
            array = sys.modules["torch"].as_tensor(array, dtype=wanted, device=self.example.device)
        return array.contiguous()

    def to_numpy(self, array: Any) -> Any:
        return array.numpy(force=True)

    def dtype(self, name: str) -> Any:
        return getattr(sys.modules["torch"], name)

    def stream(self) -> tuple[int, object]:
        """As the code that torch.compile writes asks for it. PyTorch never destroys a stream."""
        return sys.modules["torch"]._C._cuda_getCurrentRawStream(self.example.get_device()), None

    def _export(self, array: Any, stream: int | None) -> object:
        torch = sys.modules["torch"]
        is_plain = type(array) is torch.Tensor and array.layout is torch.strided
        if is_plain and not array.requires_grad and stream in (None, NO_ORDERING):
            return torch.to_dlpack(array)  # where __dlpack__ ends, with nothing to order or refuse
        with _STAY if stream is None else torch.cuda.device(array.device):
            return super()._export(array, stream)


class CuPy(Library):
    __slots__ = ()
    can_copy = True

    def place(self) -> str:
        return f"cuda:{self.example.data.device_id}"  # __dlpack_device__ would ask the driver

    def empty(self, shape: Shape, dtype: str) -> Any:
        with self._on_its_device():
            return sys.modules["cupy"].empty(shape, dtype)

    def packed(self, array: Any, dtype: str) -> Any:
        if array is self.example and array.dtype == dtype and array.flags.c_contiguous:
            return array
        with self._on_its_device():
            return sys.modules["cupy"].asarray(array, dtype, order="C")

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def stream(self) -> tuple[int, object]:
        with self._on_its_device():
            stream = sys.modules["cupy"].cuda.get_current_stream()
        return stream.ptr, stream

    def _export(self, array: Any, stream: int | None) -> object:
        if stream == NO_ORDERING:  # only ordering depends on the current device
            return super()._export(array, stream)
        with self._on_its_device():
            return super()._export(array, stream)

    def _on_its_device(self) -> AbstractContextManager[Any]:
        cuda, index = sys.modules["cupy"].cuda, self.example.data.device_id
        return _STAY if cuda.runtime.getDevice() == index else cuda.Device(index)


_KNOWN = (("numpy", "ndarray", NumPy), ("torch", "Tensor", PyTorch), ("cupy", "ndarray", CuPy))


@lru_cache(maxsize=64)
def _known_library(kind: type) -> type[Library] | None:
    for module, name, library in _KNOWN:
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return library
    return None


def library_of(array: Any) -> Library:
    """Lists and None count as NumPy's. Nothing is imported that the caller has not imported."""
    library = _known_library(array.__class__)
    return (library or (Library if hasattr(array, "__dlpack__") else NumPy))(array)


def on_host(array: Any) -> Any:
    """As a NumPy array, which is a copy only if it lay on a GPU."""
    return library_of(array).to_numpy(array)
