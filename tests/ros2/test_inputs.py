"""Each kind of input, through the node, in messages that rclpy serialises."""

import array
import struct
import time
import zlib

import numpy as np
from geometry_msgs.msg import PoseStamped
from harness import LATCHED, occupied, wait_until
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, JointState, LaserScan, PointCloud2
from sensors import LOOKING_ALONG_X, Camera, camera_info, has_wall, header, map_wall, transform
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from voxrig_msgs.srv import SaveMap


def mount(peer, parent, child, *place):
    peer.publisher(TFMessage, "/tf_static", LATCHED).publish(transform(0, parent, child, *place))


def picture(seconds, frame, pixels):
    return Image(
        header=header(seconds, frame),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding="rgb8" if pixels.ndim == 3 else "mono8",
        step=pixels[0].size,
        data=array.array("B", pixels.tobytes()),
    )


def compressed_depth(seconds, frame, millimetres):
    def chunk(kind, data):
        checked = kind + data
        return struct.pack(">I", len(data)) + checked + struct.pack(">I", zlib.crc32(checked))

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in millimetres)
    shape = struct.pack(">IIBBBBB", *millimetres.shape[::-1], 16, 0, 0, 0, 0)
    png = chunk(b"IHDR", shape) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return CompressedImage(
        header=header(seconds, frame),
        format="16UC1; compressedDepth png",
        data=array.array("B", bytes(12) + b"\x89PNG\r\n\x1a\n" + png),
    )


def test_a_drivers_other_topics_are_left_alone(start, peer):
    camera = Camera(peer)
    others = [
        peer.publisher(CompressedImage, f"{camera.topic}/compressedDepth"),
        peer.publisher(Image, "/camera/aligned_depth_to_color/image_raw"),
        peer.publisher(Image, "/camera/color/image_raw"),
        peer.publisher(PointCloud2, "/camera/depth/color/points"),
    ]
    mapper = start()
    map_wall(peer, mapper, camera, 2.02)
    camera.show_until(
        camera.wall(2.02),
        lambda: not any(other.get_subscription_count() for other in others),
        "the others to have no listener",
    )


def test_compressed_depth_that_changes_its_size_with_colour(start, peer):
    mapper, frame = start(surface=True, moving=False), "optical"
    mount(peer, "map", frame, (0, 0, 1), LOOKING_ALONG_X)
    depths = peer.publisher(CompressedImage, "/camera/depth/image_raw/compressedDepth")
    colours = peer.publisher(Image, "/camera/color/image_raw")
    infos = [peer.publisher(CameraInfo, f"/camera/{of}/camera_info") for of in ("depth", "color")]

    def show(width, x):
        now, height = time.time(), width * 3 // 4
        infos[0].publish(camera_info(now, frame, width, height, width / 2))
        infos[1].publish(camera_info(now, frame, 64, 48, 32))
        depths.publish(compressed_depth(now, frame, np.full((height, width), round(1000 * x))))
        colours.publish(picture(now, frame, np.full((48, 64, 3), (200, 40, 10), np.uint8)))
        return has_wall(occupied(peer, mapper), x)

    def is_red():
        show(96, 2.02)
        if not peer.call(SaveMap, "/voxrig/save", mesh="wall.obj").success:
            return False
        lines = (mapper.folder / "wall.obj").read_text().splitlines()
        vertices = np.array([line.split()[1:] for line in lines if line.startswith("v ")], float)
        return np.allclose(255 * np.median(vertices[:, 3:], axis=0), (200, 40, 10), atol=2)

    wait_until(lambda: show(64, 1.02), "the first wall")
    wait_until(lambda: show(96, 2.02), "the second wall")
    wait_until(is_red, "colour")


def test_a_stereo_pair(start, peer):
    mapper, frame = start(disparities=32), "left_optical"
    mount(peer, "map", frame, (0, 0, 1), LOOKING_ALONG_X)
    width, height, focal, disparity, x = 160, 120, 80, 8, 2.02
    texture = np.random.default_rng(1).integers(0, 256, (height, width + disparity), np.uint8)
    views = {"left": texture[:, :width], "right": texture[:, disparity:]}
    images = {side: peer.publisher(Image, f"/stereo/{side}/image_rect") for side in views}
    infos = {side: peer.publisher(CameraInfo, f"/stereo/{side}/camera_info") for side in views}

    def show():
        now = time.time()
        for side, pixels in views.items():
            info = camera_info(now, frame, width, height, focal)
            info.p[3] = -disparity * x * (side == "right")
            infos[side].publish(info)
            images[side].publish(picture(now, frame, pixels))
        return has_wall(occupied(peer, mapper), x)

    wait_until(show, "the wall")
    assert abs(np.median(occupied(peer, mapper)[:, 0]) - x) < 0.05


def test_a_laser_scan_that_odometry_places(start, peer):
    mount(peer, "base_link", "laser", (0, 0, 0.32))
    scans, odometry = peer.publisher(LaserScan, "/scan"), peer.publisher(Odometry, "/odom")
    mapper = start()

    def show():
        now = time.time()
        pose = Odometry(header=header(now, "odom"), child_frame_id="base_link")
        pose.pose.pose.position.x = 10.0
        odometry.publish(pose)
        scan = LaserScan(header=header(now, "laser"), angle_increment=0.01, range_max=9.0)
        scan.ranges = [2.0] * 628
        scans.publish(scan)
        voxels = occupied(peer, mapper)
        return [voxels] if len(voxels) > 100 and voxels[:, 0].min() > 5 else None

    (voxels,) = wait_until(show, "the ring")
    assert np.allclose(np.hypot(voxels[:, 0] - 10, voxels[:, 1]), 2, atol=0.04)
    assert np.allclose(voxels[:, 2], 0.325)


def test_the_robots_description_keeps_its_arm_out(start, peer):
    urdf = """<robot name="r"><link name="map"/>
      <link name="hand"><collision><geometry><box size="0.4 1 1"/></geometry></collision></link>
      <joint name="slide" type="prismatic"><parent link="map"/><child link="hand"/>
        <origin xyz="2 0 1"/><axis xyz="0 1 0"/></joint></robot>"""
    peer.publisher(String, "/robot_description", LATCHED).publish(String(data=urdf))
    joints, camera = peer.publisher(JointState, "/joint_states"), Camera(peer)
    mapper = start(robot_topic="/robot_description", moving=False)

    def has_hole():
        joints.publish(JointState(header=header(time.time(), ""), name=["slide"], position=[0.7]))
        voxels = occupied(peer, mapper)
        in_hand = (abs(voxels[:, 1] - 0.7) < 0.45) & (abs(voxels[:, 2] - 1) < 0.45)
        return has_wall(voxels, 2.02) and not in_hand.any()

    camera.show_until(camera.wall(2.02), has_hole, "a wall with a hole where the hand is")


def test_a_corrected_path_rebuilds_the_map(start, peer):
    mapper, camera = start(path_topic="/path", world_frame="map"), Camera(peer, position=None)
    mount(peer, "base_link", camera.frame, (0, 0, 1), LOOKING_ALONG_X)
    tf, paths = peer.publisher(TFMessage, "/tf"), peer.publisher(PathMessage, "/path")
    path = PathMessage(header=header(0, "map"))

    def drive():
        seconds, y = 100 + 0.1 * len(path.poses), 0.02 * len(path.poses)
        tf.publish(transform(seconds, "map", "base_link", (0, y, 0)))
        camera.show(camera.wall(2.02), seconds)
        path.poses.append(PoseStamped(header=header(seconds, "map")))
        path.poses[-1].pose.position.x, path.poses[-1].pose.position.y = 1.0, y
        return has_wall(occupied(peer, mapper), 2.02)

    def correct():
        paths.publish(path)
        voxels = occupied(peer, mapper)
        return has_wall(voxels, 3.02) and not has_wall(voxels, 2.02)

    wait_until(drive, "the wall")
    wait_until(correct, "the wall to move by a metre")
