//! Checks on data and settings. Data is row-major: one sample after another in a flat slice.

/// Input that was refused. Rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum InputError {
    #[error("{what}: {values} values do not make whole rows of {columns}")]
    Ragged { what: &'static str, values: usize, columns: usize },
    #[error("{what}: expected {expected} values, but got {actual}")]
    Length { what: &'static str, expected: usize, actual: usize },
    #[error("{what}: row {row}, column {column} is {value}, but must be finite")]
    NotFinite { what: &'static str, row: usize, column: usize, value: f64 },
    #[error("{what}: row {row}, column {column} is {value:e}, past the limit of {limit:e}")]
    TooLarge { what: &'static str, row: usize, column: usize, value: f64, limit: f64 },
    #[error("`{name}` is {value:?}, but must be {allowed}")]
    Setting { name: &'static str, value: f64, allowed: &'static str },
    #[error("`{name}` is {value}, but must be from {least} to {most}")]
    Count { name: &'static str, value: usize, least: usize, most: usize },
}

impl InputError {
    /// The name of the setting that was refused, if it was one.
    pub fn setting(&self) -> Option<&'static str> {
        self.clone().setting_mut().copied()
    }

    /// The name of the refused setting, so that an interface with other names can replace it.
    pub fn setting_mut(&mut self) -> Option<&mut &'static str> {
        match self {
            Self::Setting { name, .. } | Self::Count { name, .. } => Some(name),
            _ => None,
        }
    }
}

/// A setting that would change nothing, given the other settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{name}` has no effect without {needs}")]
#[allow(missing_docs)]
pub struct NoEffect {
    pub name: &'static str,
    pub needs: &'static str,
}

impl NoEffect {
    /// The settings that have no effect. Each row has a setting's name, whether it has an effect,
    /// and what it needs to have one.
    pub fn among<const N: usize>(
        settings: [(&'static str, bool, &'static str); N],
    ) -> impl Iterator<Item = Self> {
        settings.into_iter().filter(|row| !row.1).map(|(name, _, needs)| Self { name, needs })
    }
}

/// The largest magnitude of an `f64` in data or settings. Sums of its squares stay finite.
pub const LIMIT: f64 = 1e150;

/// Counts the rows of `values`, which must be whole, finite and within [`LIMIT`].
#[inline]
pub fn rows(what: &'static str, values: &[f64], columns: usize) -> Result<usize, InputError> {
    rows_within(what, values, columns, LIMIT)
}

/// As [`rows`], but NaN is allowed. It stands for a missing value.
pub fn rows_with_gaps(
    what: &'static str,
    values: &[f64],
    columns: usize,
) -> Result<usize, InputError> {
    rows_without(what, values, columns, LIMIT, |value| value.abs() > LIMIT)
}

/// As [`rows`], for either precision and a `limit` of the caller's.
#[inline]
pub fn rows_within<F: Copy + Into<f64>>(
    what: &'static str,
    values: &[F],
    columns: usize,
    limit: f64,
) -> Result<usize, InputError> {
    rows_without(what, values, columns, limit, |value| value.is_nan() || value.abs() > limit)
}

#[inline]
fn rows_without<F: Copy + Into<f64>>(
    what: &'static str,
    values: &[F],
    columns: usize,
    limit: f64,
    refused: impl Fn(f64) -> bool,
) -> Result<usize, InputError> {
    if columns == 0 || !values.len().is_multiple_of(columns) {
        return Err(InputError::Ragged { what, values: values.len(), columns });
    }
    let Some(at) = values.iter().position(|&value| refused(value.into())) else {
        return Ok(values.len() / columns);
    };
    let row = at / columns;
    let column = at % columns;
    let value = values[at].into();
    Err(if value.is_finite() {
        InputError::TooLarge { what, row, column, value, limit }
    } else {
        InputError::NotFinite { what, row, column, value }
    })
}

/// Checks that `values` is exactly one row.
#[inline]
pub fn row(what: &'static str, values: &[f64], columns: usize) -> Result<(), InputError> {
    length(what, values.len(), columns)?;
    rows(what, values, columns).map(drop)
}

/// Counts the samples of a training set with one output. There must be from 1 to `most`.
pub fn samples(
    inputs: &[f64],
    dimension: usize,
    outputs: &[f64],
    most: usize,
) -> Result<usize, InputError> {
    let samples = rows("inputs", inputs, dimension)?;
    length("outputs", rows("outputs", outputs, 1)?, samples)?;
    count("samples", samples, 1, most)?;
    Ok(samples)
}

/// Checks the positive weights of this many samples. There may be none, and the samples then weigh alike.
pub fn weights(weights: &[f64], samples: usize) -> Result<(), InputError> {
    if !weights.is_empty() {
        length("weights", weights.len(), samples)?;
    }
    weights.iter().try_for_each(|&weight| positive("weight", weight))
}

/// Checks a number of values.
#[inline]
pub fn length(what: &'static str, actual: usize, expected: usize) -> Result<(), InputError> {
    (actual == expected).then_some(()).ok_or(InputError::Length { what, expected, actual })
}

/// Checks a whole-number setting.
pub fn count(
    name: &'static str,
    value: usize,
    least: usize,
    most: usize,
) -> Result<(), InputError> {
    let error = InputError::Count { name, value, least, most };
    (least..=most).contains(&value).then_some(()).ok_or(error)
}

/// Checks a setting against a condition of the caller's, which `allowed` puts into words.
pub fn setting(
    name: &'static str,
    value: f64,
    holds: bool,
    allowed: &'static str,
) -> Result<(), InputError> {
    holds.then_some(()).ok_or(InputError::Setting { name, value, allowed })
}

/// Checks a setting of either sign.
pub fn finite(name: &'static str, value: f64) -> Result<(), InputError> {
    setting(name, value, value.abs() <= LIMIT, "a number from -1e150 to 1e150")
}

/// Checks a setting that may be 0.
pub fn non_negative(name: &'static str, value: f64) -> Result<(), InputError> {
    setting(name, value, (0.0..=LIMIT).contains(&value), "from 0 to 1e150")
}

/// Checks a positive setting. The lower limit makes it safe to divide by.
pub fn positive(name: &'static str, value: f64) -> Result<(), InputError> {
    setting(name, value, (1.0 / LIMIT..=LIMIT).contains(&value), "positive, from 1e-150 to 1e150")
}

/// Checks that a setting lies strictly between 0 and 1.
pub fn fraction(name: &'static str, value: f64) -> Result<(), InputError> {
    setting(name, value, value > 0.0 && value < 1.0, "between 0 and 1")
}
