import io
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import lacki

SLOPES = {"a": 3, "b": 3}


def sines(X):
    return np.sin(3 * np.asarray(X)).sum(axis=-1)


def frame(rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((rows, 2)), columns=["a", "b"])


def width(model, X):
    floor, ceiling = model.predict_bounds(X)
    return np.median(ceiling - floor, axis=0)


def test_each_target_has_its_own_slopes():
    X, queries = frame(50), frame(200, 1)
    y = np.c_[sines(X), 100 * X["a"]]
    rows = [SLOPES, {"a": 100, "b": 0}]
    for slopes in [rows, pd.DataFrame(rows)[["b", "a"]], np.array([[3, 3], [100, 0]])]:
        model = lacki.LackiRegressor(slopes=slopes).fit(X, y)
        rises = np.abs(queries.to_numpy()[:, None] - X.to_numpy()) @ np.array([[3, 100], [3, 0]])
        np.testing.assert_allclose(model.predict_bounds(queries)[1], (y + rises).min(axis=1))
        assert model.is_guaranteed_


@pytest.mark.parametrize(
    "settings",
    [
        {"curvature": 9},
        {"curvature": [9, 9], "outliers": 2},
        {"periodic": {"a": 2 * np.pi / 3}},
        {"budget": 40, "curvature": 9},
        {"window": 40, "outliers": 1},
    ],
)
def test_a_saved_model_goes_on_as_one_fit(settings, tmp_path):
    X, queries = frame(300) * 3, frame(500, 1) * 3
    whole = lacki.LackiRegressor(slopes=SLOPES, **settings).fit(X, sines(X))
    lacki.LackiRegressor(slopes=SLOPES, **settings).fit(X[:100], sines(X[:100])).save(
        tmp_path / "m"
    )
    parts = lacki.load(tmp_path / "m").partial_fit(X[100:200], sines(X[100:200]))
    parts = pickle.loads(pickle.dumps(parts)).partial_fit(X[200:], sines(X[200:]))
    floor, ceiling = whole.predict_bounds(queries)
    np.testing.assert_array_equal(parts.predict_bounds(queries), (floor, ceiling))
    assert np.all((floor <= sines(queries)) & (sines(queries) <= ceiling))
    assert parts.n_samples_seen_ == 300 and parts.is_guaranteed_


@pytest.mark.parametrize("settings", [{"budget": 100}, {"window": 100}])
def test_the_interval_of_a_bounded_model_covers(settings):
    shares = []
    for seed in range(30):
        X = frame(1500, seed)
        y = sines(X) + np.random.default_rng(seed + 100).uniform(-0.1, 0.1, 1500)
        model = lacki.LackiRegressor(noise=0.1, slopes=SLOPES, **settings).fit(X[:1000], y[:1000])
        lower, upper = model.predict_interval(X[1000:], 0.9)
        shares.append(np.mean((lower <= y[1000:]) & (y[1000:] <= upper)))
    assert 0.87 < np.mean(shares) < 0.99


def test_a_nominal_model_leaves_only_its_remainder(tmp_path):
    X, queries = [each.assign(guess=1e3 * each["a"] ** 2) for each in (frame(80), frame(200, 1))]
    model = lacki.LackiRegressor(slopes=SLOPES, nominal="guess")
    model.fit(X, X["guess"] + sines(X[["a", "b"]])).save(tmp_path / "m")
    plain = lacki.LackiRegressor(slopes=SLOPES).fit(X[["a", "b"]], sines(X[["a", "b"]]))
    bounds = np.array(model.predict_bounds(queries))
    expected = np.array(plain.predict_bounds(queries[["a", "b"]]))
    np.testing.assert_allclose(bounds - queries["guess"].to_numpy(), expected, atol=1e-9)
    np.testing.assert_array_equal(lacki.load(tmp_path / "m").predict_bounds(queries), bounds)
    with pytest.raises(ValueError, match="nominal column"):
        model.range(0, 1)


def test_a_periodic_input_is_the_same_a_turn_later():
    X = frame(200) * [360, 1]
    model = lacki.LackiRegressor(slopes=[0.02, 0], periodic={"a": 360})
    model.fit(X, np.sin(np.radians(X["a"])))
    turns = pd.DataFrame({"a": [10, 730, -350], "b": 0.5})
    assert np.ptp(model.predict_interval(turns), axis=1).tolist() == [0, 0]
    assert not model.is_outside(turns).any()


def test_contradictions_are_reported():
    X = frame(200)
    y = sines(X)
    y[[5, 50, 150]] += [4, -6, 1e9]
    with pytest.warns(UserWarning, match=r"rows \[5, 50, 150\] contradict.*no guarantee"):
        refuted = lacki.LackiRegressor(slopes=SLOPES).fit(X, y)
    assert not refuted.is_guaranteed_
    for question in [refuted.range, refuted.suggest]:
        with pytest.raises(ValueError, match="contradict"):
            question([0, 0], [1, 1])

    robust = lacki.LackiRegressor(slopes=SLOPES, outliers=3)
    with pytest.warns(UserWarning, match="as `outliers` allows"):
        robust.fit(X[:100], y[:100])
    with pytest.warns(UserWarning, match="a new sample contradicts"):
        robust.partial_fit(X[100:], y[100:])
    assert robust.is_guaranteed_ and robust.contradicting_rows_.tolist() == [5, 50, 150]
    clean = lacki.LackiRegressor(slopes=SLOPES).fit(X, sines(X))
    assert width(robust, frame(999, 1)) < 1.1 * width(clean, frame(999, 1))


@pytest.mark.parametrize("settings", [{}, {"budget": 10}, {"window": 10}])
def test_a_warning_that_is_an_error_learns_nothing(settings):
    X = frame(30)
    model = lacki.LackiRegressor(slopes=SLOPES, **settings).fit(X, sines(X))
    before = model.predict_bounds(frame(50, 1))
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning):
        model.partial_fit(frame(2, 2), [100, -100])
    np.testing.assert_array_equal(model.predict_bounds(frame(50, 1)), before)
    assert model.n_samples_seen_ == 30 and model.is_guaranteed_


def test_every_regressor_has_a_gradient(kind):
    X, queries = frame(400) * [1, 1000], (0.1 + 0.8 * frame(50, 1)) * [1, 1000]
    is_linear = kind is lacki.LinearRegressor
    y = X["a"] - X["b"] / 500 if is_linear else sines(X / [1, 1000])
    expected = [1, -2] if is_linear else 3 * np.cos(3 * queries / [1, 1000])
    slopes = kind().fit(X, np.c_[y, -y]).predict_gradient(queries) * [1, 1000]
    assert slopes.shape == (50, 2, 2)
    assert np.abs(slopes[:, 0] - np.asarray(expected)).max() < 0.1
    assert np.abs(slopes[:, 1] + np.asarray(expected)).max() < 0.1


def test_a_category_or_a_gap_has_no_slope():
    X = frame(100).assign(side=["left", "right"] * 50)
    model = lacki.LinearRegressor().fit(X, 2 * X["a"] + (X["side"] == "left"))
    slopes = model.predict_gradient(X[:1].assign(b=np.nan))
    np.testing.assert_allclose(slopes, [[2, np.nan, np.nan]], atol=1e-6)


def test_the_command_gives_the_same_range_and_suggestion(command, tmp_path):
    X = frame(60)
    model = lacki.LackiRegressor(slopes=SLOPES, curvature=9).fit(X, sines(X))
    model.save(tmp_path / "m")
    low, high, box = {"b": 0, "a": 0.25}, [0.75, 1], ["--box", "a=0.25..0.75,b=0..1"]
    printed = json.loads(command("range", "m", *box, "--json"))["y"]
    assert {name: tuple(pair) for name, pair in printed.items()} == model.range(low, high)._asdict()
    row = command("suggest", "m", *box, "--maximise", "--safe-above", "1.5")
    row = pd.read_csv(io.StringIO(row), float_precision="round_trip")
    np.testing.assert_array_equal(row, [model.suggest(low, high, maximise=True, safe_above=1.5)])


def test_curvature_certifies_branins_minimum_in_a_tenth_of_the_evaluations():
    def branin(x):
        valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
        return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10

    problem = {"f": branin, "bounds": [(-5, 10), (0, 15)], "lipschitz": 115, "tolerance": 0.3}
    curved = lacki.minimise(**problem, curvature=33)
    assert curved.success and curved.lower_bound <= 0.397887 <= curved.fun
    assert curved.fun == branin(curved.x) <= curved.lower_bound + 0.3
    plain = lacki.minimise(**problem, max_evaluations=10 * curved.nfev)
    assert not plain.success and plain.lower_bound <= 0.397887 and plain.nfev == 10 * curved.nfev


def test_a_refuted_search_can_go_on_with_larger_constants():
    with pytest.raises(lacki.RefutedError, match="contradict") as refusal:
        lacki.minimise(sines, [(0, 2), (0, 2)], lipschitz=1, tolerance=0.01)
    known = (refusal.value.inputs, refusal.value.values)
    found = lacki.minimise(sines, [(0, 2)] * 2, slopes=3, curvature=9, tolerance=0.01, known=known)
    assert found.success and len(found.values) == found.nfev + len(known[1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"slopes": [1, 2, 3]}, "each of 2 inputs"),
        ({"slopes": {"a": 1}}, r"lacks \['b'\]"),
        ({"slopes": {"a": 1, "c": 1}}, "not a column"),
        ({"slopes": [1, -1]}, "`slopes` is -1"),
        ({"slopes": [[1, 1]] * 3}, "one for each"),
        ({"slopes": 1, "lipschitz": 2}, "cannot be used together"),
        ({"curvature": np.nan}, "`curvature` is NaN"),
        ({"curvature": 1, "exponent": 0.5}, "cannot be used together"),
        ({"outliers": 1}, "given constant"),
        ({"outliers": -1}, "`outliers`"),
        ({"budget": 5, "window": 5}, "cannot be used together"),
        ({"window": 0}, "`window` is 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        lacki.LackiRegressor(**settings).fit(frame(5), np.zeros(5))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "given constant"),
        ({"lipschitz": 9, "noise": 0.1, "tolerance": 0.2}, "twice the noise"),
        ({"lipschitz": 9, "bounds": [(1, 0)]}, "empty"),
        ({"lipschitz": 9, "f": lambda x: np.nan}, "must be finite"),
    ],
)
def test_minimise_names_what_it_cannot_do(settings, message):
    with pytest.raises(ValueError, match=message):
        lacki.minimise(**{"f": sines, "bounds": [(0, 1)], **settings})
