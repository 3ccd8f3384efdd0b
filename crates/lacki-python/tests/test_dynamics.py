import copy
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.signal import lfilter

import lacki


def log(seed, steps=600):
    random = np.random.default_rng(seed)
    u = np.repeat(random.uniform(-1, 1, steps // 5), 5)
    return u, lfilter([0, 0, 0, 0.2], [1, -0.8], np.tanh(2 * u)) + 0.02 * random.normal(size=steps)


@pytest.fixture(scope="module")
def model():
    return lacki.DynamicModel().fit(*log(0))


def test_a_simulation_follows_the_plant_within_its_band(model):
    u, y = log(1)
    value, lower, upper = model.simulate(u, y[:20])
    assert model.dead_time_ == [3]
    assert value.shape == (580,)
    assert np.sqrt(np.mean((value - y[20:]) ** 2)) < 0.025
    assert 0.9 < np.mean((lower <= y[20:]) & (y[20:] <= upper)) < 0.995
    assert_array_equal(pickle.loads(pickle.dumps(model)).simulate(u, y[:20]).upper, upper)


def test_a_stepper_gives_the_same_numbers(model):
    (u, y), stepper = log(1, 50), model.stepper()
    one_step = np.array(model.predict(u, y)).T
    for step in range(20):
        estimate = stepper.step(u[step])
        assert_array_equal(estimate or np.nan, one_step[step])
        stepper.measure(y[step])
    copy.deepcopy(stepper).simulate(1.0)
    assert_array_equal([stepper.simulate(x) for x in u[20:]], np.array(model.simulate(u, y[:20])).T)


def test_the_command_and_python_fit_the_same_model(command, tmp_path):
    logs = [pd.DataFrame(dict(zip("uy", log(seed, 300), strict=True))) for seed in range(2)]
    for seed, table in enumerate(logs):
        table.to_csv(tmp_path / f"{seed}.csv", index_label="t")
    command(
        "fit", "0.csv", "1.csv", "--target", "y", "--lags", "auto", "--time", "t", "-o", "theirs"
    )
    ours = lacki.DynamicModel(n_jobs=-1).fit(
        [table[["u"]] for table in logs], [table.y for table in logs]
    )
    ours.save(tmp_path / "ours")
    text = command("predict", "ours", "0.csv", "--free-run", "--start", "20")
    printed = pd.read_csv(io.StringIO(text), dtype=str)[20:].astype(float)
    for model in [ours, lacki.DynamicModel.load(tmp_path / "theirs")]:
        simulated = model.simulate(logs[0], logs[0].y[:20])
        assert_array_equal(simulated, printed[["y_pred", "y_lower", "y_upper"]].T)


def test_several_inputs_and_outputs_with_a_category():
    def signals(seed):
        (a, first), (b, second) = log(seed), log(seed + 10)
        mode = np.repeat(np.random.default_rng(seed).choice(["eco", "off", "sport"], 20), 30)
        boost = lfilter([0.2], [1, -0.8], mode == "sport")
        return pd.DataFrame({"a": a, "b": b, "mode": mode}), np.c_[first + boost, second]

    model = lacki.DynamicModel(input_lags=(0, 3), output_lags=1).fit(*signals(0))
    u, y = signals(1)
    value = model.simulate(u[["mode", "b", "a"]], y[:3]).value
    assert np.all(np.sqrt(np.mean((value - y[3:]) ** 2, axis=0)) < 0.05)
    assert model.validation_rmse_.shape == (2,)


def test_bad_input_is_named(model, tmp_path):
    u, y = log(1, 50)
    lacki.LinearRegressor().fit(u[:, None], y).save(tmp_path / "static")
    for call, cause in [
        (lambda: model.simulate(u, y[:1]), "the lags need"),
        (lambda: model.simulate(u[:10], y[:20]), "must start with"),
        (lambda: model.simulate(np.c_[u, u], y[:20]), "2 columns"),
        (lambda: model.simulate(u, np.full(20, np.nan)), "step 20"),
        (lambda: model.simulate(np.r_[u, [np.nan] * 9], y[:20]), "missing for more"),
        (lambda: model.simulate(u, y[:20], coverage=95), "coverage"),
        (lambda: lacki.DynamicModel().fit(u, y[1:]), r"\[50\] steps"),
        (lambda: lacki.DynamicModel(lags="many").fit(u, y), "whole number"),
        (lambda: lacki.DynamicModel(input_lags=(3, 1)).fit(u, y), "first input lag"),
        (lambda: lacki.DynamicModel(lags=60).fit(u, y), "60 lags"),
        (lambda: lacki.DynamicModel.load(tmp_path / "static"), "no lags"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
