//! The order in which cells run.

use crate::study::Cell;

/// Reorders the methods of each trial, so that none is always timed first.
pub(super) fn balance(indices: &mut [usize], cells: &[Cell]) {
    for methods in indices.chunk_by_mut(|&a, &b| cells[a].shares_data_with(&cells[b])) {
        reorder(methods, cells[methods[0]].trial);
    }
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
