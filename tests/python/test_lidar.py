"""Scans in files, from the simulator that knows what they hold."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import mapped_by_command, saved

import voxrig

STREET = voxrig.Simulator(scene="street", beams=16, columns=200, device="cpu")


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "drive"
    STREET.record(folder, frames=4, scan={"exact": True})
    return folder


def test_a_file_holds_its_sweep(drive):
    cloud = voxrig.read_cloud(sorted((drive / "lidar0/scans").iterdir())[1])
    points, times = STREET.scan(0.1, exact=True)
    returned = ~np.isnan(points[:, 0])
    assert_array_equal(cloud.points, points[returned])
    assert_array_equal(cloud.times, times[returned])
    assert cloud.colour is None


def test_far_points_keep_their_digits(tmp_path):
    fields = [f"double {axis}" for axis in "xyz"] + ["uchar red", "uchar green", "uchar blue"]
    header = "ply\nformat ascii 1.0\nelement vertex 1\n" + "".join(
        f"property {f}\n" for f in fields
    )
    (tmp_path / "utm.ply").write_text(header + "end_header\n500000.123 5400000.456 7.5 1 2 3\n")
    cloud = voxrig.read_cloud(tmp_path / "utm.ply")
    assert abs(cloud.points - [500000.123, 5400000.456, 7.5]).max() < 1e-3
    assert cloud.colour.tolist() == [[1, 2, 3]]
    (tmp_path / "cut.ply").write_text(header)
    with pytest.raises(voxrig.FormatError, match="cut.ply"):
        voxrig.read_cloud(tmp_path / "cut.ply")


def test_a_drive_maps_as_the_command_does_and_lies_on_the_street(drive, tmp_path):
    world = voxrig.Map()
    world.add_recording(drive / "rig.yaml")
    assert saved(world, tmp_path) == mapped_by_command(tmp_path, drive / "rig.yaml")
    centres = (world.occupied() + 0.5) * world.voxel
    assert len(centres) > 3000
    assert abs(STREET.distance(centres)).max() < world.voxel * 3**0.5 / 2 + 0.01


def test_scans_alone_choose_the_voxel_and_say_so(drive, tmp_path, caplog):
    world = voxrig.Map()
    world.add_recording(drive / "lidar0")
    assert world.voxel > 0.05 and "voxel" in caplog.text
    assert saved(world, tmp_path) == mapped_by_command(tmp_path, drive / "lidar0")


def test_observations_carry_what_a_rig_needs_to_correct_them(drive, tmp_path):
    recording, played = voxrig.Recording(drive / "lidar0"), voxrig.Map(0.2)
    played.add_recording(recording, max_range=60)
    with voxrig.Rig(voxrig.Map(0.2), replay=True) as rig:
        lidar = rig.join_lidar(max_range=60)
        for seen in recording:
            lidar.push(seen.points, seen.time, seen.pose, times=seen.times, motion=seen.motion)
    assert saved(rig.map, tmp_path) == saved(played, tmp_path)
