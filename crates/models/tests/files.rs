//! A model and its file predict the same bits, and so does a model that an experiment fits.

use lacki_models::{Data, Method, Recipe, TableModel, UNWATCHED};

#[test]
fn a_name_means_one_model_in_a_recipe_an_experiment_and_a_file() {
    let mut random = base::random::Stream::named(["files"]);
    for (rows, methods) in [(200, Method::all()), (5000, vec![Method::default()])] {
        let inputs: Vec<f64> = (0..2 * rows).map(|_| random.unit()).collect();
        let output = |x: &[f64]| (9.0 * x[0]).sin().abs() * x[1] + 0.1 * x[0] * random.normal();
        let outputs: Vec<f64> = inputs.chunks(2).map(output).collect();
        let data = Data { inputs: &inputs, dimension: 2, outputs: &outputs };
        let queries: Vec<f64> = inputs[1..399].iter().map(|x| 1.2 * x).collect();
        for method in methods {
            let in_experiment = method.fit(data, UNWATCHED).unwrap();
            let model = TableModel::from(
                Recipe { method, ..Recipe::default() }.fit(data, UNWATCHED).unwrap(),
            );
            let reloaded = TableModel::from_bytes(&model.to_bytes().unwrap()).unwrap();
            assert_eq!(
                reloaded.fits[0].estimate(&queries, 0.95),
                model.fits[0].estimate(&queries, 0.95)
            );
            assert_eq!(in_experiment.predict(&queries), model.fits[0].predict(&queries));
            assert_eq!(in_experiment.envelope(&queries), model.fits[0].envelope(&queries));
        }
    }
}
