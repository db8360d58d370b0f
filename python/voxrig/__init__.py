"""Voxel maps from camera rigs, on an NVIDIA GPU or the CPU, with the same bits on both.

NumPy, PyTorch and CuPy arrays go in, and results are arrays of the same kind in the same place.
"""

from . import _core
from ._arrays import Array
from ._cameras import Intrinsics, deproject
from ._devices import devices, synchronize, trim
from ._errors import (
    ArgumentError,
    DeviceError,
    Error,
    FileError,
    FormatError,
    InputWarning,
    LimitError,
    OutOfMemoryError,
)
from ._filters import Changes, Difference, median
from ._map import UNKNOWN, DistanceField, Hits, Map, MapStats, Outcome
from ._random import Random
from ._rig import Rig, RigCamera, RigStats
from ._stereo import Matching, StereoCalibration, stereo, stereo_with_confidence

__version__: str = _core.version

__all__ = [
    "UNKNOWN",
    "ArgumentError",
    "Array",
    "Changes",
    "DeviceError",
    "Difference",
    "DistanceField",
    "Error",
    "FileError",
    "FormatError",
    "Hits",
    "InputWarning",
    "Intrinsics",
    "LimitError",
    "Map",
    "MapStats",
    "Matching",
    "OutOfMemoryError",
    "Outcome",
    "Random",
    "Rig",
    "RigCamera",
    "RigStats",
    "StereoCalibration",
    "deproject",
    "devices",
    "median",
    "stereo",
    "stereo_with_confidence",
    "synchronize",
    "trim",
]
