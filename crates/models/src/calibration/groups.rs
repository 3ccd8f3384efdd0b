//! Allowing for few groups. What the rows of a group share is seen only once in each group, however many the rows.

use std::collections::BTreeMap;

use crate::Task;

/// Student's 97.5% quantile over the normal one is 1 plus these, each over the next power of the degrees of freedom.
const STUDENT_SERIES: [f64; 3] = [1.21, 1.44, 2.8];

/// The number of groups among the held-out rows, or 0 without several, and the factor on their errors.
pub(super) fn count_and_widening(
    task: &Task<'_>,
    rows: &[usize],
    residuals: &[f64],
) -> (usize, f64) {
    // Each has its number of rows, and the sum of their residuals.
    let mut groups: BTreeMap<u64, (f64, f64)> = BTreeMap::new();
    for (&group, residual) in rows.iter().map_while(|&row| task.groups.get(row)).zip(residuals) {
        let (count, sum) = groups.entry(group).or_default();
        *count += 1.0;
        *sum += residual;
    }
    if groups.len() < 2 {
        return (0, 1.0);
    }
    let total = base::math::dot(residuals, residuals);
    let between: f64 = groups.values().map(|(count, sum)| sum * sum / count).sum();
    let noise = (total - between) / (residuals.len() - groups.len()).max(1) as f64;
    let shared = ((between - noise * groups.len() as f64) / total).max(0.0);
    // The inverse of Satterthwaite's degrees of freedom for the variance of a new row.
    let inverse = shared * shared / (groups.len() - 1) as f64;
    (groups.len(), student_factor(inverse))
}

/// Student's 97.5% quantile over the normal one, from the inverse of the degrees of freedom.
pub(crate) fn student_factor(inverse: f64) -> f64 {
    1.0 + STUDENT_SERIES.iter().rev().fold(0.0, |sum, term| (sum + term) * inverse)
}
