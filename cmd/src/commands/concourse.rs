//! `terraform concourse check`, `in` and `out`.

use std::io::{self, Read};
use std::path::Path;

use concourse::{Host, Request, Step};
use diag::Diagnostic;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;

const MAX_REQUEST: u64 = 64 << 20;

pub(super) static COMMAND: Command = Command {
    name: "concourse",
    synopsis: "Act as a Concourse resource",
    description: "Each subcommand reads Concourse's request from standard input, writes the response to standard \
                  output, and logs to standard error. A link to this program that is named check, in or out does the \
                  same.",
    ..Command::DEFAULT
};

pub(super) static CHECK: Command = Command {
    name: "concourse check",
    synopsis: "Report the current version of an environment",
    arity: Arity::between(0, 0),
    description: "Prints a list with the current version of the environment that the request names, if there is one.",
    run: |cx, _| run(cx, Step::Check),
    ..Command::DEFAULT
};

pub(super) static IN: Command = Command {
    name: "concourse in",
    synopsis: "Write an environment's name and outputs into a folder",
    operands: "DIR",
    arity: Arity::between(1, 1),
    description: "Carries out a get: writes the files name and metadata, and on request the state or the plan.",
    run: |cx, args| run(cx, Step::In(Path::new(args.operand(0)))),
    ..Command::DEFAULT
};

pub(super) static OUT: Command = Command {
    name: "concourse out",
    synopsis: "Plan, apply or destroy an environment",
    operands: "DIR",
    arity: Arity::between(1, 1),
    description: "Carries out a put, whose inputs are the folders in DIR.",
    run: |cx, args| run(cx, Step::Out(Path::new(args.operand(0)))),
    ..Command::DEFAULT
};

/// The words that the name of a link stands for: Concourse runs `/opt/resource/check`, `in` and `out`.
pub(crate) fn implied_by(program: &Path) -> Vec<String> {
    match program.file_name().and_then(|name| name.to_str()) {
        Some(step @ ("check" | "in" | "out")) => vec![COMMAND.name.into(), step.into()],
        _ => Vec::new(),
    }
}

fn run(cx: &Context, step: Step) -> Outcome {
    let request = Request::parse(&read_request()?)?;
    set_environment(&request);
    let executable = std::env::current_exe()
        .map_err(|error| Diagnostic::error("Failed to find the terraform executable").detail(format!("{error}.")))?;
    let log = cx.err;
    let host = Host { executable, version: super::version::heading(cx.dialect()), log: &move |text| log.text(text) };
    cx.out.line(concourse::run(step, &request, &host)?);
    Ok(SUCCESS)
}

fn read_request() -> Result<Vec<u8>, Diagnostic> {
    let mut input = Vec::new();
    let cause = match io::stdin().take(MAX_REQUEST + 1).read_to_end(&mut input) {
        Ok(length) if length as u64 <= MAX_REQUEST => return Ok(input),
        Ok(_) => format!("It is over the limit of {} MiB.", MAX_REQUEST >> 20),
        Err(error) => format!("Standard input cannot be read: {error}."),
    };
    Err(Diagnostic::error("Invalid Concourse request").detail(cause))
}

/// Backends and their cloud libraries read their credentials from this process's own environment.
#[expect(unsafe_code, reason = "there is no other way to change the environment that libraries read")]
fn set_environment(request: &Request) {
    for (name, value) in request.environment() {
        // SAFETY: no thread has been started but this one, and the main thread only waits for it.
        unsafe { std::env::set_var(name, value) };
    }
}
