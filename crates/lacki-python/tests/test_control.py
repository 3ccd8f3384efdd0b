import tomllib

import numpy as np
import pandas as pd
import pytest

from lacki import control, wingrock


class Wing:
    input_gain = 3

    def drift(self, time, state):
        angle, rate = state
        terms = [1, angle, rate, abs(angle) * rate, abs(rate) * rate, angle**3]
        return np.dot([0.8, 0.2314, 0.6918, -0.6245, 0.0095, 0.0214], terms)


def test_a_plant_of_ones_own_runs_as_the_built_in_one():
    settings = {"scenario": ["noisy", "glitches"], "steps": 2000, "seed": 3}
    named = control.simulate("wingrock", "observer", **settings)
    loop = {"position_gain": 1.2, "velocity_gain": 1.2, "damping": 0.5}
    own = control.simulate(Wing(), "observer", start=[3, 6], **loop, **settings)
    np.testing.assert_allclose(own.steps["state"], named.steps["state"], atol=1e-9)
    paper = wingrock.simulate("observer", scenario="noisy+glitches", steps=2000, seed=3)
    assert paper.measures == named.measures


def test_the_learner_by_itself_is_the_element_auto():
    own = control.simulate("arm", control.DriftLearner(4, 2), scenario="combined")
    assert own.measures == control.simulate("arm", "auto", scenario="combined").measures
    assert own.steps["state"].shape == (4000, 4) and own.steps["drift"].shape == (4000, 2)


def test_the_integrators_agree_at_a_short_step():
    ends = [
        control.simulate("arm", "pd", integrator=name, steps=steps, time_step=0.5 / steps)
        for name, steps in [("rk4", 100), ("euler", 100)]
    ]
    gap = np.abs(ends[0].steps["state"][-1] - ends[1].steps["state"][-1]).max()
    assert 0 < gap < 0.05


def test_a_rate_is_integrated():
    class Decay:
        def rate(self, time, state, input):
            return input - state

    run = control.simulate(Decay(), lambda state, reference: 0, start=[1], steps=10, time_step=0.1)
    np.testing.assert_allclose(run.steps["next_state"][-1], np.exp(-1), atol=1e-6)


def tank_model():
    random = np.random.default_rng(0)
    states, inputs = random.uniform(0.3, 0.9, (3000, 4)), random.uniform(0, [3.26, 4], (3000, 2))
    runs = [
        control.simulate("tank", lambda *_, u=u: u, start=x, steps=1)
        for x, u in zip(states, inputs, strict=True)
    ]
    slopes = [
        [0.045, 0, 0.032, 0, 0.007, 0],
        [0, 0.051, 0, 0.03, 0, 0.0093],
        [0, 0, 0.032, 0, 0, 0.014],
        [0, 0, 0, 0.03, 0.0163, 0],
    ]
    model = control.PlantModel(slopes, disturbance=2e-4, domain=[(0.3, 0.9)] * 4 + [(0, 4)] * 2)
    return model.fit(states, inputs, np.vstack([run.steps["next_state"] for run in runs]))


def test_the_limits_are_kept_by_the_controller_and_by_the_filter():
    model, limits = tank_model(), ((0.4, 0.8), [(0, 3.26), (0, 4)])
    settings = {"reference": [1, 1, 1, 0.2], "steps": 150, "disturbance": 2e-4}
    planned = control.simulate("tank", control.PredictiveController(model, *limits), **settings)
    guard = control.SafetyFilter(model, *limits)
    filtered = control.simulate("tank", lambda *_: [3, 4], safety_filter=guard, **settings)
    for run in [planned, filtered]:
        assert run.measures["violations"] == 0 and run.steps["state"].max() > 0.78
    assert control.simulate("tank", lambda *_: [3, 4], **settings).steps["state"].max() > 0.8


def test_false_slopes_give_no_guarantee():
    model = control.PlantModel([[0.1, 0.1]])
    with pytest.warns(UserWarning, match="no tube is a guarantee"):
        model.fit([0, 1], [0, 0], [0, 5])
    assert model.is_refuted and np.isinf(model.tube([0], [0]).radii[1]).all()
    assert not control.PredictiveController(model, (-9, 9), (-1, 1)).step([0], [0]).is_safe


def test_an_exception_of_the_user_is_raised():
    def fail(*_):
        raise KeyError("mine")

    broken = type("Broken", (), {"drift": fail})()
    model = control.PlantModel([[1, 1]], nominal=fail, state_slopes=[[1]])
    for work in [
        lambda: control.simulate(broken),
        lambda: control.simulate("tank", fail, steps=1),
        lambda: model.tube([0], [0]),
    ]:
        with pytest.raises(KeyError, match="mine"):
            work()


@pytest.mark.parametrize(
    ("plant", "controller", "settings", "message"),
    [
        ("rocket", "auto", {}, "must be one of"),
        ("servo", "auto", {"scenario": "windy"}, "unknown scenario `windy`"),
        ("servo", "auto", {"glitch_rate": 0.1}, "no effect"),
        ("servo", {"kind": "auto", "lipschitz0": 1}, {}, "true_within"),
        ("arm", "auto", {"start": [0, 0]}, "expected 4"),
        (Wing(), "auto", {"start": [0, 0, 0, 0]}, "unpack"),
        ("tank", "auto", {"steps": 1}, "PredictiveController"),
        ("tank", lambda *_: 1, {"steps": 1}, "must return 2 numbers"),
    ],
)
def test_mistakes_are_named(plant, controller, settings, message):
    with pytest.raises(ValueError, match=message):
        control.simulate(plant, controller, **settings)


@pytest.mark.parametrize("plant", ["wingrock", "servo"])
def test_the_rivals_have_the_settings_that_tuning_found(plant, root):
    tuning = pd.read_parquet(root / f"results/{plant}-tuning.parquet").fillna({"angle_iae": np.inf})
    manifest = tomllib.loads((root / f"experiments/{plant}-sensors.toml").read_text("utf-8"))
    keys = {"observer": ["gain", "gate"], "pid": ["integral_gain"]}
    rivals = [method for method in manifest["methods"] if method["kind"] in keys]
    assert len(rivals) == 2
    for rival in rivals:
        assert rival["tuned_scenarios"] == manifest["settings"]["scenario"]
        lists = [
            rival[key] for key in ["tuned_scenarios", "tuned_gains", "tuned_gates"] if key in rival
        ]
        for scenario, *settings in zip(*lists, strict=True):
            rows = tuning[(tuning["method"] == rival["kind"]) & (tuning["scenario"] == scenario)]
            errors = rows.groupby(keys[rival["kind"]])["angle_iae"].median()
            assert np.squeeze(errors.loc[tuple(settings)]) == errors.min()
