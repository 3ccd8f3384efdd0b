//! The index beside the textbook loop, the GP and the RBF network, on the standard case: uniform
//! inputs on the unit cube, `y = Σ sin 3xₖ`, `λ = 0`, the max norm. `cargo xtask bench` runs it.

mod common;

use std::cell::LazyCell;
use std::time::Duration;

use common::draw;
use common::textbook::Textbook;
use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use models::{Data, Element, GpMethod, LackiElement, Method, RbfnMethod};
use wingrock::{Mrac, WingRock};

const SIZES: [usize; 5] = [100, 1000, 10_000, 100_000, 1_000_000];
/// Queries are not repeated within this many, so that their paths do not stay in the cache.
const QUERIES: usize = 100_000;
/// Beyond this many samples a quadratic fit takes too long to repeat.
const MAX_QUADRATIC: usize = 10_000;

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> Group<'a> {
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    group
}

/// The index and the textbook loop on the same samples, checked to agree.
fn fitted(count: usize, dimension: usize) -> (ki::Model, Textbook) {
    let (inputs, outputs) = draw("samples", count, dimension);
    let model = ki::Settings::new(dimension).fit(&inputs, &outputs).unwrap();
    let textbook = Textbook { inputs, outputs, lipschitz: model.lipschitz() };
    for query in draw("queries", 20, dimension).0.chunks(dimension) {
        assert_eq!(model.predict(query).unwrap().value, textbook.value(query));
    }
    (model, textbook)
}

fn baselines(count: usize) -> Vec<(&'static str, Method)> {
    let gp = GpMethod { optimise: false, standardise: false, ..GpMethod::default() };
    let methods = [
        ("gp", Method::Gp(gp), MAX_QUADRATIC),
        (
            "rbfn",
            Method::Rbfn(RbfnMethod { length_scale: Some(1.0), ..RbfnMethod::default() }),
            100_000,
        ),
    ];
    methods
        .into_iter()
        .filter(|method| count <= method.2)
        .map(|(name, method, _)| (name, method))
        .collect()
}

fn queries(group: &mut Group<'_>, count: usize, dimension: usize, size: usize) {
    let (models, queries) =
        (LazyCell::new(|| fitted(count, dimension)), draw("queries", QUERIES, dimension).0);
    let mut next = queries.chunks(dimension).cycle();
    group.throughput(Throughput::Elements(1));
    group.bench_function(BenchmarkId::new("index", size), |bencher| {
        let model = &models.0;
        bencher.iter(|| model.predict(next.next().unwrap()));
    });
    group.bench_function(BenchmarkId::new("textbook", size), |bencher| {
        let textbook = &models.1;
        bencher.iter(|| textbook.value(next.next().unwrap()));
    });
    let batch = if dimension <= 4 { QUERIES } else { 2000 };
    group.throughput(Throughput::Elements(batch as u64));
    group.bench_function(BenchmarkId::new("index-batch", size), |bencher| {
        let model = &models.0;
        bencher.iter(|| model.predict_batch(&queries[..batch * dimension]));
    });
    group.throughput(Throughput::Elements(200));
    for (name, method) in baselines(count) {
        let data = || Data { inputs: &models.1.inputs, dimension, outputs: &models.1.outputs };
        let model = LazyCell::new(|| method.fit(data(), models::UNWATCHED).unwrap());
        group.bench_function(BenchmarkId::new(name, size), |bencher| {
            let model = &*model;
            bencher.iter(|| model.predict(&queries[..200 * dimension]));
        });
    }
}

fn fits(group: &mut Group<'_>, count: usize) {
    let (inputs, outputs) = draw("samples", count, 2);
    group.bench_function(BenchmarkId::new("index", count), |bencher| {
        bencher.iter(|| ki::Settings::new(2).fit(&inputs, &outputs));
    });
    if count > MAX_QUADRATIC {
        return;
    }
    group.bench_function(BenchmarkId::new("textbook", count), |bencher| {
        bencher.iter(|| {
            let mut textbook = Textbook::new(0.0);
            inputs.chunks(2).zip(&outputs).for_each(|(x, &y)| textbook.insert(x, y));
            textbook
        });
    });
    for (name, method) in baselines(count).into_iter().filter(|_| count <= 1000) {
        let data = Data { inputs: &inputs, dimension: 2, outputs: &outputs };
        group.bench_function(BenchmarkId::new(name, count), |bencher| {
            bencher.iter(|| method.fit(data, models::UNWATCHED).unwrap());
        });
    }
}

/// A fitted model grows by a tenth. Its leaves start full, so this is dearer than steady insertion.
fn insertions(group: &mut Group<'_>, count: usize) {
    let (models, (inputs, outputs)) =
        (LazyCell::new(|| fitted(count, 2)), draw("more", count / 10, 2));
    let samples = || inputs.chunks(2).zip(&outputs);
    group.throughput(Throughput::Elements(outputs.len() as u64));
    group.bench_function(BenchmarkId::new("index", count), |bencher| {
        let grow = |model: &mut ki::Model| {
            samples().try_for_each(|(x, &y)| model.insert(x, &[y]).map(drop))
        };
        bencher.iter_batched_ref(|| models.0.clone(), grow, BatchSize::PerIteration);
    });
    let few = outputs.len().min(100);
    group.throughput(Throughput::Elements(few as u64));
    group.bench_function(BenchmarkId::new("textbook", count), |bencher| {
        let grow =
            |model: &mut Textbook| samples().take(few).for_each(|(x, &y)| model.insert(x, y));
        bencher.iter_batched_ref(|| models.1.clone(), grow, BatchSize::PerIteration);
    });
}

fn wingrock(group: &mut Group<'_>, steps: usize) {
    let (mrac, plant) = (Mrac { steps, ..Mrac::nominal() }, WingRock::default());
    let element = Element::Lacki(LackiElement { lipschitz0: 1.0, ..LackiElement::default() });
    let indexed = || mrac.simulate(&plant, &mut *element.build(&mrac).unwrap()).unwrap().outcome;
    let textbook = || mrac.simulate(&plant, &mut Textbook::new(1.0)).unwrap().outcome;
    assert_eq!(indexed(), textbook());
    group.bench_function(BenchmarkId::new("index", steps), |bencher| bencher.iter(indexed));
    group.bench_function(BenchmarkId::new("textbook", steps), |bencher| bencher.iter(textbook));
}

fn main() {
    let (warm_up, measurement) = (Duration::from_millis(200), Duration::from_millis(700));
    let criterion =
        Criterion::default().sample_size(10).warm_up_time(warm_up).measurement_time(measurement);
    let criterion = &mut criterion.nresamples(2000).configure_from_args();
    let mut run = |name, sizes: &[usize], bench: &dyn Fn(&mut Group<'_>, usize)| {
        let mut group = group(criterion, name);
        sizes.iter().for_each(|&size| bench(&mut group, size));
    };
    run("query-samples", &SIZES, &|group, count| queries(group, count, 2, count));
    run("query-inputs", &[1, 2, 4, 8, 16, 32, 64], &|group, inputs| {
        queries(group, 10_000, inputs, inputs)
    });
    run("fit", &SIZES, &fits);
    run("insert", &SIZES, &insertions);
    run("wingrock", &[1001, 3001, 10_001], &wingrock);
}
