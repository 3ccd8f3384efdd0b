//! Identified models simulate well, and their bands hold.

use base::random::Stream;
use lacki_models::table::{Order, Position, Rows};
use lacki_models::{
    Evaluation, Knowledge, LagChoice, Method, Recipe, Schema, TableModel, UNWATCHED,
};
use rayon::prelude::*;

/// Row by row, the inputs and then the outputs.
struct Log {
    values: Vec<f64>,
    positions: Vec<Position>,
    inputs: usize,
}

impl Log {
    /// The plant gets the inputs so far, the newest first, which are random steps. It gives its outputs.
    fn of<const I: usize, const O: usize>(
        name: &str,
        rows: usize,
        noise: f64,
        mut plant: impl FnMut(&[[f64; I]]) -> [f64; O],
    ) -> Self {
        let mut random = Stream::named([name]);
        let (mut inputs, mut values) = (vec![[0.0; I]; 20], Vec::new());
        for _ in 0..rows {
            inputs.copy_within(..19, 1);
            inputs[0] =
                inputs[0].map(|u| if random.unit() < 0.1 { random.uniform(-1.0, 1.0) } else { u });
            values.extend(inputs[0]);
            values.extend(plant(&inputs).map(|y| y + noise * random.normal()));
        }
        let positions = (0..rows)
            .map(|row| Position { time: f64::NAN, group: 0, starts_log: row == 0 })
            .collect();
        Self { values, positions, inputs: I }
    }

    fn rows(&self) -> Rows<'_> {
        Rows { values: &self.values, positions: &self.positions, weights: &[] }
    }

    fn identify(&self, recipe: &Recipe, choice: LagChoice) -> TableModel {
        let targets = self.values.len() / self.positions.len() - self.inputs;
        let schema = Schema { takes_gaps: true, ..Schema::unnamed(self.inputs, targets) };
        TableModel::identify(recipe, schema, choice, self.rows(), UNWATCHED).unwrap()
    }

    fn order(&self) -> Order {
        Order::new(&self.positions, true).unwrap()
    }

    fn simulate(&self, model: &TableModel) -> Vec<Evaluation> {
        model.free_run(self.rows(), &self.order(), 0, 0.95).unwrap().measured()
    }

    fn error(&self, model: &TableModel) -> f64 {
        self.simulate(model).iter().map(|all| all.scores().rms_error).fold(0.0, f64::max)
    }
}

fn linear() -> Recipe {
    Recipe { method: Method::named("linear").unwrap(), ..Recipe::default() }
}

fn motor(name: &str, rows: usize, dead_time: usize, disturbance: f64) -> Log {
    let (mut speed, mut random) = (0.0, Stream::named([name, "load"]));
    Log::of(name, rows, 0.02, |u: &[[f64; 1]]| {
        speed += 0.15 * ((1.5 * u[dead_time][0]).tanh() - speed) + disturbance * random.normal();
        [speed]
    })
}

#[test]
fn dead_times_are_found_and_the_band_holds_at_each_horizon() {
    let trial = |trial: usize| {
        let (dead_time, disturbance) = (1 + trial % 9, [0.0, 0.02][trial % 2]);
        let log = |name, rows| motor(&format!("{name} {trial}"), rows, dead_time, disturbance);
        let model = log("motor", 800).identify(&Recipe::default(), LagChoice::default());
        let test = log("motor test", 3000);
        let horizons = model.by_horizon(test.rows(), &test.order(), 0.95).unwrap();
        let coverages: [f64; 3] = std::array::from_fn(|at| horizons[at].1[0].coverage());
        (*model.schema.lags_of(0).start() == dead_time, coverages)
    };
    let trials: Vec<_> = (0..12).into_par_iter().map(trial).collect();
    assert!(trials.iter().filter(|trial| trial.0).count() >= 11, "{trials:?}");
    for horizon in 0..3 {
        let coverage = trials.iter().map(|trial| trial.1[horizon]).sum::<f64>() / 12.0;
        assert!((0.925..0.98).contains(&coverage), "{coverage} at 10^{horizon} steps");
    }
}

#[test]
fn noise_on_the_output_does_not_bias_the_simulation() {
    let plant = |name| {
        let mut y = [0.0; 2];
        Log::of(name, 1500, 0.1, move |u: &[[f64; 1]]| {
            y = [1.8 * y[0] - 0.85 * y[1] + 0.05 * u[1][0], y[0]];
            [y[0]]
        })
    };
    let [auto, least_squares] = [Recipe::default(), linear()]
        .map(|recipe| plant("test").error(&plant("noisy").identify(&recipe, LagChoice::fixed(2))));
    assert!(auto < 0.115 && least_squares > 0.2, "{auto}, {least_squares}");
}

#[test]
fn a_servo_with_friction_integrates_and_its_band_grows() {
    let servo = |name, rows| {
        let (mut angle, mut speed) = (0.0, 0.0_f64);
        Log::of(name, rows, 1e-4, move |u: &[[f64; 1]]| {
            speed += 0.1 * (u[1][0] - speed - 0.2 * (20.0 * speed).tanh());
            angle += 0.05 * speed;
            [angle]
        })
    };
    let (log, test) = (servo("servo", 1500), servo("servo test", 3000));
    let model = log.identify(&Recipe::default(), LagChoice::fixed(2));
    assert!(test.error(&model) < 0.2 * test.error(&log.identify(&linear(), LagChoice::fixed(2))));
    let summary = &model.simulation_summaries()[0];
    assert!(summary.integrates && summary.band[3].1 > 2.0 * summary.band[1].1);
    assert!(test.simulate(&model)[0].coverage() > 0.85);
}

#[test]
fn each_of_several_inputs_gets_its_own_dead_time() {
    let plant = |name| {
        let [mut a, mut b] = [0.0; 2];
        Log::of(name, 1200, 0.01, move |u: &[[f64; 2]]| {
            (a, b) = (0.7 * a + 0.3 * u[2][0], 0.8 * b + 0.1 * a * a + 0.2 * u[7][1]);
            [a, b]
        })
    };
    let model = plant("coupled").identify(&Recipe::default(), LagChoice::default());
    assert_eq!([0, 1].map(|input| *model.schema.lags_of(input).start()), [2, 7]);
    assert!(plant("coupled test").error(&model) < 0.015);
    let of_first = &model.simulation_summaries()[0].inputs;
    assert!(of_first[0].name == "1" && of_first[1].effect < 0.02 * of_first[0].effect);
    assert!((of_first[0].gain.unwrap() - 1.0).abs() < 0.05);
}

#[test]
fn glitches_and_gaps_in_the_log_change_little() {
    let mut log = motor("untidy", 1000, 2, 0.0);
    for row in (15..1000).step_by(45) {
        log.values[2 * row + 1] = if row % 4 == 0 { 25.0 } else { f64::NAN };
    }
    log.values[2 * 333] = f64::NAN;
    assert!(
        motor("untidy test", 1000, 2, 0.0)
            .error(&log.identify(&Recipe::default(), LagChoice::default()))
            < 0.025
    );
}

#[test]
fn a_monotone_lag_stays_in_range() {
    let recipe = Recipe {
        knowledge: Knowledge { rising: vec![3], ..Knowledge::default() },
        ..Recipe::default()
    };
    let model = motor("rising", 500, 1, 0.0).identify(&recipe, LagChoice::fixed(2));
    assert!(motor("rising test", 3000, 1, 0.0).error(&model) < 0.06);
}

#[test]
fn a_stepper_simulates_as_a_free_run_does_from_a_file_and_allocates_nothing() {
    let (log, test) = (motor("stepped", 400, 1, 0.0), motor("stepped test", 200, 1, 0.0));
    for recipe in [Recipe::default(), linear()] {
        let model = log.identify(&recipe, LagChoice { outputs: Some(2), inputs: Some((1, 3)) });
        let mut stepper = runtime::Model::from_bytes(&model.to_bytes().unwrap())
            .unwrap()
            .into_stepper(0.95)
            .unwrap();
        let mut estimates = Vec::with_capacity(200);
        let counted = allocation_counter::measure(|| {
            for row in test.values[..6].chunks(2) {
                stepper.step(&row[..1]).unwrap();
                stepper.measure(&row[1..]).unwrap();
            }
            estimates.extend(
                test.values[6..]
                    .chunks(2)
                    .map(|row| stepper.simulate(&row[..1]).unwrap().unwrap()[0]),
            );
        });
        assert_eq!((counted.count_total, &estimates), (0, &test.simulate(&model)[0].estimates));
    }
}

#[test]
fn short_and_flat_logs_are_fitted_or_refused() {
    for rows in [1, 2, 3, 5, 8, 13, 30] {
        for log in [
            motor("short", rows, 1, 0.0),
            Log::of("flat", rows, 0.0, |_: &[[f64; 1]]| [2.0]),
            Log::of("free", rows, 0.1, |_: &[[f64; 0]]| [0.0]),
        ] {
            for choice in [LagChoice::default(), LagChoice::fixed(2)] {
                let schema = Schema { takes_gaps: true, ..Schema::unnamed(log.inputs, 1) };
                match TableModel::identify(
                    &Recipe::default(),
                    schema,
                    choice,
                    log.rows(),
                    UNWATCHED,
                ) {
                    Ok(model) => assert!(log.error(&model) < 2.0, "{rows} rows"),
                    Err(error) => {
                        assert!(rows <= 2 && error.to_string().contains("lags"), "{rows}: {error}")
                    }
                }
            }
        }
    }
}
