"""A bag that is played through real publishers gives the map that `voxrig map` gives."""

import array
import os
from pathlib import Path

import numpy as np
import pytest
from harness import PATIENCE, voxrig, wait_until
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import serialize_message
from room import Robot
from rosbags.rosbag2 import Reader, Writer
from rosbags.typesys import Stores, get_typestore
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from sensors import camera_info, depth_image, header, point_cloud
from tf2_msgs.msg import TFMessage

ROBOT = Robot(width=160, height=120, beams=16, columns=256, steps=40)
FRAMES = 20
START = 1_700_000_000


def name_of(kind):
    return f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"


KINDS = {name_of(kind): kind for kind in (CameraInfo, Image, PointCloud2, TFMessage)}


def picture(seconds, frame, depth):
    rgb = np.dstack([depth // 16, depth // 4, depth]).astype(np.uint8)
    return Image(
        header=header(seconds, frame),
        height=ROBOT.height,
        width=ROBOT.width,
        encoding="rgb8",
        step=3 * ROBOT.width,
        data=array.array("B", rgb.tobytes()),
    )


def records():
    """(time of recording, topic, message). Each sensor is late by its own time, and the poses lie
    between the frames. A person comes in halfway."""
    yield START, "/tf_static", ROBOT.tf_static()
    for step in range(-1, FRAMES + 1):
        seconds = START + 1 + step / 10
        yield seconds + 0.08, "/tf", ROBOT.tf(seconds - 0.03, step)
        if step not in range(FRAMES - 1):
            continue
        has_person = step >= FRAMES // 2
        for name, late in ("front", 0.15), ("back", 0.01):
            depth = ROBOT.depth(name, step, has_person)
            info = camera_info(seconds, name, ROBOT.width, ROBOT.height, ROBOT.focal)
            yield seconds + late, f"/{name}/depth/camera_info", info
            yield seconds + late, f"/{name}/depth/image_raw", depth_image(seconds, name, depth)
            yield seconds + 0.2, f"/{name}/color/camera_info", info
            yield seconds + 0.2, f"/{name}/color/image_raw", picture(seconds, name, depth)
        cloud = point_cloud(seconds + 0.02, "lidar", ROBOT.scan(step, has_person))
        yield seconds + 0.12, "/lidar/points", cloud


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    path = tmp_path_factory.mktemp("bag") / "room"
    store, topics = get_typestore(Stores.ROS2_JAZZY), {}
    with Writer(path, version=8) as writer:
        for seconds, topic, message in sorted(records(), key=lambda record: record[0]):
            if topic not in topics:
                kind = name_of(type(message))
                topics[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(topics[topic], round(seconds * 1e9), serialize_message(message))
    return path


def play(peer, bag, needed):
    """Publishes the whole bag at once, when the `needed` topics have been subscribed to."""
    with Reader(bag) as reader:
        publishers = {}
        for topic in reader.connections:
            qos = QoSProfile(depth=1000)
            if topic.topic == "/tf_static":
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            publishers[topic.topic] = peer.publisher(KINDS[topic.msgtype], topic.topic, qos)
        waited_for = [publisher for name, publisher in publishers.items() if needed(name)]
        wait_until(lambda: all(p.get_subscription_count() for p in waited_for), "subscriptions")
        for topic, _, data in reader.messages():
            publishers[topic.topic].publish(bytes(data))
    assert all(p.wait_for_all_acked(Duration(seconds=PATIENCE)) for p in waited_for)


def flags_of(parameters):
    for name, value in parameters.items():
        flag = "--" + {"topics": "topic", "max_ranges": "max_range"}.get(name, name)
        flag = flag.replace("_", "-")
        if isinstance(value, bool):
            yield flag if value else flag.replace("--", "--no-")
        else:
            for item in value if isinstance(value, list) else [value]:
                yield from (flag, item)


def check_same_map(start, peer, bag, parameters, needed):
    mapper = start(in_order=True, pose_wait=PATIENCE, outputs="live.vxm", **parameters)
    play(peer, bag, needed)
    assert mapper.stop() == 0
    report = voxrig("map", bag, "-o", mapper.folder / "bag.vxm", *flags_of(parameters))
    assert report["occupied"] > 1000
    assert (mapper.folder / "live.vxm").read_bytes() == (mapper.folder / "bag.vxm").read_bytes()
    return report


def test_cameras_that_are_found(start, peer, bag):
    parameters = {"moving": False}
    report = check_same_map(start, peer, bag, parameters, lambda n: "depth" in n or "tf" in n)
    assert report["frames"] == 2 * (FRAMES - 1)


def test_a_whole_rig_with_every_layer(start, peer, bag):
    parameters = {
        "topics": ["/front/depth/image_raw", "/lidar/points", "/back/depth/image_raw"],
        "voxel": 0.04,
        "hit": 0.8,
        "max_range": 4,
        "max_ranges": ["/lidar/points=2.9"],
        "moving": True,
        "surface": True,
        "median": 3,
        "flying": True,
    }
    report = check_same_map(start, peer, bag, parameters, lambda name: True)
    assert report["frames"] == 3 * (FRAMES - 1)


def test_a_real_bag(start, peer):
    bag = Path(os.environ.get("VOXRIG_DATA", "/nowhere")) / "bags/ros2_tum_converted"
    if not bag.exists():
        pytest.skip("needs VOXRIG_DATA")
    parameters = {"moving": False, "voxel": 0.02}
    check_same_map(start, peer, bag, parameters, lambda n: "depth" in n or "tf" in n)
