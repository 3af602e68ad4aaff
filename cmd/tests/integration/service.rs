//! A real server on loopback, which `scripts/services` runs for as long as a test needs it.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub(crate) struct Service {
    script: Child,
    /// What a client needs to reach it, and nothing else.
    pub variables: Vec<(String, String)>,
}

/// Where the scripts install things.
pub(crate) fn peers() -> PathBuf {
    let path = |name| env::var_os(name).map(PathBuf::from);
    let cache = path("XDG_CACHE_HOME").unwrap_or_else(|| path("HOME").unwrap_or_default().join(".cache"));
    path("PEERS").unwrap_or_else(|| cache.join("tuff-peers"))
}

impl Service {
    /// `None` if it is not installed, and so the test is to be skipped.
    pub(crate) fn start(name: &str) -> Option<Self> {
        if !peers().join(format!("services/{name}.installed")).exists() && env::var_os("TUFF_TEST_NO_SKIP").is_none() {
            println!("skipped: run \"scripts/services {name} -- true\" first");
            return None;
        }
        let mut command = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/services"));
        command.args([
            name,
            "--",
            "sh",
            "-c",
            "env | grep -E '^(ARM_|AZURITE_|KUBE_|SSL_CERT_FILE|[A-Z]+_PROXY)'; echo; cat",
        ]);
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(script.stdout.take().unwrap()).lines().map_while(Result::ok);
        let variables: Vec<_> =
            lines.map_while(|line| line.split_once('=').map(|(name, value)| (name.into(), value.into()))).collect();
        assert!(!variables.is_empty(), "{name} did not start");
        Some(Self { script, variables })
    }
}

/// Waiting closes the script's input, which ends it.
impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.script.wait();
    }
}
