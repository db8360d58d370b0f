"""Bags from the rosbags and mcap packages must give the map of the same frames in a folder.

Usage: test_rosbags.py PATH_OF_VOXRIG
"""

import itertools
import os
import subprocess
import sys
import tempfile
import unittest
from functools import partial
from pathlib import Path
from typing import Any

try:
    import mcap.writer
    import numpy as np
    import ros_messages as scene
    from rosbags import rosbag1, rosbag2
except ImportError as error:
    print(f"skipped: {error}; pip install -r requirements-dev.txt")
    sys.exit(77)

VOXRIG = sys.argv.pop(1)
ROS1, ROS2 = scene.Messages(ros1=True), scene.Messages(ros1=False)
INTRINSICS = f"{scene.FOCAL},{scene.FOCAL},{scene.WIDTH / 2},{scene.HEIGHT / 2}"


def fill(writer: Any, messages: scene.Messages, records: list[scene.Record]) -> None:
    with writer:
        topics = {record.topic: record.message.__msgtype__ for record in records}
        connections = {
            topic: writer.add_connection(topic, kind, typestore=messages.store)
            for topic, kind in topics.items()
        }
        for record in records:
            writer.write(connections[record.topic], record.time, messages.serialise(record.message))


def write_ros1(path: Path, records: list[scene.Record], compression: str = "") -> Path:
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 20_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    fill(writer, ROS1, records)
    return path


def write_ros2(
    path: Path, records: list[scene.Record], storage: str = "MCAP", mode: str = "NONE"
) -> Path:
    writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    fill(writer, ROS2, records)
    return path


def write_mcap(path: Path, messages: scene.Messages, **options: Any) -> Path:
    """With big-endian CDR, or with ROS 1's encoding."""
    with path.open("wb") as file:
        writer = mcap.writer.Writer(file, chunk_size=20_000, **options)
        writer.start()
        writer.add_attachment(0, 0, "notes.txt", "text/plain", b"passed over")
        channels: dict[str, int] = {}
        for record in messages.records():
            if record.topic not in channels:
                schema = writer.register_schema(record.message.__msgtype__, "ros2msg", b"")
                encoding = "ros1" if messages.ros1 else "cdr"
                channels[record.topic] = writer.register_channel(record.topic, encoding, schema)
            data = messages.serialise(record.message, little_endian=False)
            writer.add_message(channels[record.topic], record.time, data, record.time)
        writer.finish()  # type: ignore[no-untyped-call]
    return path


class Bags(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.names = itertools.count()
        self.warnings = ""

    def fresh(self, extension: str = "") -> Path:
        return self.scratch / f"{next(self.names)}{extension}"

    def map_of(self, path: Path, *options: str, extension: str = ".vxm") -> bytes:
        output = self.fresh(extension)
        device = os.environ.get("VOXRIG_TEST_DEVICE", "cpu")
        command = [VOXRIG, "map", str(path), "--device", device, "-o", str(output), *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.warnings = result.stderr
        return output.read_bytes()

    def reference(
        self, *, frames: int = scene.FRAMES, floats: bool = False, extension: str = ".vxm"
    ) -> bytes:
        folder = self.fresh()
        folder.mkdir()
        for i in range(frames):
            depth = scene.depth_of(i)
            np.save(folder / f"{scene.time_of(i)}.npy", scene.metres_of(depth) if floats else depth)
        rows = [[scene.time_of(step), *scene.pose_of(step)] for step in scene.POSE_STEPS]
        (folder / "poses.txt").write_text("\n".join(" ".join(map(str, row)) for row in rows))
        return self.map_of(folder, "--intrinsics", INTRINSICS, extension=extension)

    def assert_maps(self, bags: dict[str, Path], expected: bytes) -> None:
        for name, path in bags.items():
            with self.subTest(name):
                self.assertTrue(self.map_of(path) == expected)
                self.assertNotIn("cut off", self.warnings)

    def in_both(self, name: str, maker: str, *arguments: object) -> dict[str, Path]:
        def records(messages: scene.Messages) -> list[scene.Record]:
            make = getattr(messages, maker)
            if maker in ("odometry", "pose_stamped"):
                return messages.records(pose=make)
            return messages.records(frame=lambda i: make(i, *arguments))

        return {
            f"{name}, ROS 1": write_ros1(self.fresh(".bag"), records(ROS1)),
            f"{name}, ROS 2": write_ros2(self.fresh(), records(ROS2)),
        }

    def test_every_container_and_compression(self) -> None:
        bags = {
            f"ROS 1 {name}": write_ros1(self.fresh(".bag"), ROS1.records(), name)
            for name in ("", "BZ2", "LZ4")
        }
        for storage, mode in itertools.product(("MCAP", "SQLITE3"), ("NONE", "FILE", "MESSAGE")):
            bags[f"{storage} {mode}"] = write_ros2(self.fresh(), ROS2.records(), storage, mode)
        bags["MCAP chunks"] = write_ros2(self.fresh(), ROS2.records(), "MCAP", "STORAGE")
        self.assert_maps(bags, self.reference())

    def test_every_form_of_mcap(self) -> None:
        write = partial(write_mcap, messages=ROS2)
        bags = {
            kind.name: write(self.fresh(".mcap"), compression=kind)
            for kind in mcap.writer.CompressionType
        }
        bags["no chunks"] = write(self.fresh(".mcap"), use_chunking=False)
        bags["no summary"] = write(
            self.fresh(".mcap"),
            index_types=mcap.writer.IndexType.NONE,
            repeat_channels=False,
            repeat_schemas=False,
            use_statistics=False,
            use_summary_offsets=False,
        )
        bags["ROS 1 messages"] = write_mcap(self.fresh(".mcap"), ROS1)
        self.assert_maps(bags, self.reference())

    def test_split_bags(self) -> None:
        ros1, ros2 = self.fresh(), self.fresh()
        ros1.mkdir()
        ros2.mkdir()
        for i in range(4):
            part = slice(10 * i, 10 * i + 10)
            write_ros1(ros1 / f"run_{i}.bag", ROS1.records()[part])
            whole = write_ros2(self.fresh(), ROS2.records()[part], "SQLITE3")
            next(whole.glob("*.db3")).rename(ros2 / f"run_{i}.db3")
        self.assert_maps({"ROS 1": ros1, "ROS 2": ros2}, self.reference())

    def test_every_lossless_message(self) -> None:
        self.assert_maps(
            self.in_both("padded", "image", "mono16", "<", 3)
            | self.in_both("big-endian", "image", "16UC1", ">", 6)
            | self.in_both("PNG", "compressed", "16UC1", "png")
            | self.in_both("RVL", "compressed", "16UC1", "rvl")
            | self.in_both("Odometry", "odometry")
            | self.in_both("PoseStamped", "pose_stamped"),
            self.reference(),
        )
        self.assert_maps(
            self.in_both("floats", "image", "32FC1")
            | self.in_both("swapped", "image", "32FC1", ">", 1),
            self.reference(floats=True),
        )

    def test_clouds_and_inverse_depth_within_their_rounding(self) -> None:
        expected = set(self.reference(extension=".csv").splitlines())
        self.assertGreater(len(expected), 5000)
        bags = (
            self.in_both("float32", "cloud", "<f4", 0)
            | self.in_both("float64", "cloud", ">f8", 5)
            | self.in_both("inverse PNG", "compressed", "32FC1", "png")
            | self.in_both("inverse RVL", "compressed", "32FC1", "rvl")
        )
        for name, path in bags.items():
            with self.subTest(name):
                voxels = set(self.map_of(path, extension=".csv").splitlines())
                overlap = len(voxels & expected) / len(voxels | expected)
                self.assertGreater(overlap, 0.98 if "inverse" in name else 0.999)

    def test_cut_off_bags(self) -> None:
        """Each is cut inside the tenth frame, and so before the pose that follows the ninth."""
        tenth = scene.depth_of(9).tobytes()[-500:-400]
        bags = [
            write_ros1(self.fresh(".bag"), ROS1.records()),
            next(write_ros2(self.fresh(), ROS2.records(), "MCAP").glob("*.mcap")),
            next(write_ros2(self.fresh(), ROS2.records(), "SQLITE3").glob("*.db3")),
        ]
        expected = self.reference(frames=8)
        for path in bags:
            with self.subTest(path.suffix):
                os.truncate(path, path.read_bytes().index(tenth))
                self.assertTrue(self.map_of(path) == expected)
                self.assertIn("cut off", self.warnings)


if __name__ == "__main__":
    unittest.main()
