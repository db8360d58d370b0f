"""A robot's body, which a rig keeps out of its map; see docs/robot.md."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Path, numbers, pose_matrix, positive
from ._errors import ArgumentError, pass_on_warnings

JointValues = Mapping[str, float] | ArrayLike


class Robot:
    """The collision shapes of a URDF. Readings within `padding` of them (0.02 m) are its own.

    `packages` are further folders in which to look for package:// paths.
    """

    links: list[str]
    joints: list[str]  # those that take a value, in the order of an array of values

    def __init__(
        self, urdf: Path, *, padding: float | None = None, packages: Sequence[Path] = ()
    ) -> None:
        folders = [packages] if isinstance(packages, str | os.PathLike) else packages
        self._handle, self._address, self.links, self.joints = _core.urdf_read(
            os.fsencode(urdf), positive("padding", padding), b":".join(map(os.fsencode, folders))
        )
        pass_on_warnings()

    def link_poses(self, values: ArrayLike) -> dict[str, NDArray[np.float64]]:
        """Each link's 4x4 pose in the root's frame, from a value for each of `joints`."""
        packed = _core.robot_pose_links(self._handle, self._in_order(values).tobytes())
        poses = np.frombuffer(packed).reshape(-1, 12)
        return {name: pose_matrix(poses[i].tobytes()) for i, name in enumerate(self.links)}

    def _in_order(self, values: ArrayLike) -> NDArray[np.float64]:
        array = numbers(values)
        if array.shape != (len(self.joints),):
            raise ArgumentError(
                f"the joint values have the shape {array.shape}, but the joints are "
                + ", ".join(self.joints)
            )
        return array

    def _named(self, values: JointValues) -> list[tuple[str, float]]:
        if isinstance(values, Mapping):
            return list(values.items())
        return list(zip(self.joints, self._in_order(values).tolist(), strict=True))
