//! Model files as bytes: the line `LACKI model 4`, the [`records`] in CBOR, and the SHA-256 of both.

mod coding;
mod decode;
mod encode;
mod format1;
mod numbers;
mod records;
mod simulation;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use sha2::{Digest, Sha256};

use crate::function::Decoder;
use crate::{Calibration, Coding, Error, Model, Origin, Predictor, Schema, Simulation, Target};

/// How every model file starts.
pub const MAGIC: &[u8] = b"LACKI model ";
const VERSION: u32 = 4;

/// The fields of a [`Target`](crate::Target), wherever they are kept.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct TargetRef<'a> {
    pub coding: Option<&'a Coding>,
    pub predictor: &'a Predictor,
    pub calibration: &'a Calibration,
    pub rows: usize,
    pub importance: &'a [f64],
    pub groups: &'a [u64],
}

/// The contents of the file of a model with these parts.
pub fn write(
    schema: &Schema,
    origin: &Origin,
    targets: &[TargetRef<'_>],
    simulation: &Simulation,
) -> Result<Vec<u8>, Error> {
    let mut bytes = [MAGIC, format!("{VERSION}\n").as_bytes()].concat();
    ciborium::into_writer(&encode::model(schema, origin, targets, simulation), &mut bytes)
        .map_err(Error::damaged)?;
    bytes.extend(Sha256::digest(&bytes));
    Ok(bytes)
}

/// A file's version and its CBOR, if its checksum is right.
fn open(bytes: &[u8]) -> Result<(u32, &[u8]), Error> {
    let damaged = || Error::Damaged("it is cut short, or its checksum is wrong".into());
    let rest = bytes.strip_prefix(MAGIC).ok_or(Error::NotAModel)?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let version = match String::from_utf8_lossy(&rest[..digits]).parse() {
        Ok(version @ 1..=VERSION) => version,
        Ok(version) if version > VERSION => return Err(Error::Newer(version)),
        _ => return Err(damaged()),
    };
    let (body, sum) = bytes.split_last_chunk::<32>().ok_or_else(damaged)?;
    let is_whole = Sha256::digest(body)[..] == sum[..];
    Ok((version, body.get(MAGIC.len() + digits + 1..).filter(|_| is_whole).ok_or_else(damaged)?))
}

impl Model {
    /// Checks the contents of a file of any released format, and builds the model.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, &|method, _, _| Err(Error::UnknownMethod(method.into())))
    }

    /// As [`from_bytes`](Self::from_bytes), for a model that may have a custom function.
    pub fn from_bytes_with(bytes: &[u8], decoder: Decoder<'_>) -> Result<Self, Error> {
        let record = match open(bytes)? {
            (1, body) => {
                ciborium::from_reader(body).map(format1::migrate).map_err(Error::damaged)??
            }
            (_, body) => ciborium::from_reader(body).map_err(Error::damaged)?,
        };
        decode::model(record, decoder)
    }

    /// The contents of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let targets: Vec<_> = self.targets.iter().map(Target::to_ref).collect();
        write(&self.schema, &self.origin, &targets, &self.simulation)
    }
}
