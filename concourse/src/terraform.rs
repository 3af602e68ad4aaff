//! Runs `terraform` in the root module, copying its output to the build log and passing on an abort.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::log::Log;
use crate::{Result, error};

/// Concourse kills a build ten seconds after asking it to stop. A second interrupt before then makes the engine give
/// up on slow providers, so that it still saves state and unlocks.
const PATIENCE: Duration = Duration::from_secs(6);

pub(crate) struct Terraform<'a> {
    executable: PathBuf,
    log: &'a Log<'a>,
    aborted: Arc<AtomicBool>,
    /// Added for every command.
    pub environment: Vec<(String, OsString)>,
}

/// One command line.
#[derive(Default)]
pub(crate) struct Invocation<'a> {
    pub arguments: Vec<OsString>,
    pub environment: Vec<(String, String)>,
    pub input: &'a [u8],
    /// Whether standard output is a result and not a part of the log.
    pub capture: bool,
}

impl<'a> Terraform<'a> {
    /// From here on, a signal does not end this process: it stops the command that runs, and refuses later ones.
    pub(crate) fn new(executable: PathBuf, log: &'a Log) -> Result<Self> {
        let aborted = sys::interrupt::flag().map_err(|cause| error("Failed to handle signals", cause.to_string()))?;
        let environment = ["TF_IN_AUTOMATION", "CHECKPOINT_DISABLE"].map(|name| (name.to_owned(), "1".into())).into();
        Ok(Self { executable, log, aborted, environment })
    }

    pub(crate) fn is_aborted(&self) -> bool {
        self.aborted.load(Ordering::SeqCst)
    }

    pub(crate) fn run(&self, invocation: &Invocation) -> Result<Vec<u8>> {
        let name = invocation.arguments.first().map(|name| name.to_string_lossy()).unwrap_or_default();
        let summary = format!("terraform {name} failed");
        let outcome = (!self.is_aborted()).then(|| self.execute(invocation)).transpose();
        match outcome.map_err(|cause| error(&summary, format!("It could not be run: {cause}.")))? {
            Some((status, output)) if status.success() => Ok(output),
            Some((status, _)) if !self.is_aborted() => {
                Err(error(&summary, format!("It ended with {status}. The cause is above.")))
            }
            _ => Err(error("The build was aborted", format!("terraform {name} did not run to its end."))),
        }
    }

    fn execute(&self, invocation: &Invocation) -> io::Result<(ExitStatus, Vec<u8>)> {
        let (log_reader, log_writer) = io::pipe()?;
        let mut child = sys::process::command_named(&self.executable, "terraform")
            .args(&invocation.arguments)
            .env_remove("TF_DATA_DIR")
            .env_remove("TF_WORKSPACE")
            .envs(self.environment.iter().cloned())
            .envs(invocation.environment.iter().cloned())
            .stdin(Stdio::piped())
            .stdout(if invocation.capture { Stdio::piped() } else { log_writer.try_clone()?.into() })
            .stderr(log_writer)
            .spawn()?;
        let (stdin, stdout) = (child.stdin.take(), child.stdout.take());
        let mut output = Vec::new();
        let status = thread::scope(|scope| {
            // A command that does not read all of its input fails by itself, and says why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(invocation.input)));
            scope.spawn(|| self.copy_to_log(log_reader));
            let reader = scope.spawn(|| stdout.map(|mut stdout| stdout.read_to_end(&mut output)).transpose());
            let status = self.wait(&mut child)?;
            reader.join().map_err(|_| io::Error::other("its output was lost"))??;
            io::Result::Ok(status)
        })?;
        Ok((status, output))
    }

    fn copy_to_log(&self, output: impl Read) {
        for line in BufReader::new(output).split(b'\n').map_while(io::Result::ok) {
            self.log.line(String::from_utf8_lossy(&line));
        }
    }

    fn wait(&self, child: &mut Child) -> io::Result<ExitStatus> {
        let (mut interrupts, mut next_interrupt) = (0, Instant::now());
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if self.is_aborted() && interrupts < 2 && Instant::now() >= next_interrupt {
                sys::interrupt::send(child)?;
                (interrupts, next_interrupt) = (interrupts + 1, Instant::now() + PATIENCE);
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
}
