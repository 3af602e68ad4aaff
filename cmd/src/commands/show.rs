//! `terraform show`.

use std::io::{Cursor, Read};

use diag::Diagnostic;
use plan::{FileError, SavedPlan};
use state::StateFile;
use workdir::{Workdir, saved_plan};

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::LISTED_FILES;
use crate::operation::request::SUMMARY;
use crate::{TERRAFORM_VERSION, streams};

pub(super) static COMMAND: Command = Command {
    name: "show",
    synopsis: "Show the state or a saved plan",
    operands: "[FILE]",
    arity: Arity::between(0, 1),
    description: "Shows the workspace's state, or the state or saved plan in FILE. FILE may be a pipe, or \"-\" for \
                  standard input. A plan carries all that is needed to show it, so no provider need be installed.",
    flags: &[
        flags::VARIABLES,
        &[Flag::switch("json", "Print a JSON object, in which sensitive values are not hidden."), SUMMARY],
    ],
    run,
    ..Command::DEFAULT
};

enum Document {
    Plan(Box<SavedPlan>),
    State(Option<StateFile>),
}

fn run(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    let document = match args.operands.first() {
        Some(path) => read(path).map_err(|cause| {
            Diagnostic::error("Failed to read the given file as a state or plan file")
                .detail(format!("{path}: {cause}"))
        })?,
        None => Document::State(workdir.read_state(&*workdir.load_settings()?)?),
    };
    match document {
        Document::Plan(saved) => show_plan(cx, &workdir, Box::leak(saved))?,
        Document::State(Some(file)) => show_state(cx, &workdir, &file)?,
        Document::State(None) => cx.out.line(if cx.json { r#"{"format_version":"1.0"}"# } else { "No state." }),
    }
    Ok(SUCCESS)
}

/// A stream can be read only once, so its first byte decides what it is taken for.
fn read(path: &str) -> Result<Document, String> {
    let unreadable = |error| FileError::Io(error).to_string();
    let mut input = streams::open_input(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    (&mut input).take(1).read_to_end(&mut bytes).map_err(unreadable)?;
    if !matches!(bytes[..], [b'{' | b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xfe | 0xff]) {
        let saved = SavedPlan::read(Cursor::new(bytes).chain(input));
        return saved.map(|saved| Document::Plan(Box::new(saved))).map_err(|error| error.to_string());
    }
    input.read_to_end(&mut bytes).map_err(unreadable)?;
    StateFile::parse(&bytes).map(|file| Document::State(Some(file))).map_err(|error| error.detail.clone())
}

fn show_plan(cx: &Context, workdir: &Workdir<'_>, saved: &mut SavedPlan) -> Result<(), Failure> {
    let schemas = saved_plan::schemas(saved)?;
    if cx.json {
        let config = workdir.planned_config(saved)?;
        Ok(cx.print(|out| views::print_plan_json(out, &saved.plan, &config, &schemas, TERRAFORM_VERSION))?)
    } else {
        cx.print(|out| views::print_plan(out, &saved.plan, &schemas, cx.detail, cx.style()))?;
        let most = if cx.detail == views::Detail::Diffs { usize::MAX } else { LISTED_FILES };
        cx.print(|out| views::print_plan_files(out, &saved.plan.files, most, cx.style()));
        Ok(())
    }
}

fn show_state(cx: &Context, workdir: &Workdir<'_>, file: &StateFile) -> Result<(), Failure> {
    let schemas = workdir.plugins()?.schemas(&workdir::providers_in(&file.state))?;
    if cx.json {
        Ok(cx.print(|out| views::print_state_json(out, &file.state, &schemas, &file.terraform_version))?)
    } else {
        Ok(cx.print(|out| views::print_state(out, &file.state, &schemas, cx.style()))?)
    }
}
