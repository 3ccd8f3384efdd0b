/// The quantile of values in ascending order, with linear interpolation. Of no values it is NaN.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let at = share.clamp(0.0, 1.0) * sorted.len().saturating_sub(1) as f64;
    match (sorted.get(at.floor() as usize), sorted.get(at.ceil() as usize)) {
        (Some(below), Some(above)) if below == above => *below,
        (Some(below), Some(above)) => below + (above - below) * at.fract(),
        _ => f64::NAN,
    }
}

/// The five numbers of a box plot, and the values beyond its whiskers.
#[derive(Debug, PartialEq)]
pub(crate) struct Summary {
    pub quartiles: [f64; 3],
    pub whiskers: [f64; 2],
    pub outliers: Vec<f64>,
}

impl Summary {
    /// Of finite values. On a log axis it summarises their logarithms.
    pub fn of(values: &[f64], log: bool) -> Option<Self> {
        let mut sorted: Vec<f64> = values.iter().map(|&v| if log { v.log2() } else { v }).collect();
        sorted.sort_by(f64::total_cmp);
        let quartiles = [0.25, 0.5, 0.75].map(|share| quantile(&sorted, share));
        let reach = 1.5 * (quartiles[2] - quartiles[0]);
        let fences = quartiles[0] - reach..=quartiles[2] + reach;
        let (inside, outside): (Vec<f64>, Vec<f64>) =
            sorted.iter().partition(|v| fences.contains(*v));
        let back = |v: f64| if log { v.exp2() } else { v };
        Some(Self {
            quartiles: quartiles.map(back),
            whiskers: [*inside.first()?, *inside.last()?].map(back),
            outliers: outside.into_iter().map(back).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whiskers_end_at_data() {
        let expected =
            Summary { quartiles: [2.0, 3.0, 4.0], whiskers: [1.0, 4.0], outliers: vec![64.0] };
        assert_eq!(Summary::of(&[64.0, 3.0, 1.0, 4.0, 2.0], false), Some(expected));
        assert_eq!(Summary::of(&[], true), None);
    }
}
