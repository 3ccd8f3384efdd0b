//! The grids of widths and radii, and the scaling of the data before a fit.

use base::check;
use kernels::Scaling;

use crate::{Error, Kernel};

/// The most candidates. Their distances take 200 MB.
const MAX_CANDIDATES: usize = 5000;
/// The accuracy of a low-rank factor, over the kernel's height, for noisy samples and for nearly exact ones.
const TOLERANCE: f64 = 1e-8;
const EXACT_TOLERANCE: f64 = 1e-13;
/// For nearly exact samples, the radii rise by √2 this many times from the deviation of the outputs.
const EXACT_STEPS: i32 = 44;

/// The fits among which one is chosen.
#[derive(Clone, Debug, Default)]
pub enum Candidates {
    /// Gaussian kernels `exp(−r²/γ²)` on standardised inputs and the centred output, with grids that
    /// follow from the data. The fit does not depend on units or offsets.
    #[default]
    Automatic,
    /// One kernel on the inputs as they are and the centred output, with radii that follow from the data.
    AutomaticRadii(Kernel),
    /// One kernel and these radii, on the data as they are.
    Radii(Kernel, Vec<f64>),
    /// The paper's kernels `γ^(−d) exp(−r²/γ²)`, on the data as they are.
    Widths {
        /// `Γ`.
        widths: Vec<f64>,
        /// `R`.
        radii: Vec<f64>,
    },
}

/// The paper's radii for `n` samples: the multiples of `step` (`b`) below `reach · √n` (`a√n`), and
/// that.
pub fn paper_radii(reach: f64, step: f64, samples: usize) -> Result<Vec<f64>, Error> {
    check::positive("reach", reach).and(check::positive("step", step))?;
    let largest = reach * (samples as f64).sqrt();
    let count = (largest / step).ceil() as usize;
    check::count("radii", count, 0, MAX_CANDIDATES - 1)?;
    Ok((0..count).map(|i| step * i as f64).chain([largest]).collect())
}

/// 0, and the radii from `least` up to `most` with this many in each doubling.
pub fn geometric_radii(least: f64, most: f64, per_doubling: usize) -> Result<Vec<f64>, Error> {
    check::positive("least", least).and(check::positive("most", most))?;
    check::count("per_doubling", per_doubling, 1, MAX_CANDIDATES)?;
    let count = ((most / least).log2() * per_doubling as f64 + 1.0 + 1e-9) as usize;
    check::count("radii", count, 0, MAX_CANDIDATES - 1)?;
    Ok([0.0]
        .into_iter()
        .chain((0..count).map(|i| least * (i as f64 / per_doubling as f64).exp2()))
        .collect())
}

/// One kernel of a grid, and the radii of the balls in its space.
pub(crate) struct GridKernel {
    pub kernel: Kernel,
    pub width: Option<f64>,
    /// Rising, in the norm of `kernel`: `ρ`.
    pub radii: Vec<f64>,
    /// Orders the candidates by roughness. A candidate is compared with those of the same or a
    /// later kernel whose rank is at least its own.
    pub ranks: Vec<f64>,
    /// The accuracy of its low-rank factor.
    pub tolerance: f64,
}

/// The scaling of the inputs and centring of the output before a fit, and the clipping after it.
#[derive(Clone, Debug)]
pub(crate) struct Transform {
    pub inputs: Scaling,
    pub offset: f64,
    pub clip: (f64, f64),
}

/// The candidates for one set of data.
pub(crate) struct Grid {
    /// From the widest kernel to the narrowest.
    pub members: Vec<GridKernel>,
    pub transform: Transform,
    /// `s_y √κ`, the largest `τ` that is tried.
    pub max_tau: f64,
    /// The number of inputs that are not constant.
    pub dimension: usize,
}

impl Grid {
    /// The same automatic kernels, for nearly exact samples. Following those takes far larger radii and a more
    /// accurate factor, and the function may well pass the range of the outputs.
    pub fn for_exact_samples(&self) -> Self {
        let radii: Vec<f64> =
            (0..=EXACT_STEPS).map(|step| self.max_tau * (0.5 * f64::from(step)).exp2()).collect();
        let member = |member: &GridKernel| GridKernel {
            kernel: member.kernel.clone(),
            width: member.width,
            radii: radii.clone(),
            ranks: radii.clone(),
            tolerance: EXACT_TOLERANCE,
        };
        let (low, high) = self.transform.clip;
        let clip = (low - 0.5 * (high - low), high + 0.5 * (high - low));
        let transform = Transform { clip, ..self.transform.clone() };
        Self { members: self.members.iter().map(member).collect(), transform, ..*self }
    }
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

impl Candidates {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let (widths, radii) = match self {
            Self::Automatic | Self::AutomaticRadii(_) => return Ok(()),
            Self::Radii(_, radii) => (&[1.0][..], radii),
            Self::Widths { widths, radii } => (&widths[..], radii),
        };
        check::count(
            "widths × radii",
            widths.len().saturating_mul(radii.len()),
            1,
            MAX_CANDIDATES,
        )?;
        widths.iter().try_for_each(|&width| check::positive("widths", width))?;
        Ok(radii.iter().try_for_each(|&radius| check::non_negative("radii", radius))?)
    }

    pub(crate) fn grid(
        &self,
        inputs: &[f64],
        dimension: usize,
        outputs: &[f64],
    ) -> Result<Grid, Error> {
        let (standard, output) =
            (Scaling::standard(inputs, dimension)?, Scaling::standard(outputs, 1)?);
        let varying = standard.varying();
        let deviation = output.scales[0];
        let range = kernels::range(outputs.iter().copied());
        let clip = (f64::NEG_INFINITY, f64::INFINITY);
        let mut transform = Transform { inputs: Scaling::identity(dimension), offset: 0.0, clip };
        let height = match self {
            Self::AutomaticRadii(kernel) | Self::Radii(kernel, _) => {
                kernel.height(inputs, dimension)?.max(f64::MIN_POSITIVE).sqrt()
            }
            _ => 1.0,
        };
        let automatic_radii = |last: i32| -> Vec<f64> {
            let radii = (-24..=last).map(|i| deviation / height * (f64::from(i) / 8.0).exp2());
            [0.0].into_iter().chain(radii.filter(|&radius| radius > 0.0)).collect()
        };
        let single = |kernel: &Kernel, radii: Vec<f64>| {
            vec![GridKernel {
                kernel: kernel.clone(),
                width: None,
                ranks: radii.clone(),
                radii,
                tolerance: TOLERANCE,
            }]
        };
        let members = match self {
            Self::Automatic => {
                transform = Transform { inputs: standard, offset: output.shifts[0], clip: range };
                automatic_members(outputs.len(), varying.max(1), &automatic_radii(48))
            }
            Self::AutomaticRadii(kernel) => {
                (transform.offset, transform.clip) = (output.shifts[0], range);
                single(kernel, automatic_radii(80))
            }
            Self::Radii(kernel, radii) => single(kernel, sorted(radii)),
            Self::Widths { widths, radii } => {
                let members = sorted(widths)
                    .into_iter()
                    .rev()
                    .map(|width| scaled_member(width, dimension, sorted(radii)));
                members.collect::<Result<_, _>>()?
            }
        };
        Ok(Grid { members, transform, max_tau: deviation * height, dimension: varying })
    }
}

/// The ball of radius `r` of `γ^(−d) k` is the ball of radius `ρ = γ^(−d/2) r` of `k`.
fn scaled_member(width: f64, dimension: usize, ranks: Vec<f64>) -> Result<GridKernel, Error> {
    let factor = width.powf(-0.5 * dimension as f64);
    if !(1.0 / check::LIMIT..=check::LIMIT).contains(&factor) {
        return Err(Error::WidthOverflows { width, dimension });
    }
    let radii = ranks.iter().map(|radius| factor * radius).collect();
    Ok(GridKernel {
        kernel: Kernel::gaussian(width),
        width: Some(width),
        radii,
        ranks,
        tolerance: TOLERANCE,
    })
}

/// Widths fall by √2, so the paper's `s ≥ r` is a step of `2d` along radii that rise by `2^(1/8)`.
fn automatic_members(samples: usize, dimension: usize, radii: &[f64]) -> Vec<GridKernel> {
    let spread = (2.0 * dimension as f64).sqrt();
    let narrowest = (2.0 * (samples as f64).powf(-1.0 / dimension as f64)).clamp(1.0 / 64.0, 0.5);
    let member = |j: usize| {
        let width = 4.0 * spread * (-0.5 * j as f64).exp2();
        let rank = |i: usize| {
            if i == 0 { f64::NEG_INFINITY } else { i as f64 - (2 * dimension * j) as f64 }
        };
        let ranks = (0..radii.len()).map(rank).collect();
        GridKernel {
            kernel: Kernel::gaussian(width),
            width: Some(width),
            radii: radii.to_vec(),
            ranks,
            tolerance: TOLERANCE,
        }
    };
    (0..=(2.0 * (4.0 / narrowest).log2() + 1e-9) as usize).map(member).collect()
}
