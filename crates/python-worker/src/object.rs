//! One instance of a user's object, in a worker that it has to itself while it lives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::process::Process;
use crate::{Error, Reference};

/// A folder and a module. A worker serves only one, so that an object's [`Sources`] do not include
/// those of another file.
type Home = (PathBuf, String);

/// The workers that wait for another object. They end when this program does.
fn idle() -> MutexGuard<'static, BTreeMap<Home, Vec<Process>>> {
    static IDLE: Mutex<BTreeMap<Home, Vec<Process>>> = Mutex::new(BTreeMap::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The classes of `python/_lacki_roles.py`, whose methods are the requests that an object takes.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs)]
pub enum Role {
    Regressor,
    Element,
    Target,
    SecondOrderPlant,
    DiscretePlant,
}

/// How to make an [`Object`].
#[allow(missing_docs)]
pub struct Start<'a> {
    pub role: Role,
    pub reference: &'a Reference,
    /// The keywords of its constructor.
    pub arguments: &'a Map<String, Value>,
    /// The worker's working folder, from which the reference's file is found.
    pub folder: &'a Path,
    pub seed: u32,
    /// The object may live this many seconds.
    pub timeout: f64,
}

/// The code that a worker has imported.
#[derive(Deserialize)]
pub struct Sources {
    /// The user's own files. A relative path is from the working folder.
    pub files: Vec<PathBuf>,
    /// The installed packages, for [`version_of`](crate::version_of).
    pub packages: Vec<String>,
}

/// A Python object. A failure to make it shows at the first request that has a reply.
pub struct Object {
    /// `None` after a failure.
    process: Option<Process>,
    home: Home,
    note_sources: Box<dyn Fn(Sources) + Send>,
}

impl Object {
    /// `note_sources` is called when the object is dropped, unless it has failed.
    pub fn new(
        start: &Start<'_>,
        note_sources: impl Fn(Sources) + Send + 'static,
    ) -> Result<Self, Error> {
        let &Start {
            role, reference: Reference { module, name }, arguments, seed, timeout, ..
        } = start;
        let home = (Path::new(".").join(start.folder), module.clone());
        let waiting = idle().get_mut(&home).and_then(Vec::pop);
        let mut process = waiting.map_or_else(|| Process::spawn(&home.0), Ok)?;
        let request = json!({
            "role": role, "module": module, "name": name,
            "arguments": arguments, "seed": seed, "timeout": timeout,
        });
        process.timeout = timeout;
        process.send("start", &serde_json::to_vec(&request)?);
        Ok(Self { process: Some(process), home, note_sources: Box::new(note_sources) })
    }

    /// Queues a request that has no reply. Its numbers are those of all the `parts`.
    pub fn tell(&mut self, request: &str, parts: &[&[f64]]) {
        let mut body = Vec::with_capacity(8 * parts.iter().map(|part| part.len()).sum::<usize>());
        parts.iter().for_each(|part| body.extend(part.iter().flat_map(|x| x.to_ne_bytes())));
        self.process.iter_mut().for_each(|process| process.send(request, &body));
    }

    /// Makes a request whose reply is numbers.
    pub fn ask(&mut self, request: &str, parts: &[&[f64]]) -> Result<Vec<f64>, Error> {
        self.tell(request, parts);
        self.reply(|body| Ok(body.as_chunks().0.iter().map(|x| f64::from_ne_bytes(*x)).collect()))
    }

    /// Makes a request whose reply is a dictionary.
    pub fn ask_for<T: DeserializeOwned>(
        &mut self,
        request: &str,
        parts: &[&[f64]],
    ) -> Result<T, Error> {
        self.tell(request, parts);
        self.reply(|body| Ok(serde_json::from_slice(body)?))
    }

    fn reply<T>(&mut self, read: impl FnOnce(&[u8]) -> Result<T, Error>) -> Result<T, Error> {
        match self.process.as_mut().ok_or(Error::Failed)?.receive() {
            Ok(body) => read(body),
            Err(error) => {
                match error {
                    Error::Raised(_) => self.release(),
                    _ => self.process = None,
                }
                Err(error)
            }
        }
    }

    fn release(&mut self) {
        idle().entry(self.home.clone()).or_default().extend(self.process.take());
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        if let Ok(sources) = self.ask_for("finish", &[]) {
            self.release();
            (self.note_sources)(sources);
        }
    }
}
