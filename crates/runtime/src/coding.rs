//! From a row as the user has it, with levels, times and gaps, to the finite numbers that a function takes.
//!
//! Each input keeps its place. Indicators of levels and of gaps, and the phases of cycles, come after them all.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::f64::consts::TAU;

use base::check;

use crate::{Error, Estimate, Knowledge, Level};

/// The envelope allows for an unknown input by this many times its RMS effect.
const ENVELOPE_SPREADS: f64 = 3.0;

/// How each input of a model is coded.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Coding {
    pub inputs: Vec<InputCoding>,
}

/// How one input is coded.
#[derive(Clone, Debug, Default)]
pub struct InputCoding {
    /// What a known value becomes.
    pub form: Form,
    /// What takes the place of a missing number, if that other input is known.
    pub surrogate: Option<Surrogate>,
    /// What takes the place of any other unknown value.
    pub fill: f64,
    /// Some samples lacked this input.
    pub had_gaps: bool,
    /// One more coded input is 1 where this one is missing, and else 0.
    pub marks_gaps: bool,
    /// The RMS change of the prediction when `fill` takes the place of this input.
    pub spread: f64,
    /// The share of that which the interval's local scale does not already allow for at a gap.
    pub gap_share: f64,
}

/// What a known value of an input becomes.
#[derive(Clone, Debug, Default)]
pub enum Form {
    /// Itself, and then the sine and the cosine of its phase in each of these cycles.
    Number(Vec<Cycle>),
    /// The sine of its phase in this period, and then the cosine.
    Periodic(f64),
    /// Its level's code, and then whether it is each of some levels.
    Category {
        /// For each level, and then for a missing cell. It is NaN for one that no sample had.
        codes: Vec<f64>,
        /// The levels that have an indicator, each with its share of the samples.
        indicators: Vec<(usize, f64)>,
    },
    /// Always 0.
    #[default]
    Unused,
}

/// A cycle of a time, such as the day.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    /// Its length.
    pub period: f64,
    /// The time is first rounded down to a multiple of this, unless it is 0.
    pub step: f64,
}

/// A straight line that gives one input from another.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Surrogate {
    pub input: usize,
    pub intercept: f64,
    pub slope: f64,
    /// The RMS change of the prediction when it is used.
    pub spread: f64,
}

impl Cycle {
    /// The sine and the cosine of a value's phase. Both are 0 if it is missing.
    pub fn phase(&self, x: f64) -> [f64; 2] {
        if x.is_nan() {
            return [0.0; 2];
        }
        let x = if self.step > 0.0 { libm::floor(x / self.step) * self.step } else { x };
        let rest = x % self.period;
        let rest = if rest < 0.0 { rest + self.period } else { rest };
        libm::sincos(TAU * (rest / self.period)).into()
    }
}

/// The place of a cell among the `codes` of a category, if some sample had its level.
fn known_level(codes: &[f64], x: f64) -> Option<usize> {
    let missing = codes.len().checked_sub(1)?;
    let is_level = x >= 0.0 && x < missing as f64 && x % 1.0 == 0.0;
    let level = if x.is_nan() { missing } else { is_level.then_some(x as usize)? };
    (!codes[level].is_nan()).then_some(level)
}

impl InputCoding {
    /// The number of coded inputs that it adds after all the others.
    fn added(&self) -> usize {
        usize::from(self.marks_gaps)
            + match &self.form {
                Form::Number(cycles) => 2 * cycles.len(),
                Form::Periodic(_) => 1,
                Form::Category { indicators, .. } => indicators.len(),
                Form::Unused => 0,
            }
    }

    /// Whether a known value stays as it is, with nothing added.
    fn is_plain(&self) -> bool {
        matches!(self.form, Form::Number(_)) && self.added() == 0
    }

    /// The coded value of a cell `x` of a row. What it adds goes to the end of `coded`.
    fn code(&self, x: f64, row: &[f64], coded: &mut Vec<f64>) -> f64 {
        coded.extend(self.marks_gaps.then_some(f64::from(x.is_nan())));
        match &self.form {
            Form::Number(cycles) => {
                coded.extend(cycles.iter().flat_map(|cycle| cycle.phase(x)));
                let guess = |line: &Surrogate| line.intercept + line.slope * row[line.input];
                let mut values = [x].into_iter().chain(self.surrogate.iter().map(guess));
                values.find(|value| !value.is_nan()).unwrap_or(self.fill)
            }
            &Form::Periodic(period) => {
                let [sine, cosine] = Cycle { period, step: 0.0 }.phase(x);
                coded.push(cosine);
                sine
            }
            Form::Category { codes, indicators } => {
                let level = known_level(codes, x);
                let indicator =
                    |&(own, share)| level.map_or(share, |level| f64::from(level == own));
                coded.extend(indicators.iter().map(indicator));
                level.map_or(self.fill, |level| codes[level])
            }
            Form::Unused => 0.0,
        }
    }

    /// The RMS error that a cell adds to a prediction, and whether no sample was like it.
    fn uncertainty(&self, x: f64, row: &[f64]) -> (f64, bool) {
        match &self.form {
            Form::Unused => (0.0, false),
            Form::Category { codes, .. } if known_level(codes, x).is_none() => (self.spread, true),
            _ if x.is_nan() => {
                let surrogate = self.surrogate.filter(|line| !row[line.input].is_nan());
                (self.gap_share * surrogate.map_or(self.spread, |line| line.spread), !self.had_gaps)
            }
            _ => (0.0, false),
        }
    }
}

/// One row as a function takes it. `buffer` is working space.
pub(crate) fn coded<'a>(
    coding: Option<&Coding>,
    row: &'a [f64],
    buffer: &'a mut Vec<f64>,
) -> &'a [f64] {
    let Some(coding) = coding else { return row };
    buffer.clear();
    coding.push(row, buffer);
    buffer
}

impl Coding {
    /// The number of coded inputs.
    pub fn dimension(&self) -> usize {
        self.inputs.len() + self.inputs.iter().map(InputCoding::added).sum::<usize>()
    }

    /// Whether it leaves a row without gaps as it is.
    pub fn is_plain(&self) -> bool {
        self.inputs.iter().all(InputCoding::is_plain)
    }

    pub(crate) fn check(&self, dimension: usize) -> Result<(), Error> {
        check::length("the codings of the inputs", self.inputs.len(), dimension)?;
        let mut surrogates = self.inputs.iter().flat_map(|input| &input.surrogate);
        Ok(surrogates
            .try_for_each(|line| check::count("a surrogate", line.input, 0, dimension - 1))?)
    }

    /// Appends the coded inputs of one row, which has the right length.
    pub(crate) fn push(&self, row: &[f64], coded: &mut Vec<f64>) {
        let start = coded.len();
        coded.extend(row);
        for (place, (input, &x)) in (start..).zip(self.inputs.iter().zip(row)) {
            coded[place] = input.code(x, row, coded);
        }
    }

    /// Codes rows that are given one after another.
    pub fn apply<'a>(&self, rows: &'a [f64]) -> Result<Cow<'a, [f64]>, Error> {
        if self.is_plain() && !rows.iter().any(|x| x.is_nan()) {
            return Ok(rows.into());
        }
        let count = check::rows_with_gaps("queries", rows, self.inputs.len())?;
        let mut coded = Vec::with_capacity(count * self.dimension());
        rows.chunks(self.inputs.len()).for_each(|row| self.push(row, &mut coded));
        Ok(coded.into())
    }

    /// Whether a row has a gap or a level that no sample had.
    pub(crate) fn is_new(&self, row: &[f64]) -> bool {
        self.inputs.iter().zip(row).any(|(input, &x)| input.uncertainty(x, row).1)
    }

    /// Widens the bounds of an estimate for the gaps and the unseen levels of its row.
    pub fn widen(&self, row: &[f64], estimate: &mut Estimate, level: Level, knowledge: &Knowledge) {
        // Inputs that have surrogates move together, so their errors add up in full.
        let (mut correlated, mut independent) = (0.0, 0.0);
        for (input, &x) in self.inputs.iter().zip(row) {
            let (own, is_new) = input.uncertainty(x, row);
            match input.surrogate {
                Some(_) => correlated += own,
                None => independent += own * own,
            }
            estimate.is_outside = estimate.is_outside.map(|is_outside| is_outside || is_new);
        }
        if correlated + independent > 0.0 {
            let spread = libm::sqrt(correlated * correlated + independent);
            let (value, (min, max)) = (estimate.value, knowledge.bounds());
            let wider = |(low, high): (f64, f64), by: f64| {
                let [below, above] = [value - low, high - value].map(|side| libm::hypot(side, by));
                ((value - below).max(min), (value + above).min(max))
            };
            estimate.interval = wider(estimate.interval, level.normal * spread);
            estimate.envelope =
                estimate.envelope.map(|ends| wider(ends, ENVELOPE_SPREADS * spread));
        }
    }
}
