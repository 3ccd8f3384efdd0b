//! The index gives the scan's bits, whatever the settings, the data and the order of calls.

use base::random::Stream;
use ki::{Axis, Metric, Model, Norm, Point, Prediction, Real, Settings};
use proptest::prelude::*;

use crate::scan::{Constant, Sample, Scan};

fn pick<T: Copy>(random: &mut Stream, choices: &[T]) -> T {
    choices[random.below(choices.len())]
}

fn random_scan<F: Real>(random: &mut Stream) -> Scan<F> {
    let real = F::nearest;
    let inputs = pick(random, &[1, 2, 2, 2, 3, 5, 17]);
    let special = [Axis::Plain, Axis::Periodic(real(0.7)), Axis::Rising, Axis::Falling];
    let axes = pick(random, &[&special[..1], &special[..1], &special[..2], &special[..]]);
    let weights = pick(random, &[&[1.0][..], &[0.0, 0.3, 1.0, 7.0]]);
    let start = real(pick(random, &[0.0, 0.0, 1.0, 4.0]));
    let bounds = pick(random, &[f64::INFINITY, f64::INFINITY, 0.8]);
    let constants =
        [Constant::Learnt, Constant::Learnt, Constant::WithThreshold(0.3), Constant::Fixed];
    Scan {
        norm: pick(random, &[Norm::Max, Norm::Max, Norm::Euclidean, Norm::Manhattan]),
        exponent: real(pick(random, &[1.0, 1.0, 1.0, 0.5, 0.7])),
        weights: (0..inputs).map(|_| real(pick(random, weights))).collect(),
        axes: (0..inputs).map(|_| pick(random, axes)).collect(),
        outputs: pick(random, &[1, 1, 1, 2, 5]),
        constant: pick(random, &constants),
        start,
        noise: real(pick(random, &[0.0, 0.0, 0.1])),
        noise_varies: random.below(4) == 0,
        bounds: (real(-bounds), real(bounds)),
        lipschitz: start,
        gap: F::zero(),
        samples: Vec::new(),
    }
}

/// Makes samples of one layout and one target.
struct Source {
    random: Stream,
    layout: usize,
    target: usize,
    offset: f64,
    noise: f64,
    /// Of the inputs, and of the outputs.
    units: [f64; 2],
    count: u64,
}

impl Source {
    fn new(seed: u64) -> Self {
        let mut random = Stream::named([seed.to_string(), "samples".into()]);
        let layout = random.below(6);
        let target = random.below(4);
        let offset = pick(&mut random, &[0.0, 0.0, -1e4]);
        let noise = pick(&mut random, &[0.0, 0.1]);
        Self { random, layout, target, offset, noise, units: [1.0; 2], count: 0 }
    }

    fn input(&mut self, inputs: usize) -> Vec<f64> {
        let time = self.count as f64 / 500.0;
        let shared = self.random.unit();
        let coordinate = |k: usize| match self.layout {
            0 | 1 => self.random.unit(),
            2 => self.random.below(9) as f64 / 8.0,
            3 => (shared * 3.0).floor() * 0.3,
            4 => time * (k + 1) as f64,
            _ => (-time).exp() * (20.0 * time + k as f64).sin(),
        };
        (0..inputs).map(coordinate).collect()
    }

    fn sample<F: Real>(&mut self, scan: &Scan<F>) -> Sample<F> {
        let x = self.input(scan.weights.len());
        let output = |j: usize| {
            let clean = match self.target {
                0 => x[0],
                1 => 0.3 * x[0] - x[x.len() - 1] * j as f64,
                _ => x.iter().map(|x| (3.0 * x + j as f64).sin()).sum(),
            };
            F::nearest(self.units[1] * (clean + self.noise * self.random.uniform(-1.0, 1.0)))
        };
        let outputs = (0..scan.outputs).map(output).collect();
        self.count += 1;
        let input = x.iter().map(|x| F::nearest(self.units[0] * (x + self.offset))).collect();
        Sample { number: self.count - 1, input, outputs }
    }

    /// Among the samples, beside them, or far away.
    fn query<F: Real>(&mut self, inputs: usize) -> Vec<F> {
        let spread = pick(&mut self.random, &[0.0, 0.1, 0.1, 50.0]);
        let near = self.input(inputs).into_iter();
        near.map(|x| {
            F::nearest(self.units[0] * (x + self.offset + spread * self.random.uniform(-1.0, 1.0)))
        })
        .collect()
    }
}

fn compare<F: Real>(model: &Model<F>, scan: &Scan<F>, source: &mut Source, queries: usize) {
    assert_eq!(model.len(), scan.samples.len());
    assert_eq!((model.lipschitz(), model.noise_bound()), (scan.lipschitz, scan.noise_bound()));
    let queries: Vec<Vec<F>> = (0..queries).map(|_| source.query(model.inputs())).collect();
    let expected: Vec<_> = queries.iter().flat_map(|x| scan.predict(x, &(0..0))).collect();
    assert_eq!(model.predict_batch(&queries.concat()).unwrap(), expected);

    let first = source.random.below(source.count as usize + 1) as u64;
    let left_out = first..first + pick(&mut source.random, &[1, 100, u64::MAX / 2]);
    let mut actual = vec![Prediction::default(); scan.outputs];
    model.predict_without(left_out.clone(), &queries[0], &mut actual).unwrap();
    assert_eq!(actual, scan.predict(&queries[0], &left_out));

    let witnesses = model.witnesses(left_out.clone(), &queries[0]).unwrap();
    let mut two = scan.clone();
    two.samples.retain(|sample| witnesses.is_some_and(|(a, b)| [a, b].contains(&sample.number)));
    assert_eq!(two.predict(&queries[0], &left_out)[0], actual[0]);
}

/// A `dense` run starts with a fit to many samples of few inputs, in any unit, which a tree may give planes.
fn run<F: Real>(seed: u64, dense: bool) {
    let mut random = Stream::named([seed.to_string()]);
    let mut source = Source::new(seed);
    let mut scan = random_scan::<F>(&mut random);
    if dense {
        let inputs = scan.weights.len().min(4);
        let huge = F::LIMIT.sqrt() / 1e5;
        scan.weights.truncate(inputs);
        scan.axes.truncate(inputs);
        (scan.exponent, source.noise) = (F::one(), 0.0);
        source.units = [0; 2].map(|_| pick(&mut random, &[1.0, 1.0, 1.0, 1e-3, huge, 1.0 / huge]));
    }
    let mut model = scan.settings().build().unwrap();
    for round in 0..if dense { 3 } else { 5 } {
        let count = pick(&mut random, &[1, 30, 200, 500]);
        let action = random.below(8);
        let (count, action) = if dense && round == 0 { (1500, 0) } else { (count, action) };
        match action {
            0..3 => {
                let samples: Vec<_> = (0..count).map(|_| source.sample(&scan)).collect();
                let inputs: Vec<F> = samples.iter().flat_map(|s| s.input.clone()).collect();
                let outputs: Vec<F> = samples.iter().flat_map(|s| s.outputs.clone()).collect();
                model.extend(&inputs, &outputs).unwrap();
                samples.into_iter().for_each(|sample| scan.insert(sample));
            }
            3..6 => (0..count).for_each(|step| {
                let sample = source.sample(&scan);
                if step % 3 > 0 {
                    let mut predictions = vec![Prediction::default(); scan.outputs];
                    model.predict_next(&sample.input, &mut predictions).unwrap();
                }
                assert_eq!(model.insert(&sample.input, &sample.outputs), Ok(sample.number));
                scan.insert(sample);
                if step % 16 == 0 {
                    compare(&model, &scan, &mut source, 1);
                }
            }),
            6 => (0..count.min(scan.samples.len())).for_each(|_| {
                let at = if seed.is_multiple_of(2) { 0 } else { random.below(scan.samples.len()) };
                let gone = scan.samples.remove(at);
                model.remove(gone.number, &gone.input).unwrap();
            }),
            _ => {
                scan.weights.iter_mut().for_each(|w| *w = F::nearest(random.uniform(0.0, 3.0)));
                model.reweigh(&scan.weights).unwrap();
                scan.relearn();
            }
        }
        compare(&model, &scan, &mut source, pick(&mut random, &[20, 20, 20, 600]));
    }
    let outputs: Vec<F> = scan.samples.iter().flat_map(|s| s.outputs.clone()).collect();
    assert_eq!(model.samples().1, outputs);
}

proptest! {
    #![proptest_config(crate::seeded(120))]

    #[test]
    fn in_f64(seed: u64) {
        run::<f64>(seed, seed.is_multiple_of(3));
    }

    #[test]
    fn in_f32(seed: u64) {
        run::<f32>(seed, seed.is_multiple_of(3));
    }

    #[test]
    fn with_flush_to_zero(seed: u64) {
        flushing_to_zero(|| {
            run::<f64>(seed, seed.is_multiple_of(3));
            run::<f32>(seed, seed.is_multiple_of(3));
        });
    }
}

/// Does some work on one thread that treats subnormal numbers as 0, as real-time loops often do.
#[allow(unsafe_code)]
fn flushing_to_zero(work: impl FnOnce() + Send) {
    let checked = || {
        assert_eq!(std::hint::black_box(f64::MIN_POSITIVE) / 2.0, 0.0);
        work();
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    // SAFETY: the mode changes only how this thread rounds the tiniest numbers, which is what is tested.
    pool.install(|| unsafe { no_denormals::no_denormals(checked) });
}

/// A state that dies away passes through every size of number, down to 0.
#[test]
fn a_decay_to_nothing_with_flush_to_zero() {
    fn decay<F: Real>(norm: Norm, rate: f64) {
        let mut scan = Scan::<F> { norm, ..random_scan(&mut Stream::named(["decay"])) };
        (scan.weights, scan.axes) = (vec![F::one(); 2], vec![Axis::Plain; 2]);
        (scan.exponent, scan.outputs, scan.constant) = (F::one(), 1, Constant::Learnt);
        (scan.start, scan.lipschitz, scan.noise) = (F::zero(), F::zero(), F::zero());
        scan.noise_varies = false;
        let mut model = scan.settings().build().unwrap();
        for number in 0..1500 {
            let size = (-rate * number as f64).exp();
            let angle = number as f64;
            let input = vec![F::nearest(size * angle.sin()), F::nearest(size * angle.cos())];
            let outputs = vec![F::nearest(size * (angle.sin() + 0.3 * angle.cos()))];
            assert_eq!(
                [model.predict(&input).unwrap()],
                *scan.predict(&input, &(0..0)),
                "{number}"
            );
            model.insert(&input, &outputs).unwrap();
            scan.insert(Sample { number, input, outputs });
            assert_eq!(model.lipschitz(), scan.lipschitz, "{number}");
        }
    }
    for norm in [Norm::Max, Norm::Euclidean, Norm::Manhattan] {
        flushing_to_zero(|| decay::<f32>(norm, 0.065));
        flushing_to_zero(|| decay::<f64>(norm, 0.5));
    }
}

/// Enough samples for the threaded build and several rounds of the constant's search.
#[test]
fn a_large_fit_equals_insertion() {
    let mut random = Stream::named(["large"]);
    let inputs: Vec<f64> = (0..120_000).map(|_| random.unit()).collect();
    let outputs: Vec<f64> =
        inputs.chunks(2).map(|x| (3.0 * x[0]).sin() + (3.0 * x[1]).sin()).collect();
    let fitted = Settings::new(2).fit(&inputs, &outputs).unwrap();
    let mut grown = Settings::new(2).build().unwrap();
    for (x, y) in inputs.chunks(2).zip(outputs.chunks(1)) {
        grown.insert(x, y).unwrap();
    }
    assert_eq!(fitted.lipschitz(), grown.lipschitz());
    let queries: Vec<f64> = (0..4000).map(|_| random.unit()).collect();
    assert_eq!(fitted.predict_batch(&queries), grown.predict_batch(&queries));
    assert_eq!(fitted.samples(), (inputs, outputs));
}

#[test]
fn a_fit_to_an_exact_line_equals_insertion_and_does_not_pair_every_sample() {
    let mut random = Stream::named(["line"]);
    let lines = [
        (f64::sin as fn(f64) -> f64, -0.5, 0.0),
        (f64::round, 3.0, 7.0),
        (f64::sin, 3.0, 0.0),
        (f64::round, 0.1, 1.0),
    ];
    for (case, (shape, slope, offset)) in lines.into_iter().enumerate() {
        let inputs: Vec<f64> = (0..1_000_000).map(|_| shape(random.uniform(-1e6, 1e6))).collect();
        let outputs: Vec<f64> = inputs.iter().map(|x| slope * x + offset).collect();
        let mut grown = Settings::new(1).build().unwrap();
        inputs
            .iter()
            .zip(&outputs)
            .take(2000)
            .for_each(|(&x, &y)| _ = grown.insert(&[x], &[y]).unwrap());
        assert_eq!(
            Settings::new(1).fit(&inputs[..2000], &outputs[..2000]).unwrap().lipschitz(),
            grown.lipschitz()
        );
        // The other two are rounded, and so have a steeper pair.
        if case < 2 {
            assert_eq!(Settings::new(1).fit(&inputs, &outputs).unwrap().lipschitz(), slope.abs());
        }
    }
}

struct Taxicab {
    knows_boxes: bool,
}

impl Metric for Taxicab {
    fn distance(&self, a: Point, b: Point) -> f64 {
        a.iter().zip(b.iter()).map(|(a, b)| (a - b).abs()).sum()
    }

    fn distance_to_box(&self, point: Point, low: Point, high: Point) -> f64 {
        let gaps = (0..low.dimension()).map(|k| (point[k] - point[k].clamp(low[k], high[k])).abs());
        if self.knows_boxes { gaps.sum() } else { 0.0 }
    }
}

#[test]
fn a_users_metric_equals_the_same_norm_built_in() {
    let mut random = Stream::named(["metric"]);
    let mut draw = |count| (0..count).map(|_| random.unit()).collect::<Vec<_>>();
    let inputs = draw(2100);
    let outputs = draw(700);
    let queries = draw(300);
    for (knows_boxes, exponent) in [(true, 1.0), (false, 1.0), (true, 0.7)] {
        let settings = Settings::new(3).exponent(exponent).noise_bound(0.3);
        let own = settings.clone().metric(Taxicab { knows_boxes }).fit(&inputs, &outputs).unwrap();
        let built_in = settings.norm(Norm::Manhattan).fit(&inputs, &outputs).unwrap();
        assert_eq!(own.predict_batch(&queries), built_in.predict_batch(&queries));
    }
}
