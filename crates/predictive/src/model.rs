//! The plant as far as it is known, and as far as it has been learnt.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use base::check;
use base::math::dot;
use ki::Learner;

use crate::Error;
use crate::local::{STRIDE, Source, Visited};

/// The most states, and the most inputs.
const MAX_SIZE: usize = 256;

/// A secant reaches as far each way as the function needs to change by this many times its uncertainty.
const SECANT: f64 = 2.0;
/// It reaches at least this share of the samples' range, since at an exact sample there is no uncertainty.
const MIN_SECANT: f64 = 0.02;

/// Takes a state and an input, and writes the next state.
pub type NominalFn = Arc<dyn Fn(&[f64], &[f64], &mut [f64]) + Send + Sync>;

/// The known part of the plant, `n`.
#[derive(Clone, Default)]
pub enum Nominal {
    /// `n = x`, so the increment is learnt.
    #[default]
    Identity,
    /// `n = M [x; u]`, with the matrix row by row.
    Linear(Vec<f64>),
    /// Any function. It needs [`state_slopes`](ModelSettings::state_slopes).
    Function(NominalFn),
}

/// What is known of a plant. Matrices are row by row, with a row for each state. A list of one number gives it to every
/// state, and an empty one is zeros.
#[derive(Clone)]
pub struct ModelSettings {
    /// The length of the state.
    pub states: usize,
    /// The length of the input.
    pub inputs: usize,
    /// Bounds on the slopes of `g`, along the states and then the inputs. With a row of zeros, that part of `g` is a
    /// constant, which is learnt; with `None`, all of `g` is 0.
    pub slopes: Option<Vec<f64>>,
    /// Bounds on its curvature, of the same shape, as [`ki::Settings::curvatures`] takes them. Or none.
    pub curvatures: Vec<f64>,
    /// `n`.
    pub nominal: Nominal,
    /// `w̄`: the most by which each state is disturbed in a step.
    pub disturbance: Vec<f64>,
    /// The most by which a sample's next state is wrong, apart from that.
    pub noise: Vec<f64>,
    /// `A`: bounds on the slopes of `n + g` along the state, under any feedback. By default they are those of `n`
    /// plus those of `g`, which is true but ignores that the two may cancel.
    pub state_slopes: Option<Vec<f64>>,
    /// `K`, with a row for each input. A plan's input is then `v + K (x − z)`, which keeps the tube of a lightly
    /// damped plant narrow. Or none.
    pub feedback: Vec<f64>,
    /// The least and the greatest of each state, and then of each input, for which all these bounds hold. Or none, if
    /// they hold everywhere.
    pub domain: Vec<(f64, f64)>,
    /// Keep at most this many samples for each state.
    pub budget: Option<usize>,
}

/// A model of a plant, with a learner for each state.
#[derive(Clone)]
pub struct Model {
    pub(crate) states: usize,
    pub(crate) inputs: usize,
    nominal: Nominal,
    /// Each with the places, in `[x; u]`, of the values that it depends on.
    learners: Vec<(Learner, Vec<usize>)>,
    slopes: Vec<f64>,
    pub(crate) disturbance: Vec<f64>,
    pub(crate) state_slopes: Vec<f64>,
    pub(crate) feedback: Vec<f64>,
    pub(crate) domain: Vec<(f64, f64)>,
    /// The least and the greatest of each entry of `[x; u]` among the samples.
    extents: Vec<(f64, f64)>,
    is_refuted: bool,
    /// Working space for `[x; u]`, a learner's query, and `n`.
    scratch: [Vec<f64>; 3],
}

/// A number for each of so many entries.
pub(crate) fn spread(name: &'static str, values: &[f64], count: usize) -> Result<Vec<f64>, Error> {
    values.iter().try_for_each(|&value| check::non_negative(name, value))?;
    match *values {
        [] => Ok(vec![0.0; count]),
        [value] => Ok(vec![value; count]),
        _ => Ok(check::length(name, values.len(), count).map(|()| values.into())?),
    }
}

pub(crate) fn check_limits(
    name: &'static str,
    limits: &[(f64, f64)],
    count: usize,
) -> Result<(), Error> {
    check::length(name, limits.len(), count)?;
    Ok(limits.iter().try_for_each(|&(low, high)| {
        check::setting(name, low, low <= high, "at most the upper limit that goes with it")
    })?)
}

impl ModelSettings {
    /// A plant whose increment is learnt, and has these slopes.
    pub fn new(states: usize, inputs: usize, slopes: &[f64]) -> Self {
        Self { slopes: Some(slopes.into()), ..Self::known(states, inputs, Nominal::Identity) }
    }

    /// A plant with nothing to learn.
    pub fn known(states: usize, inputs: usize, nominal: Nominal) -> Self {
        Self {
            states,
            inputs,
            slopes: None,
            curvatures: Vec::new(),
            nominal,
            disturbance: Vec::new(),
            noise: Vec::new(),
            state_slopes: None,
            feedback: Vec::new(),
            domain: Vec::new(),
            budget: None,
        }
    }

    /// A model with no samples yet.
    pub fn build(&self) -> Result<Model, Error> {
        let Self { states, inputs, .. } = *self;
        check::count("states", states, 1, MAX_SIZE)?;
        check::count("inputs", inputs, 1, MAX_SIZE)?;
        let width = states + inputs;
        if let Nominal::Linear(matrix) = &self.nominal {
            check::row("the nominal matrix", matrix, states * width)?;
        }
        let feedback = if self.feedback.is_empty() {
            vec![0.0; inputs * states]
        } else {
            self.feedback.clone()
        };
        check::row("feedback", &feedback, inputs * states)?;
        let everywhere = || vec![(f64::NEG_INFINITY, f64::INFINITY); width];
        let domain = if self.domain.is_empty() { everywhere() } else { self.domain.clone() };
        check_limits("domain", &domain, width)?;
        let slopes = spread("slopes", self.slopes.as_deref().unwrap_or_default(), states * width)?;
        let disturbance = spread("disturbance", &self.disturbance, states)?;
        let noise = spread("noise", &self.noise, states)?;
        let learner = |state: usize| {
            self.learner(
                state,
                &slopes[state * width..][..width],
                noise[state] + disturbance[state],
            )
        };
        Ok(Model {
            states,
            inputs,
            nominal: self.nominal.clone(),
            learners: (0..states)
                .filter(|_| self.slopes.is_some())
                .map(learner)
                .collect::<Result<_, _>>()?,
            state_slopes: self.checked_state_slopes(&slopes, &feedback)?,
            slopes,
            disturbance,
            feedback,
            domain,
            extents: vec![(f64::INFINITY, f64::NEG_INFINITY); width],
            is_refuted: false,
            scratch: [vec![0.0; width], vec![0.0; width], vec![0.0; states]],
        })
    }

    /// The learner of one state sees only the values along which it has a slope, which makes it quicker.
    fn learner(
        &self,
        state: usize,
        slopes: &[f64],
        noise: f64,
    ) -> Result<(Learner, Vec<usize>), Error> {
        let mut places: Vec<usize> =
            (0..slopes.len()).filter(|&place| slopes[place] > 0.0).collect();
        places.extend(places.is_empty().then_some(0));
        let at_places = |row: &[f64]| Vec::from_iter(places.iter().map(|&place| row[place]));
        let mut settings =
            ki::Settings::new(places.len()).slopes(&at_places(slopes)).noise_bound(noise);
        if !self.curvatures.is_empty() {
            let curvatures = spread("curvature", &self.curvatures, self.states * slopes.len())?;
            settings = settings.curvatures(&at_places(&curvatures[state * slopes.len()..]));
        }
        let learner = match self.budget {
            Some(budget) => settings.budgeted(budget)?.into(),
            None => settings.build()?.into(),
        };
        Ok((learner, places))
    }

    /// The given `A`, or else `|∂n/∂x + ∂n/∂u K| + Lₓ + Lᵤ |K|`. A given one cannot be below the first term less the others.
    fn checked_state_slopes(&self, slopes: &[f64], feedback: &[f64]) -> Result<Vec<f64>, Error> {
        let Self { states, inputs, .. } = *self;
        let width = states + inputs;
        let given = self.state_slopes.clone();
        if let Some(given) = &given {
            check::length("state_slopes", given.len(), states * states)?;
            given.iter().try_for_each(|&slope| check::non_negative("state_slopes", slope))?;
        }
        let identity: Vec<f64> =
            (0..states * width).map(|at| f64::from(at / width == at % width)).collect();
        let matrix = match &self.nominal {
            Nominal::Identity => &identity,
            Nominal::Linear(matrix) => matrix,
            Nominal::Function(_) => {
                return given
                    .ok_or(Error::Needs("nominal", "`state_slopes` too, when it is a function"));
            }
        };
        let entry = |at: usize| {
            let (row, column) = (at / states * width, at % states);
            let gains = || {
                (0..inputs).map(|input| (row + states + input, feedback[input * states + column]))
            };
            let known = matrix[row + column]
                + gains().map(|(place, gain)| matrix[place] * gain).sum::<f64>();
            let learnt = slopes[row + column]
                + gains().map(|(place, gain)| slopes[place] * gain.abs()).sum::<f64>();
            let slope = given.as_ref().map_or(known.abs() + learnt, |given| given[at]);
            let allowed = "at least the nominal model's slope less the learnt part's, since it bounds that of the next state itself";
            check::setting(
                "state_slopes",
                slope,
                slope >= (1.0 - 1e-9) * known.abs() - learnt,
                allowed,
            )?;
            Ok(slope)
        };
        (0..states * states).map(entry).collect()
    }
}

impl Model {
    /// The lengths of the state and of the input.
    pub fn sizes(&self) -> (usize, usize) {
        (self.states, self.inputs)
    }

    /// Whether a sample has contradicted the slopes, the curvatures or the bounds on noise and disturbance. No tube is a
    /// guarantee after that.
    pub fn is_refuted(&self) -> bool {
        self.is_refuted
    }

    /// Makes room, so that learning this many more steps allocates nothing.
    pub fn reserve(&mut self, samples: usize) -> Result<(), Error> {
        self.learners.iter_mut().try_for_each(|(learner, _)| learner.reserve(samples))
    }

    /// Learns one step of the plant, unless it is outside the domain, and says whether it did.
    pub fn learn(&mut self, state: &[f64], input: &[f64], next: &[f64]) -> Result<bool, Error> {
        check::row("state", state, self.states)?;
        check::row("input", input, self.inputs)?;
        check::row("the next state", next, self.states)?;
        let is_inside = self.load(state, input)?;
        let [joined, query, nominal] = &mut self.scratch;
        if is_inside {
            widen(&mut self.extents, joined);
        }
        for (state, (learner, places)) in self.learners.iter_mut().enumerate().filter(|_| is_inside)
        {
            let query = gather(joined, places, query);
            let remainder = [next[state] - nominal[state]];
            learner.note_subtracted(nominal[state]);
            self.is_refuted |= learner.contradicts(None, query, &remainder)?;
            learner.insert(query, &remainder)?;
        }
        Ok(is_inside)
    }

    /// Learns many steps, given row by row, and returns the number that are inside the domain. This builds a
    /// better index than learning them one by one. A call that fails learns none of them.
    pub fn learn_all(
        &mut self,
        states: &[f64],
        inputs: &[f64],
        next: &[f64],
    ) -> Result<usize, Error> {
        let count = check::rows("states", states, self.states)?;
        check::length("rows of inputs", check::rows("inputs", inputs, self.inputs)?, count)?;
        check::length(
            "rows of next states",
            check::rows("next states", next, self.states)?,
            count,
        )?;
        let mut learners = self.learners.clone();
        let mut extents = self.extents.clone();
        let mut samples = vec![(Vec::new(), Vec::new()); learners.len()];
        let mut inside = 0;
        for ((state, input), next) in
            states.chunks(self.states).zip(inputs.chunks(self.inputs)).zip(next.chunks(self.states))
        {
            if !self.load(state, input)? {
                continue;
            }
            inside += 1;
            let [joined, query, nominal] = &mut self.scratch;
            widen(&mut extents, joined);
            for (state, ((learner, places), (queries, remainders))) in
                learners.iter_mut().zip(&mut samples).enumerate()
            {
                learner.note_subtracted(nominal[state]);
                queries.extend_from_slice(gather(joined, places, query));
                remainders.push(next[state] - nominal[state]);
            }
        }
        for ((learner, _), (queries, remainders)) in learners.iter_mut().zip(&samples) {
            learner.extend_watched(queries, remainders, base::UNWATCHED)?;
        }
        self.is_refuted |= learners.iter().any(|(learner, _)| learner.contradictions().is_refuted);
        self.learners = learners;
        self.extents = extents;
        Ok(inside)
    }

    /// Puts `[x; u]` and `n` into the working space, and says whether the former is in the domain.
    #[inline]
    fn load(&mut self, state: &[f64], input: &[f64]) -> Result<bool, Error> {
        let [joined, _, nominal] = &mut self.scratch;
        joined[..self.states].copy_from_slice(state);
        joined[self.states..].copy_from_slice(input);
        match &self.nominal {
            Nominal::Identity => nominal.copy_from_slice(state),
            Nominal::Linear(matrix) => nominal
                .iter_mut()
                .zip(matrix.chunks(joined.len()))
                .for_each(|(next, row)| *next = dot(row, joined)),
            Nominal::Function(function) => function(state, input, nominal),
        }
        check::row("the nominal model", nominal, self.states)?;
        Ok(joined.iter().zip(&self.domain).all(|(x, (low, high))| (low..=high).contains(&x)))
    }

    /// Writes the expected next state, and the most by which each entry is wrong without a disturbance.
    #[inline]
    pub(crate) fn predict(
        &mut self,
        step: usize,
        (state, input): (&[f64], &[f64]),
        source: &mut Source<'_>,
        next: &mut [f64],
        errors: &mut [f64],
    ) -> Result<(), Error> {
        self.load(state, input)?;
        let [joined, query, nominal] = &mut self.scratch;
        let width = joined.len();
        next.copy_from_slice(nominal);
        errors.fill(0.0);
        if let Source::Learners(visited) = source {
            visited.points[step * width..][..width].copy_from_slice(joined);
        }
        for (state, (learner, places)) in self.learners.iter().enumerate() {
            let at = step * self.states + state;
            match source {
                Source::Learners(visited) => {
                    let prediction = learner.predict(gather(joined, places, query))?;
                    visited.values[at] = prediction.value;
                    visited.errors[at] = prediction.half_width();
                    next[state] += prediction.value;
                    errors[state] = prediction.half_width();
                }
                Source::Linearised(visited, slopes) => {
                    let slopes = &slopes[(step / STRIDE * self.states + state) * width..];
                    let point = &visited.points[step * width..];
                    let change =
                        places.iter().map(|&place| slopes[place] * (joined[place] - point[place]));
                    next[state] += visited.values[at] + change.sum::<f64>();
                    errors[state] = visited.errors[at];
                }
            }
        }
        Ok(())
    }

    /// Writes the slopes of `g` along a plan. The value has kinks, so each is a secant over a distance in which the
    /// function may change by several times its uncertainty.
    pub(crate) fn linearise(&mut self, visited: &Visited, slopes: &mut [f64]) -> Result<(), Error> {
        let width = self.states + self.inputs;
        let steps = visited.points.len() / width;
        for (group, matrix) in slopes.chunks_mut(self.states * width).enumerate() {
            let step = (group * STRIDE + STRIDE / 2).min(steps - 1);
            let point = &visited.points[step * width..][..width];
            for (state, ((learner, places), row)) in
                self.learners.iter().zip(matrix.chunks_mut(width)).enumerate()
            {
                let query = gather(point, places, &mut self.scratch[1]);
                let uncertainty =
                    visited.errors[step * self.states + state] + learner.noise_bound();
                for (at, &place) in places.iter().enumerate() {
                    let reach = (SECANT * uncertainty / self.slopes[state * width + place])
                        .max(MIN_SECANT * (self.extents[place].1 - self.extents[place].0))
                        .max(1e-6 * point[place].abs());
                    let (low, high) = self.domain[place];
                    let ends = [(point[place] - reach).max(low), (point[place] + reach).min(high)];
                    row[place] = 0.0;
                    for (end, sign) in ends
                        .into_iter()
                        .zip([-1.0, 1.0])
                        .filter(|_| ends[0] < ends[1] && reach < 1e30)
                    {
                        query[at] = end;
                        row[place] += sign * learner.predict(query)?.value / (ends[1] - ends[0]);
                    }
                    query[at] = point[place];
                }
            }
        }
        Ok(())
    }
}

fn widen(extents: &mut [(f64, f64)], sample: &[f64]) {
    for ((least, greatest), &x) in extents.iter_mut().zip(sample) {
        (*least, *greatest) = (least.min(x), greatest.max(x));
    }
}

#[inline]
fn gather<'a>(joined: &[f64], places: &[usize], query: &'a mut [f64]) -> &'a mut [f64] {
    query.iter_mut().zip(places).for_each(|(to, &place)| *to = joined[place]);
    &mut query[..places.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_that_fails_leaves_the_range_of_the_samples() {
        let settings = ModelSettings {
            nominal: Nominal::Function(Arc::new(|state, _, next| next[0] = 1.0 / state[0])),
            state_slopes: Some(vec![1.0]),
            ..ModelSettings::new(1, 1, &[1.0, 1.0])
        };
        let mut model = settings.build().unwrap();
        model.learn_all(&[1.0, 2.0], &[0.0, 1.0], &[1.0, 0.5]).unwrap();
        // The nominal model is infinite at the second row.
        assert!(model.learn_all(&[9.0, 0.0], &[9.0, 0.0], &[0.0, 0.0]).is_err());
        assert_eq!(model.extents, [(1.0, 2.0), (0.0, 1.0)]);
    }
}
