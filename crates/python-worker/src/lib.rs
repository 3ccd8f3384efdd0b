//! Runs a user's Python object in another process, so that its exception, crash or hang fails one
//! call, and so that several can work at once. The program links to no Python, and starts none
//! until an [`Object`] is asked for. The interpreter needs NumPy, and nothing else.
//!
//! The worker's own code is in `python/`, and is built into the program.

mod object;
mod process;
mod reference;

pub use object::{Object, Role, Sources, Start};
pub use process::{INTERPRETER_VARIABLE, version_of};
pub use reference::Reference;

/// Why Python gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{0:?} names no Python object; write \"file.py:Name\" or \"package.module:Name\"")]
    Reference(String),
    #[error("cannot start {interpreter}: {cause}; set LACKI_PYTHON to a Python that has NumPy")]
    Interpreter { interpreter: String, cause: String },
    /// With the traceback.
    #[error("{0}")]
    Raised(String),
    #[error("Python was stopped after {seconds} s, the manifest's `timeout`{}", at(.stack))]
    Timeout { seconds: f64, stack: String },
    #[error("Python ended with {status}{}", at(.stack))]
    Died { status: String, stack: String },
    #[error("an earlier call to this Python object failed")]
    Failed,
    #[error("cannot exchange values with Python: {0}")]
    Json(#[from] serde_json::Error),
}

fn at(stack: &str) -> String {
    if stack.is_empty() {
        String::new()
    } else {
        format!(", at (most recent call first):\n{stack}")
    }
}
