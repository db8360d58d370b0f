import numpy as np
import pytest
from numpy.testing import assert_array_equal

import voxrig


def test_words_are_curands():
    words = voxrig.Random(1234).bits(1_000_000)
    assert words[:4].tolist() == [0x95130D0D, 0x76AF12E1, 0x9D99D21C, 0xFF1234B2]
    assert (words[49_152], words[999_999]) == (0x303A95C2, 0x71EFC5ED)
    assert voxrig.Random(1234, ordering="legacy").bits(49_153)[-1] != words[49_152]


def test_an_array_is_filled_where_it_lies(arrays):
    out = arrays.put(np.zeros((30, 7), "float32"))
    assert voxrig.Random(5).uniform(out=out) is out
    words = voxrig.Random(5, device="cpu").bits((30, 7))
    assert_array_equal(arrays.get(out), words.astype("float32") * 2.0**-32 + np.float32(2.0**-33))


def test_normals_have_their_moments():
    values = voxrig.Random(9).normal(200_000, mean=3, deviation=2)
    assert (values.mean(), values.std()) == pytest.approx((3, 2), abs=0.02)


def test_skipping_and_saved_states():
    words = voxrig.Random(1).bits(1010)
    random = voxrig.Random(1)
    assert random.bits(0).shape == (0,)
    random.skip(1000)
    other = voxrig.Random(2, device="cpu")
    other.state = random.state
    assert other.position == 1000
    assert_array_equal(other.bits(10), words[1000:])
    with pytest.raises(voxrig.Error, match="state"):
        other.state = bytes(40)
