use std::f64::consts::TAU;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use base::random::Stream;

const GRAVITY: f64 = 9.81;
/// Each measurement is off by up to this.
const NOISE: f64 = 0.02;

#[derive(clap::Args)]
#[command(after_help = "\
The table holds a pendulum's length (m), swing (degrees) and mass (kg), and its period (s) and top
speed (m/s), each measured to within 0.02.

Example:
  lacki example > pendulum.csv")]
pub struct Example {
    /// The number of rows
    #[arg(long, default_value_t = 150)]
    rows: usize,
    /// Another seed gives other rows
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl Example {
    pub fn run(self) -> Result<()> {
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
