"""Two 848x480 cameras and a lidar at their real pace, while a person steps in and out."""

import struct
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from harness import LATCHED, RELIABLE, Peer, wait_until
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from room import PERSON, Robot
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from sensors import camera_info, depth_image, header, point_cloud
from tf2_msgs.msg import TFMessage

CAMERAS = ("front", "back")
LIDAR = "/lidar/points"
TOPICS = [*(f"/{name}/depth/image_raw" for name in CAMERAS), LIDAR]
LIDAR_EVERY = 3  # camera frames


class Footage:
    """Every message, serialised beforehand, so that the publisher leaves the cores to the node."""

    def __init__(self, steps: int) -> None:
        robot = self.robot = Robot(width=848, height=480, beams=32, columns=1024, steps=steps)

        def image(name: str, step: int, has_person: bool) -> bytes:
            return bytes(
                serialize_message(depth_image(0, name, robot.depth(name, step, has_person)))
            )

        def scan(step: int, has_person: bool) -> bytes:
            return bytes(serialize_message(point_cloud(0, "lidar", robot.scan(step, has_person))))

        self.front = [[image("front", step, has) for has in (False, True)] for step in range(steps)]
        self.back = [image("back", step, False) for step in range(steps)]
        self.scans = [[scan(step, has) for has in (False, True)] for step in range(steps)]
        self.infos = {
            name: serialize_message(camera_info(0, name, robot.width, robot.height, robot.focal))
            for name in CAMERAS
        }


def stamped(message: bytes, seconds: float) -> bytes:
    stamp = header(seconds, "").stamp
    return b"".join(
        [message[:4], struct.pack("<iI", stamp.sec, stamp.nanosec), memoryview(message)[12:]]
    )


class PersonWatch:
    """Keeps the grid as nav2 does, and notes when the person's place becomes an obstacle."""

    def __init__(self, peer: Peer) -> None:
        self.seen_at: float | None = None
        self._info: Any = None
        peer.node.create_subscription(OccupancyGrid, "/voxrig/map", self._take_whole, LATCHED)
        peer.node.create_subscription(
            OccupancyGridUpdate, "/voxrig/map_updates", self._take_update, RELIABLE
        )

    def _take_whole(self, grid: Any) -> None:
        self._info = grid.info
        self._cells = np.array(grid.data, np.int8).reshape(grid.info.height, grid.info.width)
        self._look()

    def _take_update(self, patch: Any) -> None:
        if self._info:
            place = self._cells[patch.y : patch.y + patch.height, patch.x : patch.x + patch.width]
            if place.shape == (patch.height, patch.width):  # else it overtook a larger grid
                place[:] = np.array(patch.data, np.int8).reshape(place.shape)
                self._look()

    def _look(self) -> None:
        origin = self._info.origin.position
        corners = (np.array(PERSON)[:, :2] - (origin.x, origin.y)) / self._info.resolution
        (left, near), (right, far) = np.maximum(corners, 0).astype(int)
        if not (self._cells[near : far + 1, left : right + 1] == 100).any():
            self.seen_at = None
        elif self.seen_at is None:
            self.seen_at = time.monotonic()


@dataclass
class Outcome:
    sent: dict[str, int] = field(default_factory=lambda: dict.fromkeys(TOPICS, 0))
    seconds: float = 0.0
    visits: int = 0  # times that the person stepped in
    delays: list[float] = field(default_factory=list)  # from that frame's publishing to the grid


class Rig:
    """The publishers. It is ready when a node has subscribed to them.

    As on a robot, each driver is a DDS participant of its own, and so has its own buffers.
    """

    def __init__(self, peer: Peer, drivers: ExitStack, footage: Footage, qos: QoSProfile) -> None:
        self.footage, self.watch, self.outcome = footage, PersonWatch(peer), Outcome()
        self.sensors, self.infos = {}, {}
        for name, topic in zip([*CAMERAS, "lidar"], TOPICS, strict=True):
            driver = drivers.enter_context(Peer(name))
            self.sensors[topic] = driver.publisher(
                Image if name in CAMERAS else PointCloud2, topic, qos
            )
            if name in CAMERAS:
                self.infos[name] = driver.publisher(CameraInfo, f"/{name}/depth/camera_info", qos)
        self.tf = peer.publisher(TFMessage, "/tf")
        self.mountings = peer.publisher(TFMessage, "/tf_static", LATCHED)
        self.mountings.publish(footage.robot.tf_static())
        everyone = [*self.sensors.values(), *self.infos.values(), self.tf, self.mountings]
        wait_until(lambda: all(p.get_subscription_count() for p in everyone), "subscriptions")
        self._frame = 0

    def publish(self, has_person: bool) -> None:
        footage, now = self.footage, time.time()
        step = self._frame % footage.robot.steps
        self.tf.publish(footage.robot.tf(now, step))
        for name, publisher in self.infos.items():
            publisher.publish(stamped(footage.infos[name], now))
        messages = [footage.front[step][has_person], footage.back[step]]
        if self._frame % LIDAR_EVERY == 0:
            messages.append(footage.scans[step][has_person])
        for topic, message in zip(TOPICS, messages, strict=False):
            self.sensors[topic].publish(stamped(message, now))
            self.outcome.sent[topic] += 1
        self._frame += 1

    def run(self, rate: float, seconds: float) -> Outcome:
        """After the first 4 s, the person is there for 0.5 s of every 2."""
        began, came_at = time.monotonic(), None
        for frame in range(round(rate * seconds)):
            due = frame / rate
            time.sleep(max(0.0, began + due - time.monotonic()))
            has_person = due >= 4 and due % 2 < 0.5
            if has_person and came_at is None:
                came_at = time.monotonic()
                self.outcome.visits += 1
            elif not has_person and came_at is not None:
                if (seen_at := self.watch.seen_at) and seen_at > came_at:
                    self.outcome.delays.append(seen_at - came_at)
                came_at = None
            self.publish(has_person)
        self.outcome.seconds = time.monotonic() - began + 1 / rate
        return self.outcome
