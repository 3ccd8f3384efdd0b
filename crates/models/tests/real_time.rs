//! Steps without allocation.

use base::random::Stream;
use lacki_models::table::{Lags, Position};
use lacki_models::{Data, Kind, Metadata, Method, Recipe, Schema, TableModel, UNWATCHED};

#[test]
fn a_stepper_allocates_nothing_and_gives_the_bits_of_a_batch() {
    let schema = Schema { lags: 2, ..Schema::unnamed(1, 1) };
    let mut random = Stream::named(["stepper"]);
    let mut y = 0.0_f64;
    let row = |_| {
        let u = random.uniform(-2.0, 2.0);
        y = 0.5 * y.abs() + (2.0 * u).sin() + 0.3 * u * y.tanh() + f64::from(u > 1.0);
        [u, y]
    };
    let rows: Vec<[f64; 2]> = (0..400).map(row).collect();
    let mut lags = Lags::new(&schema);
    let mut inputs = Vec::new();
    let position = Position { time: f64::NAN, group: 0, starts_log: false };
    let complete = rows.iter().filter(|row| lags.push(*row, position, &mut inputs));
    let outputs: Vec<f64> = complete.map(|row| row[1]).collect();
    for method in Method::all() {
        let data = Data { inputs: &inputs, dimension: 5, outputs: &outputs };
        let fit = Recipe { method, ..Recipe::default() }.fit(data, UNWATCHED).unwrap();
        let model = TableModel::new(schema.clone(), vec![fit]);
        let mut stepper = model.stepper(0.95).unwrap();
        let mut estimates = Vec::with_capacity(400);
        let counted = allocation_counter::measure(|| {
            for [u, y] in &rows {
                estimates.extend(stepper.step(&[*u]).unwrap().map(|all| all[0]));
                stepper.measure(&[*y]).unwrap();
            }
        });
        assert_eq!(
            (counted.count_total, estimates),
            (0, model.fits[0].estimate(&inputs, 0.95).unwrap())
        );
        if model.fits[0].is_kinky() {
            stepper.reserve(rows.len()).unwrap();
            let counted = allocation_counter::measure(|| {
                for [u, y] in &rows {
                    stepper.step(&[u + 3.0]).unwrap();
                    stepper.learn(&[*y]).unwrap();
                }
            });
            assert_eq!((counted.count_total, stepper.model().targets[0].rows), (0, 798));
        }
    }
}

#[test]
fn levels_periods_and_gaps_need_no_allocation() {
    let kinds = vec![
        Kind::Category(["a", "b", "c"].map(String::from).into()),
        Kind::Periodic(1.0),
        Kind::Number,
    ];
    let mut random = Stream::named(["coded stepper"]);
    let row = |row: u32| {
        [
            f64::from(row % 3),
            random.unit(),
            if row.is_multiple_of(7) { f64::NAN } else { random.unit() },
        ]
    };
    let rows: Vec<[f64; 3]> = (0..300).map(row).collect();
    let outputs = Vec::from_iter(rows.iter().map(|x| (x[0] - 1.0).abs() + x[1] * x[2].max(0.5)));
    let data = Data { inputs: rows.as_flattened(), dimension: 3, outputs: &outputs };
    let metadata = Metadata { kinds: &kinds, ..Metadata::default() };
    let fit = Recipe::default().fit_with(data, metadata, UNWATCHED).unwrap();
    let schema = Schema { kinds, takes_gaps: true, ..Schema::unnamed(3, 1) };
    let model = TableModel::new(schema, vec![fit]);
    let mut stepper = model.stepper(0.95).unwrap();
    let mut estimates = Vec::with_capacity(rows.len());
    let counted = allocation_counter::measure(|| {
        rows.iter().for_each(|row| estimates.extend(stepper.step(row).unwrap().map(|all| all[0])));
    });
    assert_eq!(
        (counted.count_total, estimates),
        (0, model.fits[0].estimate(data.inputs, 0.95).unwrap())
    );
}
