"""A recording on its way into a map, through the library's player."""

import math
import os
import tempfile
import time
from contextlib import suppress
from typing import Any

import numpy as np

from . import _core
from ._arguments import Path, pose_bytes, pose_matrix, positive, window
from ._devices import Device
from ._errors import ArgumentError, Error, pass_on_warnings, warn
from ._interrupts import GLANCE, interruptibly
from ._options import CleanUp, PlayOptions, Rays, RecordingOptions, take, with_paths_encoded
from ._recording import Recording, recording_choice
from ._stages import Stages
from ._stats import Played, RigStats
from ._stereo import matching_fields
from ._tracked import tracked_of


class Player:
    def __init__(
        self,
        recording: Recording | Path,
        map_options: dict[str, Any],
        has_voxel: bool,
        given: PlayOptions,
    ) -> None:
        path = recording.path if isinstance(recording, Recording) else recording
        own = recording.options if isinstance(recording, Recording) else {}
        options: dict[str, Any] = {**own, **given, "has_voxel": has_voxel}
        if map_options.get("moving") is False:
            options["no_moving"] = True
        if options.get("readings_only"):
            raise ArgumentError("a map needs lenses and poses, so leave out `readings_only`")
        self.paths: _core.Paths = ()
        self._name = os.fspath(path)
        self._progress = options.pop("progress", None)
        self._status = options.pop("status", None)
        self._status_every = positive("status_every", options.pop("status_every", None)) or 1
        self._duration = options.pop("duration", None)
        self._stages = Stages()
        self._kept: list[object] = [self._stages]
        self._take_tracking(options)
        stages = self._stages.take(options)
        reading = take(RecordingOptions, options)
        rays, clean_up = take(Rays, options), take(CleanUp, options)
        median, matching = options.pop("median", None), options.pop("matching", None)
        if (disparities := options.pop("disparities", None)) is not None:
            matching = {**(matching or {}), "disparities": disparities}
        if options.pop("accurate", False):
            matching = {**(matching or {}), "accurate": True}
        sensor_rays = options.pop("sensor_rays", None) or {}
        try:
            self._handle = interruptibly(
                _core.player_open,
                os.fsencode(path),
                with_paths_encoded(options),
                recording_choice(reading),
                map_options,
                rays,
                {os.fsencode(name): dict(own) for name, own in sensor_rays.items()},
                (0, 0) if median is None else window("median", median),
                clean_up,
                matching_fields(matching) if matching else None,
                self._kept,
            )
        finally:
            pass_on_warnings()
        if self._trajectory is not None:
            _core.player_check_output(self._handle, os.fsencode(self._trajectory))
        for place, stage in stages:
            _core.player_add_stage(self._handle, place, stage)

    def _take_tracking(self, options: dict[str, Any]) -> None:
        self._trajectory = options.pop("trajectory", None)
        is_asked = options.get("track") or options.get("localise") or self._trajectory is not None
        options["keep_trajectory"] = self._keeps_poses = bool(is_asked)
        start = options.get("start_pose")
        if not isinstance(start, str | os.PathLike) and (pose := pose_bytes(start)):
            # The player reads its start from a file, which goes when the player does.
            file = tempfile.NamedTemporaryFile(suffix=".txt")  # noqa: SIM115
            self._kept.append(file)
            np.savetxt(file.name, pose_matrix(pose))
            options["start_pose"] = file.name

    def map_options(self) -> dict[str, Any]:
        """The caller's, completed by what the recording asks for."""
        return _core.player_map_options(self._handle)

    def play(self, device: Device, map: "_core.Handle") -> Played:
        self._kept.append(map)
        _core.player_start(self._handle, device.handle, map)
        try:
            with self._stages.raising():
                self._follow()
                _core.player_finish(self._handle)
            stats = self._report()
            stats.sensors = self._sensors()
            if not stats.integrated and not stats.dropped:
                why = f": {stats.unposed} have no pose" if stats.unposed else ""
                raise ArgumentError(f"no frame of {self._name} reached the map{why}")
            self._conclude_tracking(stats)
        finally:
            self.paths = _core.player_paths(self._handle)
            del self._handle  # closes the player, even if a traceback keeps this object
            pass_on_warnings()
        return stats

    def _conclude_tracking(self, stats: Played) -> None:
        found, lost, unconstrained = _core.player_tracked(self._handle, self._keeps_poses)
        stats.tracked = [tracked_of(fields) for fields in found]
        if self._trajectory is not None:
            _core.player_write_trajectory(self._handle, os.fsencode(self._trajectory))
        pass_on_warnings()
        if lost or unconstrained:
            warn(f"tracking left out {lost} lost and {unconstrained} unconstrained frames")

    def _follow(self) -> None:
        end = time.monotonic() + (math.inf if self._duration is None else self._duration)
        told = time.monotonic()
        try:
            while not _core.player_wait(self._handle, min(GLANCE, max(end - time.monotonic(), 0))):
                pass_on_warnings()
                self._report()
                if self._status and time.monotonic() >= told + self._status_every:
                    self._status(self._sensors())
                    told = time.monotonic()
                if time.monotonic() >= end:
                    _core.player_stop(self._handle)
                    return
        except BaseException:
            _core.player_stop(self._handle)
            with suppress(Error):
                _core.player_finish(self._handle)
            raise

    def _sensors(self) -> dict[str, RigStats]:
        measured = _core.player_measure_sensors(self._handle)
        return {os.fsdecode(name): RigStats(*stats) for name, stats in measured}

    def _report(self) -> Played:
        stats, done, total = _core.player_measure(self._handle)
        if self._progress:
            self._progress(done, total)
        return Played(*stats)
