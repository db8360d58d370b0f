"""Sensors are found, followed through their comings and goings, and never stop the node."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from harness import BEST_EFFORT, LATCHED, RELIABLE, occupied, voxrig, wait_until
from rclpy.qos import ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2
from sensors import (
    LOOKING_ALONG_X,
    Camera,
    depth_image,
    has_wall,
    map_wall,
    point_cloud,
    transform,
)
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage


def subscriptions(peer, topic):
    return peer.node.get_subscriptions_info_by_topic(topic)


def wall_points(x):
    y, z = np.mgrid[-1:1:0.04, 0.01:1:0.04].reshape(2, -1)
    return np.column_stack([np.full(y.size, x), y, z])


def test_no_parameters_and_one_camera(start, peer):
    mapper = start()
    map_wall(peer, mapper, Camera(peer), 2.02)
    voxels = occupied(peer, mapper)
    assert np.allclose(voxels[:, 0], 2.025)
    assert abs(voxels[:, 2].mean() - 1) < 0.05
    assert mapper.stop() == 0
    assert "[WARN]" not in mapper.log and "[ERROR]" not in mapper.log
    (saved,) = mapper.folder.glob("voxrig-*.vxm")
    assert voxrig("info", saved)["occupied"] >= len(voxels)


def test_a_camera_with_no_tf_at_all_is_mapped_in_its_own_frame(start, peer):
    mapper, camera = start(), Camera(peer, position=None)
    camera.show_until(camera.wall(2.02), lambda: len(occupied(peer, mapper)), "any voxels")
    assert np.allclose(occupied(peer, mapper)[:, 2], 2.025)
    mapper.wait_for_log('standing still, in the frame "camera"')


@pytest.mark.parametrize("qos", [RELIABLE, BEST_EFFORT, LATCHED], ids=["reliable", "best", "latch"])
def test_the_publishers_qos_is_followed(start, peer, qos):
    mapper, camera = start(), Camera(peer, qos=qos)
    map_wall(peer, mapper, camera, 2.02)
    (taken,) = subscriptions(peer, camera.topic)
    assert taken.qos_profile.reliability == qos.reliability
    assert taken.qos_profile.durability == qos.durability


def test_a_best_effort_publisher_joins_a_reliable_one_and_leaves(start, peer):
    mapper, first = start(), Camera(peer)
    map_wall(peer, mapper, first, 1.02)
    second = Camera(peer, qos=BEST_EFFORT)
    map_wall(peer, mapper, second, 2.02)

    def taken():
        return [each.qos_profile.reliability for each in subscriptions(peer, first.topic)]

    wait_until(lambda: taken() == [ReliabilityPolicy.BEST_EFFORT], "best effort alone")
    peer.node.destroy_publisher(second.images)
    wait_until(lambda: taken() == [ReliabilityPolicy.RELIABLE], "reliable alone")


def test_latched_transforms_are_heard_beside_a_publisher_that_does_not_latch(start, peer):
    camera = Camera(peer)
    peer.publisher(TFMessage, "/tf_static", RELIABLE)
    mapper = start(world_frame="map")
    map_wall(peer, mapper, camera, 2.02)


def test_a_second_camera_appears(start, peer):
    mapper = start()
    map_wall(peer, mapper, Camera(peer, "/one"), 2.02)
    map_wall(peer, mapper, Camera(peer, "/two", position=(0, 10, 1)), 3.02)
    assert has_wall(occupied(peer, mapper), 2.02)


def test_a_killed_publisher_is_reported_and_may_return(start, peer):
    mapper = start()
    driver = (
        "from harness import Peer; from sensors import Camera; camera = Camera(Peer('driver'));"
        "camera.show_until(camera.wall(1.02), lambda: False, 'the end')"
    )
    with subprocess.Popen([sys.executable, "-c", driver], cwd=Path(__file__).parent) as process:
        try:
            wait_until(lambda: has_wall(occupied(peer, mapper), 1.02), "the first wall")
        finally:
            process.kill()
    mapper.wait_for_log("/camera/depth/image_raw has gone silent")
    map_wall(peer, mapper, Camera(peer, qos=BEST_EFFORT), 2.02)
    mapper.wait_for_log("/camera/depth/image_raw is back")


def test_a_publisher_that_ends_is_let_go_and_may_return(start, peer):
    mapper, camera = start(), Camera(peer)
    map_wall(peer, mapper, camera, 1.02)
    peer.node.destroy_publisher(camera.images)
    wait_until(lambda: not subscriptions(peer, camera.topic), "the subscription's end")
    map_wall(peer, mapper, Camera(peer), 2.02)


def test_lost_frames_are_counted_and_the_cure_is_told(start, peer):
    mapper, camera = start(), Camera(peer, qos=BEST_EFFORT)
    map_wall(peer, mapper, camera, 1.02)
    mapper.process.send_signal(signal.SIGSTOP)
    for _ in range(3000):  # more than any buffer holds
        camera.images.publish(depth_image(time.time(), camera.frame, camera.wall(1.02)))
    mapper.process.send_signal(signal.SIGCONT)
    map_wall(peer, mapper, camera, 2.02)
    mapper.wait_for_log(r"image_raw has lost \d+ of \d+ messages.*reliable")
    assert mapper.stop() == 0
    counts = mapper.counts(camera.topic)
    assert counts["lost"] > 1000
    assert counts["lost"] + counts["received"] >= 3000


def test_malformed_messages_are_reported_and_passed_over(start, peer):
    mapper, camera = start(), Camera(peer)
    tf = peer.publisher(TFMessage, "/tf")
    map_wall(peer, mapper, camera, 1.02)
    wait_until(tf.get_subscription_count, "a listener to /tf")

    def image(**changes):
        message = depth_image(time.time(), camera.frame, camera.wall(3.02))
        for field, value in changes.items():
            setattr(message, field, value)
        return serialize_message(message)

    bad = [
        image()[:1000],
        image()[:8],
        image(height=4800),
        image(data=b"1234"),
        image(encoding="\x1b[2J"),
    ]
    for message in bad:
        camera.images.publish(message)
    tf.publish(b"\0\1\0\0\xff\xff\xff\x7f")
    tf.publish(transform(time.time(), "map", "door", (float("nan"), 0, 0)))

    mapper.wait_for_log("image_raw has messages that cannot be used")
    mapper.wait_for_log("/tf has messages that cannot be used")
    map_wall(peer, mapper, camera, 2.02)
    assert not has_wall(occupied(peer, mapper), 3.02)
    assert mapper.stop() == 0
    assert mapper.counts(camera.topic)["bad"] == len(bad)
    assert "\x1b[2J" not in mapper.log


class Drive:
    """A camera that /tf places, on a clock of its own."""

    def __init__(self, peer):
        self.camera = Camera(peer, position=None)
        self.tf = peer.publisher(TFMessage, "/tf")
        self.seconds = 100.0

    def until(self, condition, *, y=0.0, x=2.02, has_tf=True):
        def step():
            self.seconds += 0.05
            if has_tf:
                place = (0, y, 1), LOOKING_ALONG_X
                self.tf.publish(transform(self.seconds, "odom", self.camera.frame, *place))
            self.camera.show(self.camera.wall(x), self.seconds)
            return condition()

        wait_until(step, "the drive's end")


def test_a_looping_bag_is_reported_and_mapped_with_its_new_poses(start, peer):
    mapper, drive = start(), Drive(peer)
    drive.until(lambda: drive.seconds > 103 and has_wall(occupied(peer, mapper), 2.02))
    drive.seconds = 100.0
    drive.until(lambda: has_wall(occupied(peer, mapper), 3.02), y=20, x=3.02)
    mapper.wait_for_log(r"\[WARN\].* back .*same map")
    voxels = occupied(peer, mapper)
    assert has_wall(voxels, 2.02)
    assert np.array_equal(voxels[:, 0] > 2.5, voxels[:, 1] > 10)


def test_missing_tf_is_reported_until_it_comes(start, peer):
    mapper, drive = start(world_frame="odom"), Drive(peer)
    drive.until(lambda: "odom" in mapper.log, x=1.02, has_tf=False)
    mapper.wait_for_log(r"\[WARN\].*odom")
    assert len(occupied(peer, mapper)) == 0
    drive.until(lambda: has_wall(occupied(peer, mapper), 2.02))


def test_tf_that_stops_is_reported_and_no_pose_is_guessed(start, peer):
    mapper, drive = start(), Drive(peer)
    drive.until(lambda: has_wall(occupied(peer, mapper), 2.02))
    drive.seconds += 1
    end = drive.seconds + 2
    drive.until(lambda: drive.seconds > end, x=3.02, has_tf=False)
    mapper.wait_for_log(r"\[WARN\].*image_raw.*(pose|tf)")
    assert not has_wall(occupied(peer, mapper), 3.02)
    assert mapper.stop() == 0
    assert mapper.counts(drive.camera.topic)["unposed"] >= 39


def test_a_node_in_a_namespace_keeps_to_its_own_robot(start, peer):
    mapper = start("-r", "__ns:=/one", "-r", "/tf_static:=tf_static")
    own, other = Camera(peer, "/one/camera", None), Camera(peer, "/one2/camera", None)
    for topic, height in ("/one/tf_static", 5), ("/tf_static", 0):
        place = transform(0, "map", own.frame, (0, 0, height), LOOKING_ALONG_X)
        peer.publisher(TFMessage, topic, LATCHED).publish(place)
    map_wall(peer, mapper, own, 2.02, "/one/voxrig")
    assert abs(occupied(peer, mapper, "/one/voxrig")[:, 2].mean() - 5) < 0.05
    assert not subscriptions(peer, other.topic) and not subscriptions(peer, "/tf_static")
    peer.call(Empty, "/one/voxrig/reset")


def test_cloud_in_names_the_sensor_as_for_octomap_server(start, peer):
    mapper = start("-r", "cloud_in:=/lidar/points", "-r", "__node:=octomap_server")
    camera, clouds = Camera(peer), peer.publisher(PointCloud2, "/lidar/points")
    mounting = peer.publisher(TFMessage, "/tf_static", LATCHED)
    mounting.publish(transform(0, "map", "lidar", (1, 0, 0)))

    def step():
        clouds.publish(point_cloud(time.time(), "lidar", wall_points(2.02)))
        return has_wall(occupied(peer, mapper, "/octomap_server"), 3.02)

    camera.show_until(camera.wall(1.02), step, "the lidar's wall")
    assert not has_wall(occupied(peer, mapper, "/octomap_server"), 1.02)


def test_a_simulated_camera_may_be_stamped_with_its_link(start, peer):
    mapper, camera = start(axes="ros"), Camera(peer, position=None)
    peer.publisher(TFMessage, "/tf_static", LATCHED).publish(
        transform(0, "map", camera.frame, (0, 0, 1))
    )
    map_wall(peer, mapper, camera, 2.02)


def test_a_robots_own_tf_that_is_not_remapped_is_told(start, peer):
    peer.publisher(TFMessage, "/robot1/tf")
    start("-r", "__ns:=/robot1").wait_for_log("WARN.*not from /robot1/tf; .* -r /tf:=tf")
