//! A fresh folder, environment and session for each case.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::Result;
use crate::setup::Setup;

pub(crate) struct Sandbox<'a> {
    setup: &'a Setup,
    pub base: PathBuf,
    pub work: PathBuf,
    _folder: TempDir,
}

impl<'a> Sandbox<'a> {
    pub(crate) fn new(setup: &'a Setup, keep: bool) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("case").disable_cleanup(keep).tempdir()?;
        let base = fs::canonicalize(folder.path())?;
        for name in ["bin", "home", "tmp", "work"] {
            fs::create_dir(base.join(name))?;
        }
        symlink(&setup.engine, base.join("bin/terraform"))?;
        Ok(Self { setup, work: base.join("work"), base, _folder: folder })
    }

    /// Returns the exit status and both streams as one text. It leaves no process behind.
    pub(crate) fn execute(&self, program: &[&OsStr], input: &str) -> Result<(ExitStatus, String)> {
        let (input_path, output_path) = (self.base.join(".input"), self.base.join(".output"));
        fs::write(&input_path, input)?;
        let output = File::create(&output_path)?;
        let mut command = self.command()?;
        command.args(program).stdin(File::open(input_path)?).stdout(output.try_clone()?).stderr(output);
        let mut child = command.spawn()?;
        let group = Pid::from_child(&child);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(child.wait()));
        let timeout = Duration::from_secs(self.setup.options.timeout);
        let status = receiver.recv_timeout(timeout);
        // The group is usually empty by now.
        let _ = kill_process_group(group, Signal::KILL);
        let text = read_text(&output_path)?.replace(&*self.base.to_string_lossy(), "<scratch>");
        Ok((status.map_err(|_| format!("no end within {timeout:?}\n{text}"))??, text))
    }

    fn command(&self) -> Result<Command> {
        let Setup { peers, testdata, testprovider, .. } = self.setup;
        let mut mirror = peers.join("mirror.tfrc");
        if !mirror.exists() {
            // An empty mirror keeps a case that names a provider away from the network.
            mirror = self.base.join("mirror.tfrc");
            let empty = self.base.join("bin");
            fs::write(
                &mirror,
                format!("provider_installation {{\n  filesystem_mirror {{\n    path = {empty:?}\n  }}\n}}\n"),
            )?;
        }
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.base.join("bin")].into_iter().chain(env::split_paths(&inherited)))?;
        let runner = env::current_exe()?;
        let mut command = Command::new(&runner);
        command.arg("--session").current_dir(&self.work).env_clear().env("PATH", path);
        command.envs([("HOME", self.base.join("home")), ("TMPDIR", self.base.join("tmp"))]);
        command.envs([("SCRATCH", &self.base), ("RUNNER", &runner), ("PEERS", peers)]);
        command.envs([("TESTPROVIDER", testprovider), ("TF_CLI_CONFIG_FILE", &mirror)]);
        command.envs([("SCRIPTS", self.setup.beside("scripts")), ("SUPPORT", testdata.join("support"))]);
        command.envs([("LANG", "C.UTF-8"), ("TZ", "UTC"), ("NO_PROXY", "127.0.0.1,localhost")]);
        command.envs([("CHECKPOINT_DISABLE", "1"), ("AWS_EC2_METADATA_DISABLED", "true")]);
        Ok(command)
    }
}

/// Replaces this process with the program, in a session of its own: a case may signal its whole process group, and
/// must not find the terminal of whoever runs the tests.
pub(crate) fn become_session(program: &[OsString]) -> io::Error {
    match (rustix::process::setsid(), program.split_first()) {
        (Ok(_), Some((name, arguments))) => Command::new(name).args(arguments).exec(),
        (Ok(_), None) => io::ErrorKind::InvalidInput.into(),
        (Err(error), _) => error.into(),
    }
}

/// Takes any bytes, and any kind of line break as `\n`.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}
