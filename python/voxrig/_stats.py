"""What became of the frames that were meant for a map."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ._tracked import Tracked


class RigStats(NamedTuple):
    pushed: int  # always the sum of the next five
    integrated: int
    dropped: int  # from a full queue
    unposed: int  # lost for want of a pose
    failed: int
    pending: int
    rate: float  # integrated frames a second, of late
    latency_median: float  # seconds from the push until the frame was in the map
    latency_p99: float
    latency_max: float


class Played(RigStats):
    """A recording's counts. Frames that tracking leaves out are `unposed`."""

    sensors: Mapping[str, RigStats] = {}
    """Each one's own, by its name, without the frames that the recording itself passed over."""

    tracked: Sequence[Tracked] = ()
    """What was found for each frame, if `track`, `localise` or `trajectory` was given."""
