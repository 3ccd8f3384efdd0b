use alloc::vec::Vec;

/// Predicting or learning at most this many rows starts no thread.
pub const FEW_ROWS: usize = 256;

/// Gives `work` each row's number and some working space, and keeps its results in order.
pub(crate) fn map_rows<T: Send, S: Default>(
    rows: usize,
    work: impl Fn(usize, &mut S) -> T + Sync + Send,
) -> Vec<T> {
    #[cfg(feature = "threads")]
    if rows > FEW_ROWS {
        use rayon::prelude::*;
        let rows = (0..rows).into_par_iter().with_min_len(FEW_ROWS);
        return rows.map_init(S::default, |scratch, row| work(row, scratch)).collect();
    }
    let mut scratch = S::default();
    (0..rows).map(|row| work(row, &mut scratch)).collect()
}
