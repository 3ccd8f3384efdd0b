use crate::Step;

/// How well a run went, from the values at the start of each step. Each is taken of the largest
/// magnitude over the degrees of freedom. An `iae` is an integral over time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measures {
    /// Of the position error `e₁`.
    pub angle_rms: f64,
    /// Of `e₁`.
    pub angle_max: f64,
    /// Of `e₁`.
    pub angle_iae: f64,
    /// Of the velocity error `e₂`.
    pub rate_rms: f64,
    /// Of `e₂`.
    pub rate_max: f64,
    /// Of `e₂`.
    pub rate_iae: f64,
    /// Of the prediction less the true drift.
    pub prediction_iae: f64,
    /// Of the pseudo-control `ν`.
    pub command_iae: f64,
}

impl Measures {
    pub(crate) fn of<const M: usize>(steps: &[Step<M>], time_step: f64) -> Self {
        let summarise = |size: &dyn Fn(&Step<M>) -> f64| {
            let sizes = || steps.iter().map(size);
            let rms = (sizes().map(|size| size * size).sum::<f64>() / steps.len() as f64).sqrt();
            (rms, sizes().fold(0.0, f64::max), time_step * sizes().sum::<f64>())
        };
        let (angle_rms, angle_max, angle_iae) = summarise(&|step| step.error().column(0).amax());
        let (rate_rms, rate_max, rate_iae) = summarise(&|step| step.error().column(1).amax());
        let prediction_iae = summarise(&|step| (step.prediction - step.drift).amax()).2;
        let command_iae = summarise(&|step| step.pseudo_control.amax()).2;
        Self {
            angle_rms,
            angle_max,
            angle_iae,
            rate_rms,
            rate_max,
            rate_iae,
            prediction_iae,
            command_iae,
        }
    }

    /// The measures with their names, in the order of the fields.
    pub fn named(&self) -> [(&'static str, f64); 8] {
        [
            ("angle_rms", self.angle_rms),
            ("angle_max", self.angle_max),
            ("angle_iae", self.angle_iae),
            ("rate_rms", self.rate_rms),
            ("rate_max", self.rate_max),
            ("rate_iae", self.rate_iae),
            ("prediction_iae", self.prediction_iae),
            ("command_iae", self.command_iae),
        ]
    }
}
