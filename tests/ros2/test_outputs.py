"""What the node publishes, as rclpy's subscribers and OctoMap itself read it."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point
from harness import LATCHED, RELIABLE, Mapper, voxrig, wait_until
from map_msgs.msg import OccupancyGridUpdate
from moveit_msgs.msg import PlanningScene
from nav_msgs.msg import OccupancyGrid, Odometry
from octomap_msgs.msg import Octomap
from octomap_msgs.srv import BoundingBoxQuery, GetOctomap
from rclpy.qos import DurabilityPolicy
from room import Robot, rotation
from sensor_msgs.msg import PointCloud2
from sensors import LOOKING_ALONG_X, Camera, point_cloud, transform
from std_srvs.srv import Empty
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray
from voxrig_msgs.srv import ClearBox, SaveMap

ORACLES = Path(__file__).parents[1] / "ros_output"
sys.path.append(str(ORACLES))
import listeners  # noqa: E402

OCTOMAP_LEAVES = [Path(__file__).parents[2] / "build-ros/octomap_leaves"]
VOXEL = 0.1


@pytest.fixture(scope="module", autouse=True)
def build_octomap_leaves():
    source = ORACLES / "octomap_leaves.cpp"
    subprocess.run(["c++", source, "-loctomap", "-loctomath", "-o", *OCTOMAP_LEAVES], check=True)


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """A folder with a simulated room's map, and what the command makes of it."""
    folder = tmp_path_factory.mktemp("room")
    voxrig(
        "simulate", "--cameras", 1, "--stereo", 0, "--rate", 1, "--frames", 8, "-o", folder / "in"
    )
    outputs = [part for kind in "vxm bt ot csv".split() for part in ("-o", folder / f"map.{kind}")]
    voxrig("map", folder / "in/depth0", "--voxel", VOXEL, "--mesh", folder / "mesh.stl", *outputs)
    return folder


def first(messages):
    return wait_until(lambda: messages, "a message")[0]


def voxels_of(octomap):
    leaves = listeners.octomap_leaves(OCTOMAP_LEAVES, octomap)
    return listeners.occupied_voxels(leaves, octomap.resolution)


def cells_of(grid):
    layer = listeners.StaticLayer()
    layer.take(grid)
    return layer.cells()


def shown(arrays):
    viewer = listeners.Viewer()
    for array in list(arrays):
        viewer.take(array)
    return viewer


def clear(peer, low, high):
    box = {"min": Point(x=low, y=-99.0, z=-99.0), "max": Point(x=high, y=99.0, z=99.0)}
    assert peer.call(ClearBox, "/voxrig/clear", **box).success


def subscribe_as_nav2(peer):
    """Grids and updates, in one list as they come."""
    heard = []
    for kind, topic, qos in (
        (OccupancyGridUpdate, "/voxrig/map_updates", RELIABLE),
        (OccupancyGrid, "/voxrig/map", LATCHED),
    ):
        peer.node.create_subscription(kind, topic, lambda message: heard.append(message), qos)
    return heard


def static_layer(heard):
    heard, layer = list(heard), listeners.StaticLayer()
    grids = [i for i, message in enumerate(heard) if isinstance(message, OccupancyGrid)]
    for message in heard[grids[-1] :] if grids else []:
        layer.take(message)
    return layer.cells()


def test_it_stands_in_for_octomap_server(start, peer, room):
    mapper = start(
        "-r",
        "__node:=octomap_server",
        octomap_path=room / "map.vxm",
        frame_id="odom",
        base_frame_id="base_link",
        occupancy_min_z=0.3,
        occupancy_max_z=1.0,
        publish_free_space=True,
        max_depth=16,
        **{"color.r": 1.0, "sensor_model.max_range": -1.0},
    )
    kinds = {
        "octomap_binary": Octomap,
        "octomap_full": Octomap,
        "projected_map": OccupancyGrid,
        "octomap_point_cloud_centers": PointCloud2,
        "occupied_cells_vis_array": MarkerArray,
        "free_cells_vis_array": MarkerArray,
    }
    heard = {name: peer.listen(kind, f"/{name}", LATCHED) for name, kind in kinds.items()}
    occupied = listeners.listed_voxels(room / "map.csv")
    for name, file in ("octomap_binary", "map.bt"), ("octomap_full", "map.ot"):
        for message in first(heard[name]), peer.call(GetOctomap, f"/{name}").map:
            assert (message.header.frame_id, message.id) == ("odom", "OcTree")
            assert message.binary == (file == "map.bt") and voxels_of(message) == occupied
    assert heard["octomap_binary"][0].data.tobytes() == listeners.tree_of(room / "map.bt")

    band = {(x, y, z) for x, y, z in occupied if 3 <= z < 10}
    centres = listeners.cloud_points(first(heard["octomap_point_cloud_centers"]))
    assert len(band) > 500 and listeners.voxels_at(centres, VOXEL) == band
    cells = cells_of(first(heard["projected_map"]))
    assert {place for place in cells if cells[place] == 100} == {(x, y) for x, y, _ in band}
    cubes = np.array(list(shown([first(heard["occupied_cells_vis_array"])]).cubes())) / 1e6
    assert listeners.occupied_voxels(np.pad(cubes, [(0, 0), (0, 1)]), VOXEL) == band
    colour = heard["occupied_cells_vis_array"][0].markers[16].color
    assert (colour.r, colour.g, colour.b, colour.a) == (1, 0, 1, 1)
    free = np.array(list(shown([first(heard["free_cells_vis_array"])]).cubes())) / 1e6
    columns = {
        voxel[:2] for voxel in listeners.occupied_voxels(np.pad(free, [(0, 0), (0, 1)]), VOXEL)
    }
    assert columns | {(x, y) for x, y, _ in band} == set(cells)

    # Cleared voxels are free, and not unknown.
    box = {"min": Point(x=0.01, y=-9.0, z=-9.0), "max": Point(x=9.0, y=9.0, z=9.0)}
    peer.call(BoundingBoxQuery, "/octomap_server/clear_bbox", **box)
    freed = {(x, y): value if x < 0 else 0 for (x, y), value in cells.items()}
    wait_until(lambda: cells_of(heard["projected_map"][-1]) == freed, "free cells")
    left = {voxel for voxel in occupied if voxel[0] < 0}
    assert voxels_of(peer.call(GetOctomap, "/octomap_binary").map) == left

    peer.call(Empty, "/octomap_server/reset")
    wait_until(lambda: not heard["octomap_full"][-1].data, "an empty tree")
    wait_until(lambda: not shown(heard["occupied_cells_vis_array"]).markers, "no cubes")
    assert "parameter" not in mapper.log and "ERROR" not in mapper.log


def test_octomap_servers_parameters_shape_the_map_or_warn(start, peer):
    mapper = start(
        "-r",
        "cloud_in:=/points",
        "-r",
        "__node:=octomap_server",
        resolution=0.2,
        frame_id="world",
        latch=False,
        moving=False,
        point_cloud_max_y=1.0,
        point_cloud_min_z=-0.15,
        filter_ground_plane=True,
        filter_speckles=True,
        **{"sensor_model.min_range": 1.0, "sensor_model.max": 0.9, "ground_filter.angle": 0.1},
    )
    for name in "filter_ground_plane", "filter_speckles", "ground_filter.angle":
        mapper.wait_for_log(f"WARN.* {name} is not supported")
    trees = peer.listen(Octomap, "/octomap_full")
    peer.listen(MarkerArray, "/free_cells_vis_array")
    peer.listen(MarkerArray, "/octomap_server/mesh")
    mapper.wait_for_log("WARN.*is empty without publish_free_space:=true")
    mapper.wait_for_log("WARN.*is empty without surface:=true")
    (endpoint,) = wait_until(lambda: peer.node.get_publishers_info_by_topic("/octomap_full"), "it")
    assert endpoint.qos_profile.durability == DurabilityPolicy.VOLATILE

    clouds, mounting = (
        peer.publisher(PointCloud2, "/points"),
        peer.publisher(TFMessage, "/tf_static", LATCHED),
    )
    mounting.publish(transform(0, "world", "lidar"))

    def is_sure_of_the_far_point():
        far, aside, near, floor = (60.1, 0.1, 0.1), (3.1, 2.1, 0.1), (0, -0.5, 0), (2, -1, -0.18)
        clouds.publish(point_cloud(time.time(), "lidar", np.array([far, aside, near, floor])))
        leaves = listeners.octomap_leaves(OCTOMAP_LEAVES, trees[-1]) if trees else np.zeros((0, 8))
        return np.isclose(leaves[:, 4], np.log(0.9 / 0.1), atol=1e-3).any()

    wait_until(is_sure_of_the_far_point, "a point at 60 m")
    assert trees[-1].header.frame_id == "world" and voxels_of(trees[-1]) == {(300, 0, 0)}


def test_parameters_that_make_no_sense_are_refused_at_the_start(domain, tmp_path):
    for parameters, words in (
        ({"band": [1.0, 0.5]}, "band must be two rising heights"),
        ({"max_slope": 0.3}, "need local_ground"),
        ({"max_depth": 17}, "max_depth is 17"),
        ({"occupancy_min_z": 2.0, "point_cloud_max_z": 1.0}, "leave nothing between them"),
    ):
        mapper = Mapper(tmp_path, **parameters)
        mapper.wait_for_log(words)
        assert mapper.stop() == 1


@pytest.mark.parametrize("options", [{"band": [0.3, 0.9]}, {"local_ground": True}], ids=str)
def test_the_grid_is_the_saved_costmap(start, peer, room, options):
    mapper, heard = start(resume=room / "map.vxm", **options), subscribe_as_nav2(peer)
    for _ in range(2):
        assert peer.call(SaveMap, "/voxrig/save", path="map.yaml").success
        saved = listeners.saved_costmap(mapper.folder / "map.yaml")
        assert set(saved.values()) == {0, 100}
        wait_until(lambda saved=saved: static_layer(heard) == saved, "the saved costmap")
        clear(peer, 0.5, 1.5)


def test_a_person_is_in_the_grid_the_scene_the_slice_and_the_objects(start, peer):
    mapper, camera = start(settle=100.0, min_x_size=20.0, min_y_size=20.0), Camera(peer)
    heard, scenes = subscribe_as_nav2(peer), peer.listen(PlanningScene, "/planning_scene")
    slices = peer.listen(PointCloud2, "/voxrig/distance_slice", LATCHED)
    objects = peer.listen(MarkerArray, "/voxrig/moving_objects")
    room, person = camera.wall(2.02), camera.wall(2.02)
    person[12:36, 24:40] = 1020

    def distance():
        columns = listeners.cloud_columns(slices[-1])
        return columns["intensity"][np.hypot(columns["x"] - 0.825, columns["y"] - 0.025) < 0.01]

    camera.show_until(room, lambda: static_layer(heard).get((20, 0)) == 0, "free space")
    camera.show_until(room, lambda: slices and np.isclose(distance(), 1.2).any(), "the wall")
    camera.show_until(person, lambda: static_layer(heard).get((20, 0)) == 100, "the person")
    camera.show_until(person, lambda: np.isclose(distance(), 0.2).any(), "the slice")
    camera.show_until(
        person,
        lambda: scenes and (20, 0, 20) in voxels_of(scenes[-1].world.octomap.octomap),
        "the scene",
    )
    assert scenes[-1].is_diff and scenes[-1].robot_state.is_diff
    assert scenes[-1].world.octomap.header.frame_id == "map"
    box = camera.show_until(person, lambda: shown(objects).markers.get(("boxes", 0)), "a box")
    assert np.allclose(listeners.xyz([box.pose.position]), [1.025, 0, 1], atol=0.06)

    camera.show_until(room, lambda: static_layer(heard).get((20, 0)) == 0, "the person's going")
    camera.show_until(room, lambda: not shown(objects).markers, "no box")
    assert any(isinstance(message, OccupancyGridUpdate) for message in heard)
    sizes = {(m.info.width, m.info.height) for m in heard if isinstance(m, OccupancyGrid)}
    assert sizes == {(512, 512)}
    mapper.wait_for_log("WARN.*has the robot itself as an obstacle")
    assert "is lower" not in mapper.log


def test_a_grid_that_passes_over_its_sensor_gives_a_warning(start, peer):
    mapper, camera = start(), Camera(peer, position=(0.0, 0.0, 0.0))
    peer.listen(OccupancyGrid, "/voxrig/map", LATCHED)
    camera.show_until(camera.wall(2.02), lambda: "is lower, at 0.00 m" in mapper.log, "a warning")


def test_a_mesh_listener_gets_all_and_then_the_changes(start, peer, room):
    mapper = start(resume=room / "map.vxm", view_period=0.05)
    early = peer.listen(MarkerArray, "/voxrig/mesh")
    assert shown([first(early)]).triangles() == listeners.stl_triangles(room / "mesh.stl")

    clear(peer, 1.0, 9.0)
    assert peer.call(SaveMap, "/voxrig/save", mesh="less.stl").success
    less = listeners.stl_triangles(mapper.folder / "less.stl")
    actions = {marker.action for marker in wait_until(lambda: early[1:], "a change")[0].markers}
    assert listeners.DELETE in actions and listeners.DELETE_ALL not in actions
    assert shown(early).triangles() == less

    late = peer.listen(MarkerArray, "/voxrig/mesh")
    assert shown([first(late)]).triangles() == less


def test_a_topic_is_made_only_while_someone_listens(start, peer):
    """No Octomap can hold this map, so the log tells whether one was tried."""
    mapper, camera = start(), Camera(peer, position=(2000.0, 0.0, 1.0))
    grids = peer.listen(OccupancyGrid, "/voxrig/map", LATCHED)
    reports = peer.listen(DiagnosticArray, "/diagnostics")
    camera.show_until(camera.wall(2.02), lambda: grids and cells_of(grids[-1]), "a wall")
    reports.clear()
    camera.show_until(camera.wall(2.02), lambda: len(reports) > 1, "a second")
    assert "cannot publish" not in mapper.log
    peer.listen(Octomap, "/octomap_binary", LATCHED)
    mapper.wait_for_log("cannot publish /octomap_binary: .* from the origin")
    assert mapper.log.count("cannot publish") == mapper.log.count("cannot publish /octomap_binary")


def test_a_late_listener_gets_the_present_map_and_nothing_twice(start, peer, room):
    start(resume=room / "map.vxm")
    reports, early = peer.listen(DiagnosticArray, "/diagnostics"), []
    topic = "/octomap_binary"
    listening = peer.node.create_subscription(Octomap, topic, lambda m: early.append(m), LATCHED)
    whole = voxels_of(first(early))
    reports.clear()
    wait_until(lambda: len(reports) > 1, "a second")
    assert len(early) == 1

    def publishers():
        return [info.endpoint_gid for info in peer.node.get_publishers_info_by_topic(topic)]

    before = wait_until(publishers, "the publisher")
    peer.node.destroy_subscription(listening)
    wait_until(lambda: before[0] not in publishers(), "the latched message's end")
    clear(peer, 0.01, 9.0)
    late = first(peer.listen(Octomap, topic, LATCHED))
    assert voxels_of(late) == {voxel for voxel in whole if voxel[0] < 0}


def test_diagnostics_count_a_sensors_frames_and_tell_when_it_stops(start, peer):
    start()
    camera, reports = Camera(peer), peer.listen(DiagnosticArray, "/diagnostics")

    def status_if(level):
        statuses = reports[-1].status if reports else []
        found = (s for s in statuses if s.name == f"voxrig: {camera.topic}" and s.level == level)
        return next(found, None)

    status = camera.show_until(camera.wall(2), lambda: status_if(DiagnosticStatus.OK), "mapping")
    counts = {pair.key: float(pair.value) for pair in status.values}
    assert 0 < counts["integrated"] <= counts["received"]
    wait_until(lambda: status_if(DiagnosticStatus.ERROR), "a silent sensor")


@pytest.mark.parametrize("has_odometry", [False, True])
def test_tracking_gives_odometry_and_joins_tf_to_the_map(start, peer, has_odometry):
    """The camera stands still and looks into a corner, while its odometry creeps along x."""
    start(track=True)
    robot, camera = Robot(160, 120, 1, 1, steps=4), Camera(peer, position=None, size=(160, 120))
    heard, transforms = peer.listen(Odometry, "/voxrig/odometry"), peer.listen(TFMessage, "/tf")
    wheels, depth, creep = peer.publisher(TFMessage, "/tf"), robot.depth("back", 1), {}
    mounting = peer.publisher(TFMessage, "/tf_static", LATCHED)
    if has_odometry:
        mounting.publish(transform(0, "base_link", camera.frame, (0, 0, 0), LOOKING_ALONG_X))

    def joined():
        return [t for m in list(transforms) for t in m.transforms if t.header.frame_id == "map"]

    def step():
        seconds = 1000 + len(creep) / 16
        creep[seconds] = 0.002 * len(creep)
        if has_odometry:
            wheels.publish(transform(seconds, "odom", "base_link", (creep[seconds], 0, 0)))
        camera.show(depth, seconds)
        return len(heard) > 30 and len(joined()) > 30

    wait_until(step, "poses")
    first_pose, last = heard[0].pose.pose, heard[-1]
    assert last.header.frame_id == "map" and last.pose.covariance[0] < 0.01
    assert np.allclose(*listeners.xyz([first_pose.position, last.pose.pose.position]), atol=0.01)
    assert np.allclose(listeners.xyz([last.twist.twist.linear]), 0, atol=0.1)

    # Through tf, the body is where the odometry message has it.
    poses = {str(message.header.stamp): message.pose.pose for message in list(heard)}
    join = [each for each in joined() if str(each.header.stamp) in poses][-1]
    assert join.child_frame_id == ("odom" if has_odometry else camera.frame)
    stamp, turn = join.header.stamp, join.transform.rotation
    crept = creep[stamp.sec + stamp.nanosec / 1e9] * has_odometry
    body = rotation((turn.x, turn.y, turn.z, turn.w)) @ [crept, 0, 0]
    body += listeners.xyz([join.transform.translation])[0]
    assert np.allclose(body, listeners.xyz([poses[str(stamp)].position]), atol=1e-6)
