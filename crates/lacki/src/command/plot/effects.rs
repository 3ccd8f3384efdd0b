//! The effect of each input: the prediction as that input varies, with the others as they are in some rows. Its
//! mean is Friedman's partial dependence.

use anyhow::Result;
use figures::{Axis, Colour, Mark, Panel, Stroke};
use models::{Kind, gather};

use super::{View, spread};

/// Of more inputs or levels, the most important or the commonest are drawn.
const MAX_INPUTS: usize = 16;
const MAX_LEVELS: usize = 10;
/// A longer name of a level is cut short.
const MAX_NAME: usize = 18;
/// The rows over which the other inputs vary, and the points along a numeric input.
const ROWS: usize = 100;
const POINTS: usize = 50;
const TIME_POINTS: usize = 400;
const TIME_TICKS: usize = 3;
const MEAN: &str = "mean over the other inputs";
const MIDDLE_HALF: &str = "middle half over the other inputs";
const DAY: f64 = 86_400.0;

/// The predictions at one value of an input: their mean, and their quartiles.
struct Effect {
    x: f64,
    mean: f64,
    quartiles: (f64, f64),
}

impl View<'_> {
    /// A panel for each input, the most important first. They share the range of the predictions.
    pub(super) fn effects(&self) -> Result<Vec<Panel>> {
        let importance = self.fit.importance()?;
        let is_drawn = |&input: &usize| {
            self.kinds[input] != Kind::Unused && self.column(input).any(|x| !x.is_nan())
        };
        let mut inputs: Vec<usize> = (0..self.inputs.len()).filter(is_drawn).collect();
        inputs.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
        let count = inputs.len();
        let mut panels = Vec::new();
        let mut ends = Vec::new();
        for input in inputs.into_iter().take(MAX_INPUTS) {
            let (panel, effects) = match &self.kinds[input] {
                Kind::Category(levels) => self.effect_of_levels(input, levels)?,
                _ => self.effect_of_number(input)?,
            };
            ends.extend(effects.iter().flat_map(|at| [at.mean, at.quartiles.0, at.quartiles.1]));
            panels.push(panel);
        }
        let (low, high) = models::range(ends.into_iter());
        for panel in &mut panels {
            let predicted = if panel.y.ticks.is_empty() { &mut panel.y } else { &mut panel.x };
            predicted.includes = vec![low, high];
        }
        if count > MAX_INPUTS {
            panels[0]
                .notes
                .push(format!("the {MAX_INPUTS} most important of {count} inputs are drawn"));
        }
        Ok(panels)
    }

    fn effects_at(
        &self,
        input: usize,
        values: impl IntoIterator<Item = f64>,
    ) -> Result<Vec<Effect>> {
        let count = self.data.outputs.len();
        let rows: Vec<usize> = (0..count).step_by(count.div_ceil(ROWS)).collect();
        let mut queries = gather(self.data.inputs, self.data.dimension, &rows);
        let effect = |x: f64| {
            queries.chunks_mut(self.data.dimension).for_each(|row| row[input] = x);
            let mut values = self.fit.predict(&queries)?;
            values.sort_by(f64::total_cmp);
            let quartiles = (values[rows.len() / 4], values[3 * rows.len() / 4]);
            Ok(Effect { x, mean: values.iter().sum::<f64>() / rows.len() as f64, quartiles })
        };
        values.into_iter().map(effect).collect()
    }

    fn effect_panel(&self, input: usize, x: Axis) -> Panel {
        let y = Axis::linear(format!("predicted {}", self.target));
        Panel::new(format!("effect of {}", self.inputs[input]), x, y)
    }

    fn effect_of_number(&self, input: usize) -> Result<(Panel, Vec<Effect>)> {
        let is_time = matches!(self.kinds[input], Kind::Time { .. });
        let mut values: Vec<f64> = self.column(input).filter(|x| !x.is_nan()).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let points = if is_time { TIME_POINTS } else { POINTS };
        if values.len() > points {
            values = spread(values.into_iter(), points);
        }
        let mut x = Axis::linear(&self.inputs[input]);
        if is_time {
            let marks = spread(values.iter().copied(), 2 * TIME_TICKS + 1);
            let unit = if marks[1] - marks[0] > DAY { DAY } else { 60.0 };
            let ticks = marks.iter().skip(1).step_by(2).map(|time| (time / unit).round() * unit);
            x.ticks = ticks.map(|time| (time, tables::time_text(time))).collect();
        }
        let effects = self.effects_at(input, values)?;
        let band = effects.iter().map(|at| (at.x, at.quartiles.0, at.quartiles.1)).collect();
        let line = effects.iter().map(|at| (at.x, at.mean)).collect();
        let panel = self
            .effect_panel(input, x)
            .with(MIDDLE_HALF, Colour::GREEN, Mark::Band(band))
            .with(MEAN, Colour::GREEN, Mark::Line(line, Stroke::Solid));
        Ok((panel, effects))
    }

    /// The commonest levels, in order of their effects. They go up the vertical axis, which has room for their names.
    fn effect_of_levels(&self, input: usize, levels: &[String]) -> Result<(Panel, Vec<Effect>)> {
        let mut counts = vec![0; levels.len() + 1];
        let place = |x: f64| if x.is_nan() { levels.len() } else { x as usize };
        self.column(input).filter(|&x| x >= 0.0 || x.is_nan()).for_each(|x| counts[place(x)] += 1);
        let mut present: Vec<usize> =
            (0..counts.len()).filter(|&level| counts[level] > 0).collect();
        present.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
        let value = |&level: &usize| if level < levels.len() { level as f64 } else { f64::NAN };
        let mut effects = self.effects_at(input, present.iter().take(MAX_LEVELS).map(value))?;
        effects.sort_by(|a, b| a.mean.total_cmp(&b.mean));

        let name = |at: &Effect| match levels.get(place(at.x)) {
            None => "(missing)".into(),
            Some(name) if name.chars().count() <= MAX_NAME => name.clone(),
            Some(name) => name.chars().take(MAX_NAME - 1).chain(['…']).collect(),
        };
        let mut panel = self.effect_panel(input, Axis::categories(effects.iter().map(name)));
        std::mem::swap(&mut panel.x, &mut panel.y);
        if present.len() > MAX_LEVELS {
            panel.notes.push(format!("the {MAX_LEVELS} commonest of {} levels", present.len()));
        }
        for (turn, at) in effects.iter().enumerate() {
            let sides = [turn as f64 - 0.3, turn as f64 + 0.3];
            panel = panel
                .with(
                    MIDDLE_HALF,
                    Colour::GREEN,
                    Mark::Band(
                        [at.quartiles.0, at.quartiles.1].map(|x| (x, sides[0], sides[1])).into(),
                    ),
                )
                .with(
                    MEAN,
                    Colour::GREEN,
                    Mark::Line(sides.map(|y| (at.mean, y)).into(), Stroke::Solid),
                );
        }
        Ok((panel, effects))
    }
}
