//! What every command works with: its folders, its streams and the user's choices about them.

use std::path::PathBuf;
use std::{env, io};

use ::backend::DEFAULT_WORKSPACE;
use diag::{Diagnostic, Diagnostics};
use parking_lot::Mutex;
use views::{EventStream, Paint, Printer, Style};

use crate::command::{Command, Failure};
use crate::flags::{Args, parse_bool};
use crate::streams::Stream;

/// `-chdir` has taken effect before one is made, so the root module is always in `.`.
pub(crate) struct Context {
    pub out: Stream,
    pub err: Stream,
    /// Where the command was given: `path.cwd`.
    pub original_dir: PathBuf,
    /// `.terraform`, or `TF_DATA_DIR`.
    pub data_dir: PathBuf,
    pub color: bool,
    pub compact_warnings: bool,
    /// Whether `-json` was given.
    pub json: bool,
    input: bool,
    /// Where warnings go.
    warnings: Stream,
    noted: Mutex<Diagnostics>,
    events: Option<(EventStream, Printer)>,
}

impl Context {
    pub(crate) fn new(
        command: &Command,
        original_dir: PathBuf,
        args: &Args,
        color: bool,
        compact_warnings: bool,
    ) -> Self {
        let input = args.enabled("input") && setting("TF_INPUT").and_then(|text| parse_bool(&text)).unwrap_or(true);
        let (out, err) = (Stream::stdout().with_color(color), Stream::stderr().with_color(color));
        Self {
            out,
            err,
            original_dir,
            data_dir: path_setting("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()),
            color,
            compact_warnings,
            json: args.switch("json"),
            input,
            warnings: if command.narrates { out } else { err },
            noted: Mutex::default(),
            events: None,
        }
    }

    /// From here on, diagnostics are events.
    pub(crate) fn start_events(&mut self) {
        let printer = self.out.printer();
        self.events = Some((EventStream::start(printer.clone(), crate::TERRAFORM_VERSION), printer));
        self.send_events();
    }

    /// False after `-input=false`, `TF_INPUT=0` or `-json`.
    pub(crate) fn can_prompt(&self) -> bool {
        self.input && !self.json
    }

    /// Whether to leave out advice about which command to run next.
    pub(crate) fn in_automation(&self) -> bool {
        setting("TF_IN_AUTOMATION").is_some()
    }

    /// How to draw for standard output.
    pub(crate) fn style(&self) -> Style {
        Style { color: self.color, width: self.out.columns() }
    }

    pub(crate) fn paint(&self, paint: Paint, text: impl AsRef<str>) -> String {
        Style { color: self.color, ..Style::PLAIN }.paint(paint, text.as_ref())
    }

    /// Standard output with a buffer, for the functions of `views`. It is sent when `draw` returns.
    pub(crate) fn print<T>(&self, draw: impl FnOnce(&Printer) -> T) -> T {
        let printer = self.out.printer();
        let result = draw(&printer);
        printer.send();
        result
    }

    /// The stream of `-json` events, for a command that `streams_events`.
    pub(crate) fn events(&self) -> Option<&EventStream> {
        self.events.as_ref().map(|(events, _)| events)
    }

    /// Sends the events that are buffered.
    pub(crate) fn send_events(&self) {
        if let Some((_, printer)) = &self.events {
            printer.send();
        }
    }

    /// Shows errors and warnings, after any that were noted.
    pub(crate) fn show(&self, diags: &[Diagnostic]) {
        let mut all = std::mem::take(&mut *self.noted.lock());
        all.extend_from_slice(diags);
        if let Some(events) = self.events() {
            events.diagnostics(&all);
            return self.send_events();
        }
        let compact = self.compact_warnings && !all.has_errors();
        let (errors, warnings): (Vec<_>, Vec<_>) = all.into_iter().partition(Diagnostic::is_error);
        let draw = if compact { views::compact_warnings_text } else { views::diagnostics_text };
        for (stream, diags) in [(self.warnings, warnings), (self.err, errors)] {
            if !diags.is_empty() {
                stream.text(&draw(&diags, Style { color: self.color, width: stream.columns() }));
            }
        }
    }

    /// Keeps diagnostics until something is next shown or the command ends, so that they stand together.
    pub(crate) fn note(&self, diags: impl IntoIterator<Item = Diagnostic>) {
        self.noted.lock().extend(diags);
    }

    /// Runs a step that reports diagnostics. Errors make it a failure, and warnings are noted.
    pub(crate) fn attempt<T>(&self, step: impl FnOnce(&mut Diagnostics) -> Option<T>) -> Result<T, Failure> {
        let mut diags = Diagnostics::new();
        match step(&mut diags) {
            Some(result) if !diags.has_errors() => {
                self.note(diags);
                Ok(result)
            }
            _ => Err(diags.into()),
        }
    }

    /// Shows the diagnostics, and fails if one is an error.
    pub(crate) fn check(&self, diags: Diagnostics) -> Result<(), Failure> {
        self.show(&diags);
        if diags.has_errors() { Err(Failure::Reported) } else { Ok(()) }
    }

    /// The current workspace: `TF_WORKSPACE`, else the one last selected.
    pub(crate) fn workspace(&self) -> Result<String, Failure> {
        if let Some(name) = setting("TF_WORKSPACE") {
            return if is_workspace_name(&name) {
                Ok(name)
            } else {
                Err(Diagnostic::error("Invalid workspace name set using TF_WORKSPACE")
                    .detail(format!("{name:?} cannot serve as one segment of a path or a URL."))
                    .into())
            };
        }
        let path = self.data_dir.join("environment");
        let problem = match sys::disk::read_text(&path) {
            Ok(text) if text.trim().is_empty() => return Ok(DEFAULT_WORKSPACE.into()),
            Ok(text) if is_workspace_name(text.trim()) => return Ok(text.trim().into()),
            Ok(_) => "it does not hold a workspace's name".to_owned(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(DEFAULT_WORKSPACE.into()),
            Err(error) => error.to_string(),
        };
        Err(Diagnostic::error("Failed to read the current workspace")
            .detail(format!("{} cannot be used: {problem}. Remove it and select a workspace again.", path.display()))
            .into())
    }

    /// Records the workspace for later commands in this folder.
    pub(crate) fn select_workspace(&self, name: &str) -> Result<(), Diagnostic> {
        let path = self.data_dir.join("environment");
        sys::disk::replace_with_folders(&path, name.as_bytes(), sys::disk::PUBLIC).map_err(|error| {
            Diagnostic::error("Failed to select workspace")
                .detail(format!("{} could not be written: {error}.", path.display()))
        })
    }
}

/// A name must serve unescaped as one segment of a path or a URL.
pub(crate) fn is_workspace_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c))
}

/// An environment variable. Clients set some to nothing, which means the same as leaving them unset.
pub(crate) fn setting(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

pub(crate) fn path_setting(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
