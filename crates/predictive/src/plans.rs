//! Variations of a plan, for a random search.

use core::ops::Range;

use base::random::Stream;

/// The size of a change, as a share of the input's range, is 1 halved up to this many times.
const HALVINGS: usize = 9;

/// Changes the inputs of a plan at some of the `free` steps. A change is constant over a stretch of steps, since the
/// plant answers little to anything quicker. Half the changes are partly taken back afterwards, which lets a plan
/// move along a constraint.
pub(crate) fn vary(
    plan: &mut [f64],
    limits: &[(f64, f64)],
    free: Range<usize>,
    random: &mut Stream,
) {
    let size = 1.0 / f64::from(1 << random.below(HALVINGS));
    // The first inputs matter most, as only they are applied.
    let start = free.start + if random.below(2) == 0 { 0 } else { random.below(free.len()) };
    let middle =
        if random.below(3) == 0 { free.end } else { start + 1 + random.below(free.end - start) };
    let taken_back = if random.below(2) == 0 {
        0.0
    } else {
        random.unit() * (middle - start) as f64 / (free.end - middle).max(1) as f64
    };
    let only = random.below(2 * limits.len());
    for (input, &(low, high)) in
        limits.iter().enumerate().filter(|(input, _)| only == *input || only >= limits.len())
    {
        let change = size * (high - low) * random.uniform(-1.0, 1.0);
        for step in start..free.end {
            let value = &mut plan[step * limits.len() + input];
            *value = (*value + if step < middle { change } else { -taken_back * change })
                .clamp(low, high);
        }
    }
}

/// Repeats the last change, from `before` to `plan`, since one that has helped often helps again.
pub(crate) fn repeat(plan: &mut [f64], before: &[f64], limits: &[(f64, f64)]) {
    for ((value, before), &(low, high)) in plan.iter_mut().zip(before).zip(limits.iter().cycle()) {
        *value = (*value + 1.5 * (*value - before)).clamp(low, high);
    }
}
