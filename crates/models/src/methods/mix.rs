//! The convex mix of some models with the least validation error.

use base::math::dot;

/// A share below this is not worth its cost in each prediction.
const MIN_SHARE: f64 = 0.04;
const SWEEPS: usize = 300;
/// Errors are less alike on new data than on the rows that tuned the models. Adding this share to each
/// model's own square spreads the mix more evenly.
const SHRINKAGE: f64 = 0.35;
/// A tuned mix looks better on those rows than it is, so it must cut the plain model's RMS error by
/// this share.
const MIN_GAIN: f64 = 0.015;

/// Shares that sum to 1, from each model's errors on the same rows. The model `plain` gets them all
/// unless a mix is clearly better.
pub(crate) fn shares(errors: &[&[f64]], plain: Option<usize>) -> Vec<f64> {
    let products: Vec<Vec<f64>> =
        errors.iter().map(|a| errors.iter().map(|b| dot(a, b)).collect()).collect();
    let mut shrunk = products.clone();
    shrunk.iter_mut().enumerate().for_each(|(model, row)| row[model] *= 1.0 + SHRINKAGE);
    let shares = least_square(&shrunk);
    let mixed: f64 =
        products.iter().zip(&shares).map(|(row, share)| share * dot(row, &shares)).sum();
    match plain.filter(|&plain| mixed >= (1.0 - MIN_GAIN).powi(2) * products[plain][plain]) {
        Some(plain) => (0..errors.len()).map(|model| f64::from(model == plain)).collect(),
        None => shares,
    }
}

/// The errors of a mix.
pub(super) fn errors(errors: &[&[f64]], shares: &[f64]) -> Vec<f64> {
    let mut mixed = vec![0.0; errors[0].len()];
    errors
        .iter()
        .zip(shares)
        .for_each(|(own, &share)| base::math::add_scaled(&mut mixed, share, own));
    mixed
}

/// The shares that minimise a quadratic form, with none that is too small.
fn least_square(products: &[Vec<f64>]) -> Vec<f64> {
    let mut members: Vec<usize> = (0..products.len()).collect();
    loop {
        let best =
            members.iter().copied().min_by(|&a, &b| products[a][a].total_cmp(&products[b][b]));
        let mut shares: Vec<f64> =
            (0..products.len()).map(|model| f64::from(Some(model) == best)).collect();
        // Each move takes the best amount from one model to another.
        for _ in 0..SWEEPS {
            for (&from, &to) in
                members.iter().flat_map(|from| members.iter().map(move |to| (from, to)))
            {
                let curvature = products[from][from] + products[to][to] - 2.0 * products[from][to];
                if curvature > 0.0 {
                    let gain = dot(&products[from], &shares) - dot(&products[to], &shares);
                    let amount = (gain / curvature).max(0.0).min(shares[from]);
                    (shares[from], shares[to]) = (shares[from] - amount, shares[to] + amount);
                }
            }
        }
        let count = members.len();
        members.retain(|&model| shares[model] >= MIN_SHARE);
        if members.len() == count {
            return shares;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::shares;

    #[test]
    fn independent_errors_are_weighted_by_their_inverse_variances() {
        let shares = shares(
            &[&[1.0, 0.0, 0.0], &[0.0, 2.0, 0.0], &[0.0, 0.0, 9.0], &[3.0, 0.0, 0.0]],
            Some(0),
        );
        assert!(
            shares.iter().zip([0.8, 0.2, 0.0, 0.0]).all(|(a, b)| (a - b).abs() < 1e-12),
            "{shares:?}"
        );
    }

    #[test]
    fn a_slight_gain_leaves_the_plain_model() {
        assert_eq!(shares(&[&[0.99, 0.99], &[1.0, 1.0]], Some(1)), [0.0, 1.0]);
    }
}
