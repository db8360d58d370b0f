import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import command

import voxrig

SIM = voxrig.Simulator(shape=(45, 64), device="cpu")
FRAMES = [SIM.depth(time / 100, noise=0.003) for time in range(3)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_depth": 1.5, "max_depth": 3, "decimate": 2},
        {"flying_step": 0.1, "spatial_iterations": 1, "fill": "nearest", "stereo": True},
        {"temporal_alpha": 0.2, "persistence": 8, "depth_scale": 0.0005},
    ],
)
def test_the_commands_pixels(arrays, tmp_path, options):
    np.array(FRAMES).tofile(tmp_path / "in.raw")
    flags = [part for name, v in options.items() for part in ("--" + name.replace("_", "-"), v)]
    flags = [part for part in flags if part is not True]
    command("clean", "in.raw", "--raw", "64x45:u16", "-o", "out.raw", *flags, cwd=tmp_path)
    chain = voxrig.DepthFilter(**options)
    results = [arrays.get(chain(arrays.put(frame))) for frame in FRAMES]
    assert np.array(results).tobytes() == (tmp_path / "out.raw").read_bytes()


def test_a_filter_remembers_until_it_is_reset():
    chain = voxrig.DepthFilter(persistence=8)
    wall, hole = np.full((4, 4), 900, "uint16"), np.zeros((4, 4), "uint16")
    chain(wall)
    assert_array_equal(chain(hole), wall)
    chain.reset()
    assert_array_equal(chain(hole), hole)
    with pytest.raises(voxrig.ArgumentError, match="4x3"):
        chain(wall[1:])


def test_range_in_place():
    depth = np.array([[0.5, 1, 4]], "float32")
    voxrig.clean(depth, min_depth=0.7, max_depth=3, out=depth)
    assert_array_equal(depth, [[np.nan, 1, np.nan]])
