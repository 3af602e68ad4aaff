//! `terraform providers mirror`.

use std::path::Path;

use diag::{Diagnostic, Diagnostics};
use install::{Event, LockFile, Network, Origin, Sources};

use super::providers_lock::{PLATFORM, platforms};
use crate::cli_config;
use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::installation::Reporter;

pub(super) static COMMAND: Command = Command {
    name: "providers mirror",
    synopsis: "Save the providers that the configuration needs in a mirror folder",
    operands: "DIR",
    arity: Arity { too_few: "No output directory specified", ..Arity::between(1, 1) },
    description: "Downloads providers from their registries as zip files. The folder serves as a filesystem mirror, \
                  and, with the index files that are written into it, as a network mirror on any static web server.",
    flags: &[
        PLATFORM,
        &[Flag::off_switch("lock-file", "Take the newest versions that fit, not the locked ones.")],
        flags::VARIABLES,
    ],
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let (mirror, platforms) = (Path::new(args.operand(0)), platforms(args)?);
    let required = cx.workdir(args).load_config()?.0.requirements();
    let mut diags = Diagnostics::new();
    let lock = if args.enabled("lock-file") { LockFile::read(&mut diags) } else { LockFile::default() };
    cx.check(diags)?;
    if !lock.providers.is_empty() {
        lock.check_requirements(&required, |_| false)?;
    }

    let (network, reporter) = (Network::new(cli_config::load(cx)), Reporter::new(cx));
    let progress = |event: Event| reporter.report_download(event);
    let (sources, mut diags) = (Sources::new(&network, Some(vec![Origin::Registry]), &progress), Diagnostics::new());
    for (provider, constraints) in required.iter().filter(|(provider, _)| !provider.is_built_in()) {
        let (locked, mut problems) = (lock.providers.get(provider).map(|locked| &locked.version), Diagnostics::new());
        let release = sources.select(provider, constraints, locked, &mut problems);
        diags.extend(problems.into_iter().map(|problem| reworded(problem, "Provider not available")));
        let Some(release) = release else { continue };
        cx.out.line(format_args!("- Mirroring {release}..."));
        for platform in &platforms {
            match sources.mirror(&release, platform, mirror) {
                Ok(trust) => cx.out.line(format_args!("  - Saved the package for {platform} ({trust})")),
                Err(problem) => diags.push(problem),
            }
        }
        let indexed = sources.index_mirror(provider, mirror);
        diags
            .report(indexed.map_err(|error| Diagnostic::error("Failed to update indexes").detail(format!("{error}."))));
    }
    cx.check(diags).map(|()| SUCCESS)
}

fn reworded(mut problem: Diagnostic, summary: &str) -> Diagnostic {
    if problem.is_error() {
        problem.summary = summary.into();
    }
    problem
}
