//! `terraform providers schema`.

use diag::Diagnostic;
use workdir::needed_providers;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};

pub(super) static COMMAND: Command = Command {
    name: "providers schema",
    synopsis: "Show the schemas of the providers in use",
    arity: Arity::between(0, 0),
    description: "Prints the schema of each provider that the configuration or the state needs.",
    flags: &[&[Flag::switch("json", "Print a JSON object. Required.")], flags::VARIABLES],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    if !cx.json {
        return Err(Diagnostic::error("The -json flag is required")
            .detail("JSON is the only form of this output.")
            .into());
    }
    let workdir = cx.workdir(args);
    let (config, _) = workdir.load_config()?;
    let state = workdir.read_state(&config.module)?.map(|file| file.state).unwrap_or_default();
    let state = workdir::inherited(&state, &config);
    let plugins = workdir.plugins()?;
    plugins.check_lock(&config)?;
    plugins.check_available(&config, &state)?;
    let schemas = plugins.schemas(&needed_providers(&config, &state))?;
    cx.print(|printer| views::print_schemas_json(printer, &schemas));
    Ok(SUCCESS)
}
