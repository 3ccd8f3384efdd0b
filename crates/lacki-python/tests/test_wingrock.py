import pandas as pd
import pytest

from lacki import LackiRegressor, wingrock


class Hold:
    last = 0.0

    def predict(self, state):
        return self.last

    def observe(self, state, drift, error):
        self.last = drift


class Online:
    def __init__(self):
        self.model = LackiRegressor(lipschitz=1)

    def predict(self, state):
        return self.model.predict([state]) if hasattr(self.model, "n_features_in_") else 0

    def observe(self, state, drift, error):
        self.model.partial_fit([state], [drift])


def test_a_built_in_learner_gives_the_stored_result(root):
    stored = pd.read_parquet(root / "results/wingrock-nominal.parquet")
    stored = stored.query("timing == 'original' and method == 'rbfn'").iloc[0]
    run = wingrock.simulate("rbfn", timing="original")
    papers = {name: value for name, value in run.measures.items() if name != "command_jitter"}
    assert len(papers) == 8 and papers == stored[list(papers)].to_dict()
    assert run.steps["angle"][0] == 3 and len(run.steps["time"]) == 10_001


@pytest.mark.parametrize(
    ("own", "built_in", "settings"),
    [
        (Hold, "hold", {"scenario": "noisy", "process_noise": 1e-3, "seed": 3}),
        (Online, {"kind": "lacki", "lipschitz0": 1}, {"steps": 2000}),
    ],
)
def test_a_python_learner_equals_its_built_in_twin(own, built_in, settings):
    expected = wingrock.simulate(built_in, **settings)
    assert expected.status == "completed"
    assert wingrock.simulate(own(), **settings).measures == expected.measures


def test_divergence_is_a_status():
    run = wingrock.simulate("pd", angle0=-900, drift_scale=5)
    assert (run.status, run.measures) == ("diverged", {})


def test_faults_are_named():
    broken = Hold()
    broken.predict = lambda state: 1 / 0
    with pytest.raises(ZeroDivisionError):
        wingrock.simulate(broken)
    broken.predict = lambda state: state
    for element, settings, cause in [
        (broken, {}, "step 0: `predict` must return one number"),
        ("lacky", {}, "unknown variant `lacky`"),
        ({"kind": "gp", "budjet": 3}, {}, "budjet"),
        ("pd", {"steps": -1}, "`steps`"),
        ("pd", {"time_step": 0}, "`time_step` is 0"),
        ("pd", {"sample_noise": 1}, "scenario='noisy'"),
        (Hold, {}, "an object"),
    ]:
        with pytest.raises(ValueError, match=cause):
            wingrock.simulate(element, **settings)
