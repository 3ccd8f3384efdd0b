//! Passing the key of a refused setting on to the harness, which then reports its line.

use harness::SettingError;

/// An error of a method or an adaptive element.
pub(crate) fn keyed(error: impl Into<models::Error>) -> SettingError {
    let error = error.into();
    SettingError::new(error.setting(), error)
}

/// An error of the control loop's settings.
pub(crate) fn keyed_flight(error: wingrock::Error) -> SettingError {
    let key = if let wingrock::Error::Input(input) = &error { input.setting() } else { None };
    SettingError::new(key, error)
}
