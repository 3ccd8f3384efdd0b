//! What a model file of format 2 or later holds. Users' files depend on every name here, so none may change, and a new
//! field must be optional. Earlier formats lack those that are. The types of the same names in the rest of the crate describe the fields.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use super::coding::{Input, Kind};
use super::numbers::{Bytes, Numbers};
use super::simulation::Simulation;

pub(super) type Ranges = Vec<(f64, f64)>;
/// Each node's input, first child and threshold.
pub(super) type Nodes = Vec<(u32, u32, f64)>;

#[derive(Serialize, Deserialize)]
pub(super) struct Model {
    pub schema: Schema,
    pub method: String,
    pub settings: ciborium::Value,
    pub is_series: bool,
    pub seed: u64,
    pub targets: Vec<Target>,
    #[serde(default)]
    pub simulation: Option<Simulation>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Schema {
    pub inputs: Vec<String>,
    pub kinds: Vec<Kind>,
    pub takes_gaps: bool,
    pub weight: Option<String>,
    pub targets: Vec<String>,
    pub lags: usize,
    pub spans: Vec<(usize, usize)>,
    pub time: Option<(String, f64)>,
    pub group: Option<String>,
    pub time_valued: Vec<usize>,
    pub missing: Vec<String>,
    pub time_format: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Target {
    #[serde(default)]
    pub coding: Option<Vec<Input>>,
    pub function: Function,
    pub knowledge: Knowledge,
    pub calibration: Calibration,
    pub rows: usize,
    pub importance: Numbers,
    pub groups: Vec<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Knowledge {
    pub rising: Vec<usize>,
    pub falling: Vec<usize>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Function {
    Smooth {
        scaling: Scaling,
        trend: Trend,
        learnt: BTreeMap<String, f64>,
        #[serde(default)]
        sample_weights: Numbers,
    },
    Kinky {
        rule: Rule,
        inputs: Numbers,
        outputs: Numbers,
    },
    /// With a budget or a window. The learner is in the form that `ki` keeps stable.
    BoundedKinky {
        rule: Rule,
        learner: Box<ki::Learner>,
    },
    Mixture {
        scaling: Scaling,
        trends: Vec<(f64, Trend)>,
        /// Scaled, row by row.
        inputs: Numbers,
        parts: Vec<Part>,
        clipped: Vec<(usize, f64)>,
        /// Each with its centre, radius and correction.
        anchors: Vec<(Numbers, f64, f64)>,
        /// Its rule, and its residuals at the first so many inputs.
        #[serde(default)]
        interpolation: Option<(Rule, Numbers)>,
        is_confined: bool,
        has_own_envelope: bool,
    },
    Custom(Bytes),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Scaling {
    pub shifts: Numbers,
    pub scales: Numbers,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Trend {
    Zero,
    Polynomial {
        intercept: f64,
        slopes: Numbers,
        ranges: Ranges,
        tails: Option<Tails>,
    },
    Kernels {
        /// Its name in a manifest.
        shape: kernels::Shape,
        length_scales: Numbers,
        centres: Numbers,
        weights: Numbers,
        offset: f64,
        clip: (f64, f64),
    },
    Trees {
        depth: usize,
        /// Little-endian, of two bytes each.
        inputs: Bytes,
        thresholds: Numbers,
        /// Little-endian, in single precision.
        leaves: Bytes,
        unit: f64,
        offset: f64,
    },
    Warped {
        inputs: Vec<Option<Warp>>,
        output: Option<Warp>,
        clip: (f64, f64),
        trend: Box<Trend>,
    },
    Monotone {
        axes: Vec<(usize, Vec<(f64, f64)>)>,
        trend: Box<Trend>,
    },
}

/// The origin, the scale, the shift and the unit.
pub(super) type Warp = [f64; 4];

#[derive(Serialize, Deserialize)]
pub(super) struct Tails {
    pub limits: Ranges,
    pub slopes: Numbers,
    pub clip: (f64, f64),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    pub share: f64,
    pub trend: usize,
    pub rule: Rule,
    pub residuals: Numbers,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Rule {
    pub lipschitz0: f64,
    pub fixed: bool,
    pub noise_bound: f64,
    pub threshold: Option<f64>,
    pub exponent: f64,
    /// Its name in a manifest.
    pub norm: ki::Norm,
    pub weights: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slopes: Option<Vec<f64>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curvatures: Option<Vec<f64>>,
    #[serde(default)]
    pub outliers: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub periods: Vec<(usize, f64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nominal: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Calibration {
    pub rows: Vec<usize>,
    pub residuals: Numbers,
    /// Absent if they are the residuals.
    pub scores: Option<Numbers>,
    pub distinct: usize,
    pub latest_scores: Numbers,
    pub has_drifted: bool,
    pub groups: usize,
    #[serde(default)]
    pub suspects: Vec<usize>,
    #[serde(default)]
    pub least_envelope: f64,
    pub scale: Option<Scale>,
    pub domain: Option<Domain>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Scale {
    pub nodes: Nodes,
    pub trees: usize,
    pub leaves: Vec<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Domain {
    pub slopes: Numbers,
    pub ranges: Ranges,
    pub allowances: Ranges,
    pub nodes: Nodes,
    pub boxes: Ranges,
    pub usual_distance: f64,
    pub usual_overshoot: f64,
}
