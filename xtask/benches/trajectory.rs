//! Predicting and then inserting at each step along a path that fills the unit square.

mod common;

use std::hint::black_box;
use std::time::{Duration, Instant};

use common::textbook::Textbook;

/// The textbook loop is timed at this many evenly spread sizes. All its steps would take half an hour.
const PROBES: usize = 200;

fn sample(step: usize) -> ([f64; 2], f64) {
    let time = step as f64 * 0.001;
    let x = [0.5 + 0.5 * time.sin(), 0.5 + 0.5 * (std::f64::consts::SQRT_2 * time).cos()];
    (x, (3.0 * x[0]).sin() + (3.0 * x[1]).sin())
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Each step's best time of three replays.
fn indexed(count: usize) -> Vec<Duration> {
    let mut best = vec![Duration::MAX; count];
    for _ in 0..3 {
        let (mut model, mut prediction) =
            (ki::Settings::new(2).build().unwrap(), [ki::Prediction::default()]);
        model.reserve(count).unwrap();
        for (best, (x, y)) in best.iter_mut().zip((0..).map(sample)) {
            let step = || {
                model
                    .predict_next(&x, &mut prediction)
                    .and_then(|()| model.insert(&x, &[y]).map(drop))
                    .unwrap()
            };
            *best = timed(step).min(*best);
        }
    }
    best
}

/// The best of three, at the last step of each of some equal stretches.
fn textbook(count: usize) -> Vec<Duration> {
    let (mut model, mut times) = (Textbook::new(6.0), Vec::new());
    for (step, (x, y)) in (1..=count).zip((0..).map(sample)) {
        if step % (count / PROBES) == 0 {
            let once = |_| {
                let taken = timed(|| {
                    black_box(model.value(&x));
                    model.insert(&x, y);
                });
                model.outputs.pop();
                model.inputs.truncate(2 * model.outputs.len());
                taken
            };
            times.extend((0..3).map(once).min());
        }
        model.inputs.extend(x);
        model.outputs.push(y);
    }
    times
}

fn main() {
    let (ours, theirs) = (indexed(1_000_000), textbook(1_000_000));
    let mean = |times: &[Duration]| times.iter().sum::<Duration>() / times.len() as u32;
    let ratio = mean(&theirs).div_duration_f64(mean(&ours));
    println!("mean step: index {:?}, textbook {:?}, {ratio:.0} times", mean(&ours), mean(&theirs));
    println!("slowest step of the index: {:?}", ours.iter().max().unwrap());
    println!("last step of the textbook loop: {:?}", theirs.last().unwrap());
}
