//! Where the corpus, the engine and the cases' tools are. Nothing is compiled in, so a release archive can lie anywhere.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::options::Options;
use crate::{Build, Result};

pub(crate) struct Setup {
    pub options: Options,
    pub engine: PathBuf,
    pub testprovider: PathBuf,
    pub testdata: PathBuf,
    /// Where `scripts/peers` installs.
    pub peers: PathBuf,
}

impl Setup {
    pub(crate) fn find(options: Options, build: Option<&Build>) -> Result<Self> {
        if let Some(build) = build {
            env::set_current_dir(&build.repository)?;
        }
        let runner = env::current_exe()?;
        let own_engine = build.map_or_else(|| runner.with_file_name("terraform"), |build| build.engine.clone());
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache = variable("XDG_CACHE_HOME").unwrap_or_else(|| variable("HOME").unwrap_or_default().join(".cache"));
        let peers = std::path::absolute(variable("PEERS").unwrap_or_else(|| cache.join("tuff-peers")))?;
        let engine = match options.engine.as_deref() {
            _ if options.record => peers.join("bin/terraform"),
            None | Some("") => own_engine.clone(),
            Some(path) if path.contains('/') => path.into(),
            Some(name) => on_path(name).unwrap_or(name.into()),
        };
        Ok(Self {
            engine: std::path::absolute(engine)?,
            testprovider: own_engine.with_file_name("terraform-provider-test"),
            testdata: find_testdata(options.testdata.as_deref(), &runner)?,
            peers,
            options,
        })
    }

    /// A file or folder beside `testdata/`.
    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.testdata.with_file_name(name)
    }
}

fn find_testdata(given: Option<&Path>, runner: &Path) -> Result<PathBuf> {
    let candidates: Vec<PathBuf> = match given {
        Some(given) => vec![given.into()],
        None => [Path::new(".")].into_iter().chain(runner.ancestors()).map(|folder| folder.join("testdata")).collect(),
    };
    let found = candidates.iter().find(|folder| folder.join("support/steps.sh").is_file());
    let missing = || format!("there is no corpus in {}. Name its folder with --testdata", candidates[0].display());
    Ok(fs::canonicalize(found.ok_or_else(missing)?)?)
}

pub(crate) fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}
