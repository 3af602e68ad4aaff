//! The provisioner `local-exec`.

use std::io::{self, PipeReader, Read};
use std::process::Command;

use cty::{Type, Value};
use diag::Diagnostic;
use lang::schema::{Attribute, Block};
use sys::process::{Child, Descriptors};

use crate::lines::{Lines, TICK, indent};
use crate::saved::unix_command;
use crate::{Cancellation, Failure, Run, text};

/// Both ends of the pipe, and `/dev/null`.
const DESCRIPTORS_TO_START: usize = 3;

pub(crate) fn block() -> Block {
    Block::new()
        .attribute("command", Attribute::required(Type::String))
        .attribute("environment", Attribute::optional(Type::map(Type::String)))
        .attribute("interpreter", Attribute::optional(Type::list(Type::String)))
        .attribute("quiet", Attribute::optional(Type::Bool))
        .attribute("working_dir", Attribute::optional(Type::String))
}

pub(crate) fn command(config: &Value) -> Result<&str, Diagnostic> {
    text(config, "command").ok_or_else(|| {
        Diagnostic::error("Invalid local-exec provisioner command")
            .detail("The command is empty or null. Give one that does nothing, such as \"true\", or remove the block.")
    })
}

pub(crate) fn run(command: &str, run: &mut Run) -> Result<(), Failure> {
    let mut words: Vec<&str> = run.config.member("interpreter").values().iter().filter_map(Value::as_str).collect();
    if words.is_empty() {
        words = vec!["/bin/sh", "-c"];
    }
    // Another kind of interpreter may take its last argument as data.
    let command = if words.ends_with(&["-c"]) { unix_command(command) } else { command.into() };
    words.push(&command);
    let mut descriptors = Descriptors::passing(DESCRIPTORS_TO_START);
    if run.cancellation.is_cancelled() {
        return Err(Failure::cancelled());
    }
    if run.config.member("quiet").is_true() {
        (run.output)("local-exec: Executing: Suppressed by quiet=true");
    } else {
        let quoted: Vec<String> = words.iter().map(|word| cty::text::quote(word)).collect();
        (run.output)(&format!("Executing: [{}]", quoted.join(" ")));
    }

    let (child, output) = spawn(&words, run).map_err(|error| {
        let directory = text(run.config, "working_dir").unwrap_or(".");
        Failure::new(format!("The command could not be started: {error}."))
            .with(format!("Check the interpreter {:?} and the working directory {directory:?}.", words[0]))
    })?;
    descriptors.keep(1);
    let mut lines = Lines::of(run.config, run.output);
    let status = run.cancellation.guarding(child.tree(), || {
        copy_output(output, &mut lines, run.cancellation);
        child.wait()
    });
    let tail = lines.finish();
    let outcome = match status.map(|status| (status.code(), sys::process::ending_signal(status))) {
        Ok((Some(0), _)) => return Ok(()),
        _ if run.cancellation.is_cancelled() => return Err(Failure::cancelled()),
        Ok((Some(code), _)) => format!("failed with exit status {code}"),
        Ok((_, signal)) => format!("was ended by {}", signal.unwrap_or_default()),
        Err(error) => format!("could not be waited for: {error}"),
    };
    Err(Failure::new(format!("The command {outcome}.")).with(format!("It was:\n{}{tail}", indent(&command))))
}

/// Both streams go into one pipe, which keeps their order.
fn spawn(words: &[&str], run: &Run) -> io::Result<(Child, PipeReader)> {
    let (reader, writer) = io::pipe()?;
    let mut command = Command::new(words[0]);
    command.args(&words[1..]);
    let directory = run.local_path(text(run.config, "working_dir").unwrap_or_default());
    if !directory.as_os_str().is_empty() {
        command.current_dir(&directory).env("PWD", std::path::absolute(&directory)?);
    }
    let environment = run.config.member("environment").entries();
    command.envs(environment.filter_map(|(name, value)| Some((&**name, value.as_str()?))));
    let child = sys::process::patiently(|| Child::spawn(&mut command, &writer), || run.cancellation.is_cancelled())?;
    Ok((child, reader))
}

/// As in Terraform, this also waits for background processes that still hold the pipe. One that is out of reach of a
/// cancellation must not hold up the run, hence the polling.
fn copy_output(mut output: PipeReader, lines: &mut Lines, cancellation: &Cancellation) {
    let mut buffer = [0; 16 << 10];
    while !cancellation.is_cancelled() {
        if sys::channel::has_input(&output, TICK) {
            match output.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(0) | Err(_) => return,
                Ok(length) => lines.write(&buffer[..length]),
            }
        }
        lines.show_overdue();
    }
}
