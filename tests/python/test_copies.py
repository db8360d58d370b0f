import copy
import pickle

import numpy as np
import pytest
from support import saved

import voxrig

POINTS = np.random.default_rng(1).uniform(-1, 1, (50, 3))


@pytest.mark.parametrize(
    "duplicate",
    [voxrig.Map.copy, copy.copy, copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))],
)
def test_a_copy_goes_on_alone_by_the_same_rule_and_cap(duplicate, tmp_path):
    world = voxrig.Map(0.1, hit=0.8, lowest=0.3, max_memory=1 << 20)
    world.add_points(POINTS)
    before = saved(world, tmp_path)
    other = duplicate(world)
    assert (other.voxel, other.device) == (0.1, world.device)
    other.add_points(POINTS / 2)
    assert saved(world, tmp_path) == before
    world.add_points(POINTS / 2)
    assert saved(world, tmp_path) == saved(other, tmp_path) != before
    with pytest.raises(voxrig.LimitError):
        other.add_points(POINTS * 100, max_range=200)


def test_an_empty_map_and_one_from_a_gpu_that_is_not_here():
    restore, (vxm, _, options) = voxrig.Map(0.3).__reduce__()
    assert restore(vxm, "cuda:99", options).stats()[:3] == (0.3, 0, 0)
