//! More samples, and more threads.

use anyhow::Result;
use ki::Settings;

use crate::common::draw;
use crate::common::textbook::Textbook;
use crate::outside::{Peers, agree};
use crate::report::{Section, duration, ratio, size};
use crate::search::{BATCH, values};
use crate::timing::timed;

pub fn growth(_: &Peers) -> Result<Section> {
    let header = ["d, N", "Batch query", "One query", "Fit", "Peak memory", "Textbook ÷ batch"];
    let mut section = Section::new("Ten times the samples, with the growth in brackets", header);
    for dimension in [1, 2, 4] {
        let (queries, mut before) = (draw("queries", BATCH, dimension).0, None::<[f64; 4]>);
        for count in (2..=7).map(|power| 10_usize.pow(power)) {
            let (inputs, outputs) = draw("samples", count, dimension);
            let fit = || Settings::new(dimension).fit(&inputs, &outputs);
            let (bytes, (seconds, model)) =
                (allocation_counter::measure(|| drop(fit())).bytes_max, timed(fit));
            let model = model?;
            let batch = timed(|| model.predict_batch(&queries)).0 / BATCH as f64;
            let single =
                timed(|| queries.chunks(dimension).try_for_each(|x| model.predict(x).map(drop))).0
                    / BATCH as f64;
            let (textbook, few) = (
                Textbook { inputs, outputs, lipschitz: model.lipschitz() },
                &queries[..10 * dimension],
            );
            let (slow, expected) =
                timed(|| Vec::from_iter(few.chunks(dimension).map(|x| textbook.value(x))));
            agree("the textbook loop", &values(&model, few)?, &expected, 0.0)?;

            let now = [batch, single, seconds, bytes as f64];
            let texts = [
                duration(batch),
                duration(single),
                duration(seconds),
                format!("{} MB", ratio(now[3] / 1e6)),
            ];
            let grown = |at: usize| {
                before.map_or(String::new(), |before| format!(" ({})", ratio(now[at] / before[at])))
            };
            let cells = texts.iter().enumerate().map(|(at, text)| format!("{text}{}", grown(at)));
            section.row(
                [format!("{dimension}, {}", size(count))]
                    .into_iter()
                    .chain(cells)
                    .chain([ratio(slow / 10.0 / batch)]),
            );
            before = Some(now);
        }
    }
    Ok(section)
}

pub fn threads(_: &Peers) -> Result<Section> {
    let mut section =
        Section::new("One thread's time ÷ two threads', N = 1e6", ["d", "Batch query", "Fit"]);
    for dimension in [2, 4, 8] {
        let ((inputs, outputs), queries) =
            (draw("samples", 1_000_000, dimension), draw("queries", BATCH, dimension).0);
        let times = |threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
                let (fit, model) = timed(|| Settings::new(dimension).fit(&inputs, &outputs));
                let model = model?;
                anyhow::Ok([timed(|| model.predict_batch(&queries)).0, fit])
            })
        };
        let (one, two) = (times(1)?, times(2)?);
        section.row([dimension.to_string(), ratio(one[0] / two[0]), ratio(one[1] / two[1])]);
    }
    Ok(section)
}
