//! Adaptive control of a plant of your own: a two-link arm that carries an unknown load.
//!
//! ```sh
//! cargo run --example two_link_arm
//! ```

use std::error::Error;

use lacki_models::{Element, LackiElement, NoSettings};
use wingrock::{Matrix, Mrac, Outcome, Plant, Pulse, Reference, State, Timing, Vector};

const GRAVITY: f64 = 9.81;

/// Two links of 1 m in a vertical plane, with a point mass at the end of each.
struct Arm {
    /// In kilograms.
    masses: [f64; 2],
    /// What the controller takes them to be, if it does not know the inertia.
    believed_masses: Option<[f64; 2]>,
}

fn inverse_inertia([first, second]: [f64; 2], state: &State<2>) -> Matrix<2> {
    let coupling = second * (1.0 + state[(1, 0)].cos());
    let inertia = Matrix::<2>::new(first + 2.0 * coupling, coupling, coupling, second);
    inertia.try_inverse().unwrap_or_default()
}

impl Plant<2> for Arm {
    /// The acceleration from gravity, the links' motion and friction, all unknown to the controller.
    fn drift(&self, _time: f64, state: &State<2>) -> Vector<2> {
        let ([first, second], angles, rates) = (self.masses, state.column(0), state.column(1));
        let outer = second * GRAVITY * angles.sum().cos();
        let gravity = Vector::<2>::new((first + second) * GRAVITY * angles[0].cos() + outer, outer);
        let motion = Vector::<2>::new(-rates[1] * (2.0 * rates[0] + rates[1]), rates[0] * rates[0]);
        -inverse_inertia(self.masses, state)
            * (gravity + motion * (second * angles[1].sin()) + rates * 0.5)
    }

    fn input_gain(&self, state: &State<2>) -> Matrix<2> {
        inverse_inertia(self.masses, state)
    }

    fn believed_input_gain(&self, state: &State<2>) -> Option<Matrix<2>> {
        self.believed_masses.map(|masses| inverse_inertia(masses, state))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let reach = |turn: usize| Pulse {
        steps: 800 * turn..800 * turn + 400,
        level: Vector::<2>::new(0.8, -0.6),
    };
    let mrac = Mrac {
        reference: Reference { frequency: 3.0, damping: 1.0, pulses: (0..5).map(reach).collect() },
        position_gain: Matrix::<2>::new(25.0, 0.0, 0.0, 36.0),
        velocity_gain: Matrix::<2>::new(10.0, 0.0, 0.0, 12.0),
        start: State::<2>::zeros(),
        time_step: 0.005,
        steps: 4000,
        timing: Timing::Causal,
        process_noise: None,
    };
    // With the inertia unknown, the error to be learnt also depends on the torque. The learner sees
    // only the state, so to it that part is noise.
    for (inertia, believed_masses, noise_bound) in
        [("known", None, 0.0), ("10% off", Some([1.0, 1.35]), 0.5)]
    {
        let lacki = LackiElement { noise_bound, budget: Some(500), ..LackiElement::default() };
        for (name, element) in
            [("pd", Element::Pd(NoSettings {})), ("lacki", Element::Lacki(lacki))]
        {
            let arm = Arm { masses: [1.0, 1.5], believed_masses };
            match mrac.simulate(&arm, &mut *element.build(&mrac)?)?.outcome {
                Outcome::Completed(measures) => {
                    println!("inertia {inertia}, {name}: RMS error {:.4} rad", measures.angle_rms)
                }
                Outcome::Diverged => println!("inertia {inertia}, {name}: diverged"),
            }
        }
    }
    Ok(())
}
