"""rosbags decodes each message, and OctoMap each tree. They must agree with the saved files.

Usage: test_ros_output_peers.py WRITE_MESSAGES OCTOMAP_LEAVES [EMULATOR...]
"""

import colorsys
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import listeners
    import numpy as np
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore
except ImportError as error:
    print(f"skipped: {error}; pip install -r requirements-dev.txt")
    sys.exit(77)

WRITE_MESSAGES, OCTOMAP_LEAVES = ([*sys.argv[3:], program] for program in sys.argv[1:3])
DEFINITIONS = Path(__file__).parents[1] / "ros2" / "messages"
VOXEL = 0.1


def make_store(release):
    store = get_typestore(release)
    for path in DEFINITIONS.glob("*/msg/*.msg"):
        name = str(path.relative_to(DEFINITIONS).with_suffix(""))
        if name not in store.types:
            store.register(get_types_from_msg(path.read_text(), name))
    return store


class Messages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        subprocess.run(WRITE_MESSAGES, cwd=cls.folder, check=True)
        cls.store = make_store(Stores.ROS2_JAZZY)

    def packets(self, name):
        with (self.folder / f"{name}.cdr").open("rb") as file:
            while line := file.readline():
                kind, size = line.decode().split()
                yield kind, file.read(int(size))

    def all_of(self, name):
        return [self.store.deserialize_cdr(data, kind) for kind, data in self.packets(name)]

    def one(self, name):
        (message,) = self.all_of(name)
        return message

    def heard_by(self, listener, name):
        for message in self.all_of(name):
            listener.take(message)
        return listener

    def leaves(self, message, depth=16):
        return listeners.octomap_leaves(OCTOMAP_LEAVES, message, depth)

    def listed(self, name):
        return listeners.listed_voxels(self.folder / f"{name}.csv")

    def test_the_bytes_are_those_that_rosbags_writes_for_each_release(self):
        stores = [get_typestore(Stores.ROS2_HUMBLE), get_typestore(Stores.ROS2_KILTED)]
        names = [path.stem for path in self.folder.glob("*.cdr")]
        self.assertGreater(len(names), 20)
        for name in names:
            for kind, data in self.packets(name):
                message = self.store.deserialize_cdr(data, kind)
                self.assertTrue(self.store.serialize_cdr(message, kind) == data, name)
                for store in (store for store in stores if kind in store.types):
                    self.assertEqual(store.hash_rihs01(kind), self.store.hash_rihs01(kind))

    def test_octomap_reads_the_saved_map_from_both_messages(self):
        for name, file in ("binary", "room.bt"), ("full", "room.ot"):
            message = self.one(name)
            stamp = message.header.stamp
            self.assertEqual((stamp.sec, stamp.nanosec), (1700000000, 250000000))
            self.assertEqual((message.header.frame_id, message.id), ("map", "OcTree"))
            self.assertEqual((message.binary, message.resolution), (name == "binary", VOXEL))
            self.assertTrue(message.data.tobytes() == listeners.tree_of(self.folder / file))
            found = listeners.occupied_voxels(self.leaves(message), VOXEL)
            self.assertEqual(found, self.listed("room"))

    def test_a_crop_keeps_the_voxels_that_reach_into_it(self):
        kept = {
            (x, y, z) for x, y, z in self.listed("room") if x <= 12 and y >= -10 and 3 <= z < 10
        }
        self.assertGreater(len(kept), 100)
        self.assertEqual(listeners.occupied_voxels(self.leaves(self.one("cropped")), VOXEL), kept)

    def test_the_cubes_are_octomaps_leaves(self):
        for name, depth, sign in ("cubes", 16, 1), ("free", 16, -1), ("coarse", 14, 1):
            leaves = self.leaves(self.one("full"), depth)
            markers = self.one(name).markers
            self.assertEqual(
                [(m.ns, m.id, m.type) for m in markers], [("map", i, 6) for i in range(17)]
            )
            cubes = self.heard_by(listeners.Viewer(), name).cubes()
            self.assertEqual(cubes, listeners.cubes_of(leaves[leaves[:, 4] * sign > 0]))
        colour = self.one("free").markers[16].color
        self.assertEqual((colour.r, colour.g, colour.b, colour.a), (1, 0, 1, 0.5))

    def test_heights_go_round_the_colour_wheel(self):
        leaves = self.leaves(self.one("full"))
        low, high = min(leaves[:, 2] - leaves[:, 3] / 2), max(leaves[:, 2] + leaves[:, 3] / 2)
        marker = self.one("cubes").markers[16]
        hues = [0.8 * (high - point.z) / (high - low) for point in marker.points]
        np.testing.assert_allclose(
            [(colour.r, colour.g, colour.b) for colour in marker.colors],
            [colorsys.hsv_to_rgb(hue, 1, 1) for hue in hues],
            atol=1e-6,
        )

    def test_the_centres_are_the_occupied_voxels(self):
        points = listeners.cloud_points(self.one("centres"))
        self.assertEqual(listeners.voxels_at(points, VOXEL), self.listed("room"))
        self.assertEqual(len(points), len(self.listed("room")))
        np.testing.assert_allclose(points / VOXEL % 1, 0.5, atol=1e-4)

    def test_colours_come_only_when_they_are_asked_for(self):
        plain, coloured = self.one("ball_plain"), self.one("ball_full")
        scene = self.one("ball_scene").world.octomap.octomap
        self.assertEqual((plain.id, scene.id, coloured.id), ("OcTree", "OcTree", "ColorOcTree"))
        leaves = self.leaves(coloured)
        self.assertEqual(
            listeners.occupied_voxels(leaves, 0.05),
            listeners.occupied_voxels(self.leaves(plain), 0.05),
        )
        self.assertIn([200, 30, 30], leaves[:, 5:].tolist())
        self.assertIn(
            0xFFC81E1E, listeners.cloud_columns(self.one("ball_centres"))["rgb"].view("<u4")
        )
        for name in "ball_cubes", "ball_mesh":
            colours = [c for marker in self.one(name).markers for c in marker.colors]
            found = np.round([(255 * c.r, 255 * c.g, 255 * c.b, c.a) for c in colours]).tolist()
            self.assertIn([200, 30, 30, 1], found)

    def test_the_grid_is_the_saved_costmap(self):
        for name, file in ("band", "band"), ("ground", "ground"), ("walk_grid", "walk"):
            cells = self.heard_by(listeners.StaticLayer(), name).cells()
            self.assertEqual(set(cells.values()), {0, 100})
            self.assertEqual(cells, listeners.saved_costmap(self.folder / f"{file}.yaml"))
        kinds = [kind.split("/")[-1] for kind, _ in self.packets("walk_grid")]
        self.assertEqual(kinds, ["OccupancyGrid"] + 4 * ["OccupancyGridUpdate"])

    def test_the_slice_has_each_known_cells_distance(self):
        cells = self.heard_by(listeners.StaticLayer(), "walk_grid").cells()
        cloud = self.one("walk_slice")
        places = np.floor(listeners.cloud_points(cloud)[:, :2] / VOXEL)
        self.assertEqual(sorted(map(tuple, places.tolist())), sorted(cells))
        obstacles = np.array([place for place, value in cells.items() if value == 100])
        nearest = np.linalg.norm(places[:, None] - obstacles, axis=2).min(axis=1) * VOXEL
        self.assertGreater(nearest.max(), 0.75)
        found = listeners.cloud_columns(cloud)["intensity"]
        np.testing.assert_allclose(found, np.minimum(nearest, 0.75), atol=1e-6)

    def test_the_scene_is_a_diff_with_the_people_in_it(self):
        scene = self.one("walk_scene")
        self.assertTrue(scene.is_diff and scene.robot_state.is_diff)
        placed = scene.world.octomap
        self.assertEqual((placed.header.frame_id, placed.origin.orientation.w), ("world", 1))
        self.assertGreater(len(self.listed("moving") - self.listed("walk")), 20)
        found = listeners.occupied_voxels(self.leaves(placed.octomap), VOXEL)
        self.assertEqual(found, self.listed("walk") | self.listed("moving"))

    def test_an_empty_map_clears_each_listener(self):
        self.assertEqual(len(self.one("empty_binary").data), 0)
        leaves = self.leaves(self.one("empty_scene").world.octomap.octomap)
        self.assertTrue(len(leaves) == 1 and leaves[0, 4] < 0)
        self.assertEqual(len(listeners.cloud_points(self.one("empty_centres"))), 0)
        viewer = self.heard_by(self.heard_by(listeners.Viewer(), "cubes"), "empty_cubes")
        self.assertEqual(viewer.markers, {})
        self.assertEqual(self.heard_by(listeners.StaticLayer(), "empty_grid").cells(), {})

    def test_the_meshs_changes_add_up_to_the_saved_mesh(self):
        actions = [
            {marker.action for marker in array.markers} for array in self.all_of("walk_mesh")
        ]
        self.assertEqual([listeners.DELETE_ALL in each for each in actions], [True] + 4 * [False])
        self.assertIn(listeners.DELETE, actions[-1])
        triangles = self.heard_by(listeners.Viewer(), "walk_mesh").triangles()
        self.assertGreater(len(triangles), 1000)
        self.assertEqual(triangles, listeners.stl_triangles(self.folder / "walk.stl"))

    def test_moving_objects_have_boxes_and_velocities(self):
        groups = np.fromfile(self.folder / "groups.f64").reshape(-1, 3, 3)
        markers = self.heard_by(listeners.Viewer(), "walk_objects").markers
        self.assertEqual(len(markers), 2 * len(groups))
        self.assertGreater(np.linalg.norm(groups[0, 2]), 0.5)
        for number, (low, high, velocity) in enumerate(groups):
            box, arrow = markers["boxes", number], markers["velocities", number]
            self.assertEqual((box.type, arrow.type), (1, 0))
            found = listeners.xyz([box.pose.position, box.scale, *arrow.points])
            np.testing.assert_allclose(found, [(low + high) / 2, high - low, [0, 0, 0], velocity])

    def test_odometry_has_the_bodys_own_velocity(self):
        moving, lost = self.all_of("odometry")
        self.assertEqual((moving.header.frame_id, moving.child_frame_id), ("map", "base_link"))
        self.assertEqual((moving.header.stamp.sec, moving.header.stamp.nanosec), (5, 500000000))
        pose, twist = moving.pose.pose, moving.twist.twist
        np.testing.assert_allclose(
            listeners.xyz([pose.position, pose.orientation, twist.linear, twist.angular]),
            [[3, 1, 0], [0, 0, 0.5**0.5], [2, 0, 0], [0, 0, 0.2]],
            atol=1e-12,
        )
        np.testing.assert_allclose(moving.pose.covariance, np.eye(6).ravel() * 1e-4)
        np.testing.assert_allclose(lost.pose.covariance, np.eye(6).ravel() * 1e6)
        np.testing.assert_allclose(lost.twist.covariance, np.eye(6).ravel() * 1e6)

    def test_tf_joins_the_top_of_the_tree_to_the_map(self):
        (joined,) = self.one("tf").transforms
        self.assertEqual((joined.header.frame_id, joined.child_frame_id), ("map", "odom"))
        np.testing.assert_allclose(
            listeners.xyz([joined.transform.translation, joined.transform.rotation]),
            [[3, 0, 0], [0, 0, np.sin(np.pi / 4 - 0.05)]],
        )

    def test_diagnostics_have_each_sensors_counts_and_trouble(self):
        statuses = self.one("diagnostics").status
        self.assertEqual(
            [(status.name.removeprefix("voxrig: "), status.level) for status in statuses],
            [("map", 0), ("/depth", 0), ("/scan", 1), ("/rear", 2)],
        )
        depth, scan = ({pair.key: pair.value for pair in each.values} for each in statuses[1:3])
        self.assertEqual(
            (depth["received"], depth["rate"], scan["lost"]), ("5000000000", "30.0", "3")
        )
        self.assertRegex(statuses[2].message, "^lost .+ frames$")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
