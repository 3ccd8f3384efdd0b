//! The stopwatch of both sides.

use std::time::Instant;

/// The least time of some repeats, in seconds, and the last result. Work is repeated for a third of a
/// second, and at least three times unless that would take more than two seconds.
pub fn timed<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let (first, mut least, mut runs) = (Instant::now(), f64::INFINITY, 0);
    loop {
        let start = Instant::now();
        let result = std::hint::black_box(work());
        (least, runs) = (least.min(start.elapsed().as_secs_f64()), runs + 1);
        if first.elapsed().as_secs_f64() > if runs < 3 { 2.0 } else { 0.33 } {
            return (least, result);
        }
    }
}
