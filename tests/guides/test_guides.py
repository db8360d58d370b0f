"""Follows each page of docs/guides, and holds its results against the simulator's truth.

Fenced blocks are run. Other commands need a user's own data, so only their flags are checked.
"""

import os
import re
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest

import voxrig

GUIDES = Path(__file__).parents[2] / "docs/guides"
COMMAND = Path(os.environ["VOXRIG_COMMAND"])


def follow(page):
    """Returns the names that its Python has made. No step may fail or warn."""
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.S):
        if language == "python":
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                exec(code, names)
        else:
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0 and "warning" not in done.stderr, code + done.stderr
    return names


def centres(name):
    world = voxrig.Map.load(name)
    return (world.occupied() + 0.5) * world.voxel


def true_places(truth, found):
    return np.array([np.interp(found[:, 0], truth[:, 0], truth[:, axis]) for axis in (1, 2, 3)]).T


def error_in_distance_covered(found, truth):
    """This needs no alignment of the two worlds."""
    ours, true = found[:, 1:4], true_places(truth, found)
    return abs(
        np.linalg.norm(ours - ours[0], axis=1) - np.linalg.norm(true - true[0], axis=1)
    ).max()


def check_mobile_robot(names):
    from_surfaces = voxrig.Simulator(still=True).distance(centres("room.vxm"))
    assert len(from_surfaces) > 30_000 and (from_surfaces > 0.15).mean() < 0.005
    plan = voxrig.read_image("plan.pgm")
    assert 0.5 < (plan == 254).mean() < 0.8 and 0.2 < (plan == 0).mean() < 0.5
    found = np.loadtxt("where.txt")
    errors = found[:, 1:4] - true_places(np.loadtxt("run/lidar0/groundtruth.txt"), found)
    assert len(found) == 20 and abs(errors).max() < 0.1
    assert names["clearance"][0] > 0.1 and names["clearance"][1] < 0


def check_arm(names):
    room_without_arm = voxrig.Simulator(still=True)
    for places in centres("cell.vxm"), (names["live"].occupied() + 0.5) * 0.03:
        in_reach = places[np.linalg.norm(places - [1, 1.4, 0.2], axis=1) < 1.3]
        assert len(in_reach) > 1000 and room_without_arm.distance(in_reach).max() < 0.1
    assert len(names["live"].moving_voxels()) < 20
    assert (names["clearance"] > 0).all()


def check_hand_held_scan(names):
    found = np.loadtxt("path.txt")
    assert len(found) == 60 and error_in_distance_covered(found, np.loadtxt("truth.txt")) < 0.02
    mesh = names["mesh"]
    assert len(mesh.triangles) > 50_000 and mesh.is_coloured.mean() > 0.9
    assert abs(np.median(mesh.vertices[mesh.normals[:, 2] > 0.99, 2])) < 0.02  # the floor


def check_lidar_drive(names):
    from_surfaces = voxrig.Simulator(scene="street").distance(centres("street.vxm"))
    assert len(from_surfaces) > 30_000 and (from_surfaces > 0.4).mean() < 0.01
    assert len(voxrig.read_cloud("street.pcd").points) == len(from_surfaces)
    found = np.loadtxt("path.txt")
    assert len(found) >= 28 and error_in_distance_covered(found, np.loadtxt("truth.txt")) < 0.3


@pytest.fixture(params=sorted(GUIDES.glob("*.md")), ids=lambda page: page.stem)
def page(request):
    return request.param


def test_it_leads_to_its_result(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(COMMAND.parent), prepend=os.pathsep)
    globals()["check_" + page.stem.replace("-", "_")](follow(page))


def test_every_flag_that_it_names_exists(page):
    helps = [subprocess.check_output([COMMAND, name, "--help"]) for name in ("map", "simulate")]
    ours = re.sub(r"^ +ros2 .*", "", page.read_text(), flags=re.M)
    flag = r"(?<![\w-])--[a-z][a-z-]*"
    assert set(re.findall(flag, ours)) <= set(re.findall(flag, b"".join(helps).decode()))
