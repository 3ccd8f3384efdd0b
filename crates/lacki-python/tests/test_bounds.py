import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lacki


def test_groups_are_left_out_whole_wherever_their_rows_lie():
    random = np.random.default_rng(0)
    unit = np.tile(np.arange(40), 10)
    X = np.c_[random.random(40)[unit], random.random(400)]
    y = X[:, 1] + random.normal(size=40)[unit] + 0.01 * random.normal(size=400)
    names = np.array([f"unit {k}" for k in unit])
    for kind in [lacki.KinkyRegressor, lacki.LackiRegressor]:
        assert kind().fit(X, y, groups=names).validation_rmse_ > 0.7
    assert lacki.KinkyRegressor().fit(X, y).validation_rmse_ < 0.3
    with pytest.raises(ValueError, match="400 labels"):
        lacki.KinkyRegressor().fit(X, y, groups=names[1:])


def test_rows_far_from_the_data_are_flagged_and_get_wider_intervals(kind, data):
    X, Y, queries = data
    model = kind().fit(X, Y)
    near, far = model.predict_interval(queries), model.predict_interval(queries + 2)
    assert model.is_outside(queries).mean() < 0.02
    assert model.is_outside(queries + 2).all()
    assert np.all(far[1] - far[0] > 2 * (near[1] - near[0]).mean(axis=0))


def test_a_coverage_that_the_rows_cannot_support_is_infinite(kind, data):
    X, Y, _ = data
    with pytest.warns(UserWarning, match="needs 999 distinct rows"):
        lower, upper = kind().fit(X, Y[:, 0]).predict_interval(X[:1], coverage=0.999)
    assert (lower, upper) == (-np.inf, np.inf)


def test_the_learnt_constant_is_the_slope():
    x = np.linspace(0, 1, 50)[:, None]
    assert_allclose(lacki.KinkyRegressor().fit(x, 100 * x[:, 0]).lipschitz_, 100)


def test_drift_widens_the_interval(data):
    X, Y, queries = data
    model = lacki.KinkyRegressor().fit(X, Y[:, 0])
    before = np.diff(model.predict_interval(queries), axis=0).mean()
    assert not model.has_drifted_
    model.partial_fit(queries[:50], np.sin(3 * queries[:50]).sum(axis=1) + 1)
    assert model.has_drifted_
    assert np.diff(model.predict_interval(queries), axis=0).mean() > 4 * before


def test_any_method_can_be_named(data, tmp_path):
    X, Y, queries = data
    settings = {"kernel": "sobolev"}
    model = lacki.MethodRegressor("gl", settings).fit(X, Y[:, 0])
    model.save(tmp_path / "m")
    assert_array_equal(lacki.load(tmp_path / "m").predict(queries), model.predict(queries))
    with pytest.raises(ValueError, match="unknown variant"):
        lacki.MethodRegressor("forest").fit(X, Y)
