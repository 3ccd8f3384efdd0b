//! The paper's results, on random Hölder targets with bounded noise.

use base::random::Stream;
use ki::{Model, Norm, Settings};
use proptest::prelude::*;

const SLACK: f64 = 1e-9;

#[derive(Debug)]
struct Case {
    norm: Norm,
    exponent: f64,
    noise: f64,
    threshold: f64,
    /// The target is `true_constant · sin(d(x, centre)ᵅ)`, and so has that Hölder constant.
    true_constant: f64,
    centre: Vec<f64>,
    inputs: Vec<Vec<f64>>,
    outputs: Vec<f64>,
    queries: Vec<Vec<f64>>,
}

impl Case {
    fn reach(&self, a: &[f64], b: &[f64]) -> f64 {
        let gaps = a.iter().zip(b).map(|(a, b)| (a - b).abs());
        let distance = match self.norm {
            Norm::Max => gaps.fold(0.0, f64::max),
            Norm::Euclidean => gaps.fold(0.0, f64::hypot),
            Norm::Manhattan => gaps.sum(),
        };
        distance.powf(self.exponent)
    }

    fn target(&self, x: &[f64]) -> f64 {
        self.true_constant * self.reach(x, &self.centre).sin()
    }

    fn settings(&self) -> Settings {
        Settings::new(self.centre.len())
            .norm(self.norm)
            .exponent(self.exponent)
            .noise_bound(self.noise)
    }

    fn fit(&self) -> Model {
        self.settings().threshold(self.threshold).fit(&self.inputs.concat(), &self.outputs).unwrap()
    }
}

prop_compose! {
    fn cases()(
        seed: u64,
        norm in prop::sample::select(vec![Norm::Max, Norm::Euclidean, Norm::Manhattan]),
        exponent in prop_oneof![Just(1.0), 0.2..1.0],
        noise in prop_oneof![Just(0.0), 0.0..0.5],
        spare in prop_oneof![Just(0.0), 0.0..0.5],
        true_constant in 0.0..10.0,
        dimension in 1..5_usize,
        count in 1..150_usize,
    ) -> Case {
        let mut random = Stream::named([seed.to_string()]);
        let mut points = |count, size: f64| -> Vec<Vec<f64>> {
            (0..count).map(|_| (0..dimension).map(|_| random.uniform(-size, size)).collect()).collect()
        };
        let centre = points(1, 2.0).remove(0);
        let inputs = points(count, 2.0);
        let queries = [points(30, 2.0), points(10, 100.0)].concat();
        let threshold = 2.0 * noise + spare;
        let outputs = Vec::new();
        let case = Case { norm, exponent, noise, threshold, true_constant, centre, inputs, outputs, queries };
        let outputs = case.inputs.iter().map(|x| case.target(x) + random.uniform(-noise, noise)).collect();
        Case { outputs, ..case }
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn remark_2_2_the_constant_stays_below_the_true_one(case in cases()) {
        prop_assert!(case.fit().lipschitz() <= case.true_constant + 1e-6);
    }

    #[test]
    fn lemma_2_5_the_value_is_bounded(case in cases()) {
        let model = case.fit();
        let largest = case.outputs.iter().fold(0.0, |most, y| y.abs().max(most));
        let pairs = case.inputs.iter().flat_map(|a| case.inputs.iter().map(|b| case.reach(a, b)));
        let bound = largest + model.lipschitz() / 2.0 * pairs.fold(0.0, f64::max);
        for x in &case.queries {
            prop_assert!(model.predict(x)?.value.abs() <= bound + SLACK);
        }
    }

    #[test]
    fn lemma_2_6_the_value_is_holder(case in cases()) {
        let model = case.fit();
        for x in &case.queries {
            let nearby: Vec<f64> = x.iter().map(|x| x + 0.01).collect();
            for other in [&nearby, &case.queries[0]] {
                let change = (model.predict(x)?.value - model.predict(other)?.value).abs();
                prop_assert!(change <= model.lipschitz() * case.reach(x, other) + SLACK);
            }
        }
    }

    #[test]
    fn lemma_2_7_the_value_is_near_each_observation(case in cases()) {
        let model = case.fit();
        for (x, y) in case.inputs.iter().zip(&case.outputs) {
            prop_assert!((model.predict(x)?.value - y).abs() <= case.threshold / 2.0 + SLACK);
        }
    }

    #[test]
    fn theorem_2_9_the_error_shrinks_with_the_distance_to_a_sample(case in cases()) {
        let model = case.fit();
        for x in &case.queries {
            let nearest = case.inputs.iter().map(|s| case.reach(x, s)).fold(f64::INFINITY, f64::min);
            let bound = (model.lipschitz() + case.true_constant) * nearest + case.threshold / 2.0 + case.noise;
            prop_assert!((model.predict(x)?.value - case.target(x)).abs() <= bound + SLACK);
        }
    }

    #[test]
    fn true_bounds_give_an_envelope_that_holds_the_target(case in cases()) {
        let settings = case.settings().fixed_lipschitz(case.true_constant);
        let model = settings.fit(&case.inputs.concat(), &case.outputs)?;
        prop_assert!(model.noise_bound() <= case.noise + SLACK);
        for x in &case.queries {
            let at = model.predict(x)?;
            prop_assert!((at.floor - SLACK..=at.ceiling + SLACK).contains(&case.target(x)));
        }
    }
}
