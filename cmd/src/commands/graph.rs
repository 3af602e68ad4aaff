//! `terraform graph`.

use std::sync::Arc;

use diag::Diagnostic;
use engine::NoEvents;
use state::State;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::operation::plan_file;

pub(super) static COMMAND: Command = Command {
    name: "graph",
    synopsis: "Print the dependencies as a Graphviz graph",
    arity: Arity::between(0, 0),
    description: "Prints the resources and their dependencies in the DOT language, which Graphviz can draw:\n\n  \
                  terraform graph | dot -Tsvg >graph.svg",
    flags: &[
        flags::VARIABLES,
        &[
            Flag::text("plan", "FILE", "Print the order in which this saved plan would be applied."),
            Flag::text(
                "type",
                "TYPE",
                "Print all the work of an operation, and not only resources: plan, plan-refresh-only, plan-destroy or apply.",
            ),
            Flag::switch(
                "draw-cycles",
                "If the configuration has cycles, print its graph with them in red, and do not fail.",
            ),
            // Terraform too ignores these two.
            Flag::integer("module-depth", ""),
            Flag::switch("verbose", ""),
        ],
    ],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let given = |name| args.text(name).filter(|text| !text.is_empty());
    given("type").map(check_type).transpose()?;
    let workdir = cx.workdir(args);
    let saved = given("plan").map(|path| plan_file::read(&workdir, path)).transpose()?;
    let config = match &saved {
        Some(saved) => workdir.planned_config(saved)?,
        None => workdir.load_config_alone()?,
    };
    let state = match &saved {
        Some(saved) => saved.plan.prior_state.clone(),
        None if given("type") == Some("plan-destroy") => {
            let file = workdir.read(&workdir.backend(&config.module)?, &workdir.workspace()?)?;
            file.map(|file| file.state).unwrap_or_default()
        }
        None => State::default(),
    };
    let state = workdir::inherited(&state, &config);
    let plugins = workdir.plugins()?;
    plugins.check_lock(&config)?;
    plugins.check_available(&config, &state)?;
    let engine = plugins.engine(config, workdir.host(Arc::new(NoEvents))?);
    if let Some(graph) = args.switch("draw-cycles").then(|| engine.cyclic_graph()).flatten() {
        cx.print(|out| views::print_object_graph(out, &graph));
        return Ok(SUCCESS);
    }
    let graph = workdir.attempt(|diags| match (given("type"), &saved) {
        (Some("plan-destroy"), _) => engine.destroy_graph(&state, diags),
        (None | Some("apply"), Some(saved)) => engine.apply_graph(&saved.plan, diags),
        _ => engine.graph(diags),
    })?;
    let in_full = given("type").or(given("plan")).is_some();
    let print = if in_full { views::print_object_graph } else { views::print_resource_graph };
    cx.print(|out| print(out, &graph));
    Ok(SUCCESS)
}

fn check_type(name: &str) -> Result<(), Diagnostic> {
    let summary = match name {
        "plan" | "plan-refresh-only" | "plan-destroy" | "apply" => return Ok(()),
        "eval" | "validate" => "Graph type no longer available",
        _ => "Unsupported graph type",
    };
    Err(Diagnostic::error(summary)
        .detail(format!("-type is {name:?}. Give plan, plan-refresh-only, plan-destroy or apply, or leave it out.")))
}
