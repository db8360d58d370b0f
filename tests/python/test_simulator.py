import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import command

import voxrig

SIM = voxrig.Simulator(shape=(60, 80), cameras=2, seed=4)


def test_exact_depth_lies_on_the_true_surfaces(arrays):
    depth = SIM.depth(1, camera=1, dtype="float32", exact=True, like=arrays.put([0]))
    points = arrays.get(voxrig.deproject(depth, SIM.camera, SIM.pose(1, camera=1)))
    assert_allclose(SIM.distance(points, time=1), 0, atol=1e-4)
    assert np.mean(SIM.truth(1, voxel=0.1).query_points(points) > 0) > 0.99


def test_noise_follows_the_seed_and_zero_turns_it_off():
    assert_array_equal(SIM.depth(0, noise=0, dropouts=0, speckle=0), SIM.depth(0, exact=True))
    assert np.mean(SIM.depth(0, dropouts=0.5) == 0) == pytest.approx(0.5, abs=0.03)
    other = voxrig.Simulator(shape=(60, 80), cameras=2, seed=5)
    assert (other.depth(0) != SIM.depth(0)).mean() > 0.5


def test_a_pair_has_the_true_disparity():
    disparity = voxrig.stereo(*SIM.stereo(0), disparities=16)
    truth = SIM.camera.fx * SIM.baseline / SIM.depth(0, dtype="float32", exact=True)
    assert np.median(abs(disparity - truth)) < 0.5


def test_refusals():
    with pytest.raises(voxrig.ArgumentError, match="no camera 2"):
        SIM.depth(0, camera=2)
    with pytest.raises(voxrig.ArgumentError, match="noise is -1"):
        SIM.depth(0, noise=-1)
    with pytest.raises(voxrig.ArgumentError, match="seed is -1"):
        voxrig.Simulator(seed=-1)


def test_a_sweep_lies_on_the_street_at_its_points_times(arrays):
    street = voxrig.Simulator(scene="street", speed=20, beams=8, columns=50)
    points, times = map(arrays.get, street.scan(30, exact=True, like=arrays.put([0])))
    poses = np.array([street.lidar_pose(30 + float(time)) for time in times])
    placed = np.einsum("nij,nj->ni", poses[:, :3, :3], points) + poses[:, :3, 3]
    returned = ~np.isnan(points[:, 0])
    assert returned.sum() > 300 and poses[0, 0, 3] == 600
    assert_allclose(street.distance(placed[returned]), 0, atol=2e-4)


def test_colour_has_its_own_camera():
    sphere = voxrig.Simulator(scene="sphere", shape=(30, 40), colour_shape=(45, 60))
    assert sphere.colour(1).shape == (45, 60, 3) and sphere.colour_mounting[0, 3] == 0.05
    is_sky = (sphere.colour(1, noise=0, aligned=True) == [160, 195, 240]).all(axis=-1)
    assert_array_equal(is_sky, sphere.depth(1, exact=True) == 0)


def test_a_data_set_is_the_commands(tmp_path):
    street = voxrig.Simulator(scene="street", cameras=2, shape=(24, 32), beams=4, columns=30)
    street.record(tmp_path / "python", frames=2, stereo=1, scan={"noise": 0})
    flags = "--scene street --cameras 2 --size 32x24 --beams 4 --columns 30 --range-noise 0"
    command("simulate", "-o", tmp_path / "command", "--frames", 2, "--stereo", 1, *flags.split())
    ours, theirs = (
        {file.relative_to(top): file.read_bytes() for file in top.rglob("*.*")}
        for top in (tmp_path / "python", tmp_path / "command")
    )
    assert ours == theirs and len(ours) == 20
