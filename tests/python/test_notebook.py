"""What a notebook shows."""

import numpy as np
import pytest
from support import command

import voxrig

LENS = voxrig.Intrinsics(64, 48, 50, 50, 31.5, 23.5)
WALL = np.full((48, 64), 1000, "uint16")


def red_and_blue_wall(pose):
    world, colour = voxrig.Map(surface=True), np.zeros((48, 64, 3), "uint8")
    colour[:, :32, 0] = colour[:, 32:, 2] = 255
    world.add_depth(WALL, LENS, pose, colour=colour)
    return world


def test_a_map_shows_the_commands_picture(tmp_path):
    world = red_and_blue_wall(np.eye(4))
    world.save(tmp_path / "wall.vxm")
    command("export", tmp_path / "wall.vxm", "-o", tmp_path / "wall.png")
    assert world._repr_png_() == (tmp_path / "wall.png").read_bytes()
    red, green, _ = voxrig.read_image(tmp_path / "wall.png").T
    assert ((red > 150) & (green < 50)).mean() > 0.05
    assert repr(world) == f"<voxrig.Map of 0.05 m voxels on {world.device}, surface=True>"
    world.save(tmp_path / "bare.png", min_weight=200)
    command("export", tmp_path / "wall.vxm", "--min-weight", 200, "-o", tmp_path / "wall.png")
    assert (tmp_path / "bare.png").read_bytes() == (tmp_path / "wall.png").read_bytes()
    assert (tmp_path / "bare.png").read_bytes() != world._repr_png_()


@pytest.mark.parametrize("pose", [np.eye(4), [[1, 0, 0, 500_000], [0, 0, 1, 0], [0, -1, 0, 0]]])
def test_a_mesh_is_seen_from_its_front_with_no_gaps(arrays, tmp_path, pose):
    mesh = red_and_blue_wall(pose).mesh(like=arrays.put(WALL))
    (tmp_path / "mesh.png").write_bytes(mesh._repr_png_())
    picture = voxrig.read_image(tmp_path / "mesh.png")
    red, green, blue = picture[len(picture) // 2].T.astype(int)
    wall = np.flatnonzero(green < 100)
    assert len(wall) == wall[-1] - wall[0] + 1 > 500
    assert red[wall[0]] > 150 > blue[wall[0]] and blue[wall[-1]] > 150 > red[wall[-1]]


def test_what_is_empty_shows_its_text_and_a_closed_rigs_map_its_picture():
    world = voxrig.Map(surface=True, moving=False)
    assert (world._repr_png_(), world.mesh()._repr_png_()) == (None, None)
    with voxrig.Rig(world) as rig:
        rig.join(LENS, static=True).push(WALL, 0)
    assert rig.map._repr_png_().startswith(b"\x89PNG")
