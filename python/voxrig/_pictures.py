"""Pictures for notebooks."""

import math
import pathlib
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SIDE, _MARGIN, _PAPER = 720, 12, 245
_MOST_SAMPLES = 4_000_000
_ELEVATION, _OBLIQUENESS = math.radians(35), math.radians(30)


def png_from(write: Callable[[pathlib.Path], object]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder, "picture.png")
        write(path)
        return path.read_bytes()


def _up(normals: NDArray[Any]) -> NDArray[Any]:
    """+z as in ROS, unless most things face -z: they then face a camera that is the origin."""
    return np.array([0, -1.0, 0] if normals[:, 2].mean() < -0.15 else [0, 0, 1.0])


def _screen_axes(normals: NDArray[Any]) -> NDArray[Any]:
    """Right, down and towards the eye, which looks from above at the side that was seen most."""
    up = _up(normals)
    east = np.array([1.0, 0, 0])
    north = np.cross(up, east)
    seen_from = normals.mean(0)
    bearing = math.atan2(seen_from @ north, seen_from @ east) + _OBLIQUENESS
    outward = east * math.cos(bearing) + north * math.sin(bearing)
    eye, right = outward * math.cos(_ELEVATION) + up * math.sin(_ELEVATION), np.cross(up, outward)
    return np.array([right, np.cross(right, eye), eye])


def draw_mesh(vertices: Any, normals: Any, colours: Any, triangles: Any) -> NDArray[np.uint8]:
    """Leaves out the triangles that face away, and so a room's ceiling and its near walls."""
    axes = _screen_axes(normals)
    places, facing = (vertices - vertices[0]) @ axes.T, normals @ axes[2]
    places -= places.min(0)
    places *= _SIDE / max(places[:, :2].max(), 1e-9)
    width, height = places[:, :2].max(0).astype(int) + 1 + 2 * _MARGIN
    picture = np.full((height, width, 3), _PAPER, np.uint8)
    shown = triangles[facing[triangles].sum(1) > 0]
    if not len(shown):
        return picture
    shown = shown[np.argsort(places[shown, 2].sum(1))]  # the nearer are painted later
    corners = np.hstack([places[:, :2] + _MARGIN, colours * (0.55 + 0.45 * abs(facing[:, None]))])
    corners = corners.astype(np.float32)[shown]

    # Each triangle is sampled on a grid that is finer than the pixels.
    longest = np.ptp(corners[..., :2], axis=1).max()
    steps = max(1, int(min(1.5 * longest + 1, math.sqrt(2 * _MOST_SAMPLES / len(shown)))))
    shares = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    samples = (np.array(shares, np.float32) / steps @ corners).reshape(-1, 5)
    picture[samples[:, 1].astype(int), samples[:, 0].astype(int)] = samples[:, 2:]
    return picture
