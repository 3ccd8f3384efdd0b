//! The order in which cells run.

use crate::study::Cell;

/// With fewer trials than this for each thread, whole trials would leave threads idle.
const MIN_TRIALS_PER_THREAD: usize = 3;

/// Splits some cells into batches, each for one thread. A batch is the methods of one trial, so that
/// they are timed on the same core, and they are reordered so that none is always first.
pub(super) fn batches(mut indices: Vec<usize>, cells: &[Cell], threads: usize) -> Vec<Vec<usize>> {
    let mut trials = Vec::new();
    for methods in indices.chunk_by_mut(|&a, &b| cells[a].shares_data_with(&cells[b])) {
        reorder(methods, cells[methods[0]].trial);
        trials.push(methods.to_vec());
    }
    if trials.len() < MIN_TRIALS_PER_THREAD * threads {
        return indices.into_iter().map(|index| vec![index]).collect();
    }
    trials
}

/// An odd trial has the reverse order of the one before it, so each method precedes each other in
/// half the trials. Every second trial starts one method further on.
fn reorder(methods: &mut [usize], trial: usize) {
    methods.rotate_left(trial / 2 % methods.len());
    if trial % 2 == 1 {
        methods.reverse();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_method_has_each_place_and_precedes_each_other_equally_often() {
        const COUNT: usize = 5;
        let mut places = [[0; COUNT]; COUNT];
        let mut precedes = [[0; COUNT]; COUNT];
        for trial in 0..2 * COUNT {
            let mut methods = Vec::from_iter(0..COUNT);
            super::reorder(&mut methods, trial);
            for (place, &method) in methods.iter().enumerate() {
                places[method][place] += 1;
                methods[place + 1..].iter().for_each(|&later| precedes[method][later] += 1);
            }
        }
        assert_eq!(places, [[2; COUNT]; COUNT]);
        assert_eq!(
            precedes,
            std::array::from_fn(|a| std::array::from_fn(|b| if a == b { 0 } else { COUNT }))
        );
    }
}
