import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import lacki


def test_every_check_of_scikit_learn(kind):
    assert {result["status"] for result in check_estimator(kind())} == {"passed"}
    check_dataframe_column_names_consistency(kind.__name__, kind())


def test_a_grid_search_over_a_pipeline_finds_the_noise():
    random = np.random.default_rng(1)
    X = random.random((600, 1))
    y = np.abs(X[:, 0] - 0.5) + random.uniform(-0.2, 0.2, 600)
    pipeline = make_pipeline(StandardScaler(), lacki.LackiRegressor())
    search = GridSearchCV(pipeline, {"lackiregressor__noise": np.array([0, 0.19, 5])}, n_jobs=2)
    assert search.fit(X, y).best_params_ == {"lackiregressor__noise": 0.19}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_give_names(frame, data):
    X, Y, _ = data
    table = frame(dict(zip("abc", X.T, strict=True)))
    model = lacki.LackiRegressor(monotonic_cst={"b": -1}).fit(table, Y[:, 0])
    plain = lacki.LackiRegressor(monotonic_cst=[0, -1, 0]).fit(X, Y[:, 0])
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    assert_array_equal(model.predict(table), plain.predict(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[["c", "b", "a"]])


def test_each_target_is_fitted_alone_on_any_number_of_threads(kind, data):
    X, Y, queries = data
    both = pickle.loads(pickle.dumps(kind(n_jobs=-1).fit(X, Y)))
    for target in range(2):
        alone = kind().fit(X, Y[:, target])
        assert_array_equal(both.predict(queries)[:, target], alone.predict(queries))
        ends = np.array(both.predict_interval(queries, 0.8))
        assert_array_equal(ends[..., target], alone.predict_interval(queries, 0.8))
        assert both.validation_rmse_[target] == alone.validation_rmse_
    assert both.feature_importances_[1].argmax() == 0


def test_learnt_values_need_a_fit():
    assert not hasattr(lacki.LackiRegressor(), "lipschitz_")
    with pytest.raises(NotFittedError):
        lacki.LackiRegressor().save("never")


def test_intervals_cover_their_share(kind):
    random = np.random.default_rng(2)
    X = random.random((4500, 2))
    y = np.sin(3 * X).sum(axis=1) + 0.1 * random.normal(size=4500)
    lower, upper = kind().fit(X[:500], y[:500]).predict_interval(X[500:], coverage=0.8)
    # Three standard deviations of a share that is calibrated on at least 300 rows.
    assert_allclose(np.mean((lower <= y[500:]) & (y[500:] <= upper)), 0.8, atol=0.07)


def test_targets_in_another_order_are_refused(data):
    X, Y = data[0], pd.DataFrame(data[1], columns=["p", "q"])
    model = lacki.LackiRegressor().fit(X, Y).partial_fit(X, Y)
    with pytest.raises(ValueError, match="targets are"):
        model.partial_fit(X, Y[["q", "p"]])
