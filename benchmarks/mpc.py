"""Runs the quadruple tank under our controller on learnt dynamics, and under do-mpc on the true ones.

Both have the same cost, limits, horizon, references and disturbances. It needs `pip install do-mpc`.
"""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lacki import control

with warnings.catch_warnings(action="ignore"):
    import do_mpc

Array = NDArray[np.float64]

#: A level falls by this times its root in a step, and rises by the next times its pump's flow.
OUTFLOWS = 5 * np.array([1.31e-4, 1.51e-4, 0.927e-4, 0.882e-4]) * np.sqrt(2 * 9.81) / 0.06
INFLOWS = 5 * np.array([0.3, 0.4, 0.6, 0.7]) / 3600 / 0.06
PUMPS = [0, 1, 1, 0]
LEVELS, FLOWS, DOMAIN = (0.4, 0.8), [(0.0, 3.26), (0.0, 4.0)], (0.36, 0.88)
USUAL_FLOWS, FLOW_WEIGHT = np.array([1.63, 2.0]), 0.01
HORIZON, DISTURBANCE, NOISE = 12, 2e-4, 8e-4


def next_levels(levels: Any, flows: Any) -> list[Any]:
    out = [OUTFLOWS[k] * levels[k] ** 0.5 for k in range(4)]
    above = [out[2], out[3], 0, 0]
    return [levels[k] - out[k] + above[k] + INFLOWS[k] * flows[PUMPS[k]] for k in range(4)]


def steady_levels(flows: Array) -> Array:
    fed = INFLOWS * flows[PUMPS]
    return np.asarray(((fed + np.r_[fed[2:], 0, 0]) / OUTFLOWS) ** 2)


def ours(random: np.random.Generator) -> control.PredictiveController:
    levels = random.uniform(*DOMAIN, (10_000, 4))
    flows = random.uniform(0, [high for _, high in FLOWS], (10_000, 2))
    error = random.uniform(-1, 1, (10_000, 4)) * (NOISE + DISTURBANCE)
    steepest, flattest = (OUTFLOWS / (2 * np.sqrt(level)) for level in DOMAIN)
    from_above = np.diag(steepest[2:], 2)
    model = control.PlantModel(
        np.c_[np.diag(steepest) + from_above, np.eye(2)[PUMPS] * INFLOWS[:, None]],
        noise=NOISE,
        disturbance=DISTURBANCE,
        state_slopes=np.diag(1 - flattest) + from_above,
        domain=[DOMAIN] * 4 + FLOWS,
    ).fit(levels, flows, np.transpose(next_levels(levels.T, flows.T)) + error)
    return control.PredictiveController(
        model, LEVELS, FLOWS, input_weights=FLOW_WEIGHT, input_reference=USUAL_FLOWS
    )


def theirs() -> Any:
    model = do_mpc.model.Model("discrete")
    levels = model.set_variable("_x", "levels", (4, 1))
    flows = model.set_variable("_u", "flows", (2, 1))
    reference = model.set_variable("_tvp", "reference", (4, 1))
    after = type(levels).zeros(4)
    for k, level in enumerate(next_levels(levels, flows)):
        after[k] = level
    model.set_rhs("levels", after)
    model.setup()
    mpc = do_mpc.controller.MPC(model)
    mpc.settings.n_horizon, mpc.settings.t_step = HORIZON, 5.0
    mpc.settings.store_lagr_multiplier = False
    mpc.settings.supress_ipopt_output()
    of_levels = sum((levels[k] - reference[k]) ** 2 for k in range(4))
    of_flows = sum(FLOW_WEIGHT * (flows[k] - USUAL_FLOWS[k]) ** 2 for k in range(2))
    mpc.set_objective(mterm=of_levels, lterm=of_levels + of_flows)
    mpc.set_rterm(flows=0.0)
    mpc.bounds["lower", "_x", "levels"], mpc.bounds["upper", "_x", "levels"] = LEVELS
    mpc.bounds["lower", "_u", "flows"], mpc.bounds["upper", "_u", "flows"] = np.transpose(FLOWS)
    mpc.settings.use_terminal_bounds = True
    references = mpc.get_tvp_template()
    mpc.set_tvp_fun(lambda time: references)
    mpc.setup()
    mpc.x0, mpc.u0 = np.full(4, 0.655), USUAL_FLOWS
    mpc.set_initial_guess()

    def step(state: Array, wanted: Array) -> Any:
        if not np.array_equal(np.ravel(references["_tvp", 0, "reference"]), wanted):
            references["_tvp", :, "reference"] = wanted
        return mpc.make_step(state[:, None])

    return step


def main() -> None:
    for kind in ["within", "beyond"]:
        results: dict[str, list[list[float]]] = {"ours": [], "do-mpc": []}
        for trial in range(5):
            random = np.random.default_rng(trial)
            steady = np.array(
                [steady_levels(u) for u in random.uniform([0.8, 1], [2.4, 2.8], (500, 2))]
            )
            spread = np.abs(steady - np.mean(LEVELS)).max(axis=1)
            reference = np.repeat(
                steady[spread < 0.15 if kind == "within" else spread > 0.25][:3], 120, 0
            )
            for name, controller in [("ours", ours(random)), ("do-mpc", theirs())]:
                steps = control.simulate(
                    "tank", controller, reference=reference, disturbance=DISTURBANCE, trial=trial
                ).steps
                cost = np.sum((steps["next_state"] - reference) ** 2)
                cost += FLOW_WEIGHT * np.sum((steps["input"] - USUAL_FLOWS) ** 2)
                beyond = (np.abs(steps["next_state"] - np.mean(LEVELS)) > 0.2).any(axis=1).sum()
                results[name].append([cost, 1e3 * steps["seconds"].mean(), beyond])
        for name, rows in results.items():
            cost, milliseconds, beyond = np.mean(rows, axis=0)
            print(
                f"{kind}, {name}: cost {cost:.3f}, {milliseconds:.2f} ms a step, {beyond} violations a run"
            )


if __name__ == "__main__":
    main()
