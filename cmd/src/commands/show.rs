//! `terraform show`.

use std::io::{Cursor, Read};

use config::Config;
use diag::Diagnostic;
use plan::{FileError, SavedPlan};
use state::StateFile;
use workdir::{Workdir, saved_plan};

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::request::SUMMARY;
use crate::operation::{LISTED_FILES, plan_file};
use crate::streams;

pub(super) static COMMAND: Command = Command {
    name: "show",
    synopsis: "Show the state or a saved plan",
    operands: "[FILE]",
    arity: Arity::between(0, 1),
    description: "Shows the workspace's state, or the state or saved plan in FILE. FILE may be a pipe, or \"-\" for \
                  standard input. A plan carries all that is needed to show it, so no provider need be installed.",
    flags: &[
        flags::VARIABLES,
        &[
            Flag::switch("json", "Print a JSON object, in which sensitive values are not hidden."),
            SUMMARY,
            flags::SHOW_SENSITIVE,
        ],
        SUBJECTS,
    ],
    run,
    ..Command::DEFAULT
};

const SUBJECTS: &[Flag] = &[
    Flag::switch("state", "Show the workspace's state."),
    Flag::text("plan", "FILE", "Show this saved plan."),
    Flag::switch("config", "With -json: describe the configuration, as a plan does."),
    Flag::text("module", "DIR", "With -json: describe this one module, without its expressions. It needs no init."),
];

enum Document {
    Plan(Box<SavedPlan>),
    State(Option<StateFile>),
}

fn run(cx: &Context, args: &Args) -> Outcome {
    check_subject(cx, args)?;
    let workdir = cx.workdir(&args.without("state"));
    if args.switch("config") || args.text("module").is_some() {
        return show_configuration(cx, &workdir, args.text("module"));
    }
    let document = match (args.text("plan"), args.operands.first()) {
        (Some(path), _) => Document::Plan(plan_file::read(&workdir, path)?.into()),
        (_, Some(path)) => read(&workdir, path)?,
        (None, None) => Document::State(workdir.read_state(&*workdir.load_settings()?)?),
    };
    match document {
        Document::Plan(saved) => show_plan(cx, &workdir, Box::leak(saved))?,
        Document::State(Some(file)) => show_state(cx, &workdir, &file)?,
        Document::State(None) => cx.out.line(if cx.json { r#"{"format_version":"1.0"}"# } else { "No state." }),
    }
    Ok(SUCCESS)
}

fn check_subject(cx: &Context, args: &Args) -> Result<(), Diagnostic> {
    let is_given = |flag: &&Flag| {
        if flag.placeholder.is_empty() { args.switch(flag.name) } else { args.text(flag.name).is_some() }
    };
    let given: Vec<_> = SUBJECTS.iter().filter(is_given).map(|flag| flag.name).collect();
    let (summary, detail) = match given[..] {
        [_, _, ..] => ("Conflicting object types to show", "Give only one of -state, -plan, -config and -module."),
        ["config"] if !cx.json => ("JSON output required for configuration", "Add -json."),
        ["module"] if !cx.json => ("JSON output required for module", "Add -json."),
        [_] if !args.operands.is_empty() => {
            ("Unexpected command line arguments", "The option says what to show, so name no file beside it.")
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::error(summary).detail(detail))
}

fn show_configuration(cx: &Context, workdir: &Workdir<'_>, module: Option<&str>) -> Outcome {
    if let Some(directory) = module {
        let config = Config::root(workdir.load_root(directory)?.module, directory);
        cx.print(|out| views::print_configuration_json(out, &config, None));
    } else {
        let (config, plugins) = (workdir.load_config_alone()?, workdir.plugins()?);
        plugins.check_lock(&config)?;
        let schemas = plugins.schemas(config.requirements().keys())?;
        cx.print(|out| views::print_configuration_json(out, &config, Some(&schemas)));
    }
    Ok(SUCCESS)
}

/// A stream can be read only once, so its first byte decides what it is taken for.
fn read(workdir: &Workdir<'_>, path: &str) -> workdir::Result<Document> {
    let refusal = |cause: String| {
        Diagnostic::error("Failed to read the given file as a state or plan file").detail(format!("{path}: {cause}"))
    };
    let unreadable = |error| refusal(FileError::Io(error).to_string());
    let mut input = streams::open_input(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    (&mut input).take(1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.first().is_some_and(|first| encryption::may_be_json(*first)) {
        input.read_to_end(&mut bytes).map_err(unreadable)?;
        if !workdir::is_sealed_plan(&bytes) {
            let file = workdir.parse_state(&bytes)?.map_err(|error| refusal(error.detail.clone()))?;
            return Ok(Document::State(Some(file)));
        }
    }
    workdir.read_plan(Cursor::new(bytes).chain(input), refusal).map(|saved| Document::Plan(saved.into()))
}

fn show_plan(cx: &Context, workdir: &Workdir<'_>, saved: &mut SavedPlan) -> Result<(), Failure> {
    let schemas = saved_plan::schemas(saved)?;
    if cx.json {
        let config = workdir.planned_config(saved)?;
        Ok(cx.print(|out| views::print_plan_json(out, &saved.plan, &config, &schemas))?)
    } else {
        cx.print(|out| views::print_plan(out, &saved.plan, &schemas, cx.detail, cx.style()))?;
        let most = if cx.detail == views::Detail::Diffs { usize::MAX } else { LISTED_FILES };
        cx.print(|out| views::print_plan_files(out, &saved.plan.files, most, cx.style()));
        Ok(())
    }
}

fn show_state(cx: &Context, workdir: &Workdir<'_>, file: &StateFile) -> Result<(), Failure> {
    let plugins = workdir.plugins()?;
    let state = plugins.inherited(&file.state, cx.dialect());
    let schemas = plugins.schemas(&workdir::providers_in(&state))?;
    if cx.json {
        Ok(cx.print(|out| views::print_state_json(out, &state, &schemas, &file.terraform_version))?)
    } else {
        Ok(cx.print(|out| views::print_state(out, &state, &schemas, cx.style()))?)
    }
}
