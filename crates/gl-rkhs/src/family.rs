//! Fitting every member of a grid to one set of samples, within the memory limit.

use std::sync::atomic::{AtomicUsize, Ordering};

use base::Progress;
use kernels::gather;
use rayon::prelude::*;

use crate::candidates::Member;
use crate::path::Path;
use crate::{Error, Kernel, Settings, Solver, brownian, low_rank, spectrum};

/// Square matrices that a dense solve holds at once.
const DENSE_MATRICES: usize = 5;
/// Below this many samples, and above this share of them as the rank, a dense solve is quicker.
const LEAST_LOW_RANK: usize = 64;
const MOST_RANK_SHARE: f64 = 0.7;

/// Samples in the grid's frame.
pub(crate) struct Samples {
    pub inputs: Vec<f64>,
    pub dimension: usize,
    pub outputs: Vec<f64>,
}

impl Samples {
    pub fn subset(&self, rows: &[usize]) -> Self {
        let (inputs, outputs) =
            (gather(&self.inputs, self.dimension, rows), gather(&self.outputs, 1, rows));
        Self { inputs, dimension: self.dimension, outputs }
    }
}

/// Fits members, and keeps count for the caller's progress.
pub(crate) struct Fitter<'a> {
    solver: Solver,
    /// Numbers that the solves may hold, beside the paths that are kept.
    room: usize,
    too_large: Error,
    progress: Progress<'a>,
    done: AtomicUsize,
    total: usize,
}

impl<'a> Fitter<'a> {
    /// For `passes` fits of all the members, each to at most this many samples.
    pub fn new(
        settings: &Settings,
        members: &[Member],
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
        let room = limit.checked_sub(kept(samples)).ok_or(too_large.clone())?;
        Ok(Self {
            solver: settings.solver,
            room,
            too_large,
            progress,
            done: AtomicUsize::new(0),
            total: passes * members.len(),
        })
    }

    /// Fits each member, and passes its path through `then`.
    pub fn each<T: Send>(
        &self,
        members: &[Member],
        samples: &Samples,
        then: impl Fn(&Member, Path) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let fit = |member: &Member| {
            if (self.progress)(self.done.fetch_add(1, Ordering::Relaxed) as f64 / self.total as f64)
                .is_break()
            {
                return Err(Error::Cancelled);
            }
            let path = self.path(member, samples)?;
            Ok((path.centres.len(), then(member, path)?))
        };
        // The narrowest kernels cost the most, so they go first, to fail early and to share out evenly.
        // Unless every thread has room for a dense solve, each rank says how many may run next.
        let (count, mut waiting, mut done) = (samples.outputs.len(), members, Vec::new());
        let mut rank = count;
        while !waiting.is_empty() {
            let at_once = (self.room / (DENSE_MATRICES * count * rank).max(1)).max(1);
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
        Member { kernel, radii, .. }: &Member,
        samples: &Samples,
    ) -> Result<Path, Error> {
        let Samples { inputs, dimension, outputs } = samples;
        let (count, solver) = (outputs.len(), self.solver);
        if let (Kernel::Sobolev, 1, Solver::Automatic) = (kernel, dimension, solver) {
            return Ok(brownian::path(inputs, outputs, radii));
        }
        let dense_fits = DENSE_MATRICES.saturating_mul(count * count) <= self.room;
        let most_rank = match solver {
            Solver::Automatic if dense_fits && count < LEAST_LOW_RANK => 0,
            Solver::Automatic if dense_fits => (MOST_RANK_SHARE * count as f64) as usize,
            Solver::Dense => 0,
            _ => count.min(self.room / (DENSE_MATRICES * count)),
        };
        if most_rank > 0
            && let Some(factor) = low_rank::factorise(kernel, inputs, *dimension, most_rank)?
        {
            return spectrum::low_rank_path(factor, outputs, radii);
        }
        if !dense_fits {
            return Err(self.too_large.clone());
        }
        spectrum::dense_path(kernel.at(inputs, *dimension)?.cross(inputs)?, outputs, radii)
    }
}
