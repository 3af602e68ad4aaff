//! `terraform providers lock`.

use addrs::{Dialect, Provider};
use config::{Constraints, Requirements};
use diag::{Diagnostic, Diagnostics};
use install::{Event, LockFile, LockedProvider, Network, Origin, Platform, Sources};
use views::Paint;

use crate::cli_config;
use crate::command::{Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::installation::Reporter;

pub(super) static COMMAND: Command = Command {
    name: "providers lock",
    synopsis: "Record providers' checksums for several platforms in the lock file",
    operands: "[PROVIDER...]",
    description: "Fetches the providers' packages for each platform and adds their checksums to the lock file, \
                  without installing them. It asks each provider's own registry, whatever mirrors the CLI \
                  configuration names. With source addresses, it does this for those providers only.",
    flags: &[
        &[
            Flag::text("fs-mirror", "DIR", "Take the packages from this mirror folder, which signs nothing."),
            Flag::text("net-mirror", "URL", "Take the packages from this network mirror, which signs nothing."),
            Flag::switch("enable-plugin-cache", "Skip packages that are in the plugin cache and already locked."),
        ],
        PLATFORM,
        flags::VARIABLES,
        flags::TEST_DIRECTORY,
    ],
    narrates: true,
    run,
    ..Command::DEFAULT
};

pub(super) const PLATFORM: &[Flag] =
    &[Flag::text("platform", "OS_ARCH", "A platform such as darwin_arm64; by default this one. May be repeated.")];

pub(super) fn platforms(args: &Args) -> Result<Vec<Platform>, Diagnostic> {
    let platforms = args.all("platform").map(str::parse).collect::<Result<Vec<_>, _>>();
    let platforms =
        platforms.map_err(|error| Diagnostic::error("Invalid target platform").detail(format!("{error}.")))?;
    Ok(if platforms.is_empty() { vec![Platform::current()] } else { platforms })
}

fn run(cx: &Context, args: &Args) -> Outcome {
    let (origin, platforms) = (origin(args)?, platforms(args)?);
    let (config, suite, _) = crate::test_suite::load(&cx.workdir(args), args)?;
    let required = chosen(args, cx.dialect(), crate::test_suite::requirements(&config, &suite))?;
    let mut diags = Diagnostics::new();
    let previous = LockFile::read(&mut diags);
    cx.check(diags)?;

    let (network, reporter) = (Network::new(cli_config::load(cx)), Reporter::new(cx));
    let progress = |event: Event| reporter.report_download(event);
    let locker = Locker { cx, args, sources: Sources::new(&network, Some(vec![origin]), &progress), platforms };
    let (mut lock, mut diags) = (previous.clone(), Diagnostics::new());
    for (provider, constraints) in required.into_iter().filter(|(provider, _)| !provider.is_built_in()) {
        let locked = locker.lock(&provider, constraints, previous.providers.get(&provider), &mut diags);
        lock.providers.extend(locked.map(|locked| (provider, locked)));
    }
    for failure in diags.iter_mut().filter(|problem| problem.is_error()) {
        failure.summary = "Could not retrieve providers for locking".into();
    }
    cx.check(diags)?;
    lock.maintainer = cx.choice.maintainer_of(&previous);
    lock.write()?;
    let outcome = if lock == previous { "needed no new checksums" } else { "has been updated; review and commit it" };
    cx.out.line(cx.paint(Paint::BoldGreen, format!("\nSuccess! The lock file {outcome}.")));
    Ok(SUCCESS)
}

fn origin(args: &Args) -> Result<Origin, Diagnostic> {
    match (args.text("fs-mirror"), args.text("net-mirror")) {
        (None, None) => Ok(Origin::Registry),
        (Some(folder), None) => Ok(Origin::Filesystem(folder.into())),
        (None, Some(url)) => Origin::network_mirror(url).map_err(|error| {
            Diagnostic::error("Invalid network mirror URL").detail(format!("In -net-mirror, {error}."))
        }),
        (Some(_), Some(_)) => Err(Diagnostic::error("Invalid installation method options")
            .detail("Give -fs-mirror or -net-mirror, not both.")),
    }
}

fn chosen(args: &Args, dialect: Dialect, required: Requirements) -> Result<Requirements, Diagnostic> {
    let entry = |address: &String| {
        let provider =
            Provider::parse(address, dialect).map_err(|error| Diagnostic::error(error.summary).detail(error.detail))?;
        let constraints = required.get(&provider).cloned().ok_or_else(|| {
            Diagnostic::error("Invalid provider argument")
                .detail(format!("The configuration does not need {provider}."))
        })?;
        Ok((provider, constraints))
    };
    if args.operands.is_empty() { Ok(required) } else { args.operands.iter().map(entry).collect() }
}

struct Locker<'a> {
    cx: &'a Context,
    args: &'a Args,
    sources: Sources<'a>,
    platforms: Vec<Platform>,
}

impl Locker<'_> {
    fn lock(
        &self,
        provider: &Provider,
        constraints: Constraints,
        previous: Option<&LockedProvider>,
        diags: &mut Diagnostics,
    ) -> Option<LockedProvider> {
        let release = self.sources.select(provider, &constraints, previous.map(|locked| &locked.version), diags)?;
        let mut hashes = previous.map(|locked| locked.hashes.clone()).unwrap_or_default();
        for platform in &self.platforms {
            if self.args.switch("enable-plugin-cache") && self.sources.is_cached(&release, platform, &hashes) {
                self.cx.out.line(format_args!("- Using {release} for {platform} from the shared cache directory"));
                continue;
            }
            self.cx.out.line(format_args!("- Fetching {release} for {platform}..."));
            let (fetched, trust) = diags.report(self.sources.hashes(&release, platform))?;
            let news = if fetched.is_subset(&hashes) { "its checksums were locked already" } else { "new checksums" };
            self.cx.out.line(format_args!("- Retrieved {release} for {platform} ({trust}): {news}"));
            hashes.extend(fetched);
        }
        Some(LockedProvider { version: release.version, constraints, hashes })
    }
}
