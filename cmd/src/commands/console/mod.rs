//! `terraform console`.

mod completion;
mod interactive;
mod types;

use std::io::{self, BufRead, BufReader, IsTerminal};
use std::sync::Arc;

use diag::{Diagnostic, Diagnostics, SourceFile};
use encoding_rs_io::DecodeReaderBytesBuilder;
use engine::{NoEvents, PlanOptions};
use lang::{Expr, Inspected, Scope};

use crate::command::{Arity, Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};

pub(super) static COMMAND: Command = Command {
    name: "console",
    synopsis: "Try out expressions",
    arity: Arity::between(0, 0),
    description: "Evaluates expressions against the configuration and the state, and changes neither. A variable with no \
                  value is unknown.\n\n\
                  When input is piped in, each line is one expression, and the last result is printed.",
    flags: &[
        flags::VARIABLES,
        flags::IDLE_TARGET,
        flags::INPUT,
        &[
            Flag::switch("plan", "Make a plan first, and use the values that it expects."),
            // It takes no lock.
            Flag::switch("lock", ""),
            Flag::text("lock-timeout", "DURATION", ""),
            Flag::text("state", "FILE", "Local backend only: use this state file."),
        ],
    ],
    plain_usage: true,
    run,
    ..Command::DEFAULT
};

const HELP: &str = "Type an expression, such as upper(var.name), to see its value; or type(EXPRESSION) to see its type.\n\
                    An open bracket goes on until it is closed. Tab completes a name. To leave, type \"exit\" or press Control-D.";

fn run(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    let (config, inputs) = workdir.load_config()?;
    let backend = workdir.backend(&config.module)?;
    let plugins = workdir.plugins()?;
    plugins.check_lock(&config)?;
    // Nothing is written, so a session that stays open need not keep others out with a lock.
    let state = workdir.read(&backend, &workdir.workspace()?)?.map(|file| file.state).unwrap_or_default();
    let state = workdir::inherited(&state, &config);
    plugins.check_available(&config, &state)?;
    let variables = workdir.attempt(|diags| Some(inputs.values(&config.module, diags)))?;
    plugins.open_remote_states_with(workdir.encryption(&workdir.workspace()?)?);
    let engine = plugins.engine(config.clone(), workdir.host(Arc::new(NoEvents))?);

    let mut outcome = Err(Failure::Reported);
    let mut session = |scope: &dyn Scope| {
        outcome =
            if io::stdin().is_terminal() { interactive::run(cx, &config.module, scope) } else { run_piped(cx, scope) };
    };
    let mut diags = Diagnostics::new();
    if args.switch("plan") {
        engine.plan(
            &state,
            PlanOptions { variables, inspector: Some(&mut session), ..PlanOptions::default() },
            &mut diags,
        );
    } else {
        engine.inspect(&state, variables, &mut session, &mut diags);
    }
    if diags.has_errors() && outcome.is_ok() {
        diags.push(Diagnostic::warning("Due to the problems above, some expressions may produce unexpected results."));
    }
    cx.show(&diags);
    outcome
}

fn run_piped(cx: &Context, scope: &dyn Scope) -> Outcome {
    let mut last = String::new();
    // Decoded as it comes, since a client may keep the pipe open after "exit".
    let input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(io::stdin());
    for line in BufReader::new(input).lines() {
        let line = line.map_err(|error| Diagnostic::error("Failed to read input").detail(format!("{error}.")))?;
        for line in line.trim_end_matches('\r').split('\r') {
            match answer(line, scope)? {
                Some(text) => last = text,
                None => return Ok(SUCCESS),
            }
        }
    }
    cx.out.line(last);
    Ok(SUCCESS)
}

/// What to print for an entry; `None` if it ends the session.
fn answer(entry: &str, scope: &dyn Scope) -> Result<Option<String>, Diagnostics> {
    match entry.trim() {
        "exit" => return Ok(None),
        "help" => return Ok(Some(HELP.to_owned())),
        "" => return Ok(Some(String::new())),
        _ => {}
    }
    let mut diags = Diagnostics::new();
    let expr = Expr::native(syntax::parse_expression(&SourceFile::new("<console-input>", entry), &mut diags));
    let result = (!diags.has_errors()).then(|| expr.inspect(scope, &mut diags));
    match result.filter(|_| !diags.has_errors()).ok_or(diags)? {
        Inspected::Value(value) => Ok(Some(views::format_value(&value))),
        Inspected::Type(ty) => Ok(Some(types::format_type(&ty))),
    }
}
