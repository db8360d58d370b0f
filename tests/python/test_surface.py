"""Meshes and pictures of the simulated sphere, whose truth is known."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import command, saved

import voxrig

SIM = voxrig.Simulator(scene="sphere", shape=(120, 160), colour_shape=(150, 180), device="cpu")
CENTRE, VOXEL = np.full(3, 0.03), 0.04
TIMES = np.arange(40) / 5


def add_frame(world, time, put=np.asarray, shift=0):
    pose = SIM.pose(time)
    pose[:3, 3] += shift
    colour = {"colour_intrinsics": SIM.colour_camera, "colour_pose": pose @ SIM.colour_mounting}
    depth = put(SIM.depth(time, exact=True))
    world.add_depth(depth, SIM.camera, pose, colour=put(SIM.colour(time)), **colour)


@pytest.fixture(scope="module")
def sphere():
    world = voxrig.Map(VOXEL, surface=True)
    for time in TIMES:
        add_frame(world, time)
    return world


def test_the_mesh_is_the_closed_sphere(arrays, sphere):
    mesh = voxrig.Mesh(*map(arrays.get, sphere.mesh(like=arrays.put([0]))))
    assert abs(SIM.distance(mesh.vertices)).max() < VOXEL / 4
    assert np.sum(mesh.normals * (mesh.vertices - CENTRE) / 0.5, axis=1).min() > 0.9
    assert len(mesh.vertices) - len(mesh.triangles) / 2 == 2  # Euler's rule
    volume = np.linalg.det((mesh.vertices - CENTRE)[mesh.triangles]).sum() / 6
    assert volume == pytest.approx(np.pi / 6, rel=0.03)
    assert mesh.is_coloured.all() and (mesh.colours[:, 0] > mesh.colours[:, 2]).all()


def test_rendering_shows_what_the_camera_saw(arrays, sphere):
    images = sphere.render_surface(SIM.camera, SIM.pose(1.1), like=arrays.put([0]))
    depth, normals, colour = map(arrays.get, images)
    truth = SIM.depth(1.1, dtype="float32", exact=True)
    middle = (truth > 0) & (truth < truth[truth > 0].min() + 0.2)
    assert_allclose(depth[middle], truth[middle], atol=VOXEL / 2)
    outwards = (voxrig.deproject(truth, SIM.camera, SIM.pose(1.1)) - CENTRE) / 0.5
    assert_allclose(normals[middle], outwards[middle], atol=0.2)
    assert np.mean(abs(colour - SIM.colour(1.1, aligned=True).astype(int))[middle]) < 8
    assert np.isinf(depth[0, 0]) and np.isnan(normals[0, 0]).all() and not colour[0, 0].any()


def test_pieces_add_up_to_the_whole(arrays):
    world = voxrig.Map(VOXEL, surface=True)
    watch, pieces = world.watch_mesh(), {}
    for time in TIMES[:4]:
        add_frame(world, time, arrays.put)
        pieces |= watch.update()
    world.clear_box([-9, -9, -9], [9, 0, 9])
    pieces |= watch.update()
    assert None in pieces.values() and watch.update() == {}
    corners = [piece.vertices[piece.triangles] for _, piece in sorted(pieces.items()) if piece]
    whole = world.mesh()
    assert_array_equal(np.concatenate(corners), whole.vertices[whole.triangles])


def test_far_vertices_keep_their_digits(arrays):
    world = voxrig.Map(VOXEL, surface=True)
    add_frame(world, 0, shift=500_000)
    vertices = arrays.get(world.mesh(like=arrays.put([0])).vertices)
    assert np.median(abs(SIM.distance(vertices - 500_000))) < VOXEL / 8


def test_coloured_points(arrays):
    points = voxrig.deproject(SIM.depth(0, exact=True), SIM.camera)
    world = voxrig.Map(VOXEL, surface=True)
    teal = np.full(points.shape, [0, 128, 120], "uint8")
    world.add_points(arrays.put(points), SIM.pose(0), colour=arrays.put(teal))
    mesh = world.mesh()
    assert mesh.is_coloured.sum() > 100
    assert (mesh.colours[mesh.is_coloured] == [0, 128, 120]).all()
    with pytest.raises(voxrig.ArgumentError, match="uint8"):
        world.add_points(points, colour=teal / 255)


def test_copies_and_files_keep_the_surface(sphere, tmp_path):
    sphere.save(tmp_path / "sphere.vxm")
    mesh = sphere.mesh()
    others = copy.copy(sphere), pickle.loads(pickle.dumps(sphere))
    for other in *others, voxrig.Map.load(tmp_path / "sphere.vxm"):
        for part, expected in zip(other.mesh(), mesh, strict=True):
            assert_array_equal(part, expected)

    sphere.save_mesh(tmp_path / "sphere.stl")
    facet = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    facets = np.frombuffer((tmp_path / "sphere.stl").read_bytes(), facet, offset=84)
    assert_array_equal(facets["corners"], mesh.vertices[mesh.triangles])


def test_what_has_no_surface_says_so(tmp_path):
    plain, empty = voxrig.Map(), voxrig.Map(surface=True)
    for call in plain.mesh, plain.watch_mesh, lambda: plain.render_surface(SIM.camera):
        with pytest.raises(voxrig.ArgumentError, match="surface=True"):
            call()
    assert empty.mesh().vertices.shape == empty.mesh().triangles.shape == (0, 3)
    with pytest.raises(voxrig.Error):
        empty.save_mesh(tmp_path / "empty.ply")
    with pytest.raises(voxrig.ArgumentError, match="180x150"):
        empty.add_depth(SIM.depth(0), SIM.camera, colour=SIM.colour(0))
    assert empty.stats().frames == 0 and not list(tmp_path.iterdir())


def test_a_rig_takes_colour_from_its_own_camera(arrays):
    by_hand = voxrig.Map(VOXEL, surface=True)
    beside = {"colour_intrinsics": SIM.colour_camera, "colour_mounting": SIM.colour_mounting}
    with voxrig.Rig(voxrig.Map(VOXEL, surface=True), replay=True) as rig:
        camera = rig.join(SIM.camera, **beside)
        for time in TIMES[:3]:
            add_frame(by_hand, time)
            depth, colour = SIM.depth(time, exact=True), arrays.put(SIM.colour(time))
            camera.push(arrays.put(depth), time, SIM.pose(time), colour=colour)
    assert by_hand.mesh().is_coloured.mean() > 0.8
    assert_allclose(rig.map.mesh().colours, by_hand.mesh().colours, atol=1)


def test_a_coloured_recording_gives_the_commands_mesh(tmp_path):
    SIM.record(tmp_path / "ball", frames=4)
    folder = tmp_path / "ball/depth0"
    outputs = "-o", tmp_path / "command.vxm", "--mesh", tmp_path / "command.ply"
    command("map", folder, "--voxel", VOXEL, *outputs)
    played, by_hand, plain = (voxrig.Map(VOXEL, surface=True) for _ in range(3))
    played.add_recording(folder)
    played.save_mesh(tmp_path / "python.ply")
    assert (tmp_path / "python.ply").read_bytes() == (tmp_path / "command.ply").read_bytes()
    assert saved(played, tmp_path) == (tmp_path / "command.vxm").read_bytes()

    for seen in voxrig.Recording(folder):
        assert_array_equal(seen.colour, SIM.colour(seen.time))
        colour = {"colour_intrinsics": seen.colour_intrinsics, "colour_pose": seen.colour_pose}
        frame = seen.depth, seen.camera, seen.pose
        by_hand.add_depth(*frame, depth_scale=seen.depth_scale, colour=seen.colour, **colour)
    assert saved(by_hand, tmp_path) == saved(played, tmp_path)

    plain.add_recording(folder, no_colour=True)
    assert played.mesh().is_coloured.mean() > 0.8 and not plain.mesh().is_coloured.any()
    assert next(iter(voxrig.Recording(folder, no_colour=True))).colour is None
