//! Samples that contradict the given constants.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::Cones;
use crate::index::{Found, Rows, Selection};
use crate::metric::geometry::Side;
use crate::{Error, Model, Real};

/// Samples are ranked by how many others they contradict, counted up to this.
const MAX_COUNTED: usize = 16;
/// When this many samples contradict so many, the constants are plainly too small, and the search ends.
const ENOUGH: usize = 1000;
/// Rounding may raise a constant by this share, if the samples are close together.
const ROUNDING_RISE: f64 = 1e-6;

/// What the samples say of the given constant, curvature and noise bound.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contradictions {
    /// The numbers of a few samples without which the rest agree with them, in rising order. Where
    /// two samples contradict only each other, either may be the wrong one. A list that would run to
    /// thousands may be cut short.
    pub samples: Vec<u64>,
    /// More samples must be wrong than [`outliers`](crate::Settings::outliers) allows, or else a given
    /// value is too small. The envelope is then no guarantee.
    pub is_refuted: bool,
}

/// How badly one sample disagrees with the others.
#[derive(Clone, Copy, Default)]
pub(crate) struct Conflicts {
    pub count: usize,
    /// The furthest that it lies outside a bound.
    excess: f64,
}

/// A test of one sample against the rest. It passes the samples behind a contradiction to a callback.
type Test<F> = fn(&Model<F>, &Rows<'_, F>, &mut dyn FnMut(&Found<F>)) -> Conflicts;

impl<F: Real> Model<F> {
    /// Whether a constant was given, and not just left to be learnt.
    pub fn has_given_constant(&self) -> bool {
        self.rule.is_fixed || self.start > F::zero()
    }

    /// Finds the samples that contradict the given constants by more than rounding. With a curvature
    /// bound, this takes about one query for each sample.
    pub fn contradictions(&self) -> Contradictions {
        let pairs: Test<F> = |model, sample, each| model.conflicts(sample, MAX_COUNTED, each);
        let tests = [(self.may_have_conflicts(), pairs), (self.is_curved(), Self::bends_too_much)];
        let mut samples = self.gross_errors.numbers.clone();
        let mut least_wrong = samples.len();
        if tests.iter().any(|test| test.0) {
            let mut rest = self.clone();
            let mut involved = BTreeSet::new();
            for (_, test) in tests.into_iter().filter(|test| test.0) {
                least_wrong += rest.remove_contradictions(test, &mut samples, &mut involved);
            }
        }
        samples.sort_unstable();
        // A sample that raised a constant may have been dropped since.
        let has_risen = |now: F, given: F| {
            now.into() > given.into() * (1.0 + ROUNDING_RISE) + self.output_rounding()
        };
        let was_refuted = self.has_given_constant()
            && (self.len() as u64) < self.next_number
            && (has_risen(self.lipschitz(), self.start)
                || has_risen(self.noise_bound(), self.least_noise_bound));
        Contradictions {
            samples,
            is_refuted: least_wrong > self.gross_errors.allowed || was_refuted,
        }
    }

    /// Whether a sample contradicts the given constants, together with those that are held. If it has
    /// been learnt already, give its `number`. This takes about as long as a query, and allocates nothing.
    pub fn contradicts(
        &self,
        number: Option<u64>,
        input: &[F],
        outputs: &[F],
    ) -> Result<bool, Error> {
        let noise = [self.check_sample(input, outputs)?];
        let sample = Rows {
            inputs: input,
            outputs,
            noise: &noise,
            first_tag: number.unwrap_or(self.next_number) as u32,
        };
        let tests_pairs =
            if number.is_none() { self.has_given_constant() } else { self.may_have_conflicts() };
        Ok((tests_pairs && self.conflicts(&sample, 1, &mut |_| {}).count > 0)
            || (self.is_curved() && self.bends_too_much(&sample, &mut |_| {}).count > 0))
    }

    /// If learning has changed nothing, no pair contradicts the settings.
    fn may_have_conflicts(&self) -> bool {
        let has_learnt = self.lipschitz() > self.start || self.learnt.gap > F::zero();
        self.has_given_constant() && (has_learnt || self.gross_errors.allowed > 0)
    }

    /// Removes the samples that fail a test, the worst first, until the rest pass it. Counts the
    /// contradictions that share no sample with those `involved` in earlier ones, since at least so many
    /// samples are wrong.
    fn remove_contradictions(
        &mut self,
        test: Test<F>,
        removed: &mut Vec<u64>,
        involved: &mut BTreeSet<u32>,
    ) -> usize {
        let mut failed = Vec::new();
        let mut buffer = Vec::new();
        // How many contradictions of other samples each one takes part in.
        let mut blame = BTreeMap::new();
        let mut clear_cases = 0;
        for place in self.tree.samples() {
            let sample = self.tree.layout.unpack(place, &mut buffer);
            let conflicts = test(self, &sample, &mut |other| {
                *blame.entry(self.tree.tag_of(other)).or_insert(0) += 1
            });
            if conflicts.count > 0 {
                failed.push((conflicts, self.number_of(sample.first_tag), buffer.clone()));
            }
            clear_cases += usize::from(conflicts.count >= MAX_COUNTED);
            if clear_cases >= ENOUGH && self.gross_errors.unidentified() == 0 {
                break;
            }
        }
        for (conflicts, number, _) in &mut failed {
            conflicts.count += blame.get(&(*number as u32)).unwrap_or(&0);
        }
        failed.sort_unstable_by(|(a, first, _), (b, second, _)| {
            (b.count.cmp(&a.count)).then(b.excess.total_cmp(&a.excess)).then(second.cmp(first))
        });
        let mut disjoint = 0;
        for (_, number, values) in failed {
            let sample = self.tree.layout.row(&values, number as u32);
            let mut others = Vec::new();
            let conflicts = test(self, &sample, &mut |other| others.push(self.tree.tag_of(other)));
            if conflicts.count == 0 {
                continue;
            }
            // Each other sample contradicts this one alone, unless they do so only together.
            if conflicts.count >= others.len() {
                others.sort_by_key(|tag| involved.contains(tag));
                others.truncate(1);
            }
            others.push(sample.first_tag);
            if !others.iter().any(|tag| involved.contains(tag)) {
                involved.extend(others);
                disjoint += 1;
            }
            self.tree.remove(sample.first_tag, sample.inputs);
            removed.push(number);
        }
        disjoint
    }

    /// The most by which a sample's output may differ from the function, by the given noise bound.
    fn tolerance(&self, sample: &Rows<'_, F>, output: F) -> f64 {
        let noise = sample.noise.iter().fold(self.least_noise_bound, |most, &own| most.max(own));
        noise.into() + 4.0 * self.relative_error() * (output.abs() + noise + self.subtracted).into()
    }

    /// The samples, up to `most` on each side, that one contradicts under the given constant. They are
    /// those of the output that has the most.
    pub(crate) fn conflicts(
        &self,
        sample: &Rows<'_, F>,
        most: usize,
        each: &mut dyn FnMut(&Found<F>),
    ) -> Conflicts {
        let rounding = self.start.into() * self.input_rounding(sample.inputs);
        let of_output = |output: usize, each: &mut dyn FnMut(&Found<F>)| {
            let y = sample.outputs[output];
            let tolerance = self.tolerance(sample, y) + rounding;
            let limits = Side::BOTH.map(|side| F::at_most(side.signed(y).into() - tolerance));
            let cones = Cones {
                output,
                lipschitz: F::at_least(self.start.into() * (1.0 + 4.0 * self.relative_error())),
                noise_bound: self.least_noise_bound,
                selection: Selection::ALL,
                limits: limits.map(|limit| limit - F::min_positive_value()),
                count: most,
            };
            let found = self.with_cones(sample.inputs, cones, |lists| {
                let mut conflicts = Conflicts::default();
                for (list, limit) in lists.iter().zip(limits) {
                    for other in list.found() {
                        conflicts.count += 1;
                        conflicts.excess = conflicts.excess.max((limit - other.score).into());
                        each(other);
                    }
                }
                conflicts
            });
            found.unwrap_or_default()
        };
        let worst = match self.outputs() {
            1 => Some(0),
            outputs => (0..outputs).max_by_key(|&output| of_output(output, &mut |_| {}).count),
        };
        of_output(worst.unwrap_or(0), each)
    }

    /// Tests a sample against the bound that the curvature gives from the others.
    fn bends_too_much(&self, sample: &Rows<'_, F>, each: &mut dyn FnMut(&Found<F>)) -> Conflicts {
        let mut excess = 0.0_f64;
        let others = Selection { left_out: (sample.first_tag, 1), ..Selection::ALL };
        self.with_weights(sample.inputs, others, &mut |weights| {
            for (output, &y) in sample.outputs.iter().enumerate() {
                let (low, high) = weights.bounds(self, output);
                excess =
                    excess.max((low - y.into()).max(y.into() - high) - self.tolerance(sample, y));
            }
            weights.samples().filter(|_| excess > 0.0).for_each(&mut *each);
        });
        Conflicts { count: usize::from(excess > 0.0), excess }
    }
}
