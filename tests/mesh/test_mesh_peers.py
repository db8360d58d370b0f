"""Open3D and trimesh must find in each mesh file the ball that was written.

Usage: test_mesh_peers.py COMMAND_OF_WRITE_BALL...
"""

import json
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import numpy as np
    import open3d
    import trimesh
except ImportError as error:
    print(f"skipped: {error}; pip install -r requirements-dev.txt")
    sys.exit(77)

WRITE_BALL = sys.argv[1:]
VOXEL, RADIUS = 0.02, 0.2
FAR = 10_000_000  # blocks, so 1,600 km and more
UPS = {1: [1, 0, 0], 2: [0, 1, 0], 3: [0, 0, 1], 4: [-1, 0, 0], 5: [0, -1, 0], 6: [0, 0, -1]}


def corner_of(first):
    return np.array([1, 2, -3]) * first * 8 * VOXEL


def centre_of(first):
    return corner_of(first) + np.array([15, 16, 17]) * VOXEL


def colours_at(points):
    """The ball is redder along x and greener along y."""
    colours = 8 * (points / VOXEL - 0.5)
    colours[:, 2] = 40
    return colours


def from_linear(light):
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


class MeshPeers(unittest.TestCase):
    def write(self, extension, first=1, up=0):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        path = Path(folder.name, f"ball{extension}")
        subprocess.run([*WRITE_BALL, str(first), str(up), path], check=True)
        return path

    def assert_ball(self, vertices, triangles, centre):
        ball = trimesh.Trimesh(np.asarray(vertices) - centre, np.asarray(triangles))
        self.assertTrue(ball.is_watertight and ball.is_winding_consistent)
        self.assertEqual(ball.euler_number, 2)
        self.assertLess(abs(np.linalg.norm(ball.vertices, axis=1) - RADIUS).max(), VOXEL / 50)
        self.assertAlmostEqual(ball.volume / (4 / 3 * np.pi * RADIUS**3), 1, delta=0.01)

    def assert_outward(self, points, normals):
        self.assertGreater(((points - centre_of(1)) / RADIUS * normals).sum(axis=1).min(), 0.99)

    def assert_coloured(self, points, colours):
        self.assertLess(abs(colours - colours_at(points - corner_of(1))).max(), 0.6)

    def test_open3d(self):
        for extension in ".ply", ".glb", ".obj", ".stl":
            with self.subTest(extension):
                mesh = open3d.io.read_triangle_mesh(self.write(extension))
                points = np.asarray(mesh.vertices)
                self.assert_ball(points, mesh.triangles, centre_of(1))
                self.assert_outward(points, np.asarray(mesh.vertex_normals))
                if extension == ".stl":
                    continue
                self.assertTrue(mesh.is_edge_manifold(allow_boundary_edges=False))
                self.assertTrue(mesh.is_vertex_manifold())
                levels = np.asarray(mesh.vertex_colors)
                colours = from_linear(levels) if extension == ".glb" else 255 * levels
                self.assert_coloured(points, colours)

    def test_trimesh(self):
        for extension in ".ply", ".glb", ".obj", ".stl":
            with self.subTest(extension):
                mesh = trimesh.load_mesh(self.write(extension), process=False)
                self.assert_ball(mesh.vertices, mesh.faces, centre_of(1))
                if extension in (".ply", ".obj"):
                    self.assertTrue(mesh.is_watertight)
                    self.assert_coloured(mesh.vertices, mesh.visual.vertex_colors[:, :3])

    def test_a_far_ball_is_not_rounded(self):
        for extension in ".ply", ".glb", ".obj", ".stl":
            with self.subTest(extension):
                path = self.write(extension, FAR)
                mesh = trimesh.load_mesh(path, process=False)
                origin = np.zeros(3)
                if extension == ".stl":
                    origin = np.array(path.read_bytes()[:80].rstrip(b"\0").split()[-3:], float)
                self.assert_ball(mesh.vertices + origin, mesh.faces, centre_of(FAR))
        mesh = open3d.io.read_triangle_mesh(self.write(".ply", FAR))
        self.assert_ball(mesh.vertices, mesh.triangles, centre_of(FAR))

    def test_a_glb_stands_upright(self):
        for up, direction in UPS.items():
            with self.subTest(direction):
                scene = trimesh.load_scene(self.write(".glb", FAR, up))
                turn = scene.graph[scene.graph.nodes_geometry[0]][0][:3, :3]
                np.testing.assert_allclose(turn @ direction, [0, 1, 0], atol=1e-12)
                self.assertAlmostEqual(np.linalg.det(turn), 1)
                mesh = scene.to_mesh()
                self.assert_ball(mesh.vertices, mesh.faces, turn.round() @ centre_of(FAR))

    def test_a_glb_keeps_the_rules_that_readers_overlook(self):
        data = self.write(".glb").read_bytes()
        magic, version, length, text_bytes, kind = struct.unpack_from("<4sIII4s", data)
        self.assertEqual((magic, version, length, kind), (b"glTF", 2, len(data), b"JSON"))
        self.assertEqual(text_bytes % 4, 0)
        text = json.loads(data[20 : 20 + text_bytes])
        arrays = data[28 + text_bytes :]
        self.assertEqual(struct.unpack_from("<I4s", data, 20 + text_bytes), (len(arrays), b"BIN\0"))
        self.assertEqual(text["buffers"], [{"byteLength": len(arrays)}])

        def read(name):
            accessor = text["accessors"][text["meshes"][0]["primitives"][0]["attributes"][name]]
            start = text["bufferViews"][accessor["bufferView"]]["byteOffset"]
            floats = np.frombuffer(arrays, "<f4", 3 * accessor["count"], start)
            return accessor, floats.reshape(-1, 3)

        accessor, positions = read("POSITION")
        self.assertEqual(accessor["min"], positions.min(axis=0).tolist())
        self.assertEqual(accessor["max"], positions.max(axis=0).tolist())
        np.testing.assert_allclose(np.linalg.norm(read("NORMAL")[1], axis=1), 1, atol=1e-6)
        self.assert_coloured(positions, from_linear(read("COLOR_0")[1]))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
