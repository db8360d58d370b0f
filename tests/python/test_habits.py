"""Input as users of OpenCV, PIL and PyTorch really hold it."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import saved

import voxrig

K = np.array([[50.0, 0, 31.5], [0, 51, 23.5], [0, 0, 1]])
LENS = voxrig.Intrinsics(64, 48, 50, 51, 31.5, 23.5)
MILLIMETRES = voxrig.Simulator(shape=(48, 64), device="cpu").depth(0)
METRES = (MILLIMETRES / 1000).astype("float32")


def map_of(depth, camera):
    world = voxrig.Map()
    world.add_depth(depth, camera)
    return world


@pytest.mark.parametrize(
    ("plain", "dtype"), [(METRES, "float64"), (MILLIMETRES, "int32"), (MILLIMETRES, "int64")]
)
def test_wide_depth_and_a_matrix(arrays, tmp_path, plain, dtype):
    depth, expected = arrays.put(plain.astype(dtype)), saved(map_of(plain, LENS), tmp_path)
    assert saved(map_of(depth, arrays.put(K)), tmp_path) == expected
    with voxrig.Rig(voxrig.Map()) as rig:
        rig.join(K, shape=plain.shape, dtype=dtype, static=True).push(depth, 0)
    assert saved(rig.map, tmp_path) == expected
    assert_array_equal(arrays.get(voxrig.deproject(depth, K)), voxrig.deproject(plain, LENS))
    assert_array_equal(arrays.get(voxrig.clean(depth)), voxrig.clean(plain))
    assert_array_equal(rig.map.render(K.tolist(), shape=(48, 64)), rig.map.render(LENS))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: map_of(METRES, K.T), "transposed"),
        (lambda: map_of(METRES, np.eye(4)), "3x3"),
        (lambda: map_of(MILLIMETRES.astype(int) * 100, K), "0 to 65535"),
        (lambda: voxrig.Map().render(K), "`shape`"),
        (lambda: voxrig.StereoCalibration(K, None, K, None, np.eye(3), [-1, 0, 0]), "`shape`"),
        (lambda: voxrig.Rig(voxrig.Map()).join(LENS, max_range=-1), "max_range is -1"),
    ],
)
def test_a_refusal_names_its_cause(call, words):
    with pytest.raises(voxrig.ArgumentError, match=words):
        call()


def opencv_yaml(**arrays):
    text = "%YAML:1.0\n---\n"
    for name, values in arrays.items():
        text += f"{name}: !!opencv-matrix\n  rows: {len(values)}\n  cols: {values.shape[1]}\n"
        text += f"  dt: d\n  data: {values.ravel().tolist()}\n"
    return text


def test_opencvs_arrays_are_its_file(tmp_path):
    bends, angle = np.array([[-0.1, 0.02, 0.001, 0, 0]]), 0.03
    cos, sin = np.cos(angle), np.sin(angle)
    turn, shift = (
        np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]),
        np.array([[-0.1], [0.002], [0]]),
    )
    (tmp_path / "pair.yml").write_text(
        opencv_yaml(M1=K, D1=bends, M2=K, D2=-bends, R=turn, T=shift)
    )
    expected = voxrig.StereoCalibration(tmp_path / "pair.yml", shape=(48, 64))
    views = np.random.default_rng(1).integers(0, 256, (2, 48, 64), "uint8")
    for rotation in turn, [[0], [angle], [0]]:
        pair = voxrig.StereoCalibration(K, bends, K, -bends, rotation, shift, shape=(48, 64))
        assert pair.baseline == pytest.approx(expected.baseline)
        assert_allclose(pair.rectify(*views), expected.rectify(*views), atol=1)
    with pytest.warns(voxrig.InputWarning, match="metres"):
        voxrig.StereoCalibration(K, bends, K, bends, turn, shift * 1000, shape=(48, 64))


def test_one_rule_for_a_points_voxel():
    world = voxrig.Map(0.05)
    for step in range(-60, 60):
        corner = [round(step * 0.05, 2)] * 3
        (x, y, z), _, _ = world.distances(corner, corner)
        centre = (np.array([x, y, z]) + 0.5) * 0.05
        assert world.query_boxes([np.minimum(corner, centre), np.maximum(corner, centre)])[2] == 1
    assert world.distances([0.15] * 3, [0.15] * 3).first == (2, 2, 2)


def test_a_call_that_returns_none_keeps_its_count(tmp_path):
    np.savetxt(tmp_path / "K.txt", K)
    before = sys.getrefcount(None)
    for _ in range(300):
        assert not voxrig._core.stereo_calibration_read((bytes(tmp_path / "K.txt"),), (0, 0), 0.1)
    assert sys.getrefcount(None) > before - 150
