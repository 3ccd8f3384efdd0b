//! Predictive control, and a safety filter. Each step starts from the last plan, shifted by one.

use alloc::vec;
use alloc::vec::Vec;

use base::check;
use base::random::Stream;

use crate::merit::{Aim, Judge, Merit};
use crate::model::{check_limits, spread};
use crate::search::Search;
use crate::{Error, Model, Tube};

const MAX_HORIZON: usize = 1000;

/// The settings of a [`Controller`]. A list of one weight gives it to every entry.
#[derive(Clone, Debug)]
pub struct ControllerSettings {
    /// The least and the greatest of each state. Either may be infinite.
    pub state_limits: Vec<(f64, f64)>,
    /// Those of each input, which are finite.
    pub input_limits: Vec<(f64, f64)>,
    /// The steps of a plan. By default 12.
    pub horizon: usize,
    /// The cost of a state's squared distance from its reference, at each step. By default 1.
    pub state_weights: Vec<f64>,
    /// That of an input's squared distance from `input_reference`. By default 0.
    pub input_weights: Vec<f64>,
    /// By default zeros.
    pub input_reference: Vec<f64>,
    /// The last state of a plan counts this many times. By default 1.
    pub terminal_weight: f64,
    /// The plans that are tried in a step. By default 600.
    pub plans: usize,
    /// The constraints are kept on the whole tube, as by default, and not just on its centre.
    pub uses_tube: bool,
    /// Learn each step from the state at the next. If an input is not applied as it is given, say so by `note_applied`.
    pub learns: bool,
    /// Of the search.
    pub seed: u64,
}

impl ControllerSettings {
    /// The defaults, for these limits.
    pub fn new(state_limits: &[(f64, f64)], input_limits: &[(f64, f64)]) -> Self {
        Self {
            state_limits: state_limits.into(),
            input_limits: input_limits.into(),
            horizon: 12,
            state_weights: vec![1.0],
            input_weights: Vec::new(),
            input_reference: Vec::new(),
            terminal_weight: 1.0,
            plans: 600,
            uses_tube: true,
            learns: false,
            seed: 0,
        }
    }
}

/// What to do at one step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision<'a> {
    /// The input to apply.
    pub input: &'a [f64],
    /// It starts a plan that is sure to keep the constraints over the horizon, if the model's bounds are true. Otherwise it
    /// starts the plan that comes nearest to that. Without `uses_tube`, no plan is sure to.
    pub is_safe: bool,
}

/// A predictive controller and safety filter. A step tries a fixed number of plans, and allocates nothing.
#[derive(Clone)]
pub struct Controller {
    model: Model,
    settings: ControllerSettings,
    search: Search,
    /// What a safety filter goes back to, if the wanted input has no safe sequel.
    fallback: Vec<f64>,
    /// The state at the last step, if there has been one.
    last_state: Vec<f64>,
}

impl Controller {
    /// Checks the settings. The limits are narrowed to the model's domain.
    pub fn new(model: Model, mut settings: ControllerSettings) -> Result<Self, Error> {
        let (states, inputs) = model.sizes();
        check::count("horizon", settings.horizon, 1, MAX_HORIZON)?;
        check::count("plans", settings.plans, 2, 1_000_000)?;
        check::non_negative("terminal_weight", settings.terminal_weight)?;
        check_limits("state_limits", &settings.state_limits, states)?;
        check_limits("input_limits", &settings.input_limits, inputs)?;
        for (limits, domain) in
            settings.state_limits.iter_mut().chain(&mut settings.input_limits).zip(&model.domain)
        {
            *limits = (limits.0.max(domain.0), limits.1.min(domain.1));
            check::setting(
                "domain",
                domain.0,
                limits.0 <= limits.1,
                "the start of a range that meets the limits",
            )?;
        }
        settings
            .input_limits
            .iter()
            .flat_map(|limits| [limits.0, limits.1])
            .try_for_each(|end| check::finite("input_limits", end))?;
        settings.state_weights = spread("state_weights", &settings.state_weights, states)?;
        settings.input_weights = spread("input_weights", &settings.input_weights, inputs)?;
        if settings.input_reference.is_empty() {
            settings.input_reference = vec![0.0; inputs];
        }
        check::row("input_reference", &settings.input_reference, inputs)?;
        let search = Search::new(
            states,
            inputs,
            settings.horizon,
            Stream::of_trial(settings.seed, 0, &["plans"]),
        );
        let fallback = search.best.inputs.clone();
        let mut controller =
            Self { model, settings, search, fallback, last_state: Vec::with_capacity(states) };
        controller.restart();
        Ok(controller)
    }

    /// Forgets the last state and plan, as before a new run. What the model has learnt stays.
    pub fn restart(&mut self) {
        self.last_state.clear();
        let middles = self.settings.input_limits.iter().map(|limits| limits.0.midpoint(limits.1));
        self.search
            .best
            .inputs
            .iter_mut()
            .zip(middles.cycle())
            .for_each(|(input, middle)| *input = middle);
    }

    /// Says that the last step's input was changed before it was applied, so that the right one is learnt.
    pub fn note_applied(&mut self, input: &[f64]) -> Result<(), Error> {
        check::row("input", input, self.model.inputs)?;
        self.search.best.inputs[..input.len()].copy_from_slice(input);
        Ok(())
    }

    /// The model, with all that it has learnt.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    /// The inputs of the last step's plan, row by row, and its tube. That is a guarantee only if the plan is safe.
    pub fn plan(&self) -> (&[f64], &Tube) {
        (&self.search.best.inputs, &self.search.best.tube)
    }

    /// The input that starts the cheapest safe plan found.
    pub fn step(&mut self, state: &[f64], reference: &[f64]) -> Result<Decision<'_>, Error> {
        check::row("reference", reference, self.model.states)?;
        self.begin(state)?;
        let merit = self.search(Aim::Track(reference), state, 0, self.settings.plans)?;
        Ok(self.decision(state, merit))
    }

    /// The input that another controller wants, if a safe plan starts with it. Otherwise, the nearest one found that does.
    pub fn filter(&mut self, state: &[f64], wanted: &[f64]) -> Result<Decision<'_>, Error> {
        let inputs = self.model.inputs;
        check::row("the wanted input", wanted, inputs)?;
        self.begin(state)?;
        let (aim, budget) = (Aim::Permit(wanted), self.settings.plans / 2);
        self.fallback.copy_from_slice(&self.search.best.inputs);
        for ((input, wanted), limits) in
            self.search.best.inputs.iter_mut().zip(wanted).zip(&self.settings.input_limits)
        {
            *input = wanted.clamp(limits.0, limits.1);
        }
        let mut merit = self.search(aim, state, 1, budget)?;
        if merit.violation > 0.0 {
            self.search.best.inputs.copy_from_slice(&self.fallback);
            merit = self.search(aim, state, 0, budget)?;
        }
        Ok(self.decision(state, merit))
    }

    /// Learns the last step, and moves the plan on.
    fn begin(&mut self, state: &[f64]) -> Result<(), Error> {
        let (states, inputs) = self.model.sizes();
        check::row("state", state, states)?;
        if !self.last_state.is_empty() {
            if self.settings.learns {
                self.model.learn(&self.last_state, &self.search.best.inputs[..inputs], state)?;
            }
            self.search.best.inputs.copy_within(inputs.., 0);
            self.last_state.clear();
        }
        Ok(())
    }

    fn decision(&mut self, state: &[f64], merit: Merit) -> Decision<'_> {
        self.last_state.extend(state);
        let input = &self.search.best.inputs[..self.model.inputs];
        let holds = self.settings.uses_tube
            && !self.model.is_refuted()
            && self.model.is_in_domain(&self.search.best.tube, 0, input);
        Decision { input, is_safe: holds && merit.violation == 0.0 }
    }

    fn search(
        &mut self,
        aim: Aim<'_>,
        state: &[f64],
        first_free: usize,
        plans: usize,
    ) -> Result<Merit, Error> {
        let mut judge = Judge { model: &mut self.model, settings: &self.settings, aim };
        self.search.run(&mut judge, state, first_free, plans)
    }
}
