//! `terraform version`.

use std::collections::BTreeMap;

use addrs::Dialect;
use diag::Diagnostics;
use install::{LockFile, Platform};
use serde::Serialize;

use crate::TUFF_VERSION;
use crate::command::{Command, Failure, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{Args, Flag};

pub(super) static COMMAND: Command = Command {
    name: "version",
    synopsis: "Show the versions of this program and of the selected providers",
    description: "Shows the release of Terraform or OpenTofu that Tuff stands in for, Tuff's own version, the platform, and the \
                  providers in the lock file.",
    flags: &[&[Flag::switch("json", "Print a JSON object.")]],
    plain_usage: true,
    run,
    ..Command::DEFAULT
};

#[derive(Serialize)]
struct Report {
    terraform_version: &'static str,
    platform: String,
    provider_selections: BTreeMap<String, String>,
    terraform_outdated: bool,
    tuff_version: &'static str,
}

fn run(cx: &Context, _: &Args) -> Outcome {
    // Clients ask for the version before anything else, so a broken lock file is left for another command to report.
    let lock = LockFile::read(&mut Diagnostics::new());
    let selections = lock.providers.iter().map(|(provider, locked)| (provider.to_string(), locked.version.to_string()));
    let report = Report {
        terraform_version: cx.dialect().version(),
        platform: Platform::current().to_string(),
        provider_selections: selections.collect(),
        terraform_outdated: false,
        tuff_version: TUFF_VERSION,
    };
    if cx.json {
        cx.out.line(serde_json::to_string_pretty(&report).map_err(|error| Failure::Plain(error.to_string()))?);
    } else {
        let providers =
            report.provider_selections.iter().map(|(name, version)| format!("\n+ provider {name} v{version}"));
        let providers: String = providers.collect();
        cx.out.line(heading(cx.dialect()) + &providers);
    }
    Ok(SUCCESS)
}

pub(super) fn heading(dialect: Dialect) -> String {
    format!("{} v{} (Tuff v{TUFF_VERSION})\non {}", dialect.product(), dialect.version(), Platform::current())
}
