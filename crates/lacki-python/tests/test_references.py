import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import gaussian_process, linear_model
from sklearn.gaussian_process.kernels import RBF, Matern

import lacki


@pytest.mark.parametrize("length", [0.4, np.array([0.3, 0.9, 2.0])])
@pytest.mark.parametrize(
    ("kernel", "nu"),
    [("squared-exponential", None), ("matern12", 0.5), ("matern32", 1.5), ("matern52", 2.5)],
)
def test_the_process_is_scikit_learns(kernel, nu, length, data):
    X, Y, queries = data
    ours = lacki.GaussianProcessRegressor(
        kernel,
        amplitude=1.5,
        length_scale=length,
        noise_variance=0.01,
        optimise=False,
        standardise=False,
    ).fit(X, Y[:, 0])
    shape = RBF(length) if nu is None else Matern(length, nu=nu)
    theirs = gaussian_process.GaussianProcessRegressor(2.25 * shape, alpha=0.01, optimizer=None)
    theirs.fit(X, Y[:, 0])
    (mean, std), expected = ours.predict(queries, True), theirs.predict(queries, True)
    assert_allclose(mean, expected[0], rtol=0, atol=1e-8)
    assert_allclose(std**2, expected[1] ** 2, rtol=0, atol=1e-8)
    assert abs(ours.log_marginal_likelihood_value_ - theirs.log_marginal_likelihood_value_) < 1e-8


def test_learnt_hyperparameters_are_in_the_datas_units(data):
    X, Y, queries = data
    X, queries, y = X * [1, 50, 0.01], queries * [1, 50, 0.01], Y[:, 1]
    ours = lacki.GaussianProcessRegressor().fit(X, y)
    kernel = ours.amplitude_**2 * RBF(ours.length_scale_)
    theirs = gaussian_process.GaussianProcessRegressor(
        kernel, alpha=ours.noise_variance_, optimizer=None
    )
    mean, std = theirs.fit(X, y - y.mean()).predict(queries, return_std=True)
    assert_allclose(
        ours.predict(queries, return_std=True), [mean + y.mean(), std], atol=1e-6 * y.std()
    )
    assert_allclose(ours.log_marginal_likelihood_value_, theirs.log_marginal_likelihood_value_)


def test_the_plane_is_scikit_learns(data):
    X, Y, _ = data
    ours, theirs = lacki.LinearRegressor().fit(X, Y), linear_model.LinearRegression().fit(X, Y)
    assert_allclose(ours.coef_, theirs.coef_)
    assert_allclose(ours.intercept_, theirs.intercept_)


@pytest.mark.parametrize(("norm", "order"), [("max", np.inf), ("euclidean", 2), ("manhattan", 1)])
@pytest.mark.parametrize(("start", "noise", "exponent"), [(0, 0, 1), (0, 0.1, 0.7), (50, 0.1, 1)])
def test_the_rule_is_a_numpy_scan(norm, order, start, noise, exponent, data):
    X, Y, queries = data
    y = Y[:, 0]

    def reach(points):
        return np.linalg.norm(points[:, None] - X, order, axis=2) ** exponent

    apart = reach(X) > 0
    constant = max(start, ((np.abs(y[:, None] - y) - 2 * noise)[apart] / reach(X)[apart]).max())
    floor = (y - constant * reach(queries)).max(axis=1) - noise
    ceiling = (y + constant * reach(queries)).min(axis=1) + noise
    model = lacki.LackiRegressor(start, noise, exponent, norm).fit(X, y)
    assert_allclose([model.lipschitz_, model.noise_bound_], [constant, noise], rtol=1e-12)
    assert_allclose(model.predict_bounds(queries), [floor, ceiling], rtol=0, atol=1e-12)
    assert_allclose(model.predict(queries), (floor + ceiling) / 2, rtol=0, atol=1e-12)


def test_partial_fits_of_the_rule_are_one_fit(data):
    X, Y, queries = data
    whole, model = lacki.LackiRegressor(noise=0.02).fit(X, Y), lacki.LackiRegressor(noise=0.02)
    for rows in np.split(np.arange(120), [1, 2, 3, 40, 41]):
        model.partial_fit(X[rows], Y[rows]).predict_interval(queries)
    assert_array_equal(model.predict_interval(queries), whole.predict_interval(queries))
    assert_array_equal(model.predict_bounds(queries), whole.predict_bounds(queries))
    assert model.n_samples_seen_ == 120


def test_the_envelope_of_auto_takes_in_a_new_sample(data):
    X, Y, _ = data
    model, new = lacki.KinkyRegressor().fit(X, Y[:, 0]), [[0.5, 0.5, 0.5]]
    assert model.predict_bounds(new)[1] + model.noise_bound_ < 9
    assert model.partial_fit(new, [9.5]).predict_bounds(new)[1] + model.noise_bound_ > 9.49


def test_a_stream_of_auto_is_tuned_as_it_doubles(data):
    X, Y, queries = data
    model, expected = lacki.KinkyRegressor(), lacki.KinkyRegressor().fit(X[:64], Y[:64])
    for row in range(120):
        model.partial_fit(X[[row]], Y[[row]])
    assert_array_equal(
        model.predict(queries), expected.partial_fit(X[64:], Y[64:]).predict(queries)
    )
