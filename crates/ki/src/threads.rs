//! Work on rayon's current pool, or on the calling thread without the `rayon` feature.

use alloc::vec::Vec;

/// How many pieces of work can run at once.
pub(crate) fn count() -> usize {
    #[cfg(feature = "rayon")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "rayon"))]
    1
}

/// Does each piece of work, and keeps the results in order. A single piece starts no thread.
pub(crate) fn map<T: Send, R: Send>(
    pieces: impl Iterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    let pieces: Vec<T> = pieces.collect();
    #[cfg(feature = "rayon")]
    if pieces.len() > 1 {
        use rayon::prelude::*;
        return pieces.into_par_iter().map(work).collect();
    }
    pieces.into_iter().map(work).collect()
}
