//! The serialised forms of [`Budgeted`] and [`Window`].

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::index::record::TreeRecord;
use crate::model::record::{ModelRecord, if_finite, require, serialise_as};
use crate::{Budgeted, Error, Real, Window};

serialise_as!(Budgeted, BudgetedRecord);
serialise_as!(Window, WindowRecord);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BudgetedRecord<F> {
    model: ModelRecord<F>,
    budget: usize,
    /// The number and the utility of the sample in each slot that is in use. `None` is infinite.
    slots: Vec<(u64, Option<F>)>,
    cursor: usize,
    /// Among samples that tie in setting the envelope, the search order decides whose utility is
    /// recomputed, and so which samples are kept later.
    index: TreeRecord<F>,
}

impl<F: Real> BudgetedRecord<F> {
    fn of(budgeted: &Budgeted<F>) -> Result<Self, Error> {
        let slot = |slot| (budgeted.slots.number(slot), if_finite(budgeted.utilities[slot]));
        Ok(Self {
            model: ModelRecord::of(budgeted)?,
            budget: budgeted.utilities.len(),
            slots: (0..budgeted.len()).map(slot).collect(),
            cursor: budgeted.cursor,
            index: TreeRecord::of(&budgeted.tree),
        })
    }

    fn restore(&self) -> Result<Budgeted<F>, Error> {
        let mut budgeted = self.model.settings()?.budgeted(self.budget)?;
        let model = &mut budgeted.model;
        self.model.fill(model)?;
        require("budget", model.len() <= self.budget)?;
        require("cursor", self.cursor < model.len().max(1))?;
        model.tree = self.index.arrange(&model.tree, model.lipschitz())?;
        model.reserve(self.budget - model.len())?;

        let mut slots: Vec<_> = self.slots.iter().enumerate().collect();
        slots.sort_unstable_by_key(|(_, (number, _))| number);
        require("slots", slots.iter().map(|(_, (number, _))| number).eq(&self.model.numbers))?;
        let inputs = self.model.inputs.chunks(model.inputs());
        for ((slot, &(number, utility)), input) in slots.into_iter().zip(inputs) {
            let utility = utility.unwrap_or(F::infinity());
            require("slots", utility >= F::zero())?;
            budgeted.slots.set(slot, number, input);
            budgeted.utilities[slot] = utility;
        }
        budgeted.cursor = self.cursor;
        budgeted.find_lowest();
        Ok(budgeted)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WindowRecord<F> {
    model: ModelRecord<F>,
    /// The constant and the noise gap of every slot, in use or not.
    pair_maxima: Vec<(F, F)>,
}

impl<F: Real> WindowRecord<F> {
    fn of(window: &Window<F>) -> Result<Self, Error> {
        let pair_maxima = window.pair_maxima.iter().map(|maxima| (maxima.lipschitz, maxima.gap));
        Ok(Self { model: ModelRecord::of(window)?, pair_maxima: pair_maxima.collect() })
    }

    fn restore(&self) -> Result<Window<F>, Error> {
        let length = self.pair_maxima.len();
        let mut window = self.model.settings()?.window(length)?;
        let model = &mut window.model;
        self.model.fill(model)?;
        let numbers = model.next_number - model.len().min(length) as u64..model.next_number;
        require("numbers", self.model.numbers.iter().copied().eq(numbers.clone()))?;
        model.reserve(length - model.len())?;
        for (number, input) in numbers.zip(self.model.inputs.chunks(model.inputs())) {
            window.slots.set((number % length as u64) as usize, number, input);
        }
        for (maxima, &(lipschitz, gap)) in window.pair_maxima.iter_mut().zip(&self.pair_maxima) {
            *maxima = model.restore_learnt(lipschitz, gap)?;
        }
        Ok(window)
    }
}
