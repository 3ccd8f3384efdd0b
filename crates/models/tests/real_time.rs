//! Steps without allocation.

use base::random::Stream;
use lacki_models::{Data, History, Recipe, Schema, TableMethod, TableModel, UNWATCHED};

#[test]
fn a_stepper_allocates_nothing_and_gives_the_bits_of_a_batch() {
    let schema = Schema {
        inputs: vec!["u".into()],
        targets: vec!["y".into()],
        lags: 2,
        ..Schema::default()
    };
    let (mut random, mut y) = (Stream::named(["stepper"]), 0.0_f64);
    let row = |_| {
        let u = random.uniform(-2.0, 2.0);
        y = 0.5 * y.abs() + (2.0 * u).sin() + 0.3 * u * y.tanh() + f64::from(u > 1.0);
        [u, y]
    };
    let (rows, mut history, mut inputs) =
        ((0..400).map(row).collect::<Vec<_>>(), History::new(&schema), Vec::new());
    let outputs: Vec<f64> = rows
        .iter()
        .filter(|row| history.advance(*row, 0.0, false, &mut inputs))
        .map(|row| row[1])
        .collect();
    for method in [
        TableMethod::Auto,
        TableMethod::Lacki(Default::default()),
        TableMethod::Gp(Default::default()),
    ] {
        let fit = Recipe { method, ..Recipe::default() }
            .fit(Data { inputs: &inputs, dimension: 5, outputs: &outputs }, UNWATCHED);
        let model =
            TableModel { method: String::new(), schema: schema.clone(), fits: vec![fit.unwrap()] };
        let (mut stepper, mut estimates) = (model.stepper(0.95).unwrap(), Vec::with_capacity(400));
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
    }
}
