"""A robot that sways in a room, with a camera at each end and a lidar on top."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sensors import Depth, transform
from tf2_msgs.msg import TFMessage

Array = NDArray[Any]
Box = tuple[tuple[float, float, float], tuple[float, float, float]]

WALLS: Box = ((-3.02, -2.52, -0.02), (3.02, 2.52, 2.62))
CUPBOARD: Box = ((-2.42, 0.52, -1), (-1.82, 1.52, 1.22))
PERSON: Box = ((1.62, -0.22, -1), (1.92, 0.22, 1.72))

# Position and quaternion on base_link.
MOUNTINGS = {
    "front": ((0.2, 0.0, 0.8), (-0.5, 0.5, -0.5, 0.5)),
    "back": ((-0.2, 0.0, 0.8), (-0.5, -0.5, 0.5, 0.5)),
    "lidar": ((0.0, 0.0, 1.1), (0.0, 0.0, 0.0, 1.0)),
}


def rotation(quaternion: tuple[float, ...]) -> Array:
    x, y, z, w = quaternion
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix: Array = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    return matrix


def cast(origin: Array, rays: Array, things: list[Box]) -> Array:
    """For each column of `rays`, the multiple of it that reaches a surface."""

    def crossings(box: Box) -> tuple[Array, Array]:
        low, high = ((np.array(corner) - origin)[:, None] * inverse for corner in box)
        return np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)

    inverse = 1 / np.where(rays == 0, 1e-12, rays)
    reach = crossings(WALLS)[1]
    for thing in things:
        enters, leaves = crossings(thing)
        reach = np.where((enters > 0) & (enters < leaves), np.minimum(enters, reach), reach)
    return reach


@dataclass(frozen=True)
class Robot:
    """It is back where it began after `steps`. The depth's noise is 2 mm at 1 m."""

    width: int
    height: int
    beams: int
    columns: int
    steps: int

    @property
    def focal(self) -> float:
        return self.width / 2

    def pose(self, step: int) -> tuple[tuple[float, ...], tuple[float, ...]]:
        phase = 2 * np.pi * step / self.steps
        half_yaw = 0.15 * np.sin(phase)
        position = 0.2 * np.cos(phase), 0.1 * np.sin(phase), 0.0
        return position, (0.0, 0.0, np.sin(half_yaw), np.cos(half_yaw))

    def tf(self, seconds: float, step: int) -> Any:
        return transform(seconds, "map", "base_link", *self.pose(step))

    def tf_static(self) -> Any:
        each = [transform(0, "base_link", name, *place) for name, place in MOUNTINGS.items()]
        return TFMessage(transforms=[message.transforms[0] for message in each])

    def _look(self, sensor: str, step: int, rays: Array, has_person: bool) -> Array:
        position, turn = self.pose(step)
        offset, mounted = MOUNTINGS[sensor]
        origin = np.array(position) + rotation(turn) @ offset
        things = [CUPBOARD, PERSON] if has_person else [CUPBOARD]
        return cast(origin, rotation(turn) @ rotation(mounted) @ rays, things)

    def depth(self, camera: str, step: int, has_person: bool = False) -> Depth:
        y, x = np.mgrid[: self.height, : self.width].reshape(2, -1)
        across = (x - (self.width - 1) / 2) / self.focal, (y - (self.height - 1) / 2) / self.focal
        metres = self._look(camera, step, np.array([*across, np.ones(x.size)]), has_person)
        metres += 0.002 * metres**2 * np.random.default_rng(step).standard_normal(x.size)
        millimetres: Depth = np.round(1000 * metres).astype(np.uint16)
        return millimetres.reshape(self.height, self.width)

    def scan(self, step: int, has_person: bool = False) -> Array:
        up = np.repeat(np.linspace(-0.4, 0.4, self.beams), self.columns)
        around = np.tile(np.linspace(0, 2 * np.pi, self.columns, endpoint=False), self.beams)
        rays = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
        points: Array = (rays * self._look("lidar", step, rays, has_person)).T
        return points
