"""Where an array's elements lie, as DLPack tells it."""

import math
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from . import _core
from ._errors import ArgumentError, DeviceError
from ._libraries import Shape, library_of

Pixels = tuple[int, int, int, int, int]  # address, pitch, width, height, format

_PLACES = {1: "cpu", 3: "cpu", 2: "cuda:{}", 13: "cuda:{}"}  # 3 is pinned, and 13 managed
_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_SAMPLES = {"uint8": 1, "uint16": 2, "int16": 3, "uint32": 4, "int32": 5, "float32": 6}


class Array(Protocol):
    """An array of NumPy, PyTorch or CuPy, or anything else that speaks DLPack."""

    def __dlpack_device__(self) -> tuple[Any, int]: ...


A = TypeVar("A", bound=Array)  # a result is of its input's kind


def as_array(value: Any) -> Any:
    return value if hasattr(value, "__dlpack__") else np.asarray(value)


def place_of(array: Any) -> str:
    """The name of the device whose memory holds it."""
    if not hasattr(array, "__dlpack_device__"):
        return "cpu"
    kind, index = array.__dlpack_device__()
    if kind not in _PLACES:
        raise DeviceError(f"an array lies on DLPack's device type {kind}, not on the CPU or CUDA")
    return _PLACES[kind].format(index)


def pixel_format(name: str, dtype: str, channels: int) -> int:
    if dtype not in _SAMPLES:
        raise ArgumentError(f"{name} is of {dtype}, but an image is of {', '.join(_SAMPLES)}")
    return _SAMPLES[dtype] + 16 * (channels - 1)


def layout_of(width: int, height: int, format: int) -> tuple[Shape, str]:
    """The shape and type of an array that holds such an image."""
    extra_channels, sample = divmod(format, 16)
    channels = (extra_channels + 1,) if extra_channels else ()
    return (height, width, *channels), list(_SAMPLES)[sample - 1]


def _packed_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _export(array: Any, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1
        return array.__dlpack__(stream=stream)


@dataclass(slots=True)
class View:
    """Keeps the array's memory alive."""

    name: str
    capsule: object
    on_host: bool
    address: int
    shape: Shape
    strides: Shape  # in elements
    dtype: str
    item_size: int
    writable: bool

    @classmethod
    def of(cls, name: str, array: Any, stream: int | None) -> "View":
        """`stream` is DLPack's: None for the host's memory, else the one that must see the data."""
        on_host = stream is None
        try:
            if on_host:
                capsule = _export(array, None)
            else:
                with library_of(array).on_its_device():
                    capsule = _export(array, stream)
        except BufferError as error:
            raise ArgumentError(f"{name} cannot be used as it is: {error}") from None
        address, shape, strides, (kind, bits), writable = _core.dlpack_describe(capsule)
        strides = strides or _packed_strides(shape)
        dtype = f"{_KINDS.get(kind, 'unknown')}{bits}"
        return cls(name, capsule, on_host, address, shape, strides, dtype, bits // 8, writable)

    @classmethod
    def of_image(cls, name: str, image: Any, stream: int | None) -> "View":
        """For reading. An image that is transposed, flipped or strided is copied."""
        image = as_array(image)
        if isinstance(image, np.ndarray) and not _exports(image):
            image = library_of(image).packed(image, image.dtype.name)
        view = cls.of(name, image, stream)
        view.check_image()
        if view.has_rows():
            return view
        return cls.of(name, library_of(image).packed(image, view.dtype), stream)

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.item_size

    def is_packed(self, first_axis: int = 0) -> bool:
        packed = 1
        for axis in range(len(self.shape) - 1, first_axis - 1, -1):
            if self.strides[axis] != packed and self.shape[axis] != 1:
                return 0 in self.shape
            packed *= self.shape[axis]
        return True

    def has_rows(self) -> bool:
        apart = self.shape[0] == 1 or self.strides[0] >= math.prod(self.shape[1:])
        return apart and self.is_packed(first_axis=1)

    def check_image(self) -> None:
        if len(self.shape) < 2 or self.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
            raise ArgumentError(
                f"{self.name} has the shape {self.shape}, but an image is (height, width), "
                "or (height, width, channels) with 1 to 4 channels"
            )
        if 0 in self.shape:
            raise ArgumentError(f"{self.name} has the shape {self.shape}, and so no pixels")
        pixel_format(self.name, self.dtype, 1)

    def pixels(self) -> Pixels:
        height, width, channels = (*self.shape, 1)[:3]
        pitch = self.strides[0] if height > 1 else width * channels
        code = pixel_format(self.name, self.dtype, channels)
        return self.address, pitch * self.item_size, width, height, code


def _exports(array: np.ndarray[Any, Any]) -> bool:
    """DLPack counts strides in elements, and NumPy before 2.1 exports nothing that is read-only."""
    flags = array.flags
    whole = flags.c_contiguous or all(stride % array.itemsize == 0 for stride in array.strides)
    plain = array.dtype.isnative and flags.aligned and whole
    return plain and (flags.writeable or _EXPORTS_READ_ONLY)


_EXPORTS_READ_ONLY = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
