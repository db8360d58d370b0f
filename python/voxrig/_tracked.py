"""What tracking found for a frame."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import pose_matrix


class Tracked(NamedTuple):
    """Only a frame whose state is "tracked" belongs in a map; see docs/tracking.md."""

    state: Literal["tracked", "starting", "unconstrained", "lost"]
    time: float  # the frame's, or the middle of its sweep
    pose: NDArray[np.float64]  # body-to-world then, as a 4x4 matrix; only a guess when lost
    quality: float  # the share of the readings that lie on what is known; 0 when lost
    residual: float  # their weighted mean distance from it, in metres
    constraint: float  # how well the least certain direction is seen: from 0 to 1/3
    blind_directions: int  # of the six, those that no sensor sees
    sensor: int  # a rig numbers its cameras from 0 as they join


def tracked_of(fields: "_core.Tracked") -> Tracked:
    state, time, pose, quality, residual, constraint, blind, sensor = fields
    return Tracked(state, time, pose_matrix(pose), quality, residual, constraint, blind, sensor)
