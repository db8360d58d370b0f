"""Sensors as their drivers publish them."""

import array
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from harness import LATCHED, RELIABLE, Mapper, Peer, occupied, wait_until
from numpy.typing import NDArray
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

Depth = NDArray[np.uint16]

LOOKING_ALONG_X = (-0.5, 0.5, -0.5, 0.5)  # turns a camera's optical axes so that z is up
UNTURNED = (0.0, 0.0, 0.0, 1.0)


def header(seconds: float, frame: str) -> Header:
    whole, part = divmod(round(seconds * 1e9), 10**9)
    return Header(stamp=Time(sec=whole, nanosec=part), frame_id=frame)


def transform(
    seconds: float,
    parent: str,
    child: str,
    position: Sequence[float] = (0.0, 0.0, 0.0),
    turn: Sequence[float] = UNTURNED,
) -> TFMessage:
    placed = Transform(
        translation=Vector3(**dict(zip("xyz", map(float, position), strict=True))),
        rotation=Quaternion(**dict(zip("xyzw", map(float, turn), strict=True))),
    )
    stamped = TransformStamped(
        header=header(seconds, parent), child_frame_id=child, transform=placed
    )
    return TFMessage(transforms=[stamped])


def depth_image(seconds: float, frame: str, millimetres: Depth) -> Image:
    height, width = millimetres.shape
    return Image(
        header=header(seconds, frame),
        height=height,
        width=width,
        encoding="16UC1",
        step=2 * width,
        data=array.array("B", millimetres.astype("<u2").tobytes()),
    )


def camera_info(seconds: float, frame: str, width: int, height: int, focal: float) -> CameraInfo:
    k = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
    return CameraInfo(
        header=header(seconds, frame),
        width=width,
        height=height,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=(k @ np.eye(3, 4)).ravel(),
    )


def point_cloud(seconds: float, frame: str, points: NDArray[Any]) -> PointCloud2:
    return PointCloud2(
        header=header(seconds, frame),
        height=1,
        width=len(points),
        fields=[
            PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
            for i, name in enumerate("xyz")
        ],
        point_step=12,
        row_step=12 * len(points),
        data=array.array("B", points.astype("<f4").tobytes()),
    )


class Camera:
    """A small depth camera, with a field of 90 degrees, on `prefix`/depth/.

    Unless `position` is None, /tf_static fixes it there in "map", looking along x.
    """

    def __init__(
        self,
        peer: Peer,
        prefix: str = "/camera",
        position: Sequence[float] | None = (0.0, 0.0, 1.0),
        qos: QoSProfile = RELIABLE,
        size: tuple[int, int] = (64, 48),
    ) -> None:
        self.topic = f"{prefix}/depth/image_raw"
        self.frame = prefix.strip("/").replace("/", "_")
        self.width, self.height = size
        self.images = peer.publisher(Image, self.topic, qos)
        self.infos = peer.publisher(CameraInfo, f"{prefix}/depth/camera_info", qos)
        if position is not None:
            self.mounting = peer.publisher(TFMessage, "/tf_static", LATCHED)
            self.mounting.publish(transform(0, "map", self.frame, position, LOOKING_ALONG_X))

    def wall(self, metres: float) -> Depth:
        return np.full((self.height, self.width), round(1000 * metres), np.uint16)

    def show(self, depth: Depth, seconds: float | None = None) -> None:
        seconds = time.time() if seconds is None else seconds
        self.infos.publish(
            camera_info(seconds, self.frame, self.width, self.height, self.width / 2)
        )
        self.images.publish(depth_image(seconds, self.frame, depth))

    def show_until(self, depth: Depth, condition: Callable[[], Any], what: str) -> Any:
        """Runs at about 20 Hz, and gives the condition's first true result."""

        def step() -> Any:
            self.show(depth)
            return condition()

        return wait_until(step, what)


def has_wall(voxels: NDArray[np.float64], x: float) -> bool:
    return int((abs(voxels[:, 0] - x) < 0.05).sum()) > 100


def map_wall(peer: Peer, mapper: Mapper, camera: Camera, x: float, node: str = "/voxrig") -> None:
    """Shows a wall to a camera that stands at x = 0, until the map has it."""
    camera.show_until(
        camera.wall(x), lambda: has_wall(occupied(peer, mapper, node), x), f"a wall at {x} m"
    )
