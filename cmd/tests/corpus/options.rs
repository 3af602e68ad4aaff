//! The runner's command line, which also takes what `cargo test` and `cargo nextest` pass to any test program.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, thread};

use regex::Regex;

use crate::Result;

const BUILT_ENGINE: &str = env!("CARGO_BIN_EXE_terraform");

#[derive(Default)]
pub(crate) struct Options {
    pub engine: PathBuf,
    pub testprovider: PathBuf,
    pub testdata: PathBuf,
    pub scripts: PathBuf,
    /// Where `scripts/peers` installs.
    pub peers: PathBuf,
    pub record: bool,
    pub keep: bool,
    pub no_skip: bool,
    pub list: bool,
    pub only_skipped: bool,
    pub jobs: usize,
    pub timeout: Duration,
    wanted: Vec<Regex>,
    unwanted: Vec<Regex>,
}

impl Options {
    pub(crate) fn parse(arguments: Vec<String>) -> Result<Self> {
        let repository = fs::canonicalize(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
        let path = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache = path("XDG_CACHE_HOME").unwrap_or_else(|| path("HOME").unwrap_or_default().join(".cache"));
        let mut options = Self {
            testprovider: Path::new(BUILT_ENGINE).with_file_name("terraform-provider-test"),
            testdata: repository.join("testdata"),
            scripts: repository.join("scripts"),
            peers: path("PEERS").unwrap_or_else(|| cache.join("tuff-peers")),
            no_skip: path("TUFF_TEST_NO_SKIP").is_some(),
            jobs: thread::available_parallelism()?.get(),
            timeout: Duration::from_secs(900),
            ..Self::default()
        };
        let exact = arguments.iter().any(|argument| argument == "--exact");
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let (name, inline) =
                argument.split_once('=').map_or((&*argument, None), |(name, value)| (name, Some(value)));
            let mut value =
                || inline.map(String::from).or_else(|| arguments.next()).ok_or(format!("{name} needs a value"));
            match name {
                "--record" => options.record = true,
                "--keep" => options.keep = true,
                "--list" => options.list = true,
                "--ignored" => options.only_skipped = true,
                "--jobs" | "--test-threads" => options.jobs = value()?.parse::<std::num::NonZero<usize>>()?.get(),
                "--timeout" => options.timeout = Duration::from_secs(value()?.parse()?),
                "--skip" => options.unwanted.push(pattern(&value()?, exact)?),
                "--format" | "--color" => drop(value()?),
                "--exact" | "--include-ignored" | "--nocapture" | "--no-capture" | "--show-output" | "--quiet"
                | "-q" => {}
                _ if name.starts_with('-') => return Err(format!("unknown option {name}").into()),
                _ => options.wanted.push(pattern(&argument, exact)?),
            }
        }
        let engine = match path("TUFF_TEST_ENGINE") {
            _ if options.record => options.peers.join("bin/terraform"),
            Some(engine) => repository.join(engine),
            None => BUILT_ENGINE.into(),
        };
        options.engine = fs::canonicalize(&engine).map_err(|error| format!("no engine at {engine:?}: {error}"))?;
        Ok(options)
    }

    pub(crate) fn selects(&self, name: &str) -> bool {
        let any = |patterns: &[Regex]| patterns.iter().any(|pattern| pattern.is_match(name));
        (self.wanted.is_empty() || any(&self.wanted)) && !any(&self.unwanted)
    }
}

/// An area, a case, or a glob with `*`.
fn pattern(text: &str, exact: bool) -> Result<Regex> {
    let glob = regex::escape(text.trim_end_matches('/')).replace(r"\*", ".*");
    Ok(Regex::new(&format!("^{glob}{}$", if exact { "" } else { "(/.*)?" }))?)
}
