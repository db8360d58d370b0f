"""Each test runs with each array library that is installed. On a GPU, none may be missing."""

import importlib
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

DEVICE = os.environ.get("VOXRIG_TEST_DEVICE", "cpu")
ON_GPU = DEVICE != "cpu"
os.environ["VOXRIG_DEVICE"] = DEVICE


@dataclass
class Arrays:
    name: str
    module: Any

    def put(self, values):
        if self.name == "torch":
            return self.module.from_numpy(np.array(values)).to(DEVICE)
        return self.module.array(values)

    def get(self, array):
        assert type(array).__module__.split(".")[0] == self.name
        if self.name == "torch":
            assert array.is_cuda == ON_GPU
            return array.cpu().numpy()
        return array.get() if self.name == "cupy" else array


def load(name):
    if name == "cupy" and not ON_GPU:
        pytest.skip("CuPy needs a GPU")
    return Arrays(name, importlib.import_module(name) if ON_GPU else pytest.importorskip(name))


@pytest.fixture(params=["numpy", "torch", "cupy"])
def arrays(request):
    return load(request.param)


@pytest.fixture
def device():
    return DEVICE


@pytest.fixture
def rng():
    return np.random.default_rng(7)
