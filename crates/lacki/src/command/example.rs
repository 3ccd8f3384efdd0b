use std::f64::consts::TAU;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use base::random::Stream;

const GRAVITY: f64 = 9.81;
const DEAD_TIME: usize = 4;
/// Each measurement of the pendulum is off by up to this. It is the deviation of those of the motor.
const NOISE: f64 = 0.02;

#[derive(clap::Args)]
#[command(after_help = "\
The table holds a pendulum's length (m), swing (degrees) and mass (kg), and its period (s) and top
speed (m/s), each measured to within 0.02. With --motor it is a log of a motor's command (V) and speed
(1000 rpm) every 10 ms. The motor has a dead time of 4 steps, a drive that saturates, and friction.

Examples:
  lacki example > pendulum.csv
  lacki example --motor --rows 2000 > motor.csv")]
pub struct Example {
    /// Print the log of a dynamic system
    #[arg(long)]
    motor: bool,
    /// The number of rows
    #[arg(long, default_value_t = 150)]
    rows: usize,
    /// Another seed gives other rows
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Example {
    pub fn run(self) -> Result<()> {
        if self.motor { self.print_motor() } else { self.print_pendulum() }
    }

    fn print_motor(self) -> Result<()> {
        let mut random = Stream::named([&self.seed.to_string(), "motor"]);
        let mut output = BufWriter::new(io::stdout().lock());
        writeln!(output, "t,volts,speed")?;
        // The newest first.
        let mut commands = [0.0; DEAD_TIME + 1];
        let (mut torque, mut speed) = (0.0, 0.0);
        for step in 0..self.rows {
            commands.copy_within(..DEAD_TIME, 1);
            if step == 0 || random.unit() < 0.08 {
                commands[0] = (100.0 * random.uniform(-12.0, 12.0)).round() / 100.0;
            }
            torque += 0.6 * (3.0 * libm::tanh(commands[DEAD_TIME] / 9.0) - torque);
            speed += 0.1 * (torque - speed - 0.2 * libm::tanh(5.0 * speed));
            writeln!(
                output,
                "{:.2},{},{:.3}",
                step as f64 / 100.0,
                commands[0],
                speed + NOISE * random.normal()
            )?;
        }
        Ok(output.flush()?)
    }

    fn print_pendulum(self) -> Result<()> {
        let (mut random, mut output) = (
            Stream::named([&self.seed.to_string(), "pendulum"]),
            BufWriter::new(io::stdout().lock()),
        );
        writeln!(output, "run,length,swing,mass,period,speed")?;
        for run in 1..=self.rows {
            let mut draw =
                |low, high, steps: f64| (random.uniform(low, high) * steps).round() / steps;
            let (length, swing, mass) =
                (draw(0.2, 2.0, 1000.0), draw(5.0, 150.0, 10.0), draw(0.1, 5.0, 100.0));
            // The exact period divides the small-angle one by an arithmetic–geometric mean.
            let step = |(a, b): (f64, f64), _| (0.5 * (a + b), (a * b).sqrt());
            let (mean, _) = (0..8).fold((1.0, libm::cos(swing.to_radians() / 2.0)), step);
            let exact = [
                TAU * (length / GRAVITY).sqrt() / mean,
                (2.0 * GRAVITY * length * (1.0 - libm::cos(swing.to_radians()))).sqrt(),
            ];
            let [period, speed] =
                exact.map(|value| value + random.uniform(0.0005 - NOISE, NOISE - 0.0005));
            writeln!(output, "{run},{length},{swing},{mass},{period:.3},{speed:.3}")?;
        }
        Ok(output.flush()?)
    }
}
