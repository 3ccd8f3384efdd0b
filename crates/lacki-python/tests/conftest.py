import os
import subprocess
import sys
from pathlib import Path

# Without this, scikit-learn skips its array API check. It must be set before SciPy is imported.
os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np
import pytest

import lacki


def pytest_addoption(parser):
    parser.addoption("--slurm", action="store_true", help="also test on the running Slurm cluster")


@pytest.fixture(
    params=[
        lacki.KinkyRegressor,
        lacki.LackiRegressor,
        lacki.GaussianProcessRegressor,
        lacki.GoldenshlugerLepskiRegressor,
        lacki.LinearRegressor,
        lacki.RBFNetworkRegressor,
    ]
)
def kind(request):
    return request.param


@pytest.fixture
def data():
    """Inputs, two targets in very different units, and queries."""
    random = np.random.default_rng(0)
    X = random.random((120, 3))
    y = np.sin(3 * X).sum(axis=1) + 0.05 * random.normal(size=120)
    return (
        X,
        np.c_[y, 1e4 * (X[:, 0] ** 2 + 0.05 * random.normal(size=120))],
        random.random((300, 3)),
    )


@pytest.fixture
def root():
    return Path(__file__).parents[3]


@pytest.fixture
def command(tmp_path):
    def run(*arguments):
        installed = Path(sys.executable).with_name("lacki")
        return subprocess.check_output([installed, *arguments], cwd=tmp_path, text=True)

    return run
