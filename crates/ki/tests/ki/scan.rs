//! Kinky inference by its definition: every pair, every sample.

use ki::{Axis, Norm, Prediction, Real, Settings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Learnt,
    WithThreshold(f64),
    Fixed,
}

#[derive(Clone, Debug)]
pub struct Scan<F> {
    pub norm: Norm,
    pub exponent: F,
    pub weights: Vec<F>,
    pub axes: Vec<Axis<F>>,
    pub outputs: usize,
    pub constant: Constant,
    pub start: F,
    pub noise: F,
    pub noise_varies: bool,
    pub bounds: (F, F),
    pub lipschitz: F,
    pub gap: F,
    pub samples: Vec<Sample<F>>,
}

#[derive(Clone, Debug)]
pub struct Sample<F> {
    pub number: u64,
    pub input: Vec<F>,
    pub outputs: Vec<F>,
}

fn varying<F: Real>(noise: F, input: &[F]) -> F {
    noise * input[0].sin().abs()
}

impl<F: Real> Scan<F> {
    pub fn settings(&self) -> Settings<F> {
        let noise = self.noise;
        let mut settings = Settings::new(self.weights.len());
        for (input, &axis) in self.axes.iter().enumerate() {
            settings = settings.axis(input, axis);
        }
        settings = match self.constant {
            Constant::Learnt => settings.lipschitz(self.start),
            Constant::WithThreshold(at) => settings.lipschitz(self.start).threshold(F::nearest(at)),
            Constant::Fixed => settings.fixed_lipschitz(self.start),
        };
        settings = match self.noise_varies {
            true => settings.noise_bound_fn(move |input| varying(noise, input)),
            false => settings.noise_bound(noise),
        };
        let (low, high) = self.bounds;
        settings
            .outputs(self.outputs)
            .norm(self.norm)
            .exponent(self.exponent)
            .weights(&self.weights)
            .bounds(low, high)
    }

    /// `d(x, s)ᵅ` for the ceiling at `x`. The floor's has the arguments swapped.
    pub fn reach(&self, x: &[F], s: &[F]) -> F {
        let gaps = (0..x.len()).map(|k| {
            self.weights[k]
                * match self.axes[k] {
                    Axis::Plain => (x[k] - s[k]).abs(),
                    Axis::Rising => (x[k] - s[k]).max(F::zero()),
                    Axis::Falling => (s[k] - x[k]).max(F::zero()),
                    Axis::Periodic(period) => {
                        let wrap = |v: F| match v {
                            _ if v < F::zero() => v % period + period,
                            _ if v > period => v % period,
                            _ => v,
                        };
                        let direct = (wrap(x[k]) - wrap(s[k])).abs();
                        direct.min(period - direct)
                    }
                }
        });
        let distance = match self.norm {
            Norm::Max => gaps.fold(F::zero(), F::max),
            Norm::Manhattan => gaps.fold(F::zero(), |sum, gap| sum + gap),
            Norm::Euclidean => gaps.fold(F::zero(), |sum, gap| sum + gap * gap).sqrt(),
        };
        match self.exponent.into() {
            1.0 => distance,
            0.5 => distance.sqrt(),
            exponent => F::nearest(base::math::pow(distance.into(), exponent)),
        }
    }

    fn own_noise(&self, input: &[F]) -> F {
        if self.noise_varies { varying(self.noise, input) } else { self.noise }
    }

    pub fn noise_bound(&self) -> F {
        let given = if self.noise_varies { F::zero() } else { self.noise };
        let threshold = if let Constant::WithThreshold(at) = self.constant { at } else { 0.0 };
        given.max(F::nearest(threshold).max(self.gap) * F::nearest(0.5))
    }

    pub fn insert(&mut self, new: Sample<F>) {
        let mut lipschitz = self.lipschitz;
        let mut gap = self.gap;
        for (a, b) in self.samples.iter().flat_map(|old| [(old, &new), (&new, old)]) {
            let allowance = match self.constant {
                Constant::WithThreshold(at) => F::nearest(at),
                _ => self.own_noise(&a.input) + self.own_noise(&b.input),
            };
            let reach = self.reach(&a.input, &b.input);
            for difference in a.outputs.iter().zip(&b.outputs).map(|(&a, &b)| a - b) {
                if self.constant != Constant::Fixed && reach > F::zero() {
                    lipschitz = lipschitz.max((difference - allowance) / reach);
                } else if difference - lipschitz * reach > allowance {
                    gap = gap.max(difference - lipschitz * reach);
                }
            }
        }
        (self.lipschitz, self.gap) = (lipschitz, gap);
        self.samples.push(new);
    }

    pub fn relearn(&mut self) {
        (self.lipschitz, self.gap) = (self.start, F::zero());
        std::mem::take(&mut self.samples).into_iter().for_each(|sample| self.insert(sample));
    }

    pub fn predict(&self, x: &[F], left_out: &std::ops::Range<u64>) -> Vec<Prediction<F>> {
        let half = F::nearest(0.5);
        let (low, high) = self.bounds;
        let clamp = |value: F| value.max(low).min(high);
        let predict = |output: usize| {
            let (mut floor, mut ceiling) = (F::neg_infinity(), F::infinity());
            for sample in self.samples.iter().filter(|sample| !left_out.contains(&sample.number)) {
                let s = &sample.input;
                let y = sample.outputs[output];
                let noise = self.own_noise(s).max(self.noise_bound());
                ceiling = ceiling.min(y + self.lipschitz * self.reach(x, s) + noise);
                floor = floor.max(y - self.lipschitz * self.reach(s, x) - noise);
            }
            if ceiling.is_infinite() {
                return Prediction { floor: low, value: clamp(F::zero()), ceiling: high };
            }
            if floor > ceiling {
                floor = (floor + ceiling) * half;
                ceiling = floor;
            }
            let (floor, ceiling) = (clamp(floor), clamp(ceiling));
            Prediction { floor, value: (floor + ceiling) * half, ceiling }
        };
        (0..self.outputs).map(predict).collect()
    }
}
