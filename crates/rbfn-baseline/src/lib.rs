//! A radial basis function network, with the Lyapunov adaptive law of RBFN-MRAC and a batch fit.
//!
//! The adaptive loop is chaotic for some settings, so prediction and adaptation give the same bits
//! on every processor.
//!
//! ```
//! let mut network = rbfn_baseline::Network::on_grid(&[(0.0, 1.0)], 5, 0.5, 1)?;
//! let inputs: Vec<f64> = (0..=20).map(|i| f64::from(i) / 20.0).collect();
//! let outputs: Vec<f64> = inputs.iter().map(|x| x * x).collect();
//! network.fit(&inputs, &outputs)?;
//! assert!((network.predict_batch(&[0.33])?[0] - 0.33 * 0.33).abs() < 0.01);
//! # Ok::<(), rbfn_baseline::Error>(())
//! ```

mod law;
mod network;

pub use base::InputError;
pub use law::{AdaptiveLaw, LawSettings};
pub use network::Network;

/// Why a call failed. The network is then as it was before the call.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    NoConvergence(#[from] kernels::NoConvergence),
    #[error("the feedback gains do not stabilise the error, so there is no Lyapunov function")]
    Unstable,
}
