import os
from pathlib import Path

import numpy as np
import pytest

import takewright


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def demo():
    return takewright.demo_take(seconds=8, rate=60)


@pytest.fixture(scope="session")
def demo_labelled(demo):
    return takewright.label(demo.cloud, "cmu-41")


@pytest.fixture(scope="session")
def recordings():
    if "TAKEWRIGHT_DATA" not in os.environ:
        pytest.skip("set TAKEWRIGHT_DATA to test on real recordings")
    return Path(os.environ["TAKEWRIGHT_DATA"])
