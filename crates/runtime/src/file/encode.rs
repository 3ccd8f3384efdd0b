//! From a model to the records of its file.

use super::numbers::{Bytes, Numbers};
use super::{TargetRef, records};
use crate::bounds::{Domain, Errors, Node};
use crate::function::{Kinky, Mixture, Polynomial, Rule, Smooth, Tails, Trend, Warp};
use crate::{Calibration, Function, Knowledge, Origin, Schema, Simulation};

pub(super) fn model(
    schema: &Schema,
    origin: &Origin,
    targets: &[TargetRef<'_>],
    simulation: &Simulation,
) -> records::Model {
    let Schema {
        inputs,
        kinds,
        takes_gaps,
        weight,
        targets: names,
        lags,
        spans,
        time,
        group,
        time_valued,
        missing,
        time_format,
    } = schema.clone();
    let schema = records::Schema {
        inputs,
        kinds: kinds.into_iter().map(Into::into).collect(),
        takes_gaps,
        weight,
        targets: names,
        lags,
        spans,
        time,
        group,
        time_valued,
        missing,
        time_format,
    };
    let Origin { method, settings, is_series, seed } = origin.clone();
    records::Model {
        schema,
        method,
        settings,
        is_series,
        seed,
        targets: targets.iter().map(target).collect(),
        simulation: (lags > 0).then(|| simulation.clone().into()),
    }
}

fn numbers(values: &[f64]) -> Numbers {
    Numbers(values.into())
}

fn target(target: &TargetRef<'_>) -> records::Target {
    let Knowledge { rising, falling, min, max } = target.predictor.knowledge.clone();
    records::Target {
        coding: target.coding.map(|coding| coding.inputs.iter().cloned().map(Into::into).collect()),
        function: function(&target.predictor.function),
        knowledge: records::Knowledge { rising, falling, min, max },
        calibration: calibration(target.calibration),
        rows: target.rows,
        importance: numbers(target.importance),
        groups: target.groups.into(),
    }
}

fn function(function: &Function) -> records::Function {
    let scaling_of = |scaling: &kernels::Scaling| records::Scaling {
        shifts: numbers(&scaling.shifts),
        scales: numbers(&scaling.scales),
    };
    match function {
        Function::Smooth(Smooth { scaling, trend: own, learnt, sample_weights }) => {
            records::Function::Smooth {
                scaling: scaling_of(scaling),
                trend: trend(own),
                learnt: learnt.clone(),
                sample_weights: numbers(sample_weights),
            }
        }
        Function::Kinky(kinky) if kinky.rule().is_bounded() => records::Function::BoundedKinky {
            rule: rule(kinky),
            learner: kinky.learner().clone().into(),
        },
        Function::Kinky(kinky) => {
            let (inputs, outputs) = kinky.samples();
            records::Function::Kinky {
                rule: rule(kinky),
                inputs: Numbers(inputs),
                outputs: Numbers(outputs),
            }
        }
        Function::Mixture(Mixture {
            scaling,
            trends,
            parts,
            clipped,
            anchors,
            interpolation,
            confinement,
            has_own_envelope,
        }) => {
            let mut inputs = Numbers::default();
            let parts = parts.iter().map(|part| {
                let residuals;
                (inputs.0, residuals) = part.kinky.index().samples();
                records::Part {
                    share: part.share,
                    trend: part.trend,
                    rule: rule(&part.kinky),
                    residuals: Numbers(residuals),
                }
            });
            records::Function::Mixture {
                parts: parts.collect(),
                inputs,
                scaling: scaling_of(scaling),
                trends: trends.iter().map(|(share, own)| (*share, trend(own))).collect(),
                anchors: anchors
                    .iter()
                    .map(|at| (numbers(&at.centre), at.radius, at.correction))
                    .collect(),
                clipped: clipped.clone(),
                interpolation: interpolation
                    .as_ref()
                    .map(|kinky| (rule(kinky), Numbers(kinky.index().samples().1))),
                is_confined: confinement.is_some(),
                has_own_envelope: *has_own_envelope,
            }
        }
        Function::Custom(custom) => records::Function::Custom(Bytes(custom.stored.clone())),
    }
}

fn rule(kinky: &Kinky) -> records::Rule {
    let Rule {
        lipschitz0,
        fixed,
        noise_bound,
        threshold,
        exponent,
        norm,
        weights,
        slopes,
        curvatures,
        outliers,
        periods,
        nominal,
        budget,
        window,
    } = kinky.rule().clone();
    records::Rule {
        lipschitz0,
        fixed,
        noise_bound,
        threshold,
        exponent,
        norm,
        weights,
        slopes,
        curvatures,
        outliers,
        periods,
        nominal,
        budget,
        window,
    }
}

fn trend(trend: &Trend) -> records::Trend {
    match trend {
        Trend::Zero => records::Trend::Zero,
        Trend::Polynomial(polynomial) => {
            let Polynomial { intercept, slopes, ranges, tails } = polynomial.clone();
            let tails = tails.map(|Tails { limits, slopes, clip }| records::Tails {
                limits,
                slopes: Numbers(slopes),
                clip,
            });
            records::Trend::Polynomial { intercept, slopes: Numbers(slopes), ranges, tails }
        }
        Trend::Kernels(sum) => records::Trend::Kernels {
            shape: sum.kernel().shape,
            length_scales: numbers(&sum.kernel().length_scales),
            centres: Numbers(sum.centres()),
            weights: numbers(sum.weights()),
            offset: sum.offset,
            clip: sum.clip,
        },
        Trend::Trees(trees) => records::Trend::Trees {
            depth: trees.depth,
            inputs: Bytes(trees.inputs.iter().flat_map(|input| input.to_le_bytes()).collect()),
            thresholds: numbers(&trees.thresholds),
            leaves: Bytes(trees.leaves.iter().flat_map(|leaf| leaf.to_le_bytes()).collect()),
            unit: trees.unit,
            offset: trees.offset,
        },
        Trend::Warped(warped) => {
            let record = |Warp { origin, scale, shift, unit }| [origin, scale, shift, unit];
            records::Trend::Warped {
                inputs: warped.inputs.iter().map(|warp| warp.map(record)).collect(),
                output: warped.output.map(record),
                clip: warped.clip,
                trend: self::trend(&warped.trend).into(),
            }
        }
        Trend::Monotone(monotone) => records::Trend::Monotone {
            axes: monotone.axes.clone(),
            trend: self::trend(&monotone.trend).into(),
        },
    }
}

fn nodes(nodes: &[Node]) -> records::Nodes {
    nodes.iter().map(|node| (node.input, node.first_child, node.threshold)).collect()
}

fn calibration(calibration: &Calibration) -> records::Calibration {
    let Errors {
        rows,
        residuals,
        scores,
        distinct,
        latest_scores,
        has_drifted,
        groups,
        suspects,
        least_envelope,
    } = calibration.errors().clone();
    let domain = |Domain {
                      slopes,
                      ranges,
                      allowances,
                      nodes: tree,
                      boxes,
                      usual_distance,
                      usual_overshoot,
                  }| {
        records::Domain {
            slopes: Numbers(slopes),
            ranges,
            allowances,
            nodes: nodes(&tree),
            boxes,
            usual_distance,
            usual_overshoot,
        }
    };
    records::Calibration {
        rows,
        scores: (scores != residuals).then_some(Numbers(scores)),
        residuals: Numbers(residuals),
        distinct,
        latest_scores: Numbers(latest_scores),
        has_drifted,
        groups,
        suspects,
        least_envelope,
        scale: calibration.scale.clone().map(|scale| records::Scale {
            nodes: nodes(&scale.nodes),
            trees: scale.trees,
            leaves: scale.leaves,
        }),
        domain: calibration.domain.clone().map(domain),
    }
}
