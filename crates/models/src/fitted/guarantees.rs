//! What only the paper's rule can do: test given constants, and answer questions about a box of inputs.

use ki::{Contradictions, Goal, RangeBounds, Suggestion};
use runtime::Function;
use runtime::function::Kinky;

use super::Fitted;
use crate::{Data, Error};

impl Fitted {
    /// The paper's rule, if that is its method.
    pub(crate) fn paper_rule(&self) -> Option<&Kinky> {
        match &self.predictor.function {
            Function::Kinky(kinky) => Some(kinky),
            _ => None,
        }
    }

    /// Whether it keeps only some of its samples, within a budget or a window.
    pub fn is_bounded(&self) -> bool {
        self.paper_rule().is_some_and(|kinky| kinky.rule().is_bounded())
    }

    /// Whether it was given a constant or slopes.
    pub fn has_given_constant(&self) -> bool {
        self.paper_rule().is_some_and(|kinky| kinky.index().has_given_constant())
    }

    /// Whether its predictions do not depend on an input.
    pub fn ignores(&self, input: usize) -> bool {
        self.paper_rule().map(Kinky::rule).is_some_and(|rule| {
            let factors = rule.slopes.as_ref().or(rule.weights.as_ref());
            rule.nominal != Some(input)
                && factors.is_some_and(|factors| factors.get(input) == Some(&0.0))
        })
    }

    /// The rows that contradict the constants that it was given, counted from 0 among all that it has learnt.
    pub fn contradictions(&self) -> &Contradictions {
        let find = || self.paper_rule().map(|kinky| kinky.index().contradictions());
        self.contradictions.get_or_init(|| find().unwrap_or_default())
    }

    /// Whether any of the rows that it has learnt last contradicts those constants. Unlike
    /// [`contradictions`](Self::contradictions), this takes no longer in a large model.
    pub fn is_contradicted_by(&self, latest: Data<'_>) -> Result<bool, Error> {
        let Some(kinky) = self.paper_rule() else { return Ok(false) };
        let first = self.rows.saturating_sub(latest.outputs.len()) as u64;
        let samples = (first..).zip(latest.inputs.chunks(self.dimension())).zip(latest.outputs);
        // Older rows of the batch have left a window, and may differ from those that followed.
        let left =
            kinky.rule().window.map_or(0, |length| latest.outputs.len().saturating_sub(length));
        for ((number, input), &output) in samples.skip(left) {
            if kinky.is_contradicted_by(number, input, output)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Bounds on the function's least, greatest and mean value in the box from `low` to `high`, as
    /// [`ki::Model::range`] gives them.
    pub fn range(&self, low: &[f64], high: &[f64]) -> Result<RangeBounds, Error> {
        Ok(self.index_for("range")?.range(low, high)?)
    }

    /// The next input to try in that box, as [`ki::Model::suggest`] gives it.
    pub fn suggest(
        &self,
        low: &[f64],
        high: &[f64],
        goal: Goal,
        safe_above: Option<f64>,
    ) -> Result<Suggestion, Error> {
        if self.paper_rule().is_some_and(|kinky| kinky.rule().budget.is_some()) {
            return Err(Error::Needs(
                "suggest",
                "a model without a budget, which could drop the sample and ask for it again",
            ));
        }
        Ok(self.index_for("suggest")?.suggest(low, high, goal, safe_above)?)
    }

    /// Refuses a question about a box, which has this name, if the model can answer none.
    pub fn check_takes_boxes(&self, question: &'static str) -> Result<(), Error> {
        self.index_for(question).map(drop)
    }

    fn index_for(&self, question: &'static str) -> Result<&ki::Model, Error> {
        let kinky = self
            .paper_rule()
            .ok_or(Error::Needs(question, "a model of the method lacki, with given constants"))?;
        match kinky.rule().nominal {
            None => Ok(kinky.index()),
            Some(_) => Err(Error::Needs(
                question,
                "a model without a nominal column, which is known only at the rows of a table",
            )),
        }
    }
}
