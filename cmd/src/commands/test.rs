//! `terraform test`.

use std::path::Path;
use std::sync::Arc;

use addrs::Name;
use config::{Variable, clean_path};
use diag::{Diagnostic, Diagnostics, Severity};
use engine::{NoEvents, VariableValue};
use state::State;
use tftest::{Event, Globals, Records, Runner, Shown, Status, TestFile};
use views::Schemas;
use workdir::{Inputs, Plugins, Workdir, needed_providers};

use crate::command::{Command, FAILURE, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{self, Args, Flag};
use crate::test_suite::{self, test_directory};

pub(super) static COMMAND: Command = Command {
    name: "test",
    synopsis: "Run the module's tests",
    description: "Carries out the run blocks of each .tftest.hcl and .tftest.json file, in this folder and in the test \
                  folder, and checks their assertions.\n\n\
                  Unless its providers are mocked, a test creates real infrastructure. That is destroyed when its file \
                  ends, and whatever cannot be destroyed is listed.",
    flags: &[
        &[
            Flag::switch("allow-deferral", "Let each run that applies go round until nothing is deferred."),
            Flag::text("filter", "FILE", "Run only this test file. May be repeated."),
            Flag::switch("json", "Print events as JSON, one to a line."),
            Flag::text("junit-xml", "FILE", "Also write the results to this file, as JUnit XML."),
            Flag::integer("parallelism", "Work on at most this many resources at once. The default is 10."),
            flags::PROVIDER_PARALLELISM,
            Flag::integer("run-parallelism", "Let at most this many parallel runs overlap. The default is 10."),
            Flag::switch("verbose", "Print the plan or the state of each run."),
            Flag::text("cloud-run", "SOURCE", ""),
            Flag::switch("repair", ""),
        ],
        flags::VARIABLES,
        flags::TEST_DIRECTORY,
    ],
    streams_events: true,
    narrates: true,
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    check_options(args)?;
    let workdir = cx.workdir(args);
    let (config, mut suite, inputs) = test_suite::load(&workdir, args)?;
    let globals = workdir.attempt(|diags| Some(TestInputs::new(&workdir, inputs, test_directory(args), diags)))?;
    if let Some(path) = suite.left_out.first().filter(|_| cx.choice.is_guess()) {
        let detail = format!(
            "Only OpenTofu runs {path}. Set TUFF_DIALECT=opentofu to run it, or TUFF_DIALECT=terraform not to."
        );
        return Err(Diagnostic::error("Cannot tell the dialect").detail(detail).into());
    }
    let filters: Vec<_> = args.all("filter").map(clean_path).collect();
    suite.files.retain(|file| filters.is_empty() || filters.contains(&file.path));
    let mut plugins = workdir.attempt(|diags| workdir.find_plugins(install::NotInstalled::by_cause, diags))?;
    cx.show(plugins.override_warning.take().as_slice());
    suite.configs().chain([&config]).try_for_each(|config| plugins.check_available(config, &State::default()))?;

    let report = |event: Event| show(cx, event, args.switch("verbose").then_some(&plugins));
    let host = workdir.limited_host(workdir.provider_limits(&config, &plugins)?, Arc::new(NoEvents))?;
    // A test needs no key of its own: OpenTofu runs one without.
    let encryption = workdir.encryption(&host.workspace);
    plugins.open_remote_states_with(encryption.clone().unwrap_or_default());
    let records = Records::new(&workdir.data_dir(), encryption.map(|encryption| encryption.state));
    name_abandoned(cx, &records);
    let (launcher, abort) = (plugins.launcher.clone(), crate::signals::abort());
    let allow_deferral = args.switch("allow-deferral");
    let runs_at_once =
        args.integer("run-parallelism").and_then(|it| it.try_into().ok()).filter(|&it| it > 0).unwrap_or(10);
    let results = Runner {
        config: &config,
        launcher,
        host,
        abort,
        allow_deferral,
        runs_at_once,
        globals: &globals,
        records: &records,
        report: &report,
    }
    .run(&suite);
    if let Some(path) = args.text("junit-xml") {
        crate::overwrite::check_unread("junit-xml", path)?;
        std::fs::write(path, views::junit_report(&results)).map_err(|error| {
            Diagnostic::error(format!("error saving JUnit XML to file {path:?}")).detail(format!("{error}."))
        })?;
    }
    let failed = results.iter().any(|file| file.status > Status::Pass);
    Ok(if failed || crate::signals::interrupted() { FAILURE } else { SUCCESS })
}

/// They are not destroyed, since nothing says that this test has the account and the settings that they were made with.
fn name_abandoned(cx: &Context, records: &Records) {
    let mut diags = Diagnostics::new();
    records.abandoned(&mut diags).iter().for_each(|found| cx.err.text(&views::test_abandoned_text(found)));
    // A record that cannot be read is no fault of these tests.
    diags.iter_mut().for_each(|diagnostic| diagnostic.severity = Severity::Warning);
    cx.show(&diags);
}

fn check_options(args: &Args) -> Result<(), Diagnostic> {
    if args.text("cloud-run").is_some() {
        let detail = "Tuff does not work with HCP Terraform. Leave the option out to run the tests here.";
        return Err(Diagnostic::error("The -cloud-run option is not supported").detail(detail));
    }
    if args.switch("repair") {
        let detail = "-repair is for \"test cleanup\", which only alpha releases of Terraform have. Leave it out.";
        return Err(Diagnostic::error("Invalid command mode").detail(detail));
    }
    let directory = clean_path(test_directory(args));
    if directory.starts_with('/') || Path::new(&directory).starts_with("..") {
        let detail = "-test-directory takes a relative path that stays within the module.";
        return Err(Diagnostic::error("Invalid testing directory").detail(detail));
    }
    Ok(())
}

/// `verbose` has the schemas that plans and states are drawn with.
fn show(cx: &Context, event: Event, verbose: Option<&Plugins>) {
    let mut diags = Diagnostics::new();
    let schemas = verbose.and_then(|plugins| diags.report(schemas(event, plugins)));
    cx.emit(|events| _ = diags.report(events.test(event, schemas.as_ref())));
    if !cx.json {
        diags.report(cx.print(|out| views::print_test_event(out, event, schemas.as_ref(), cx.style())));
    }
    cx.show(&diags);
    if !cx.json {
        // The events have these already, with the file and the run that they belong to.
        cx.show_as_text(match event {
            Event::RunFinished { result, .. } => &result.diags,
            Event::DestroyFinished { diags, .. } => diags,
            Event::FileFinished(file) => &file.diags,
            _ => &[],
        });
        cx.err.text(&views::test_leftovers_text(event));
    }
}

fn schemas(event: Event, plugins: &Plugins) -> Result<Schemas, Diagnostic> {
    match event {
        Event::RunFinished { shown: Some((Shown::Plan(plan), config)), .. } => {
            plugins.schemas(&needed_providers(config, &plan.prior_state))
        }
        Event::RunFinished { shown: Some((Shown::State(state), config)), .. } => {
            plugins.schemas(&needed_providers(config, state))
        }
        _ => Ok(Schemas::new()),
    }
}

/// The variable files of the test folder count for the tests in it, and before all else.
struct TestInputs {
    general: Inputs,
    in_folder: Inputs,
    folder: String,
}

impl TestInputs {
    fn new(workdir: &Workdir<'_>, general: Inputs, folder: &str, diags: &mut Diagnostics) -> Self {
        let (mut in_folder, folder) = (general.clone(), clean_path(folder));
        if folder != "." {
            workdir.add_automatic_files(&mut in_folder, &folder, diags);
        }
        Self { general, in_folder, folder }
    }

    fn of(&self, file: &TestFile) -> &Inputs {
        if Path::new(&file.path).starts_with(&self.folder) { &self.in_folder } else { &self.general }
    }
}

impl Globals for TestInputs {
    fn contains(&self, file: &TestFile, name: &str) -> bool {
        self.of(file).contains(name)
    }

    fn value(
        &self,
        file: &TestFile,
        name: &Name,
        declared: Option<&Variable>,
        diags: &mut Diagnostics,
    ) -> Option<VariableValue> {
        match declared {
            Some(variable) => self.of(file).value(variable, diags),
            None => self.of(file).undeclared_value(name, diags),
        }
    }
}
