import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

import lacki


def houses(rows, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "garage": random.choice(["None", "NA", "double"], rows),
            "zone": random.choice([1, 2, 3, 10], rows),
            "pool": random.random(rows) < 0.5,
            "hour": random.integers(24, size=rows),
            "sold": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(300, size=rows), "D"),
            "area": random.uniform(50, 60, rows),
        }
    )
    y = (
        X.garage.map({"None": 0, "NA": 30, "double": 10})
        + X.zone.map({1: 20, 2: -20, 3: 5, 10: 0})
        + 8 * X.pool
        + 5 * np.cos(X.hour * np.pi / 12)
        + X.sold.dt.day_of_year / 20
        + X.area
        + random.normal(size=rows)
    )
    X.loc[::10, "area"] = np.nan
    return X, y.to_numpy()


def regressor(kind=lacki.KinkyRegressor):
    return kind(categorical=["zone"], periodic={"hour": 24})


@pytest.fixture(scope="module")
def model():
    return regressor().fit(*houses(300, 0))


def test_every_tuned_method_takes_a_mixed_frame(kind):
    X, y = houses(300, 0)
    if kind is lacki.LackiRegressor:
        with pytest.raises(ValueError, match="convert"):
            kind().fit(X, y)
    else:
        assert regressor(kind).fit(X, y).score(*houses(300, 1)) > 0.9


def test_the_type_of_a_column_does_not_matter(model, tmp_path):
    X, y = houses(300, 0)
    typed = X.astype({"garage": "category", "zone": str, "pool": "boolean", "area": "Float64"})
    model.save(tmp_path / "m")
    for frame in [typed, X.astype(object), X.astype({"sold": str}), pl.from_pandas(X)]:
        assert_array_equal(model.predict(frame), model.predict(X))
        assert_array_equal(lacki.load(tmp_path / "m").predict(frame), model.predict(X))
    assert_array_equal(regressor().fit(pl.from_pandas(X), y).predict(X), model.predict(X))


def test_a_new_level_or_a_new_gap_is_answered_and_flagged(model):
    X = houses(2, 1)[0].iloc[[1, 1, 1]].reset_index(drop=True)
    X.loc[1, "garage"], X.loc[2, "sold"] = "carport", pd.NaT
    lower, upper = model.predict_interval(X)
    assert model.is_outside(X).tolist() == [False, True, True]
    assert np.all((upper - lower)[1:] > 2 * (upper - lower)[0])
    assert model.feature_importances_.shape == (6,)


def test_ids_and_free_text_are_left_out():
    X, y = houses(100, 0)
    wide = X.assign(house_id=np.argsort(np.argsort(y)), remark=[f"no. {k}" for k in range(100)])
    with pytest.warns(UserWarning, match="'house_id', 'remark'"):
        model = regressor(lacki.LinearRegressor).fit(wide, y)
    assert_allclose(model.predict(wide), regressor(lacki.LinearRegressor).fit(X, y).predict(X))


def test_a_typo_is_named(model):
    X, y = houses(300, 0)
    with pytest.warns(UserWarning, match=r"rows \[17\]"):
        mistyped = regressor().fit(X, np.where(np.arange(300) == 17, 100 * y, y))
    assert (mistyped.suspect_rows_.tolist(), model.suspect_rows_.tolist()) == ([17], [])
    assert mistyped.score(*houses(300, 1)) > 0.99


def test_weighted_least_squares_is_scikit_learns(data):
    X, Y, queries = data
    weights = np.random.default_rng(0).exponential(size=len(X))
    ours, theirs = (
        model.fit(X, Y, sample_weight=weights).predict(queries)
        for model in (lacki.LinearRegressor(), LinearRegression())
    )
    assert_allclose(ours, theirs, rtol=1e-8)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"categorical": ["district"]}, "district"),
        ({"categorical": "zone"}, "must be a list"),
        ({"periodic": {"hour": 0}}, "period"),
        ({"monotonic_cst": {"garage": 1}}, "category"),
    ],
)
def test_parameters_that_do_not_suit_their_columns_are_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        lacki.KinkyRegressor(**parameters).fit(*houses(30, 0))
