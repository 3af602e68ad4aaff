//! `terraform providers`.

use config::Config;
use diag::Diagnostic;
use tftest::TestFile;
use workdir::providers_in;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args};
use crate::test_suite;
use crate::tree::{self, Tree};

pub(super) static COMMAND: Command = Command {
    name: "providers",
    synopsis: "Show the providers that the configuration needs",
    arity: Arity::between(0, 0),
    description: "Draws the tree of modules with the providers and versions that each asks for, and lists the \
                  providers that the state needs.",
    flags: &[flags::VARIABLES, flags::TEST_DIRECTORY],
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let workdir = cx.workdir(args);
    let (config, suite, inputs) = test_suite::load(&workdir, args)?;
    cx.note(inputs.undeclared_in_files(&config.module));
    if config.module.files.is_empty() && suite.files.is_empty() {
        return Err(Diagnostic::error("No configuration files").detail("This folder has no .tf files.").into());
    }
    let file = super::state::read_plainly(&workdir, &config.module)?;
    let mut all = branches(&config);
    all.extend(suite.files.iter().map(test_branch));
    cx.out.line(format_args!("\nProviders required by configuration:\n{}", tree::draw(all)));
    let providers = file.map(|file| providers_in(&file.state)).unwrap_or_default();
    if !providers.is_empty() {
        cx.out.line("Providers required by state:\n");
        providers.iter().for_each(|provider| cx.out.line(format_args!("    provider[{provider}]\n")));
    }
    Ok(SUCCESS)
}

fn test_branch(file: &TestFile) -> Tree {
    let runs = file
        .runs
        .iter()
        .filter_map(|run| Some(Tree::new(format!("run.{}", run.name)).with_leaves(branches(run.config()?))));
    Tree::new(file.key()).with_leaves(runs)
}

fn branches(config: &Config) -> Vec<Tree> {
    let providers = config.own_requirements().into_iter();
    let providers =
        providers.map(|(provider, constraints)| format!("provider[{provider}] {constraints}").trim_end().to_owned());
    let modules =
        config.children.iter().map(|(name, child)| Tree::new(format!("module.{name}")).with_leaves(branches(child)));
    providers.map(Tree::new).chain(modules).collect()
}
