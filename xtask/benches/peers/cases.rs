//! The index beside the textbook loop, on every kind of setting and of data.

use anyhow::Result;
use ki::{Axis, Norm, Settings};
use tables::{Columns, Dataset, Layout, Reader};
use wingrock::Stream;

use crate::common::textbook::greater;
use crate::common::{draw, target};
use crate::outside::{Peers, agree};
use crate::report::{Section, ratio, size};
use crate::search::{BATCH, values};
use crate::timing::timed;

const SHAPES: [(usize, usize); 9] = [
    (1, 1000),
    (1, 100_000),
    (2, 1000),
    (2, 100_000),
    (8, 1000),
    (8, 100_000),
    (16, 1000),
    (16, 10_000),
    (128, 1000),
];

#[derive(Clone)]
struct Case {
    dimension: usize,
    inputs: Vec<f64>,
    outputs: Vec<f64>,
    queries: Vec<f64>,
    norm: Norm,
    exponent: f64,
    noise_bound: f64,
    /// The function rises with its first input.
    is_rising: bool,
}

type Change = fn(&mut Case, &mut Stream);

/// Departures from the standard case.
const CASES: [(&str, Change); 17] = [
    ("Standard", |_, _| {}),
    ("Euclidean", |case, _| case.norm = Norm::Euclidean),
    ("Manhattan", |case, _| case.norm = Norm::Manhattan),
    ("α = 0.5", |case, _| case.exponent = 0.5),
    ("α = 0.7", |case, _| case.exponent = 0.7),
    ("3 outputs", |case, _| {
        let row = |x: &[f64]| [target(x), x[0].cos(), x[x.len() - 1] * target(x)];
        case.outputs = case.inputs.chunks(case.dimension).flat_map(row).collect();
    }),
    ("Monotone", |case, _| {
        case.is_rising = true;
        case.label(|x| target(x) + 3.0 * x[0]);
    }),
    ("y = Σ xₖ", |case, _| case.label(|x| x.iter().sum())),
    ("y = x₁", |case, _| case.label(|x| x[0])),
    ("Noisy, λ = 2e", |case, random| {
        case.noise_bound = 0.1;
        case.label(|x| target(x) + random.uniform(-0.1, 0.1));
    }),
    ("Noisy, λ = 0", |case, random| case.label(|x| target(x) + random.uniform(-0.1, 0.1))),
    ("Noisy repeats", |case, random| {
        case.inputs = case.inputs[..20 * case.dimension]
            .iter()
            .copied()
            .cycle()
            .take(case.inputs.len())
            .collect();
        case.label(|x| target(x) + random.uniform(-0.1, 0.1));
    }),
    ("L = 0", |case, _| case.noise_bound = 1e3),
    ("Far queries", |case, _| case.queries.iter_mut().for_each(|x| *x = 100.0 * (*x - 0.5))),
    ("Clustered", |case, random| {
        let centres = case.inputs[..10 * case.dimension].to_vec();
        case.inputs
            .iter_mut()
            .zip(centres.iter().cycle())
            .for_each(|(x, centre)| *x = centre + 0.02 * random.normal());
        case.label(target);
    }),
    ("Gridded", |case, _| {
        let side = (case.outputs.len() as f64).powf(1.0 / case.dimension as f64).ceil();
        case.inputs.iter_mut().for_each(|x| *x = (*x * side).floor() / (side - 1.0));
        case.label(target);
    }),
    ("Trajectory", |case, _| {
        let dimension = case.dimension;
        let along = |at: usize| {
            0.5 + 0.5
                * (0.01 * (at / dimension) as f64 * (1.0 + (at % dimension) as f64).sqrt()).sin()
        };
        case.inputs = (0..case.inputs.len()).map(along).collect();
        case.label(target);
    }),
];

impl Case {
    fn new(dimension: usize, (inputs, outputs): (Vec<f64>, Vec<f64>), queries: Vec<f64>) -> Self {
        Self {
            dimension,
            inputs,
            outputs,
            queries,
            norm: Norm::Max,
            exponent: 1.0,
            noise_bound: 0.0,
            is_rising: false,
        }
    }

    fn label(&mut self, function: impl FnMut(&[f64]) -> f64) {
        self.outputs = self.inputs.chunks(self.dimension).map(function).collect();
    }

    /// The paper's loop, compiled for each norm and kind of exponent, and for its number of outputs.
    fn textbook<const M: usize>(&self, lipschitz: f64, x: &[f64]) -> [f64; M] {
        let (alpha, plain) = (self.exponent, |distance| distance);
        match self.norm {
            Norm::Euclidean => {
                self.scan::<M, false>(lipschitz, x, |sum, gap| sum + gap * gap, f64::sqrt)
            }
            Norm::Manhattan => self.scan::<M, false>(lipschitz, x, |sum, gap| sum + gap, plain),
            Norm::Max if self.is_rising => self.scan::<M, true>(lipschitz, x, greater, plain),
            Norm::Max if alpha == 1.0 => self.scan::<M, false>(lipschitz, x, greater, plain),
            Norm::Max if alpha == 0.5 => self.scan::<M, false>(lipschitz, x, greater, f64::sqrt),
            Norm::Max => {
                self.scan::<M, false>(lipschitz, x, greater, |distance| distance.powf(alpha))
            }
        }
    }

    fn scan<const M: usize, const RISES: bool>(
        &self,
        lipschitz: f64,
        x: &[f64],
        add: impl Fn(f64, f64) -> f64 + Copy,
        finish: impl Fn(f64) -> f64,
    ) -> [f64; M] {
        let (mut floors, mut ceilings, first) =
            ([f64::NEG_INFINITY; M], [f64::INFINITY; M], usize::from(RISES));
        for (s, outputs) in self.inputs.chunks_exact(x.len()).zip(self.outputs.as_chunks::<M>().0) {
            let rest =
                s[first..].iter().zip(&x[first..]).map(|(s, x)| (x - s).abs()).fold(0.0, add);
            let rise = |gap: f64| lipschitz * finish(if RISES { add(rest, gap) } else { rest });
            let (up, down) = (rise(x[0] - s[0]), rise(s[0] - x[0]));
            for ((y, floor), ceiling) in outputs.iter().zip(&mut floors).zip(&mut ceilings) {
                (*floor, *ceiling) =
                    (greater(*floor, y - down), if *ceiling < y + up { *ceiling } else { y + up });
            }
        }
        std::array::from_fn(|at| (floors[at] + ceilings[at]) / 2.0)
    }

    /// The textbook loop's time for a query over ours. Both answer about a tenth of a second's worth.
    fn speedup(&self) -> Result<f64> {
        let (dimension, count) = (self.dimension, self.inputs.len() / self.dimension);
        let mut settings =
            Settings::new(dimension).outputs(self.outputs.len() / count).norm(self.norm);
        settings = settings.exponent(self.exponent).noise_bound(self.noise_bound);
        let model = settings
            .axis(0, if self.is_rising { Axis::Rising } else { Axis::Plain })
            .fit(&self.inputs, &self.outputs)?;
        let first = |rows: usize| &self.queries[..self.queries.len().min(rows * dimension)];
        let (few, start) =
            (first((20_000_000 / self.inputs.len()).max(10)), std::time::Instant::now());
        let answers = values(&model, few)?;
        let many = first(
            ((0.1 / start.elapsed().as_secs_f64()) * (few.len() / dimension) as f64).max(1000.0)
                as usize,
        );
        let ours = timed(|| model.predict_batch(many)).0 / many.len() as f64;
        let (rows, lipschitz) = (few.chunks(dimension), model.lipschitz());
        let (theirs, expected) = timed(|| match model.outputs() {
            1 => Vec::from_iter(rows.clone().flat_map(|x| self.textbook::<1>(lipschitz, x))),
            _ => Vec::from_iter(rows.clone().flat_map(|x| self.textbook::<3>(lipschitz, x))),
        });
        // The loop leaves out the noise bound, which cancels but for rounding.
        agree(
            "the textbook loop",
            &answers,
            &expected,
            1e-12 * (1.0 + lipschitz + self.noise_bound),
        )?;
        Ok(theirs / few.len() as f64 / ours)
    }
}

pub fn cases(_: &Peers) -> Result<Section> {
    let header = SHAPES.map(|(dimension, count)| format!("{dimension}, {}", size(count)));
    let mut section = Section::new(
        "The textbook loop ÷ our batch, in every case",
        ["d, N".to_owned()].iter().chain(&header),
    );
    let mut least = [f64::INFINITY; SHAPES.len()];
    for (name, change) in CASES {
        let mut cells = vec![name.to_owned()];
        for ((dimension, count), least) in SHAPES.into_iter().zip(&mut least) {
            let mut case = Case::new(
                dimension,
                draw("samples", count, dimension),
                draw("queries", BATCH, dimension).0,
            );
            change(&mut case, &mut Stream::named([name]));
            let speedup = case.speedup()?;
            *least = least.min(speedup);
            cells.push(ratio(speedup));
        }
        section.row(cells);
    }
    section.note = "our worst case at each d and N";
    for ((dimension, count), least) in SHAPES.into_iter().zip(least) {
        section.drawn(format!("{dimension}\n{}", size(count)), least);
    }
    Ok(section)
}

/// Each CSV file in the folder that `LACKI_TABLES` names: its last column from the others, standardised.
/// Every fifth row is a query.
pub fn tables(_: &Peers) -> Result<Section> {
    let mut section =
        Section::new("The textbook loop ÷ our batch, on real tables", ["Table", "d", "N", "Ratio"]);
    let entries = std::env::var_os("LACKI_TABLES").map(std::fs::read_dir).transpose()?;
    let mut paths: Vec<_> =
        entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    for path in paths.iter().filter(|path| path.extension().is_some_and(|ending| ending == "csv")) {
        let reader = Reader::open(path, &Layout::default(), &[])?;
        let targets = Vec::from_iter(reader.names().last().cloned());
        let dataset = Dataset::read(
            &[path],
            &Layout::default(),
            Columns { targets: &targets, ..Columns::default() },
        )?;
        let (dimension, mut parts) = (dataset.inputs.len(), [const { Vec::new() }; 3]);
        for (at, row) in dataset.rows().filter(|row| row.iter().all(|x| x.is_finite())).enumerate()
        {
            parts[if at % 5 == 0 { 2 } else { 0 }].extend(&row[..dimension]);
            parts[1].extend(row.last().filter(|_| at % 5 > 0));
        }
        let [inputs, outputs, queries] = parts;
        let (scaling, count) = (models::Scaling::standard(&inputs, dimension)?, outputs.len());
        let speedup =
            Case::new(dimension, (scaling.apply(&inputs), outputs), scaling.apply(&queries))
                .speedup()?;
        let name = path.file_stem().unwrap_or_default().display().to_string();
        section.row([name, dimension.to_string(), count.to_string(), ratio(speedup)]);
    }
    Ok(section)
}
