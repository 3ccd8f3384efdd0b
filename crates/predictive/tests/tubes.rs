//! With true constants the state never leaves its tube, and a safe plan keeps the limits.

use base::random::Stream;
use predictive::{Controller, ControllerSettings, Model, ModelSettings, Nominal};

/// `x⁺ = M [x; u] + a sin(W [x; u] + φ) + w`, row by row.
struct Plant {
    states: usize,
    matrix: Vec<f64>,
    rates: Vec<f64>,
    waves: Vec<(f64, f64)>,
    disturbance: f64,
}

impl Plant {
    /// The disturbance is often at its bound.
    fn step(&self, state: &[f64], input: &[f64], random: &mut Stream) -> Vec<f64> {
        let joined = [state, input].concat();
        let times =
            |matrix: &[f64], row: usize| base::math::dot(&matrix[row * joined.len()..], &joined);
        let next = |(row, (amplitude, phase)): (usize, &(f64, f64))| {
            let disturbance = self.disturbance * random.uniform(-3.0, 3.0).clamp(-1.0, 1.0);
            times(&self.matrix, row)
                + amplitude * (times(&self.rates, row) + phase).sin()
                + disturbance
        };
        self.waves.iter().enumerate().map(next).collect()
    }
}

fn draw(count: usize, reach: f64, random: &mut Stream) -> Vec<f64> {
    (0..count).map(|_| random.uniform(-reach, reach)).collect()
}

fn teach(model: &mut Model, plant: &Plant, samples: usize, noise: f64, random: &mut Stream) {
    let (states, inputs) = model.sizes();
    let [xs, us] = [states, inputs].map(|size| draw(samples * size, 1.5, random));
    let mut next: Vec<f64> = xs
        .chunks(states)
        .zip(us.chunks(inputs))
        .flat_map(|(x, u)| plant.step(x, u, random))
        .collect();
    next.iter_mut().for_each(|x| *x += random.uniform(-noise, noise));
    model.learn_all(&xs, &us, &next).unwrap();
    assert!(!model.is_refuted());
}

#[test]
fn the_state_never_leaves_its_tube() {
    let mut close_calls = 0;
    for case in 0..1000 {
        let random = &mut Stream::of_trial(1, case, &["tube"]);
        let (states, inputs) = (1 + random.below(3), 1 + random.below(2));
        let width = states + inputs;
        let rates = draw(states * width, 2.0, random)
            .into_iter()
            .map(|rate| if rate.abs() < 0.5 { 0.0 } else { rate })
            .collect();
        let waves =
            (0..states).map(|_| (random.uniform(0.0, 0.2), random.uniform(0.0, 6.0))).collect();
        let disturbance = [0.0, 0.01][random.below(2)];
        let plant =
            Plant { states, matrix: draw(states * width, 0.6, random), rates, waves, disturbance };
        let row_sum = |at: usize| {
            plant.rates[at / width * width..][..width].iter().map(|rate| rate.abs()).sum::<f64>()
        };
        let slopes: Vec<f64> = (0..states * width)
            .map(|at| plant.waves[at / width].0 * plant.rates[at].abs())
            .collect();
        let noise = [0.0, 0.005][random.below(2)];
        let feedback = draw(states * inputs, [0.0, 0.5][random.below(2)], random);
        let settings = ModelSettings {
            nominal: Nominal::Linear(plant.matrix.clone()),
            curvatures: (0..states * width)
                .filter(|_| case % 3 == 0)
                .map(|at| slopes[at] * row_sum(at))
                .collect(),
            disturbance: vec![disturbance],
            noise: vec![noise],
            feedback: feedback.clone(),
            budget: (case % 5 == 0).then_some(20),
            ..ModelSettings::new(states, inputs, &slopes)
        };
        let mut model = settings.build().unwrap();
        teach(&mut model, &plant, [1, 10, 300][random.below(3)], noise, random);

        let mut state = draw(plant.states, 2.0, random);
        let plan = draw(10 * inputs, 1.0, random);
        let tube = model.tube(&state, &plan).unwrap();
        for (step, planned) in plan.chunks(inputs).enumerate() {
            let offset: Vec<f64> = state
                .iter()
                .zip(&tube.centres[step * states..])
                .map(|(x, centre)| x - centre)
                .collect();
            let input: Vec<f64> = planned
                .iter()
                .zip(feedback.chunks(states))
                .map(|(v, gains)| v + base::math::dot(gains, &offset))
                .collect();
            state = plant.step(&state, &input, random);
            for (x, at) in state.iter().zip((step + 1) * states..) {
                let share = (x - tube.centres[at]).abs() / tube.radii[at];
                assert!(
                    share <= 1.0 && tube.radii[at].is_finite(),
                    "case {case}, step {step}: {share}"
                );
                close_calls += usize::from(share > 0.8);
            }
        }
    }
    assert!(close_calls > 100, "the tubes are needlessly wide: {close_calls}");
}

/// A mass that is pushed about, and a model of it that has learnt 2,000 steps.
fn mass(random: &mut Stream) -> (Plant, Model) {
    let matrix = vec![1.0, 0.1, 0.0, 0.0, 0.8, 0.3];
    let rates = vec![0.0, 0.0, 0.0, 2.0, 0.0, 0.0];
    let plant = Plant {
        states: 2,
        matrix: matrix.clone(),
        rates,
        waves: vec![(0.0, 0.0), (0.05, 1.0)],
        disturbance: 0.002,
    };
    let slopes = [0.0, 0.0, 0.0, 0.1, 0.0, 0.0];
    let settings = ModelSettings {
        nominal: Nominal::Linear(matrix),
        disturbance: vec![0.002],
        ..ModelSettings::new(2, 1, &slopes)
    };
    let mut model = settings.build().unwrap();
    teach(&mut model, &plant, 2000, 0.0, random);
    (plant, model)
}

fn limits() -> ControllerSettings {
    ControllerSettings::new(&[(-1.0, 1.0), (-1.0, 1.0)], &[(-1.0, 1.0)])
}

#[test]
fn a_filter_passes_safe_inputs_and_stops_the_others() {
    let random = &mut Stream::named(["filter"]);
    let (plant, model) = mass(random);
    let mut filter = Controller::new(model, limits()).unwrap();
    let mut state = vec![0.0; 2];
    let mut furthest = 0.0_f64;
    for step in 0..400 {
        let wanted = [if step < 20 { -0.125 } else { [1.0, -1.0][step / 100 % 2] }];
        let decision = filter.filter(&state, &wanted).unwrap();
        assert!(decision.is_safe && (step >= 20 || decision.input == wanted), "step {step}");
        state = plant.step(&state, decision.input, random);
        furthest = state.iter().fold(furthest, |most, x| most.max(x.abs()));
    }
    assert!((0.95..=1.0).contains(&furthest), "{furthest}");
}

#[test]
fn a_controller_says_when_it_has_no_safe_plan() {
    let random = &mut Stream::named(["unsafe"]);
    let (_, model) = mass(random);
    let mut controller =
        Controller::new(model, ControllerSettings { learns: true, ..limits() }).unwrap();
    let decision = controller.step(&[0.99, 1.0], &[0.0; 2]).unwrap();
    assert!(!decision.is_safe && decision.input[0] < -0.9, "{decision:?}");
    controller.restart();
    assert!(controller.step(&[0.0; 2], &[0.0; 2]).unwrap().is_safe);
    // No input could have taken it there, so the bounds are false.
    assert!(
        !controller.step(&[0.3, 0.0], &[0.0; 2]).unwrap().is_safe
            && controller.model_mut().is_refuted()
    );

    let untaught = ModelSettings::new(2, 1, &[1.0]).build().unwrap();
    assert!(
        !Controller::new(untaught, limits()).unwrap().step(&[0.0; 2], &[0.0; 2]).unwrap().is_safe
    );
}

#[test]
fn a_tube_is_infinite_once_it_has_left_the_domain() {
    let mut model = ModelSettings {
        domain: vec![(0.0, 1.0), (0.0, 1.0)],
        ..ModelSettings::new(1, 1, &[0.0, 1.0])
    }
    .build()
    .unwrap();
    assert_eq!(model.learn_all(&[0.0, 5.0], &[0.4, 0.4], &[0.4, -7.0]), Ok(1));
    let radii = model.tube(&[0.0], &[0.4; 5]).unwrap().radii;
    assert!(
        radii[..4].iter().all(|&radius| radius < 1e-9) && radii[4..] == [f64::INFINITY; 2],
        "{radii:?}"
    );
}

#[test]
fn a_step_allocates_nothing() {
    let random = &mut Stream::named(["allocations"]);
    let (plant, mut model) = mass(random);
    model.reserve(100).unwrap();
    let mut controller =
        Controller::new(model, ControllerSettings { learns: true, ..limits() }).unwrap();
    let mut state = vec![0.0; 2];
    for step in 0..100 {
        let mut input = [0.0];
        let counted = allocation_counter::measure(|| {
            let decision = if step % 2 == 0 {
                controller.step(&state, &[2.0, 0.0])
            } else {
                controller.filter(&state, &[1.0])
            };
            input[0] = decision.unwrap().input[0];
        });
        assert_eq!(counted.count_total, 0);
        state = plant.step(&state, &input, random);
    }
}
