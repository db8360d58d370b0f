import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

import voxrig


def plain_median(image, rows, columns, mode="edge", anchor=None):
    top, left = anchor or (rows // 2, columns // 2)
    padding = [(top, rows - 1 - top), (left, columns - 1 - left)] + [(0, 0)] * (image.ndim - 2)
    windows = sliding_window_view(np.pad(image, padding, mode), (rows, columns), (0, 1))
    return np.median(windows, axis=(-2, -1)).astype(image.dtype)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float32"])
@pytest.mark.parametrize("shape", [(37, 53), (20, 31, 3), (1, 9), (9, 1)])
def test_median_equals_numpys(arrays, device, rng, dtype, shape):
    image = rng.integers(0, 250, shape).astype(dtype)
    result = voxrig.median(arrays.put(image), 5, device=device)
    assert_array_equal(arrays.get(result), plain_median(image, 5, 5), strict=True)


@pytest.mark.parametrize(
    ("border", "mode"), [("reflect", "symmetric"), ("mirror", "reflect"), ("constant", "constant")]
)
def test_sizes_and_anchors_are_rows_then_columns(arrays, rng, border, mode):
    image = rng.integers(0, 65536, (30, 40)).astype("uint16")
    result = voxrig.median(arrays.put(image), (3, 7), anchor=(0, 5), border=border)
    assert_array_equal(arrays.get(result), plain_median(image, 3, 7, mode, (0, 5)))


def test_ignoring_zeros_fills_a_hole():
    depth = np.zeros((5, 5), "uint16")
    depth[1, 1] = 900
    assert voxrig.median(depth)[2, 2] == 0
    assert voxrig.median(depth, ignore_zero=True)[2, 2] == 900


def test_median_in_place(arrays, rng):
    image = rng.integers(0, 256, (300, 200)).astype("uint8")
    array = arrays.put(image)
    assert voxrig.median(array, 7, out=array) is array
    assert_array_equal(arrays.get(array), plain_median(image, 7, 7))


def test_a_region_of_out_is_written_where_it_lies(arrays, rng):
    image = rng.integers(1, 256, (20, 30)).astype("uint8")
    canvas = arrays.put(np.zeros((30, 50), "uint8"))
    voxrig.median(arrays.put(image), out=canvas[5:25, 7:37])
    expected = np.pad(plain_median(image, 3, 3), [(5, 5), (7, 13)])
    assert_array_equal(arrays.get(canvas), expected)


def test_differences(arrays, device, rng):
    before, after = rng.integers(0, 256, (2, 40, 50)).astype("uint8")
    change = after.astype("int16") - before
    difference = voxrig.Difference(arrays.put(before), device=device)
    frame = arrays.put(after)
    assert_array_equal(arrays.get(difference.subtract(frame)), np.maximum(change, 0))
    assert_array_equal(arrays.get(difference.absolute(frame)), abs(change))
    assert_array_equal(arrays.get(difference.residual(frame)), change, strict=True)
    assert_array_equal(arrays.get(difference.mask(frame, 99)), 255 * (abs(change) > 99))
    for wrap in False, True:
        restored = difference.restore(difference.residual(frame, wrap=wrap))
        assert_array_equal(arrays.get(restored), after, strict=True)

    changes = difference.changes(frame, 99, block=8)
    blocks = np.pad(abs(change), [(0, 0), (0, 6)]).reshape(5, 8, 7, 8)
    assert_array_equal(arrays.get(changes.counts), (blocks > 99).sum(axis=(1, 3)))
    assert_array_equal(arrays.get(changes.sums), blocks.sum(axis=(1, 3)))


def test_a_reference_follows_and_is_replaced(arrays):
    frames = [arrays.put(np.full((4, 6), value, "uint16")) for value in (10, 30, 70)]
    difference = voxrig.Difference(frames[0], follow="previous")
    assert [arrays.get(difference.absolute(f))[0, 0] for f in frames[1:]] == [20, 40]
    difference.set_reference(frames[0])
    assert arrays.get(difference.reference(like=frames[0]))[0, 0] == 10
