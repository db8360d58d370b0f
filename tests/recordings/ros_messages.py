"""A moving camera's frames and poses as ROS messages, serialised by the rosbags package."""

import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

Depth = NDArray[np.uint16]

WIDTH, HEIGHT, FOCAL = 64, 48, 50.0
FRAMES = 12


@dataclass(frozen=True)
class Record:
    topic: str
    time: int
    message: Any


def time_of(step: float) -> int:
    """Nanoseconds; eighths of a second are exact in every form that a time takes."""
    return 1_700_000_000 * 10**9 + round(step * 125_000_000)


def depth_of(frame: int) -> Depth:
    """Millimetres: a wavy wall, fixed to the camera, with a hole in it."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    depth: Depth = (2000 + 500 * np.sin(x / 9 + frame) + 11 * y).astype(np.uint16)
    depth[5:9, 20 + frame : 30] = 0
    return depth


def metres_of(depth: Depth) -> NDArray[np.float32]:
    return np.where(depth > 0, depth / 1000, np.nan).astype(np.float32)


def points_of(depth: Depth) -> NDArray[np.float32]:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    rays = np.dstack([(x - WIDTH / 2) / FOCAL, (y - HEIGHT / 2) / FOCAL, np.ones(x.shape)])
    points: NDArray[np.float32] = (rays * metres_of(depth)[..., None]).astype(np.float32)
    return points


def pose_of(step: float) -> list[float]:
    """tx ty tz qx qy qz qw"""
    half = 0.07 * step
    axis = [0.6 * float(np.sin(half)), 0.0, 0.8 * float(np.sin(half))]
    return [0.11 * step, 0.013, -0.037 * step, *axis, float(np.cos(half))]


POSE_STEPS = [0.75 * i - 0.5 for i in range(2 * FRAMES)]


def png_of(depth: Depth) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, 16, 0, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.astype(">u2").tobytes() for row in depth))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", rows) + chunk(b"IEND", b"")
    )


def rvl_of(depth: Depth) -> bytes:
    numbers: list[int] = []
    values, previous, at = [int(value) for value in depth.flat], 0, 0
    while at < len(values):
        start = next((i for i in range(at, len(values)) if values[i]), len(values))
        end = next((i for i in range(start, len(values)) if not values[i]), len(values))
        numbers += [start - at, end - start]
        for value in values[start:end]:
            numbers.append(
                2 * (value - previous) if value >= previous else 2 * (previous - value) - 1
            )
            previous = value
        at = end
    digits = ""
    for number in numbers:
        octal = [int(digit) for digit in reversed(f"{number:o}")]
        digits += "".join(f"{digit + 8:x}" for digit in octal[:-1]) + str(octal[-1])
    words = [int(digits[i : i + 8].ljust(8, "0"), 16) for i in range(0, len(digits), 8)]
    return struct.pack(f"<II{len(words)}I", WIDTH, HEIGHT, *words)


class Messages:
    """Makes the messages of ROS 1 or of ROS 2."""

    def __init__(self, *, ros1: bool) -> None:
        self.ros1 = ros1
        self.store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
        if "tf2_msgs/msg/TFMessage" not in self.store.types:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))

    def make(self, name: str, *fields: object) -> Any:
        kind: Callable[..., Any] = self.store.types[name.replace("/", "/msg/")]
        return kind(*fields)

    def serialise(self, message: Any, *, little_endian: bool = True) -> bytes:
        if self.ros1:
            return bytes(self.store.serialize_ros1(message, message.__msgtype__))
        return bytes(
            self.store.serialize_cdr(message, message.__msgtype__, little_endian=little_endian)
        )

    def header(self, step: float, frame: str) -> Any:
        stamp = self.make("builtin_interfaces/Time", *divmod(time_of(step), 10**9))
        return self.make("std_msgs/Header", *([0] if self.ros1 else []), stamp, frame)

    def sensor(self, name: str, frame: int, *fields: object) -> Any:
        fields = tuple(np.frombuffer(f, np.uint8) if isinstance(f, bytes) else f for f in fields)
        return self.make(f"sensor_msgs/{name}", self.header(frame, "camera"), *fields)

    def image(self, frame: int, encoding: str, order: str = "<", padding: int = 0) -> Any:
        depth = depth_of(frame)
        pixels = (
            metres_of(depth).astype(order + "f4")
            if "32" in encoding
            else depth.astype(order + "u2")
        )
        rows = [row.tobytes() + b"\xff" * padding for row in pixels]
        return self.sensor(
            "Image", frame, HEIGHT, WIDTH, encoding, order == ">", len(rows[0]), b"".join(rows)
        )

    def compressed(self, frame: int, encoding: str, codec: str) -> Any:
        depth, a, b = depth_of(frame), 10100.0, -1009.0
        if encoding == "32FC1":
            depth = np.nan_to_num(np.round(a / metres_of(depth) + b)).astype(np.uint16)
        data = struct.pack("<iff", 0, a, b) + (rvl_of if codec == "rvl" else png_of)(depth)
        return self.sensor("CompressedImage", frame, f"{encoding}; compressedDepth {codec}", data)

    def cloud(self, frame: int, kind: str, padding: int) -> Any:
        """The coordinates lie backwards, behind a byte of something else."""
        layout = np.dtype([("ring", "u1"), ("z", kind), ("y", kind), ("x", kind)])
        cloud = np.zeros((HEIGHT, WIDTH), layout)
        for axis, name in enumerate("xyz"):
            cloud[name] = points_of(depth_of(frame))[..., axis]
        size = np.dtype(kind).itemsize
        fields = [self.make("sensor_msgs/PointField", "ring", 0, 2, 1)] + [
            self.make("sensor_msgs/PointField", name, 1 + i * size, 7 if size == 4 else 8, 1)
            for i, name in enumerate("zyx")
        ]
        rows = [row.tobytes() + b"\xff" * padding for row in cloud]
        steps = layout.itemsize, len(rows[0])
        return self.sensor(
            "PointCloud2",
            frame,
            HEIGHT,
            WIDTH,
            fields,
            kind[0] == ">",
            *steps,
            b"".join(rows),
            False,
        )

    def camera_info(self) -> Any:
        k = np.array([[FOCAL, 0, WIDTH / 2], [0, FOCAL, HEIGHT / 2], [0, 0, 1]])
        matrices = np.zeros(5), k.ravel(), np.eye(3).ravel(), (k @ np.eye(3, 4)).ravel()
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        return self.sensor("CameraInfo", 0, HEIGHT, WIDTH, "plumb_bob", *matrices, 0, 0, region)

    def placement(self, name: str, position: str, pose: list[float]) -> Any:
        return self.make(
            f"geometry_msgs/{name}",
            self.make(f"geometry_msgs/{position}", *pose[:3]),
            self.make("geometry_msgs/Quaternion", *pose[3:]),
        )

    def tf(self, step: float) -> Any:
        def stamped(child: str, pose: list[float]) -> Any:
            transform = self.placement("Transform", "Vector3", pose)
            header = self.header(step, "world")
            return self.make("geometry_msgs/TransformStamped", header, child, transform)

        both = [stamped("door", pose_of(-step)), stamped("camera", pose_of(step))]
        return self.make("tf2_msgs/TFMessage", both)

    def pose_stamped(self, step: float) -> Any:
        pose = self.placement("Pose", "Point", pose_of(step))
        return self.make("geometry_msgs/PoseStamped", self.header(step, "world"), pose)

    def odometry(self, step: float) -> Any:
        pose = self.placement("Pose", "Point", pose_of(step))
        still = self.make("geometry_msgs/Vector3", 0.0, 0.0, 0.0)
        twist = self.make("geometry_msgs/Twist", still, still)
        return self.make(
            "nav_msgs/Odometry",
            self.header(step, "world"),
            "camera",
            self.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
            self.make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
        )

    def records(
        self,
        frame: Callable[[int], Any] | None = None,
        pose: Callable[[float], Any] | None = None,
    ) -> list[Record]:
        """In the order of recording, which is late by a different time for each topic."""
        frame = frame or (lambda i: self.image(i, "16UC1"))
        topic = "/pose" if pose else "/tf"
        records = [Record("/depth/camera_info", time_of(0), self.camera_info())]
        records += [Record("/depth/image", time_of(i + 0.3), frame(i)) for i in range(FRAMES)]
        records += [Record(topic, time_of(i + 1.1), (pose or self.tf)(i)) for i in POSE_STEPS]
        return sorted(records, key=lambda record: record.time)
