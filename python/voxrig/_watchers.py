"""The checks on frames that go straight into a map."""

import threading

from . import _core
from ._cameras import Intrinsics
from ._errors import pass_on_warnings

_MOST_SENSORS = 64


class Watchers:
    """A map's, one for each sensor. Sensors are told apart by their lenses and options."""

    def __init__(self, is_on: bool) -> None:
        self.is_on = is_on
        self._known: dict[object, _core.Handle] = {}
        self._lock = threading.Lock()

    def of(
        self, camera: Intrinsics | None, dtype: str, depth_scale: float | None, reach: float | None
    ) -> "_core.Handle | None":
        if not self.is_on:
            return None
        key = camera, dtype, depth_scale and float(depth_scale), reach and float(reach)
        if known := self._known.get(key):
            return known
        with self._lock:
            if key not in self._known:
                if len(self._known) == _MOST_SENSORS:
                    del self._known[next(iter(self._known))]
                name = "the camera" if camera else "the scans"
                options = {"name": name, "depth_scale": depth_scale, "max_range": reach}
                self._known[key] = _core.watcher_create(options, None)
            return self._known[key]

    def finish(self) -> None:
        """Judges by the frames so far, however few."""
        for watcher in self._known.copy().values():
            _core.watcher_finish(watcher)
        pass_on_warnings()
