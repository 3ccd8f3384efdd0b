//! Model files as bytes: the line `LACKI model 1`, the model in CBOR, and the SHA-256 of both.

use base::check;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Error, Fitted, MOST_LAGS, Recipe, Schema};

/// How every model file starts.
pub const MAGIC: &[u8] = b"LACKI model ";
const VERSION: u32 = 1;

/// A model of each target of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TableModel {
    /// The name of its method.
    pub method: String,
    /// Its columns.
    pub schema: Schema,
    /// One for each target.
    pub fits: Vec<Fitted>,
}

impl TableModel {
    /// How it was fitted.
    pub fn recipe(&self) -> Recipe {
        self.fits.first().map_or_else(Recipe::default, |fit| fit.recipe(&self.method))
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = [MAGIC, format!("{VERSION}\n").as_bytes()].concat();
        ciborium::into_writer(self, &mut bytes)
            .map_err(|cause| Error::Damaged(cause.to_string()))?;
        bytes.extend(Sha256::digest(&bytes));
        Ok(bytes)
    }

    /// Checks a file's contents, and builds the model.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let damaged = || Error::Damaged("it is cut short, or its checksum is wrong".into());
        let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotAModel)?;
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        match String::from_utf8_lossy(&rest[..digits]).parse() {
            Ok(VERSION) => {}
            Ok(version) if version > VERSION => return Err(Error::Newer(version)),
            _ => return Err(damaged()),
        }
        let (body, _) = bytes
            .split_last_chunk::<32>()
            .filter(|(body, sum)| Sha256::digest(body)[..] == sum[..])
            .ok_or_else(damaged)?;
        let body = body.get(MAGIC.len() + digits + 1..).ok_or_else(damaged)?;
        let model: Self =
            ciborium::from_reader(body).map_err(|cause| Error::Damaged(cause.to_string()))?;
        check::count("lags", model.schema.lags, 0, MOST_LAGS)?;
        check::count("targets", model.fits.len(), 1, usize::MAX)?;
        check::length("the models of the targets", model.fits.len(), model.schema.targets.len())?;
        let features = model.schema.features().count();
        model
            .fits
            .iter()
            .try_for_each(|fit| check::length("a model's inputs", fit.dimension(), features))?;
        Ok(model)
    }
}
