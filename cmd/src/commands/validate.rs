//! `terraform validate`.

use std::sync::Arc;

use config::Files;
use diag::{Diagnostic, Diagnostics};
use engine::NoEvents;
use state::State;
use tftest::Suite;
use views::Paint;

use crate::backend;
use crate::command::{Arity, Command, FAILURE, Failure, Outcome, SUCCESS};
use crate::configuration::Root;
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::plugins::Plugins;
use crate::variables::Inputs;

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
            Flag::switch("query", ""),
        ],
    ],
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let queries =
        || Files::Disk(".".into()).list(directory(args), &[".tfquery.hcl", ".tfquery.json"]).unwrap_or_default();
    if args.switch("query") && !queries().is_empty() {
        let detail = "Tuff does not read .tfquery.hcl files. Use Terraform to check them.";
        return Err(Diagnostic::error("The -query option is not supported").detail(detail).into());
    }
    let mut diags = Diagnostics::new();
    validate(cx, args, &mut diags)?;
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
    let host = cx.host(args, Arc::new(NoEvents))?;
    let mut root = Root::read(Files::Disk(".".into()), directory(args), diags);
    let suite = (!args.switch("no-tests")).then(|| root.suite(args, diags));
    let inputs = Inputs::collect(args, diags);
    let Some(config) = root.installed_tree(cx, &inputs, diags) else { return Ok(()) };
    let suite = suite.and_then(|suite| root.installed_suite(cx, suite, &inputs, diags));
    inputs.check(&config.module, diags);
    inputs.warn_of_undeclared(&config.module, diags);
    diags.report(backend::check_type(&config.module));
    let Some(mut plugins) = Plugins::find(cx, install::NotInstalled::by_cause, diags) else { return Ok(()) };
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
