"""Depth clean-up: range, decimation, flying pixels, smoothing and holes."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from . import _core
from ._arrays import A
from ._call import Call, device_for
from ._depth import as_depth
from ._devices import Device
from ._options import CleanUp

if TYPE_CHECKING:
    from typing_extensions import Unpack


class DepthFilter:
    """One camera's chain of filters, and its memory of earlier frames. Call it on each frame.

    With no filter named it runs `flying`, `spatial` and `temporal`, as `voxrig clean` does. The
    first frame sets the shape, the type and the device. Threads may share one.
    """

    def __init__(
        self,
        *,
        depth_scale: float | None = None,
        device: str | None = None,
        **filters: Unpack[CleanUp],
    ) -> None:
        self._options = {**filters, "depth_scale": depth_scale}
        self._decimate = filters.get("decimate") or 1
        self._which = device
        self._made: tuple[Device, _core.Handle] | None = None
        self._lock = threading.Lock()

    def __call__(self, depth: A, *, out: A | None = None) -> A:
        """No reading is 0 in uint16, and NaN in float32. `out` may be `depth`."""
        depth = as_depth(depth)
        device = self._made[0] if self._made else device_for(depth, self._which)
        result: A
        with Call(device, depth) as call:
            view = call.view("depth", depth)
            handle = self._filter_for(device, view)
            shape = tuple(side // self._decimate for side in view.shape[:2])
            result, target = call.new_image("the clean depth", shape, view.dtype, out)
            _core.depth_filter_apply(call.stream, handle, call.image(view), target)
        return result

    def reset(self) -> None:
        """Forgets earlier frames, as after a jump in a recording."""
        if self._made:
            _core.depth_filter_reset(self._made[0].stream, self._made[1])

    def _filter_for(self, device: Device, view: _core.View) -> _core.Handle:
        with self._lock:
            if not self._made:
                handle = _core.depth_filter_create(device.handle, view.pixels(), self._options)
                self._made = device, handle
            return self._made[1]


def clean(
    depth: A,
    *,
    depth_scale: float | None = None,
    out: A | None = None,
    device: str | None = None,
    **filters: Unpack[CleanUp],
) -> A:
    """One frame through a DepthFilter of its own."""
    return DepthFilter(depth_scale=depth_scale, device=device, **filters)(depth, out=out)
