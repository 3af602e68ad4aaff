//! `terraform validate`.

use std::sync::Arc;

use diag::Diagnostics;
use engine::NoEvents;
use state::State;
use tftest::Suite;
use views::Paint;
use workdir::Workdir;

use crate::command::{Arity, Command, FAILURE, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::test_suite;

pub(super) static COMMAND: Command = Command {
    name: "validate",
    synopsis: "Check the configuration",
    operands: "[DIR]",
    arity: Arity::between(0, 1),
    description: "Checks syntax, references and types, whatever the variables and the state may hold. It reaches no \
                  remote service, but needs modules and providers to be installed, as \"init -backend=false\" does.",
    flags: &[
        flags::VARIABLES,
        flags::TEST_DIRECTORY,
        &[
            Flag::switch("json", "Print the result as a JSON object."),
            Flag::switch("no-tests", "Do not check test files."),
            Flag::switch("query", "Also check query files."),
        ],
    ],
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let mut diags = Diagnostics::new();
    validate(cx, args, &mut diags)?;
    diags.retain(|diagnostic| cx.is_wanted(diagnostic));
    if cx.json {
        cx.print(|out| views::print_validation_json(out, &diags));
        return Ok(if diags.has_errors() { FAILURE } else { SUCCESS });
    }
    let caveat = if diags.is_empty() { "" } else { ", but there were some validation warnings as shown above" };
    cx.check(diags)?;
    cx.out.line(format_args!("{} The configuration is valid{caveat}.\n", cx.paint(Paint::BoldGreen, "Success!")));
    Ok(SUCCESS)
}

fn directory(args: &Args) -> &str {
    args.operands.first().map_or(".", String::as_str)
}

/// What is wrong with the configuration goes to `diags`.
fn validate(cx: &Context, args: &Args, diags: &mut Diagnostics) -> Result<(), Failure> {
    let workdir = cx.workdir(args);
    let host = workdir.host(Arc::new(NoEvents))?;
    let read = if args.switch("query") { Workdir::read_root_to_query } else { Workdir::read_root };
    let mut root = read(&workdir, directory(args), diags);
    let suite = (!args.switch("no-tests")).then(|| test_suite::read(&root, args, diags));
    let inputs = workdir.read_inputs(diags);
    let Some(config) = workdir.installed_tree(&mut root, diags) else { return Ok(()) };
    let suite = suite.and_then(|suite| test_suite::with_modules(&workdir, &mut root, suite, diags));
    inputs.check(&config.module, diags);
    diags.extend(inputs.undeclared_in_files(&config.module));
    diags.report(workdir::check_backend_type(&config.module));
    let Some(mut plugins) = workdir.find_plugins(install::NotInstalled::by_cause, diags) else { return Ok(()) };
    diags.extend(plugins.override_warning.take());
    let mut configs: Vec<_> = suite.iter().flat_map(Suite::configs).chain([&config]).collect();
    configs.sort_by_key(|config| &config.directory);
    configs.dedup_by_key(|config| &config.directory);
    diags.report(configs.iter().try_for_each(|config| plugins.check_available(config, &State::default())));
    if !diags.has_errors() {
        configs.into_iter().for_each(|config| plugins.engine(config.clone(), host.clone()).validate(diags));
        suite.iter().flat_map(|suite| &suite.files).for_each(|file| file.validate(&config, diags));
    }
    Ok(())
}
