//! The nominal wing-rock run against outside references, and the built-in elements on other plants.

use control::{
    ExactSensor, Failure, Gains, Knowledge, Linearised, ReferenceModel, SecondOrderPlant,
    Simulation, Terms,
};
use gp_baseline::Dropping;
use lacki_models::{Element, LackiElement, NoSettings, OnlineGpElement};
use wingrock::{Mrac, Outcome, State, Timing, WingRock};

fn element(name: &str) -> Element {
    match name {
        "pd" => Element::Pd(NoSettings {}),
        "hold" => Element::Hold(NoSettings {}),
        "rbfn" => Element::Rbfn(Default::default()),
        "gp" => Element::Gp(Default::default()),
        "gp-oldest" => {
            Element::Gp(OnlineGpElement { dropping: Dropping::Oldest, ..Default::default() })
        }
        _ => Element::Lacki(LackiElement { lipschitz0: 1.0, ..Default::default() }),
    }
}

fn check(timing: Timing, name: &str, tolerance: f64, expected: [f64; 8]) {
    let mrac = Mrac { timing, ..Mrac::nominal() };
    let run =
        mrac.simulate(&WingRock::default(), &mut *element(name).build(&mrac).unwrap()).unwrap();
    let Outcome::Completed(measures) = run.outcome else { panic!("{name} diverged") };
    let mut worst = 0.0_f64;
    for ((measure, actual), expected) in measures.named().into_iter().zip(expected) {
        worst = worst.max((actual / expected - 1.0).abs());
        assert!(worst <= tolerance, "{name}: {measure} is {actual}, not {expected}");
    }
    println!("{name}, {timing:?}: within {worst:.1e}");
}

/// Chowdhary and Kingravi's GP-MRAC program, in GNU Octave 7.3. It starts the GP's recursion
/// irregularly, and so drops other points.
#[test]
#[rustfmt::skip]
fn the_original_program() {
    let check = |name, tolerance, expected| check(Timing::Original, name, tolerance, expected);
    check("pd", 1e-5, [1.04222, 2.72208, 46.2225, 0.452875, 2.07329, 14.3878, 62.5797, 124.940]);
    check("rbfn", 1e-3, [0.175272, 0.682176, 4.80975, 0.465168, 2.01030, 11.6628, 43.0966, 136.094]);
    check("gp-oldest", 5e-3, [0.00873459, 0.0292618, 0.276430, 0.00737358, 0.0373768, 0.236280, 0.466477, 127.155]);
    check("gp", 0.15, [0.0159675, 0.0984471, 0.452013, 0.0201309, 0.116802, 0.521129, 1.07759, 127.143]);
}

/// A separate implementation in NumPy, printed to six digits.
#[test]
#[rustfmt::skip]
fn a_plain_implementation() {
    let check = |name, expected| check(Timing::Causal, name, 1e-5, expected);
    check("hold", [0.00188562, 0.00864127, 0.0548341, 0.0046943, 0.0305909, 0.112317, 0.488729, 127.426]);
    check("rbfn", [0.176472, 0.684779, 4.84829, 0.46696, 2.01015, 11.7271, 43.138, 136.133]);
    check("gp", [0.0206283, 0.0748718, 0.65067, 0.0240436, 0.10766, 0.747841, 1.59237, 126.578]);
    check("gp-oldest", [0.0190362, 0.0706822, 0.560265, 0.0188396, 0.10766, 0.531972, 1.08981, 126.768]);
    check("lacki", [0.00327596, 0.0169458, 0.0802954, 0.00549907, 0.0305909, 0.139202, 0.475575, 127.454]);
}

#[test]
fn every_element_diverges_without_an_error() {
    let mrac = Mrac { start: State::<1>::new(-900.0, 40.0), ..Mrac::nominal() };
    let plant = WingRock { weights: WingRock::default().weights.map(|w| 5.0 * w), input_gain: 3.0 };
    for name in ["pd", "hold", "rbfn", "gp", "lacki"] {
        let run = mrac.simulate(&plant, &mut *element(name).build(&mrac).unwrap()).unwrap();
        assert_eq!(run.outcome, Outcome::Diverged, "{name}");
    }
}

/// Pendulums in a ring, each pulled towards the next.
struct Pendulums(usize);

impl SecondOrderPlant for Pendulums {
    fn degrees(&self) -> usize {
        self.0
    }

    fn evaluate(&self, _time: f64, state: &[f64], terms: Terms) -> Result<Knowledge, Failure> {
        for i in 0..self.0 {
            terms.drift[i] = state[(i + 1) % self.0] - state[i] - 5.0 * state[i].sin();
            terms.input_gain[i * self.0 + i] = 2.0;
        }
        Ok(Knowledge::default())
    }
}

#[test]
fn built_in_elements_learn_a_plant_whose_size_is_chosen_at_run_time() {
    for degrees in [1, 3, 6] {
        let start = (0..2 * degrees).map(|i| (i as f64).cos()).collect();
        let simulation = Simulation::new(start, 0.005, 1000);
        let gains = Gains::diagonal(degrees, 4.0, 3.0);
        let reference = ReferenceModel { frequency: 2.0, damping: 0.3, pulses: Vec::new() };
        let plant = Pendulums(degrees);
        let [pd, lacki, gp] = ["pd", "lacki", "gp"].map(|name| {
            let mut element = element(name).build_with(&gains, &simulation).unwrap();
            let mut mrac = control::Mrac::new(&gains, 0.005, &mut *element).unwrap();
            let mut plant = Linearised::new(&plant).unwrap();
            let run = simulation.run(&mut plant, &reference, &mut ExactSensor, &mut mrac).unwrap();
            let Outcome::Completed(measures) = run.outcome else { panic!("{name} diverged") };
            measures.angle_iae
        });
        assert!(lacki < 0.05 * pd && gp < 0.2 * pd, "{degrees}: {pd}, {lacki} and {gp}");
    }
}
