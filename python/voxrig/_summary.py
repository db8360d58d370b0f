"""What a recording holds, before it can be mapped."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, NamedTuple

from . import _core
from ._arguments import Path
from ._errors import pass_on_warnings
from ._interrupts import interruptibly
from ._options import RecordingOptions
from ._recording import Sensor, recording_choice, sensor_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Topic(NamedTuple):
    name: str
    type: str
    messages: int


class RecordingSummary(NamedTuple):
    format: str
    frames: int
    posed_frames: int
    start: float | None  # the first frame's time; None if frames have no times
    end: float | None
    cut_off: bool  # a bag that ends in mid-write
    sensors: tuple[Sensor, ...]  # all that could be mapped
    topics: tuple[Topic, ...]
    obstacle: str | None  # why it cannot be mapped with these options


def summarise_recording(path: Path, **options: Unpack[RecordingOptions]) -> RecordingSummary:
    """What `voxrig info` says of a folder, a bag or a rig.yaml. It needs no lens and no poses."""
    try:
        choice = recording_choice(options)
        facts = interruptibly(_core.recording_summarise, os.fsencode(path), choice)
    finally:
        pass_on_warnings()
    format, frames, posed, times, cut_off, sensors, topics, obstacle = facts
    start, end = times or (None, None)
    parts = tuple(map(sensor_of, sensors)), tuple(map(Topic._make, topics))
    return RecordingSummary(format, frames, posed, start, end, cut_off, *parts, obstacle)
