"""Depth images as programs really hold them."""

from typing import Any

from ._errors import ArgumentError
from ._libraries import library_of

_NARROWED = {
    **dict.fromkeys(("float16", "bfloat16", "float64"), "float32"),
    **dict.fromkeys(("int16", "int32", "int64", "uint32", "uint64"), "uint16"),
}


def depth_type(name: str) -> str:
    """The type that depth of this type is converted to."""
    return _NARROWED.get(name, name)


def as_depth(depth: Any) -> Any:
    """Any floats become float32, and wide integers, such as PIL's, become uint16."""
    dtype = getattr(depth, "dtype", "")
    wanted = _NARROWED.get(getattr(dtype, "name", None) or str(dtype).removeprefix("torch."))
    if not wanted:
        return depth
    if wanted == "uint16" and 0 not in depth.shape:
        low, high = int(depth.min()), int(depth.max())
        if low < 0 or high > 65535:
            raise ArgumentError(
                f"depth is of {dtype}, with values from {low} to {high}, but whole numbers must "
                "be from 0 to 65535; convert it to float32 metres"
            )
    return library_of(depth).packed(depth, wanted)
