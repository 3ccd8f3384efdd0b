//! From a log to a 1 kHz loop:
//!
//! ```sh
//! cargo run --example control_loop -- log > log.csv
//! lacki fit log.csv --target angle --lags 2 -o plant.lacki
//! cargo run --example control_loop -- run plant.lacki > loop.csv
//! ```
//!
//! `loop.csv` holds the loop's rows and predictions, which `lacki predict plant.lacki loop.csv` repeats.

use std::error::Error;
use std::time::{Duration, Instant};

use lacki_models::TableModel;

const PERIOD: Duration = Duration::from_millis(1);
const STEPS: usize = 5000;

/// Stands in for the hardware: a damped pendulum under a motor that saturates.
#[derive(Default)]
struct Rig {
    angle: f64,
    rate: f64,
}

impl Rig {
    /// Applies a command for one period, and measures the angle.
    fn drive(&mut self, command: f64) -> f64 {
        let step = PERIOD.as_secs_f64();
        self.rate += step * (900.0 * command.tanh() - 1000.0 * self.angle.sin() - 15.0 * self.rate);
        self.angle += step * self.rate;
        self.angle
    }
}

fn command(step: usize, pace: f64) -> f64 {
    let time = pace * step as f64 * PERIOD.as_secs_f64();
    0.7 * (11.0 * time).sin() + 0.4 * (37.0 * time).sin() + 0.3 * (173.0 * time).sin()
}

fn run(model: &TableModel) -> Result<(), Box<dyn Error>> {
    let (mut stepper, mut rig) = (model.stepper(0.95)?, Rig::default());
    let (mut rows, mut times, start) =
        (Vec::with_capacity(STEPS), Vec::with_capacity(STEPS), Instant::now());
    for step in 0..STEPS {
        std::thread::sleep((PERIOD * step as u32).saturating_sub(start.elapsed()));
        let (command, begun) = (command(step, 0.9), Instant::now());
        let expected = stepper.step(&[command])?.map(|estimates| estimates[0].value);
        times.push(begun.elapsed());
        let angle = rig.drive(command);
        stepper.measure(&[angle])?;
        rows.push((command, angle, expected));
    }

    println!("command,angle,expected");
    for (command, angle, expected) in rows {
        println!(
            "{command},{angle},{}",
            expected.map(|value| value.to_string()).unwrap_or_default()
        );
    }
    times.sort();
    let [median, rare, slowest] =
        [STEPS / 2, STEPS * 999 / 1000, STEPS - 1].map(|rank| times[rank]);
    eprintln!("step: median {median:?}, 99.9th percentile {rare:?}, slowest {slowest:?}");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["log"] => {
            let mut rig = Rig::default();
            println!("command,angle");
            (0..20_000)
                .map(|step| command(step, 1.0))
                .for_each(|command| println!("{command},{}", rig.drive(command)));
            Ok(())
        }
        ["run", path] => run(&TableModel::from_bytes(&std::fs::read(path)?)?),
        _ => Err("usage: control_loop log | control_loop run MODEL".into()),
    }
}
