import os
import subprocess
from pathlib import Path

# Without this, scikit-learn skips its array API check. It must be set before SciPy is imported.
os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np
import pytest

import lacki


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
def command(root, tmp_path):
    def run(*arguments):
        cargo = [
            "cargo",
            "run",
            "--quiet",
            "--manifest-path",
            root / "Cargo.toml",
            "--bin",
            "lacki",
        ]
        return subprocess.check_output([*cargo, "--", *arguments], cwd=tmp_path, text=True)

    return run
