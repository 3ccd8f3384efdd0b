//! A Python process, and the messages to and from it.
//!
//! A message is a line with a word and a length, and then that many bytes: JSON, or floats in this
//! machine's byte order. A request's word is its name, and a reply's is `ok` or `error`. Some
//! requests have no reply, so an `error` may be about an earlier one; the worker then ignores all
//! until the next `start`. On a crash or a timeout, Python's `faulthandler` writes the stack in
//! place of a reply.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::LazyLock;

use crate::Error;

/// The worker's modules, each after those that it imports.
const MODULES: [(&str, &str); 4] = [
    ("_lacki_plants", include_str!("../python/_lacki_plants.py")),
    ("_lacki_loading", include_str!("../python/_lacki_loading.py")),
    ("_lacki_roles", include_str!("../python/_lacki_roles.py")),
    ("_lacki_worker", include_str!("../python/_lacki_worker.py")),
];

/// Reads those modules from its input, and runs the last. It replies once they have loaded.
const BOOTSTRAP: &str = "\
import json, sys, types
try:
    for name, source in json.loads(sys.stdin.buffer.readline()):
        module = sys.modules[name] = types.ModuleType(name)
        exec(compile(source, f'<lacki {name}>', 'exec'), vars(module))
except ImportError as error:
    sys.stdout.buffer.write(b'error %d\\n%s' % (len(text := str(error).encode()), text))
else:
    sys.stdout.buffer.write(b'ok 0\\n')
    sys.stdout.buffer.flush()
    module.main()";

/// These give numerical libraries one thread, as a built-in method has in a cell.
const THREAD_VARIABLES: [&str; 6] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
];

/// The environment variable that names the interpreter. By default that is `python3` on the `PATH`.
pub const INTERPRETER_VARIABLE: &str = "LACKI_PYTHON";

fn interpreter() -> OsString {
    let usual = if cfg!(windows) { "python" } else { "python3" };
    let given = std::env::var_os(INTERPRETER_VARIABLE).filter(|name| !name.is_empty());
    match given {
        // A relative path is from this process's folder, and not from the worker's.
        Some(path) if Path::new(&path).components().count() > 1 => {
            std::path::absolute(&path).map_or(path, Into::into)
        }
        name => name.unwrap_or(usual.into()),
    }
}

/// The installed version of the package that this name imports, or of `python` itself.
pub fn version_of(package: &str) -> Option<&'static str> {
    static VERSIONS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
        let ask = |mut process: Process| {
            process.send("versions", &[]);
            Ok(serde_json::from_slice(process.receive()?)?)
        };
        Process::spawn(Path::new(".")).and_then(ask).unwrap_or_default()
    });
    VERSIONS.get(package).map(String::as_str)
}

pub(crate) struct Process {
    child: Child,
    requests: BufWriter<ChildStdin>,
    replies: BufReader<ChildStdout>,
    /// The last reply.
    body: Vec<u8>,
    /// The timeout that the worker was last given, for the message.
    pub timeout: f64,
}

impl Process {
    /// Starts a worker in a folder.
    pub fn spawn(folder: &Path) -> Result<Self, Error> {
        let interpreter = interpreter();
        let failed = |cause: &dyn std::fmt::Display| Error::Interpreter {
            interpreter: interpreter.display().to_string(),
            cause: cause.to_string(),
        };
        // With -P, the worker's own imports do not come from the folder.
        let mut child = Command::new(&interpreter)
            .args(["-P", "-c", BOOTSTRAP])
            .current_dir(folder)
            .envs(THREAD_VARIABLES.map(|name| (name, "1")))
            .env("PYTHONHASHSEED", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|cause| failed(&cause))?;
        let (requests, replies) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or_else(|| failed(&"it has no pipes"))?;
        let mut process = Self {
            child,
            requests: BufWriter::with_capacity(1 << 16, requests),
            replies: BufReader::new(replies),
            body: Vec::new(),
            timeout: f64::INFINITY,
        };
        let _ = writeln!(process.requests, "{}", serde_json::to_string(&MODULES)?);
        process.receive().map_err(|cause| failed(&cause))?;
        Ok(process)
    }

    /// Queues a request. If the worker has died, the next [`receive`](Self::receive) says why.
    pub fn send(&mut self, name: &str, body: &[u8]) {
        let _ = writeln!(self.requests, "{name} {}", body.len())
            .and_then(|()| self.requests.write_all(body));
    }

    /// Sends what is queued, and waits for a reply. Only after [`Error::Raised`] does the worker
    /// still live.
    pub fn receive(&mut self) -> Result<&[u8], Error> {
        let _ = self.requests.flush();
        let mut header = String::new();
        match self.read_reply(&mut header) {
            Ok(true) => Ok(&self.body),
            Ok(false) => Err(Error::Raised(String::from_utf8_lossy(&self.body).into_owned())),
            Err(_) => Err(self.cause_of_death(header)),
        }
    }

    /// Whether the reply is `ok`.
    fn read_reply(&mut self, header: &mut String) -> io::Result<bool> {
        self.replies.read_line(header)?;
        let Some((status @ ("ok" | "error"), size)) = header.trim_end().split_once(' ') else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        self.body.resize(size.parse().map_err(io::Error::other)?, 0);
        self.replies.read_exact(&mut self.body)?;
        Ok(status == "ok")
    }

    fn cause_of_death(&mut self, mut dump: String) -> Error {
        if dump.starts_with("Timeout") || dump.starts_with("Fatal Python error") {
            let _ = self.replies.read_to_string(&mut dump);
        } else if !dump.is_empty() {
            // Something else wrote to the pipe, so the worker still waits for requests.
            let _ = self.child.kill();
            return Error::Died {
                status: format!("the stray output {dump:?}"),
                stack: String::new(),
            };
        }
        let is_users = |line: &&str| line.starts_with("  File \"") && !line.contains("File \"<");
        let stack = Vec::from_iter(dump.lines().filter(is_users)).join("\n");
        if dump.starts_with("Timeout") {
            return Error::Timeout { seconds: self.timeout, stack };
        }
        let status = self.child.wait().map_or_else(|cause| cause.to_string(), |s| s.to_string());
        Error::Died { status, stack }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
