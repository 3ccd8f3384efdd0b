//! An axis fitted to its data: the range, and round ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};

use crate::Axis;

/// Beyond this, a range's length could overflow.
const LARGEST: f64 = 1e300;
/// The room left at each end, as a share of the range.
pub(crate) const PADDING: f64 = 0.04;

#[derive(Clone, Debug)]
pub(crate) struct Scale {
    log: bool,
    /// The ends, as logarithms on a log axis.
    ends: (f64, f64),
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    pub(crate) fn shows(&self, value: f64) -> bool {
        value.abs() <= LARGEST && (!self.log || value >= 1.0 / LARGEST)
    }
}

impl Scale {
    pub fn fit(axis: &Axis, values: impl Iterator<Item = f64>, padding: f64) -> Self {
        let shown = values.chain(axis.includes.iter().copied()).filter(|&value| axis.shows(value));
        let placed = shown.map(|value| if axis.log { value.log10() } else { value });
        let span = placed.map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = span.unwrap_or((0.0, 1.0));
        let size = low.abs().max(high.abs());
        let room = match high - low {
            length if length > (1e-9 * size).max(1.0 / LARGEST) => padding * length,
            _ if axis.log || size < 1.0 / LARGEST => 0.5,
            _ => 0.1 * size,
        };
        let ends = (low - room, high + room);
        let ticks = match (axis.ticks.is_empty(), axis.log) {
            (false, _) => axis.ticks.clone(),
            (true, true) => log_ticks(ends),
            (true, false) => linear_ticks(ends),
        };
        Self { log: axis.log, ends, ticks }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        let at = if self.log { value.max(0.0).log10() } else { value };
        ((at - self.ends.0) / (self.ends.1 - self.ends.0)).clamp(0.0, 1.0)
    }

    /// The value that far along the axis.
    pub fn at(&self, fraction: f64) -> f64 {
        let at = self.ends.0 + fraction * (self.ends.1 - self.ends.0);
        if self.log { 10f64.powf(at) } else { at }
    }
}

fn linear_ticks((low, high): (f64, f64)) -> Vec<(f64, String)> {
    let least = (high - low) / 6.5;
    let unit = 10f64.powf(least.log10().floor());
    let step =
        unit * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit >= least).unwrap_or(10.0);
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    let plain = (1e-4..1e6).contains(&low.abs().max(high.abs()));
    multiples.map(|multiple| multiple as f64 * step).map(|at| (at, label(at, plain))).collect()
}

fn log_ticks((low, high): (f64, f64)) -> Vec<(f64, String)> {
    let ends = (10f64.powf(low), 10f64.powf(high));
    if high - low < 0.7 {
        return linear_ticks(ends);
    }
    let factors: &[f64] = if high - low < 2.3 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let step = ((high - low) / 7.0).ceil() as i32;
    let powers = (low.floor() as i32..=high.floor() as i32).filter(|power| power % step == 0);
    let ticks =
        powers.flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)));
    let plain = low > -4.0 && high < 5.0;
    ticks.filter(|at| (ends.0..=ends.1).contains(at)).map(|at| (at, label(at, plain))).collect()
}

/// Formats a round number without floating-point rounding artefacts, plain or with a power of ten.
fn label(value: f64, plain: bool) -> String {
    let rounded: f64 = format!("{value:.11e}").parse().unwrap_or(value);
    let scientific = format!("{rounded:e}");
    let text = match scientific.split_once('e') {
        Some((digits, power)) if !plain && value != 0.0 && power != "0" => {
            let raise =
                |digit: char| digit.to_digit(10).and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize));
            let power: String = power.chars().map(|digit| raise(digit).unwrap_or('⁻')).collect();
            if digits == "1" { format!("10{power}") } else { format!("{digits}·10{power}") }
        }
        _ => (rounded + 0.0).to_string(),
    };
    text.replace('-', "−")
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        from + (self.fraction(*value) * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _hint: Hint) -> Vec<f64> {
        self.ticks.iter().map(|tick| tick.0).collect()
    }

    fn range(&self) -> Range<f64> {
        self.at(0.0)..self.at(1.0)
    }
}

impl ValueFormatter<f64> for Scale {
    /// The first line of the tick's label.
    fn format_ext(&self, value: &f64) -> String {
        let tick = self.ticks.iter().find(|tick| tick.0 == *value);
        tick.and_then(|tick| tick.1.lines().next()).unwrap_or_default().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(axis: Axis, values: &[f64], expected: &str) {
        let scale = Scale::fit(&axis, values.iter().copied(), PADDING);
        let labels: Vec<_> = scale.ticks.into_iter().map(|tick| tick.1).collect();
        assert_eq!(labels.join(" "), expected);
    }

    #[test]
    fn ticks_are_round_and_few() {
        check(Axis::linear(""), &[-0.3, 0.3], "−0.3 −0.2 −0.1 0 0.1 0.2 0.3");
        check(Axis::linear(""), &[0.0, 4e6], "0 10⁶ 2·10⁶ 3·10⁶ 4·10⁶");
        check(Axis::linear(""), &[5.0, 5.0], "4.6 4.8 5 5.2 5.4");
        check(Axis::log(""), &[0.0, 0.02, 1.0, f64::NAN], "0.02 0.05 0.1 0.2 0.5 1");
        check(Axis::log(""), &[1e-9, 1.0], "10⁻⁸ 10⁻⁶ 10⁻⁴ 10⁻² 1");
    }
}
