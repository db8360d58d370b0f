"""A pushed frame's arrays, as the parts of the library's observation."""

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import pose_bytes
from ._arrays import image_view, place_of
from ._depth import as_bytes
from ._errors import ArgumentError
from ._libraries import Shape, library_of, on_host

_LONGEST_SWEEP = 10  # seconds; times beyond it are in another unit, or from another origin


def sweep_times(times: Any) -> NDArray[np.float32]:
    """Each point's seconds after its frame's time, on the host."""
    times = on_host(times)
    if (latest := np.nanmax(abs(times), initial=0)) > _LONGEST_SWEEP:
        raise ArgumentError(f"times reaches {latest:g}, but must be seconds after `time`")
    return np.asarray(times, np.float32)


class Parts:
    """`fields` has addresses in host memory, which last as long as this does."""

    def __init__(self, time: float) -> None:
        self.fields: dict[str, object] = {"time": time}
        self._kept: list[object] = []

    def add_images(self, images: dict[str, Any], mask: Any) -> list[tuple[str, Any]]:
        """Returns the depth or both views if they lie on a GPU, where they can stay."""
        if mask is not None:
            self.add_image("mask", (on_host(mask) != 0).view(np.uint8))
        if any(place_of(image) != "cpu" for image in images.values()):
            return list(images.items())
        for name, image in images.items():
            self.add_image(name, image)
        return []

    def add_scan(
        self,
        points: Any,
        mask: Any,
        colour: Any,
        times: Any,
        motion: Iterable[tuple[float, ArrayLike]] | None,
    ) -> Shape:
        """Returns the shape that has an element for each point."""
        scan = on_host(points)
        if scan.ndim < 1 or scan.shape[-1] < 3:
            raise ArgumentError(f"points has the shape {scan.shape}, but must be (..., 3)")
        shape = scan.shape[:-1]
        self._add_rows("points", "points", scan[..., :3], "float32", (*shape, 3))
        self.fields["point_count"] = scan.size // scan.shape[-1]
        if mask is not None:
            self._add_rows("point_mask", "mask", on_host(mask) != 0, "uint8", shape)
        if colour is not None:
            colour = as_bytes(on_host(colour))
            self._add_rows("point_colours", "colour", colour, "uint8", (*shape, 3))
        if times is not None:
            self._add_rows("point_times", "times", sweep_times(times), "float32", shape)
        if motion is not None:
            rows = [struct.pack("d", when) + (pose_bytes(pose) or b"") for when, pose in motion]
            table = np.frombuffer(b"".join(rows))
            self._add_rows("motion", "motion", table, "float64", (13 * len(rows),))
            self.fields["motion_count"] = len(rows)
        return tuple(shape)

    def add_known_moving(self, mask: Any, scan_shape: Shape | None) -> None:
        known = (on_host(mask) != 0).view(np.uint8)
        if scan_shape is None:
            self.add_image("known_moving", known)
        else:
            self._add_rows("known_moving_points", "known_moving", known, "uint8", scan_shape)

    def add_image(self, name: str, image: Any) -> None:
        view = image_view(name, library_of(image), image, None)
        self._kept.append(view)
        self.fields[name] = view.pixels()

    def _add_rows(self, field: str, name: str, rows: Any, dtype: str, shape: Shape) -> None:
        if rows.shape != shape:
            raise ArgumentError(f"{name} has the shape {rows.shape}, but must be {shape}")
        packed = np.require(rows, dtype, ["C", "ALIGNED"])
        self._kept.append(packed)
        self.fields[field] = packed.ctypes.data
