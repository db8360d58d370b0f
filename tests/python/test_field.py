"""The signed field beside SciPy, and under autograd."""

import os
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

import voxrig

COMMAND = os.environ.get("VOXRIG_COMMAND", "voxrig")
VOXEL = 0.1
LOW, HIGH = (-0.95, -0.45, 0.55), (0.95, 0.45, 2.45)


@pytest.fixture
def wall():
    """At z from 2 to 2.1 m, with a step 0.5 m nearer."""
    depth = np.full((60, 80), 2.05, np.float32)
    depth[:, 55:] = 1.55
    made = voxrig.Map(VOXEL)
    made.add_depth(depth, voxrig.Intrinsics(80, 60, 60, 60, 39.5, 29.5))
    return made


@pytest.mark.parametrize("unknown_is_occupied", [False, True])
def test_the_field_is_scipys_on_a_grid_of_half_voxels(wall, unknown_is_occupied):
    ndimage = pytest.importorskip("scipy.ndimage")
    field = wall.field(LOW, HIGH, max_distance=0.6, unknown_is_occupied=unknown_is_occupied)
    margin = 6
    indices = np.indices(np.add(field.distances.shape, 2 * margin))[::-1].transpose(1, 2, 3, 0)
    log_odds = wall.query_points((indices + field.first - margin + 0.5) * VOXEL)
    solid = (log_odds >= 0) | (unknown_is_occupied & (log_odds == voxrig.UNKNOWN))

    def distances_to(cubes):
        halves = np.zeros(2 * np.array(cubes.shape) + 1, bool)
        halves[1::2, 1::2, 1::2] = cubes
        halves = ndimage.maximum_filter(halves, 3)
        return ndimage.distance_transform_edt(~halves, VOXEL / 2)[1::2, 1::2, 1::2]

    expected = (distances_to(solid) - distances_to(~solid))[(slice(margin, -margin),) * 3]
    assert expected.min() < 0 < expected.max()
    np.testing.assert_allclose(field.distances, expected.clip(-0.6, 0.6), atol=1e-6)


def test_queries_keep_their_shape(wall):
    field = wall.field(LOW, HIGH)
    distances, gradients = field.query_points([[[-0.5, 0, 1.73]], [[-0.5, 0, 2.02]]])
    np.testing.assert_allclose(distances, [[0.27], [-0.02]], atol=1e-5)
    np.testing.assert_allclose(gradients, [[[0, 0, -1]]] * 2, atol=1e-5)
    assert field.query_spheres([-0.5, 0, 1.73, 0.3]).distances == pytest.approx(-0.03, abs=1e-5)
    assert field.query_spheres(np.empty((0, 4))).gradients.shape == (0, 3)
    with pytest.raises(voxrig.ArgumentError, match="spheres"):
        field.query_spheres([[0, 0, 0]])


def test_autograd_reaches_centres_and_radii(wall):
    torch = pytest.importorskip("torch")
    spheres = torch.tensor([[-0.5, 0, 1.73, 0.1]], requires_grad=True)
    distances = wall.field(LOW, HIGH, like=spheres).query_spheres(spheres).distances
    (3 * distances).sum().backward()
    assert distances.item() == pytest.approx(0.17, abs=1e-5)
    np.testing.assert_allclose(spheres.grad, [[0, 0, -3, -3]], atol=1e-4)


def test_costs_rise_towards_a_wall(wall, tmp_path):
    view = {"origin": (-0.5, 1), "shape": (11, 1), "up": "-y", "band": (-0.1, 0.1)}
    costs = wall.costs(**view, inflation_radius=0.4, inscribed_radius=0.15, cost_scaling_factor=5)
    fall = [int(252 * np.exp(-5 * (metres - 0.15))) for metres in (0.2, 0.3, 0.4)]
    assert costs[:7, 0].tolist() == [254, 253, *fall, 0, 0]
    assert wall.costmap(**view, local_ground=True, ground_low=-2)[0, 0] == 0
    with pytest.raises(voxrig.ArgumentError, match="local_ground"):
        wall.costmap(**view, max_slope=0.1)
    wall.save(tmp_path / "plan.yaml", up="-y", local_ground=True, inscribed_radius=0.2)
    description = (tmp_path / "plan.yaml").read_text()
    assert "over the local ground" in description
    assert "mode: raw" in description


def test_the_example_plans_around_a_person(tmp_path, capsys):
    example = Path(__file__).parents[2] / "examples" / "plan_among_people.py"
    runpy.run_path(str(example))["main"](tmp_path / "plan.svg")
    assert "12 paths" in capsys.readouterr().out
    assert (tmp_path / "plan.svg").read_text().count("<polyline") == 6


@pytest.mark.parametrize(
    "flags",
    [
        "--max-slope 0.1",
        "--max-slope 15 --local-ground",
        "--inscribed-radius 1 --inflation-radius 0.5",
    ],
)
def test_the_command_refuses_a_senseless_costmap_before_it_maps(flags, tmp_path):
    outcome = subprocess.run(
        [COMMAND, "map", "absent", "-o", tmp_path / "plan.yaml", *flags.split()],
        capture_output=True,
        text=True,
        check=False,
    )
    assert outcome.returncode == 2
    assert flags.split()[0] in outcome.stderr
