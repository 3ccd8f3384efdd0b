//! Fitting every kernel of a grid to one set of samples, within the memory limit.

use std::sync::atomic::{AtomicUsize, Ordering};

use base::Progress;
use kernels::gather;
use rayon::prelude::*;

use crate::candidates::GridKernel;
use crate::path::Path;
use crate::{Error, Kernel, Settings, Solver, brownian, low_rank, spectrum};

/// Square matrices that a dense solve holds at once.
const DENSE_MATRICES: usize = 5;
/// A dense solve is quicker with fewer samples than this, or at a rank above this share of them.
const MIN_LOW_RANK: usize = 64;
const MAX_RANK_SHARE: f64 = 0.7;

/// Samples after the grid's [`Transform`](crate::candidates::Transform).
pub(crate) struct Samples {
    pub inputs: Vec<f64>,
    pub dimension: usize,
    /// Each times the root of its weight, as a path's fitted values are.
    pub outputs: Vec<f64>,
    /// The roots of the weights, or none.
    pub roots: Vec<f64>,
}

impl Samples {
    pub fn subset(&self, rows: &[usize]) -> Self {
        let inputs = gather(&self.inputs, self.dimension, rows);
        let outputs = gather(&self.outputs, 1, rows);
        let roots = rows.iter().map_while(|&row| self.roots.get(row).copied()).collect();
        Self { inputs, dimension: self.dimension, outputs, roots }
    }
}

/// Fits the kernels of a grid, and reports the progress.
pub(crate) struct Fitter<'a> {
    solver: Solver,
    /// How many `f64` values the solves may hold at once, besides the paths that are kept.
    free_values: usize,
    too_large: Error,
    progress: Progress<'a>,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Fitter<'a> {
    /// For `passes` fits of all the members, each to at most this many samples.
    pub fn new(
        settings: &Settings,
        members: &[GridKernel],
        samples: usize,
        passes: usize,
        progress: Progress<'a>,
    ) -> Result<Self, Error> {
        let candidates: usize = members.iter().map(|member| member.radii.len()).sum();
        let limit = settings.memory_limit.saturating_mul(1_000_000 / size_of::<f64>());
        // The fitted values, the weights of dense fits, and the distances.
        let kept =
            |samples: usize| candidates * (samples + samples.min(limit.isqrt()) + 2 * candidates);
        let fits = |&samples: &usize| kept(samples) + DENSE_MATRICES * samples * samples <= limit;
        let would_fit = (0..samples.min(limit.isqrt())).rfind(fits).unwrap_or(0);
        let too_large = Error::TooLarge { samples, limit: settings.memory_limit, would_fit };
        let free_values = limit.checked_sub(kept(samples)).ok_or(too_large.clone())?;
        Ok(Self {
            solver: settings.solver,
            free_values,
            too_large,
            progress,
            done: AtomicUsize::new(0),
            total: passes * members.len(),
        })
    }

    /// Fits each member, and passes its path through `then`.
    pub fn each<T: Send>(
        &self,
        members: &[GridKernel],
        samples: &Samples,
        then: impl Fn(&GridKernel, Path) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let fit = |member: &GridKernel| {
            if (self.progress)(self.done.fetch_add(1, Ordering::Relaxed) as f64 / self.total as f64)
                .is_break()
            {
                return Err(Error::Cancelled);
            }
            let path = self.path(member, samples)?;
            Ok((path.centres.len(), then(member, path)?))
        };
        // The narrowest kernels cost the most, so they go first: a failure comes early, and the
        // threads stay evenly loaded. Unless there is memory for a dense solve on every thread, the
        // kernels go in waves. Wider kernels have lower ranks, so the last wave's rank bounds the
        // next one's memory.
        let count = samples.outputs.len();
        let mut waiting = members;
        let mut done = Vec::new();
        let mut rank = count;
        while !waiting.is_empty() {
            let at_once = (self.free_values / (DENSE_MATRICES * count * rank).max(1)).max(1);
            let at_once =
                if at_once >= rayon::current_num_threads() { waiting.len() } else { at_once };
            let (rest, wave) = waiting.split_at(waiting.len().saturating_sub(at_once));
            let fits = wave
                .iter()
                .enumerate()
                .rev()
                .par_bridge()
                .map(|(index, member)| Ok((index, fit(member)?)));
            let mut fits: Vec<(usize, (usize, T))> = fits.collect::<Result<_, Error>>()?;
            fits.sort_by_key(|fit| fit.0);
            (rank, waiting) = (fits[0].1.0, rest);
            done.splice(0..0, fits.into_iter().map(|fit| fit.1.1));
        }
        Ok(done)
    }

    fn path(
        &self,
        GridKernel { kernel, radii, tolerance, .. }: &GridKernel,
        samples: &Samples,
    ) -> Result<Path, Error> {
        let Samples { inputs, dimension, outputs, roots } = samples;
        let count = outputs.len();
        let solver = self.solver;
        if let (Kernel::Sobolev, 1, Solver::Automatic, []) = (kernel, dimension, solver, &roots[..])
        {
            return Ok(brownian::path(inputs, outputs, radii));
        }
        let dense_fits = DENSE_MATRICES.saturating_mul(count * count) <= self.free_values;
        let max_rank = match solver {
            Solver::Automatic if dense_fits && count < MIN_LOW_RANK => 0,
            Solver::Automatic if dense_fits => (MAX_RANK_SHARE * count as f64) as usize,
            Solver::Dense => 0,
            _ => count.min(self.free_values / (DENSE_MATRICES * count)),
        };
        if max_rank > 0
            && let Some(factor) =
                low_rank::factorise(kernel, inputs, *dimension, max_rank, *tolerance)?
        {
            return spectrum::low_rank_path(factor, outputs, roots, radii);
        }
        if !dense_fits {
            return Err(self.too_large.clone());
        }
        spectrum::dense_path(kernel.at(inputs, *dimension)?.cross(inputs)?, outputs, roots, radii)
    }
}
