//! From the records of a file to a model. Every length is checked, so that no file can make it panic.

use alloc::vec::Vec;

use base::check;
use kernels::{Kernel, Scaling};

use super::records;
use crate::bounds::{Domain, Errors, Node, Scale};
use crate::function::{
    Anchor, Confinement, Decoder, KernelSum, Kinky, Mixture, Part, Polynomial, Rule, Smooth, Tails,
    Trend,
};
use crate::{
    Calibration, Error, Function, Knowledge, MAX_LAGS, Model, Origin, Predictor, Schema, Target,
};

pub(super) fn model(record: records::Model, decoder: Decoder<'_>) -> Result<Model, Error> {
    let records::Model { schema, method, settings, is_series, seed, targets: fits } = record;
    let records::Schema { inputs, targets, lags, time, group, time_valued, missing, time_format } =
        schema;
    check::count("lags", lags, 0, MAX_LAGS)?;
    check::count("targets", fits.len(), 1, usize::MAX)?;
    check::length("the models of the targets", fits.len(), targets.len())?;
    let schema = Schema { inputs, targets, lags, time, group, time_valued, missing, time_format };
    let dimension = schema.dimension();
    check::count("inputs", dimension, 1, usize::MAX)?;
    let target = |record: records::Target| {
        let records::Knowledge { rising, falling, min, max } = record.knowledge;
        let knowledge = Knowledge { rising, falling, min, max };
        knowledge.validate()?;
        check::length("the importances", record.importance.0.len(), dimension)?;
        let function = function(record.function, dimension, &knowledge, &|stored| {
            decoder(&method, dimension, stored)
        })?;
        Ok(Target {
            predictor: Predictor { function, knowledge },
            calibration: calibration(record.calibration, dimension)?,
            rows: record.rows,
            importance: record.importance.0,
            groups: record.groups,
        })
    };
    let targets = fits.into_iter().map(target).collect::<Result<_, Error>>()?;
    Ok(Model { schema, origin: Origin { method, settings, is_series, seed }, targets })
}

fn function(
    record: records::Function,
    dimension: usize,
    knowledge: &Knowledge,
    custom: &dyn Fn(&[u8]) -> Result<Function, Error>,
) -> Result<Function, Error> {
    let scaling_of = |records::Scaling { shifts, scales }| {
        check::row("the scaling", &shifts.0, dimension)?;
        check::length("the scaling", scales.0.len(), dimension)?;
        Ok::<_, Error>(Scaling { shifts: shifts.0, scales: scales.0 })
    };
    let kinky = |rule, knowledge, inputs: &[f64], outputs: &[f64]| {
        let records::Rule { lipschitz0, fixed, noise_bound, threshold, exponent, norm, weights } =
            rule;
        let rule = Rule { lipschitz0, fixed, noise_bound, threshold, exponent, norm, weights };
        Kinky::new(rule, knowledge, (inputs, dimension, outputs), base::UNWATCHED)
    };
    Ok(match record {
        records::Function::Smooth { scaling, trend: own, learnt } => Function::Smooth(Smooth {
            scaling: scaling_of(scaling)?,
            trend: trend(own, dimension)?,
            learnt,
        }),
        records::Function::Kinky { rule, inputs, outputs } => {
            Function::Kinky(kinky(rule, knowledge.clone(), &inputs.0, &outputs.0)?)
        }
        records::Function::Mixture {
            scaling,
            trends,
            inputs,
            parts,
            clipped,
            anchors,
            is_confined,
            has_own_envelope,
        } => {
            let part = |records::Part { share, trend, rule, residuals }| {
                check::count("the trend of a part", trend.saturating_add(1), 1, trends.len())?;
                let monotone = Knowledge { min: None, max: None, ..knowledge.clone() };
                Ok(Part { share, trend, kinky: kinky(rule, monotone, &inputs.0, &residuals.0)? })
            };
            let parts = parts.into_iter().map(part).collect::<Result<_, Error>>()?;
            let trends = trends.into_iter().map(|(share, own)| Ok((share, trend(own, dimension)?)));
            let anchors = anchors.into_iter().map(|(centre, radius, correction)| Anchor {
                centre: centre.0,
                radius,
                correction,
            });
            let mut mixture = Mixture {
                scaling: scaling_of(scaling)?,
                trends: trends.collect::<Result<_, Error>>()?,
                parts,
                clipped,
                anchors: anchors.collect(),
                confinement: is_confined.then(Confinement::default),
                has_own_envelope,
            };
            mixture.confine_to_samples();
            Function::Mixture(mixture)
        }
        records::Function::Custom(stored) => custom(&stored.0)?,
    })
}

fn trend(record: records::Trend, dimension: usize) -> Result<Trend, Error> {
    Ok(match record {
        records::Trend::Zero => Trend::Zero,
        records::Trend::Polynomial { intercept, slopes, ranges, tails } => {
            let tails = tails.map(|records::Tails { limits, slopes, clip }| Tails {
                limits,
                slopes: slopes.0,
                clip,
            });
            let polynomial = Polynomial { intercept, slopes: slopes.0, ranges, tails };
            polynomial.check(dimension)?;
            Trend::Polynomial(polynomial)
        }
        records::Trend::Kernels { shape, length_scales, centres, weights, offset, clip } => {
            let kernel = Kernel { shape, length_scales: length_scales.0 };
            let mut sum = KernelSum::new(kernel, &centres.0, dimension, weights.0)?;
            sum.offset = offset;
            sum.clip = clip;
            Trend::Kernels(sum)
        }
    })
}

fn nodes(records: records::Nodes) -> Vec<Node> {
    records
        .into_iter()
        .map(|(input, first_child, threshold)| Node { input, first_child, threshold })
        .collect()
}

fn calibration(record: records::Calibration, dimension: usize) -> Result<Calibration, Error> {
    let records::Calibration {
        rows,
        residuals,
        scores,
        distinct,
        latest_scores,
        has_drifted,
        groups,
        scale,
        domain,
    } = record;
    let scores = scores.map_or_else(|| residuals.0.clone(), |scores| scores.0);
    check::length("the scores", scores.len(), residuals.0.len())?;
    let errors = Errors {
        rows,
        residuals: residuals.0,
        scores,
        distinct,
        latest_scores: latest_scores.0,
        groups,
        has_drifted,
    };
    let scale =
        scale.map(|scale| Scale::new(nodes(scale.nodes), scale.trees, scale.leaves)).transpose()?;
    let domain = domain.map(
        |records::Domain {
             slopes,
             ranges,
             allowances,
             nodes: tree,
             boxes,
             usual_distance,
             usual_overshoot,
         }| {
            Domain {
                slopes: slopes.0,
                ranges,
                allowances,
                nodes: nodes(tree),
                boxes,
                usual_distance,
                usual_overshoot,
            }
        },
    );
    domain.iter().try_for_each(|domain| domain.check(dimension))?;
    Ok(Calibration::new(errors, scale, domain))
}
