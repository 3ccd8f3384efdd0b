import multiprocessing
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lacki


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def packed(array):
    records = np.zeros(array.shape, dtype=[("flag", "u1"), ("value", "f8")])
    records["value"] = array
    return records["value"]


FORMS = {
    "list": np.ndarray.tolist,
    "integer": lambda array: array.astype(np.int16),
    "float32": lambda array: array.astype(np.float32),
    "big-endian": lambda array: array.astype(">f8"),
    "fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "read-only": read_only,
    "packed": packed,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_array(form, kind, data):
    X, Y, queries = (np.round(90 * part / part.max(axis=0)) for part in data)
    expected, model = kind().fit(X, Y), kind().fit(form(X), form(Y))
    if hasattr(model, "partial_fit"):
        expected.partial_fit(queries[:9], Y[:9])
        model.partial_fit(form(queries[:9]), form(Y[:9]))
    assert_array_equal(model.predict(form(queries)), expected.predict(queries))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lacki.LackiRegressor(lipschitz=-1), "`lipschitz` is -1"),
        (lacki.LackiRegressor(noise=np.nan), "`noise` is NaN"),
        (lacki.LackiRegressor(noise="low"), "`noise`"),
        (lacki.LackiRegressor(exponent=2), "`exponent` is 2"),
        (lacki.LackiRegressor(norm="l2"), "`norm`.*`euclidean`"),
        (lacki.LackiRegressor(weights=[1, 2]), "weights: expected 3"),
        (lacki.KinkyRegressor(monotonic_cst=[2, 0, 0]), "monotonic_cst"),
        (lacki.KinkyRegressor(monotonic_cst={"z": 1}), "'z'"),
        (lacki.KinkyRegressor(bounds=(2, 1)), "`bounds.0.` is 2"),
        (lacki.LackiRegressor(fixed="no"), "`fixed` is 'no'"),
        (lacki.KinkyRegressor(random_state=-1), "random_state"),
        (lacki.KinkyRegressor(n_jobs=0), "n_jobs"),
        (lacki.GaussianProcessRegressor(length_scale=0), "`length_scale` is 0"),
        (lacki.GaussianProcessRegressor(length_scale=[1, 2]), "expected 3"),
        (lacki.GoldenshlugerLepskiRegressor("lepski"), "needs tau"),
        (lacki.GoldenshlugerLepskiRegressor(nu=1), "`nu` has no effect"),
        (lacki.LinearRegressor(bounds=(1, None)), "beyond `bounds.0.`"),
    ],
)
def test_a_bad_setting_is_named(model, cause, data):
    with pytest.raises(ValueError, match=cause):
        model.fit(*data[:2])
    assert not hasattr(model, "n_features_in_")


def test_bad_data_is_named_and_changes_nothing(data):
    X, Y, queries = data
    model = lacki.LackiRegressor().fit(X, Y)
    before, far = model.predict_interval(queries), np.r_[queries, [[0, np.inf, 0]]]
    for call, cause in [
        (lambda: model.predict(far), "row 300, column 1 is inf"),
        (lambda: model.predict(X[:, :2]), "2 features"),
        (lambda: model.predict([["a", "b", "c"]]), "string"),
        (lambda: model.predict_interval(X, 95), "`coverage` is 95"),
        (lambda: model.fit([[1e200]], [0]), "past the limit"),
        (lambda: model.partial_fit(X, Y[:, 0]), "targets: expected 2"),
        (lambda: model.partial_fit(X, np.ma.masked_greater(Y, 2)), "masked"),
        (lambda: model.fit(np.array([["NaT"], ["2020"]], "M8[Y]"), [0, 1]), "NaN"),
        (lambda: model.partial_fit(X, Y[:5]), "inconsistent numbers"),
        # The first target has learnt these when the second refuses.
        (lambda: model.partial_fit([[0, 0, 0]], [[50, np.nan]]), "NaN"),
        (lambda: model.partial_fit([[0, 0, 0], [0, 0, 1e-90]], [[0, 0], [1, 1e90]]), "constant"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
        assert_array_equal(model.predict_interval(queries), before)


def test_tiny_inputs_are_scaled_and_tiny_targets_refused(data):
    X, Y, _ = data
    assert lacki.KinkyRegressor().fit(X * 1e-170, Y).score(X * 1e-170, Y) > 0.9
    with pytest.raises(ValueError, match="spread of the outputs"):
        lacki.KinkyRegressor().fit(X, Y * 1e-170)


def test_a_sampled_fit_warns():
    X = np.linspace(0, 1, 20_001)[:, None]
    with pytest.warns(UserWarning, match="random 4000 of the 20001"):
        lacki.GaussianProcessRegressor(length_scale=1, per_input=False).fit(X, X[:, 0] ** 2)


def test_threads_and_forks_share_a_model(data):
    X, Y, queries = data
    model = lacki.LackiRegressor(n_jobs=2).fit(X[:1], Y[:1])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda k: model.partial_fit(X[[k]], Y[[k]]).predict(queries), range(1, 120)))
    expected = lacki.LackiRegressor().fit(X, Y).predict(queries)
    with multiprocessing.Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.predict, [queries]).get(60), expected)


INTERRUPTED = """
import os, signal, threading, numpy as np, lacki
X = np.random.default_rng(0).random((300_000, 60))
model = lacki.LackiRegressor().fit(X[:10], X[:10, 0])
y = np.sin(9 * X).sum(axis=1)
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    model.{}(X, y)
except KeyboardInterrupt:
    print(model.n_samples_seen_)
"""


@pytest.mark.parametrize("call", ["fit", "partial_fit"])
def test_an_interrupt_ends_hours_of_work_and_leaves_the_model(call):
    """The timer's thread can run only if the fit has released the GIL."""
    ended = subprocess.run(
        [sys.executable, "-c", INTERRUPTED.format(call)],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (ended.stdout, ended.returncode) == ("10\n", 0), ended.stderr
