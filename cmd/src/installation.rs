//! What the commands that fetch providers and modules share: their reports of progress, and the module step.

use std::cell::RefCell;

use config::{Config, Manifest, Module, ModuleRequest};
use diag::Diagnostics;
use indicatif::{ProgressBar, ProgressStyle};
use install::{Event, ModuleInstaller, Network, Release};
use tftest::Suite;
use views::Paint;
use workdir::{Root, Workdir};

use crate::command::Failure;
use crate::context::Context;
use crate::flags::Args;

/// Prints what installers report, as lines or as `-json` events, with a bar for each download at a terminal.
pub(crate) struct Reporter<'a> {
    cx: &'a Context,
    bar: RefCell<Option<ProgressBar>>,
}

impl<'a> Reporter<'a> {
    pub(crate) fn new(cx: &'a Context) -> Self {
        Self { cx, bar: RefCell::default() }
    }

    pub(crate) fn report(&self, event: Event) {
        let dialect = self.cx.dialect();
        let named = |release: &Release| format!("{} v{}", release.provider.short_in(dialect), release.version);
        let line = match event {
            Event::BuiltIn(provider) => format!("- {provider} is built in to {}", dialect.product()),
            Event::Finding(provider, constraints) if constraints.is_empty() => {
                format!("- Finding latest version of {}...", provider.short_in(dialect))
            }
            Event::Finding(provider, constraints) => {
                format!("- Finding {} versions matching \"{constraints}\"...", provider.short_in(dialect))
            }
            Event::Reusing(provider) => {
                format!("- Reusing previous version of {} from the dependency lock file", provider.short_in(dialect))
            }
            Event::AlreadyInstalled(release) => format!("- Using previously-installed {}", named(release)),
            Event::FromCache(release) => format!("- Using {} from the shared cache directory", named(release)),
            Event::Installing(release) => format!("- Installing {}...", named(release)),
            Event::Installed(release, trust) => format!("- Installed {} ({trust})", named(release)),
            Event::FetchingModule { key, source, version: None } => format!("Downloading {source} for {key}..."),
            Event::FetchingModule { key, source, version: Some(version) } => {
                format!("Downloading {source} {version} for {key}...")
            }
            Event::ModuleInstalled { key, directory } => format!("- {key} in {}", directory.display()),
            Event::CopyingModule(source) => {
                let text = format!("Copying configuration from {source:?}...");
                return self.cx.announce("copying_configuration_message", Some(Paint::Bold), &text);
            }
            Event::Downloading { .. } | Event::DownloadEnded => return self.report_download(event),
        };
        self.cx.emit(|events| events.log(line.trim_start_matches("- ")));
        if !self.cx.json {
            self.cx.out.line(line);
        }
    }

    /// For commands that word their own lines.
    pub(crate) fn report_download(&self, event: Event) {
        let mut bar = self.bar.borrow_mut();
        match event {
            Event::Downloading { done, total } if bar.is_some() || (!self.cx.json && self.cx.err.is_terminal()) => {
                bar.get_or_insert_with(|| new_bar(total)).set_position(done);
            }
            Event::DownloadEnded => bar.take().iter().for_each(ProgressBar::finish_and_clear),
            _ => {}
        }
    }
}

fn new_bar(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "  {bar:30} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "  {bytes}"),
    };
    bar.with_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()))
}

impl Context {
    /// One of `init`'s messages, which has a code by which readers of `-json` know it.
    pub(crate) fn announce(&self, code: &str, paint: Option<Paint>, text: &str) {
        self.emit(|events| events.emit("init_output", text.trim(), |json| json.key("message_code").string(code)));
        if !self.json {
            self.out.line(paint.map_or_else(|| self.style().wrap(text), |paint| self.paint(paint, text)));
        }
    }
}

/// A network in which `localterraform.com` has its meaning for this root module.
pub(crate) fn network_for(cx: &Context, workdir: &Workdir<'_>, args: &Args, root: &Module) -> Network<'static> {
    let host = workdir.remote_host(root, &Vec::from_iter(args.all("backend-config")));
    Network::new(crate::cli_config::load(cx)).with_own_host(host.and_then(|host| host.parse().ok()))
}

/// Loads the configuration and the tests' modules, fetching each module that is missing or, with `upgrade`, every one.
pub(crate) fn install_modules(
    cx: &Context,
    workdir: &Workdir<'_>,
    args: &Args,
    root: &mut Root,
    suite: &mut Suite,
    upgrade: bool,
) -> Result<Config, Failure> {
    workdir.inputs()?;
    let (network, reporter) = (network_for(cx, workdir, args, &root.module), Reporter::new(cx));
    let progress = |event: Event| reporter.report(event);
    let mut installer = ModuleInstaller::new(&network, &workdir.data_dir(), upgrade, &progress)?;
    let mut diags = Diagnostics::new();
    let mut resolve = |request: &ModuleRequest, diags: &mut Diagnostics| {
        installer.resolve(&Manifest::key(request.path), request, diags)
    };
    let config =
        workdir.with_constants(|constants| root.loader.load(&root.directory, constants, &mut resolve, &mut diags));
    let mut resolve =
        |key: &str, request: &ModuleRequest, diags: &mut Diagnostics| installer.resolve(key, request, diags);
    workdir.with_constants(|constants| suite.load_modules(&mut root.loader, constants, &mut resolve, &mut diags));
    diags.report(installer.finish(!diags.has_errors()));
    cx.check(diags).map(|()| config)
}
