"""The services save, load, clear and reset, and the save at the end."""

import os
import signal

import numpy as np
import pytest
from geometry_msgs.msg import Point
from harness import occupied, voxrig, wait_until
from sensors import Camera, has_wall, map_wall
from std_srvs.srv import Empty
from voxrig_msgs.srv import ClearBox, LoadMap, SaveMap


def save(peer, **fields):
    return peer.call(SaveMap, "/voxrig/save", **fields)


def load(peer, path):
    return peer.call(LoadMap, "/voxrig/load", path=path)


def settled(peer, mapper, camera):
    """The occupied voxels, once the camera has gone and so can change nothing more."""
    peer.node.destroy_publisher(camera.images)
    wait_until(lambda: not peer.node.count_subscribers(camera.topic), "the camera's end")
    return occupied(peer, mapper)


def test_save_clear_reset_and_load(start, peer):
    mapper, camera = start(moving=False), Camera(peer)
    map_wall(peer, mapper, camera, 2.02)
    wall = settled(peer, mapper, camera)
    answer = save(peer, path="wall.vxm")
    assert (answer.success, answer.message) == (True, f"wrote {mapper.folder}/wall.vxm")

    box = {"min": Point(x=-np.inf, y=0.01, z=-9.0), "max": Point(x=np.inf, y=9.0, z=9.0)}
    assert peer.call(ClearBox, "/voxrig/clear", **box).success
    assert np.array_equal(occupied(peer, mapper), wall[wall[:, 1] < 0])
    assert not peer.call(ClearBox, "/voxrig/clear", min=Point(x=np.nan), max=Point()).success

    peer.call(Empty, "/voxrig/reset")
    assert len(occupied(peer, mapper)) == 0

    assert load(peer, f"{mapper.folder}/wall.vxm").success
    assert save(peer, path="again.vxm").success
    assert (mapper.folder / "again.vxm").read_bytes() == (mapper.folder / "wall.vxm").read_bytes()

    map_wall(peer, mapper, Camera(peer, "/next", position=(0, 10, 1)), 3.02)
    assert has_wall(occupied(peer, mapper), 2.02)


def test_a_load_that_fails_says_why_and_keeps_the_map(start, peer, tmp_path):
    mapper, camera = start(), Camera(peer)
    map_wall(peer, mapper, camera, 2.02)
    wall = settled(peer, mapper, camera)
    assert save(peer, path="wall.vxm").success
    (mapper.folder / "cut.vxm").write_bytes((mapper.folder / "wall.vxm").read_bytes()[:200])
    voxrig("demo", "--frames", 1, "--voxel", 0.2, "-o", mapper.folder / "coarse.vxm")

    for name, cause in ("none.vxm", "none.vxm"), ("cut.vxm", "cut.vxm"), ("coarse.vxm", "0.2"):
        answer = load(peer, name)
        assert not answer.success and cause in answer.message
    assert np.array_equal(occupied(peer, mapper), wall)


def test_callers_reach_nothing_outside_the_folder(start, peer, tmp_path):
    folder, outside = tmp_path / "maps", tmp_path / "maps-private"
    outside.mkdir()
    mapper = start(folder=folder, surface=True, save_on_exit=False)
    map_wall(peer, mapper, Camera(peer), 2.02)
    (folder / "site").mkdir()
    assert save(peer, path="site/..wall.vxm", mesh="site/wall.ply").success
    secret = (folder / "site/..wall.vxm").read_bytes()
    (outside / "map.vxm").write_bytes(secret)
    (outside / "image.pgm").write_text("mine")

    (folder / "door").symlink_to(outside)
    (folder / "link.vxm").symlink_to(outside / "map.vxm")
    (folder / "dangling.vxm").symlink_to(outside / "new.vxm")
    (folder / "costmap.pgm").symlink_to(outside / "image.pgm")
    os.mkfifo(folder / "pipe.vxm")
    before = sorted(tmp_path.rglob("*"))

    for name in (
        "../maps-private/map.vxm",
        "site/../../maps-private/map.vxm",
        f"{outside}/map.vxm",
        f"{folder}/../maps-private/map.vxm",
        "door/map.vxm",
        "./door//new.vxm",
        "link.vxm",
        "dangling.vxm",
        "costmap.yaml",
        "costmap.YAML",
        "pipe.vxm",
        "site",
        "..",
        "x" * 5000 + ".vxm",
    ):
        for answer in save(peer, path=name), save(peer, mesh=name), load(peer, name):
            assert not answer.success, name
            assert f"must be a file under {folder}" in answer.message

    # These fail later, and must not be rescued to some other place.
    for name in "-", "nowhere/map.vxm", "map.unknown":
        assert not save(peer, path=name).success
    assert "rescued" not in mapper.log
    assert sorted(tmp_path.rglob("*")) == before
    assert (outside / "map.vxm").read_bytes() == secret
    assert (outside / "image.pgm").read_text() == "mine"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_a_signal_saves_the_map_even_if_it_is_repeated(start, peer, how):
    mapper = start(outputs=["map.vxm", "map.yaml"], meshes=["mesh.glb"])
    map_wall(peer, mapper, Camera(peer), 2.02)
    wait_until(lambda: mapper.process.send_signal(how) or mapper.process.poll() is not None, "exit")
    assert mapper.stop() == 0
    assert voxrig("info", mapper.folder / "map.vxm")["occupied"] > 100
    assert {"map.yaml", "map.pgm", "mesh.glb"} <= set(os.listdir(mapper.folder))


def test_a_map_whose_file_cannot_be_written_at_the_end_is_rescued(start, peer, tmp_path):
    mapper = start(outputs="map.bt")
    map_wall(peer, mapper, Camera(peer), 2.02)
    (mapper.folder / "map.bt").mkdir()
    assert mapper.stop() == 1
    assert voxrig("info", mapper.folder / "map.rescued.vxm")["occupied"] > 100


def test_a_map_is_saved_as_it_runs_and_resumed_after_a_crash(start, peer):
    first = start(outputs="map.vxm", save_every=0.1)
    saved, camera = first.folder / "map.vxm", Camera(peer)
    camera.show_until(
        camera.wall(2.02), lambda: saved.exists() and voxrig("info", saved)["occupied"], "a file"
    )
    first.stop(signal.SIGKILL)
    second = start("-r", "__node:=second", resume=saved)
    assert has_wall(occupied(peer, second, "/second"), 2.02)


def test_a_node_that_saw_nothing_leaves_the_last_map_alone(start, tmp_path):
    (tmp_path / "map.vxm").write_text("yesterday's")
    assert start(folder=tmp_path, outputs="map.vxm").stop() == 0
    assert (tmp_path / "map.vxm").read_text() == "yesterday's"
