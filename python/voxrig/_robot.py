"""A robot's body, which a rig keeps out of its map; see docs/robot.md."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import IDENTITY, Path, numbers, pose_bytes, pose_matrix, positive
from ._arrays import Array
from ._call import Call
from ._cameras import Camera, as_intrinsics, camera_on
from ._depth import as_depth
from ._devices import Device
from ._errors import ArgumentError, pass_on_warnings
from ._libraries import on_host

if TYPE_CHECKING:
    from ._map import Map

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
        sought = b":".join(map(os.fsencode, folders))
        self._begin(_core.urdf_read(os.fsencode(urdf), positive("padding", padding), sought))
        pass_on_warnings()

    def _begin(self, parts: tuple[_core.Handle, int, list[str], list[str]]) -> None:
        self._handle, self._address, self.links, self.joints = parts
        self._filters: dict[Device, _core.Handle] = {}

    @classmethod
    def _of_simulator(cls) -> Robot:
        self = cls.__new__(cls)
        self._begin(_core.sim_room_arm())
        return self

    def link_poses(self, values: JointValues) -> dict[str, NDArray[np.float64]]:
        """Each link's 4x4 pose in the root's frame, from a value for each of `joints`."""
        poses = self._posed(values)
        return {name: pose_matrix(poses[i].tobytes()) for i, name in enumerate(self.links)}

    def mask(
        self,
        depth: Array,
        camera: Camera,
        values: JointValues,
        pose: ArrayLike = IDENTITY,
        *,
        depth_scale: float | None = None,
        device: str | None = None,
    ) -> Any:
        """uint8, and 255 for the robot's own pixels. `pose` is the camera's in the root's frame."""
        depth, links = as_depth(depth), self._posed(values)
        with Call(device, depth) as call:
            view = call.view("depth", depth)
            lens = camera_on(call.device, as_intrinsics(camera, view.shape), depth_scale)
            result, mask = call.new_image("the mask", view.shape[:2], "uint8")
            parts = links.ctypes.data, lens, call.image(view), pose_bytes(pose), mask
            _core.self_filter_mask(call.stream, self._filter_on(call.device), *parts)
        return result

    def mask_points(
        self, points: Array | ArrayLike, values: JointValues, pose: ArrayLike = IDENTITY
    ) -> NDArray[np.uint8]:
        """The same for a scan, on the host."""
        scan, links = np.array(on_host(points), "float32", order="C"), self._posed(values)
        with Call("cpu", scan) as call:
            parts = links.ctypes.data, call.rows("points", scan, "float32", None)[1]
            had_reading = ~np.isnan(scan[..., 0])
            own = self._filter_on(call.device)
            _core.self_filter_points(call.stream, own, *parts, pose_bytes(pose))
        return np.where(had_reading & np.isnan(scan[..., 0]), 255, 0).astype("uint8")

    def clear(self, map: Map, values: JointValues, pose: ArrayLike = IDENTITY) -> None:
        """Makes the body's voxels free. `pose` is the root's in the world."""
        root, links = pose_matrix(pose_bytes(pose) or b""), self._posed(values)
        links = root[:3, :3] @ links
        links[..., 3] += root[:3, 3]
        own = self._filter_on(map._device)
        _core.self_filter_clear(map._device.stream, own, links.ctypes.data, map._settled())

    def _filter_on(self, device: Device) -> _core.Handle:
        if device not in self._filters:
            self._filters[device] = _core.self_filter_create(device.handle, self._handle)
        return self._filters[device]

    def _posed(self, values: JointValues) -> NDArray[np.float64]:
        packed = _core.robot_pose_links(self._handle, self._in_order(values).tobytes())
        return np.frombuffer(packed).reshape(-1, 3, 4)

    def _in_order(self, values: JointValues) -> NDArray[np.float64]:
        if isinstance(values, Mapping):
            if lacking := [name for name in self.joints if name not in values]:
                raise ArgumentError(f"there is no value for {', '.join(lacking)}")
            values = [values[name] for name in self.joints]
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
