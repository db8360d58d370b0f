import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxrig

SCENE = np.random.default_rng(4).integers(0, 256, (96, 170)).astype("uint8")
LEFT, RIGHT = SCENE[:, :160], SCENE[:, 10:]
MIDDLE = np.s_[10:-10, 30:-10]


@pytest.fixture
def pair():
    return voxrig.StereoCalibration("200,200,79.5,47.5", shape=LEFT.shape, baseline=0.1)


@pytest.mark.parametrize("method", ["sgm", "block"])
def test_a_shift_is_found(arrays, device, method):
    options = {"method": method, "disparities": 32, "whole_pixels": True}
    found = arrays.get(voxrig.stereo(arrays.put(LEFT), arrays.put(RIGHT), device=device, **options))
    assert (found[MIDDLE] == 10).all()
    disparity, confidence = voxrig.stereo_with_confidence(LEFT, RIGHT, **options)
    assert_array_equal(found, disparity)
    assert (confidence[MIDDLE] > 0).all()


def test_zero_turns_a_check_off(rng):
    noise = rng.integers(0, 256, LEFT.shape).astype("uint8")
    assert np.isinf(voxrig.stereo(LEFT, noise, disparities=16)[MIDDLE]).any()
    unchecked = voxrig.stereo(LEFT, noise, disparities=16, uniqueness=0, left_right=0, speckle=0)
    assert np.isfinite(unchecked[MIDDLE]).all()


def test_the_accurate_mode_guesses_what_one_view_lacks():
    disparity, confidence = voxrig.stereo_with_confidence(LEFT, RIGHT, accurate=True)
    assert disparity[:, :8] == pytest.approx(10, abs=1)
    assert not confidence[:, :8].any()
    assert np.isinf(voxrig.stereo(LEFT, RIGHT)[:, :8]).all()


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="disparites is not an option"):
        voxrig.stereo(LEFT, RIGHT, disparites=16)


def test_depth_from_a_calibration(arrays, pair):
    left, right = arrays.put(LEFT), arrays.put(RIGHT)
    assert pair.camera == voxrig.Intrinsics(160, 96, 200, 200, 79.5, 47.5)
    assert_array_equal(arrays.get(pair.rectify(left, right)[1]), RIGHT)
    depth = arrays.get(pair.depth(left, right, disparities=32, whole_pixels=True))
    assert depth[MIDDLE] == pytest.approx(200 * 0.1 / 10)


def test_a_pair_joins_a_rig(arrays, pair):
    world = voxrig.Map(0.3)
    with voxrig.Rig(world) as rig:
        camera = rig.join(pair, static=True, matching={"disparities": 32})
        camera.push((arrays.put(LEFT), arrays.put(RIGHT)), 0)
        with pytest.raises(voxrig.ArgumentError, match=r"\(left, right\)"):
            camera.push(LEFT, 1)
    assert world.query_points([0.1, 0.1, 2]) > 0 > world.query_points([0.1, 0.1, 1])


def test_a_calibration_without_a_size(tmp_path):
    path = tmp_path / "lens.txt"
    path.write_text("585 0 320\n0 585 240\n0 0 1\n")
    with pytest.raises(voxrig.ArgumentError, match="shape"):
        voxrig.Intrinsics.read(path)
    read = voxrig.Intrinsics.read(path, shape=(480, 640))
    assert read == voxrig.Intrinsics(640, 480, 585, 585, 320, 240)
    with pytest.warns(voxrig.InputWarning, match="principal point") as caught:
        voxrig.Intrinsics.read(path, shape=(1080, 1920))
    assert caught[0].filename == __file__
