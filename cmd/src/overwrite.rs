//! Keeps a slip in an output option, such as `-out=main.tf`, from costing one of the user's files.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use config::{FileName, Manifest};
use diag::{Diagnostic, Diagnostics};
use serde::Deserialize;
use serde::de::IgnoredAny;
use sys::disk::is_same_file;
use workdir::Workdir;

use crate::command::Command;
use crate::context::Context;
use crate::flags::Args;

/// A larger file, such as a long log, is read only as far as it is JSON.
const LARGEST_INSPECTED: u64 = 1 << 20;

/// The options that name a file for the command to read or to write.
const FILE_OPTIONS: &[&str] =
    &["var-file", "state", "state-out", "backup", "backup-out", "out", "generate-config-out", "junit-xml", "json-into"];

/// What a file holds, among the things that Tuff reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Input {
    Configuration,
    Tests,
    Settings,
    State,
    Journal,
    Record,
}

/// What tells a state from other JSON.
#[derive(Deserialize)]
struct Stamp {
    lineage: Option<IgnoredAny>,
}

impl Stamp {
    fn input(self) -> Option<Input> {
        self.lineage.map(|_| Input::State)
    }
}

impl Input {
    /// Finds what an existing file holds, by any of its names or else by its contents.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let size = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
        let mut bytes = Vec::new();
        let _ = File::open(path).and_then(|file| file.take(LARGEST_INSPECTED).read_to_end(&mut bytes));
        // An earlier plan is an output, whatever it was called.
        if bytes.starts_with(b"PK\x03\x04") {
            return None;
        }
        let aliases = fs::read_dir(".").into_iter().flatten().flatten().map(|entry| entry.path());
        let aliases = aliases.filter(|alias| Self::by_name(alias).is_some() && is_same_file(alias, path));
        let mut names = aliases.chain([sys::disk::target(path), path.to_owned()]);
        names.find_map(|name| Self::by_name(&name)).or_else(|| match size {
            ..=LARGEST_INSPECTED => Self::by_contents(&sys::disk::decode_text(&bytes).ok()?),
            _ => serde_json::from_reader(BufReader::new(File::open(path).ok()?)).ok().and_then(Stamp::input),
        })
    }

    fn by_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        if FileName::parse(name).is_some() {
            return Some(Self::Configuration);
        }
        let endings = [
            (
                Self::Tests,
                &[".tftest.hcl", ".tftest.json", ".tofutest.hcl", ".tofutest.json", ".tfmock.hcl", ".tfmock.json"][..],
            ),
            (Self::Settings, &[".tfvars", ".tfvars.json", ".tfbackend", ".tfrc", ".tfrc.json", ".terraformrc"]),
            (Self::State, &[".tfstate", ".tfstate.backup"]),
            (Self::Journal, &[".tfstate.journal"]),
            (Self::Record, &[".terraform.lock.hcl", ".lock.info"]),
        ];
        endings.into_iter().find(|(_, endings)| endings.iter().any(|it| name.ends_with(it))).map(|(input, _)| input)
    }

    /// States, variables and the settings of a backend may have any name.
    fn by_contents(text: &str) -> Option<Self> {
        if text.starts_with("tuff journal ") {
            return Some(Self::Journal);
        } else if let Ok(stamp) = serde_json::from_str(text) {
            return Stamp::input(stamp);
        }
        let mut diags = Diagnostics::new();
        let body = syntax::parse_native("", text.as_bytes(), &mut diags);
        match (body.attributes.is_empty(), body.blocks.is_empty()) {
            _ if diags.has_errors() => None,
            (false, _) => Some(Self::Settings),
            (true, false) => Some(Self::Configuration),
            (true, true) => None,
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Configuration => "holds configuration",
            Self::Tests => "holds tests",
            Self::Settings => "holds variables or settings",
            Self::State => "holds a state",
            Self::Journal => "is the journal of a run",
            Self::Record => "is one of this folder's own records",
        }
    }
}

/// Checks each output option before the command starts.
pub(crate) fn check(cx: &Context, command: &Command, args: &Args) -> Result<(), Diagnostic> {
    let outputs = [
        // A rendering may replace an earlier one, so `render` itself spares the files that it renders.
        ("out", (command.name == "render").then_some(Input::Configuration)),
        ("junit-xml", None),
        ("json-into", None),
        // The local backend decides which states these may replace.
        ("state-out", Some(Input::State)),
        ("backup", Some(Input::State)),
        ("backup-out", Some(Input::State)),
    ];
    for (option, written) in outputs {
        let Some(path) = args.text(option).filter(|path| *path != "-").map(Path::new) else { continue };
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            continue;
        }
        let workdir = cx.workdir(args);
        let held = || Input::at(path).or_else(|| record(&workdir, path)).filter(|input| Some(*input) != written);
        let problem = named_twice(args, option, path)
            .or_else(|| of_a_workspace(&workdir, command, option, path))
            .or_else(|| held().map(|input| input.description().into()));
        problem.map_or(Ok(()), |problem| Err(refusal(option, path, &problem)))?;
    }
    let mut written = outputs.iter().map(|(option, _)| *option).chain(["generate-config-out"]);
    written.try_for_each(|option| args.text(option).map_or(Ok(()), |path| check_twin(option, path)))
}

/// A new `main.tuff` takes `main.tf` out of the module as surely as writing over it, and the other way round it is
/// the new file that is lost.
fn check_twin(option: &str, path: &str) -> Result<(), Diagnostic> {
    let Some(name) = FileName::parse(path) else { return Ok(()) };
    let hides = name.hides().map(|twin| format!("would be read in place of {}", twin.display()));
    let is_hidden = || name.hidden_by().map(|twin| format!("would not be read, since {} hides it", twin.display()));
    hides.or_else(is_hidden).map_or(Ok(()), |problem| {
        Err(Diagnostic::error("Refusing to hide a configuration file")
            .detail(format!("{path} {problem}. Give -{option} another name.")))
    })
}

/// Checks an output option again just before the write, against the files that functions have read since.
pub(crate) fn check_unread(option: &str, path: &str) -> Result<(), Diagnostic> {
    let path = Path::new(path);
    if sys::disk::was_opened(path) {
        Err(refusal(option, path, "is read by a function in the configuration"))
    } else {
        Ok(())
    }
}

fn refusal(option: &str, path: &Path, problem: &str) -> Diagnostic {
    Diagnostic::error("Refusing to overwrite an input")
        .detail(format!("{} {problem}, and -{option} would replace it. Name another file.", path.display()))
}

fn record(workdir: &Workdir<'_>, path: &Path) -> Option<Input> {
    let records = ["terraform.tfstate", "environment", Manifest::PATH].map(|name| workdir.data_dir().join(name));
    let mut records = records.into_iter().chain(sys::env::path("TF_CLI_CONFIG_FILE"));
    records.any(|record| is_same_file(&record, path)).then_some(Input::Record)
}

fn named_twice(args: &Args, option: &str, path: &Path) -> Option<String> {
    let is_this = |other: &str| is_same_file(Path::new(other), path);
    // Writing the state back to where it was read is what happens anyway.
    let mut others =
        FILE_OPTIONS.iter().filter(|other| **other != option && (option, **other) != ("state-out", "state"));
    let by_option = others.find(|other| args.all(other).any(is_this)).map(|other| format!("is also named by -{other}"));
    let is_operand = || path.exists() && args.operands.iter().any(|operand| is_this(operand));
    by_option.or_else(|| is_operand().then(|| "is what this command reads".into()))
}

/// The files of local workspaces are spared even before they exist, and whatever the backend calls them.
fn of_a_workspace(workdir: &Workdir<'_>, command: &Command, option: &str, path: &Path) -> Option<String> {
    let current = workdir.workspace().ok()?;
    let spared = |(workspace, state): (String, PathBuf)| {
        let is_own = workspace == current;
        if is_same_file(&state, path) {
            // `state mv` adds to the state that it writes.
            let is_meant = is_own || command.name == "state mv";
            (option != "state-out" || !is_meant).then(|| format!("is the state of the workspace {workspace:?}"))
        } else {
            let is_backup = is_same_file(&state.with_added_extension("backup"), path);
            (is_backup && !(is_own && option == "backup"))
                .then(|| format!("is the backup of the workspace {workspace:?}"))
        }
    };
    let by_workspace = workdir.local_state_files().into_iter().find_map(spared);
    by_workspace
        .or_else(|| is_same_file(Path::new(backend::RESCUE_FILE), path).then(|| "is for a rescued state".into()))
}
