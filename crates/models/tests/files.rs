//! A model and its file predict the same bits.

use lacki_models::{Data, Recipe, Schema, TableMethod, TableModel, UNWATCHED};

#[test]
fn a_reloaded_model_predicts_bit_for_bit() {
    let mut random = base::random::Stream::named(["files"]);
    let inputs: Vec<f64> = (0..400).map(|_| random.unit()).collect();
    let outputs: Vec<f64> = inputs
        .chunks(2)
        .map(|x| (9.0 * x[0]).sin().abs() * x[1] + 0.01 * random.normal())
        .collect();
    let (data, queries) =
        (Data { inputs: &inputs, dimension: 2, outputs: &outputs }, &inputs[1..399]);
    for method in [
        TableMethod::Auto,
        TableMethod::Lacki(Default::default()),
        TableMethod::Gp(Default::default()),
        TableMethod::Gl(Default::default()),
        TableMethod::Linear,
    ] {
        let fits = vec![
            Recipe { method: method.clone(), ..Recipe::default() }.fit(data, UNWATCHED).unwrap(),
        ];
        let schema = Schema {
            inputs: vec!["a".into(), "b".into()],
            targets: vec!["y".into()],
            ..Schema::default()
        };
        let model = TableModel { method: method.name().into(), schema, fits };
        let reloaded = TableModel::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(reloaded.fits[0].estimate(queries, 0.95), model.fits[0].estimate(queries, 0.95));
    }
}
