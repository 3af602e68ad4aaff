//! What every command works with: its folders, its streams and the user's choices about them.

use std::path::PathBuf;

use addrs::Dialect;
use diag::{Diagnostic, Diagnostics, Topic};
use parking_lot::Mutex;
use views::{Detail, EventStream, Paint, Printer, Style};
use workdir::DialectChoice;

use crate::command::{Command, Failure};
use crate::events::Events;
use crate::flags::{Args, parse_bool};
use crate::streams::Stream;

const DEPRECATIONS: [Topic; 2] =
    [Topic::ModuleDeprecation { is_fetched: true }, Topic::ModuleDeprecation { is_fetched: false }];

/// `-chdir` has taken effect before one is made, so the root module is always in `.`.
pub(crate) struct Context {
    pub out: Stream,
    pub err: Stream,
    /// Where the command was given: `path.cwd`.
    pub original_dir: PathBuf,
    pub choice: DialectChoice,
    pub color: bool,
    pub compact_warnings: bool,
    /// Whether `-json` was given.
    pub json: bool,
    /// Whether `-summary` and `-timings` were.
    pub detail: Detail,
    pub timings: bool,
    pub concise: bool,
    /// All but what depends on the stream.
    style: Style,
    /// What `-deprecation` leaves out.
    silenced: &'static [Topic],
    /// Whether the command is one that asks for variables.
    pub asks_for_variables: bool,
    input: bool,
    /// Where warnings go.
    warnings: Stream,
    noted: Mutex<Diagnostics>,
    events: Option<Events>,
}

impl Context {
    pub(crate) fn new(
        command: &Command,
        original_dir: PathBuf,
        choice: DialectChoice,
        args: &Args,
        color: bool,
        compact_warnings: bool,
    ) -> Self {
        let input =
            args.enabled("input") && sys::env::text("TF_INPUT").and_then(|text| parse_bool(&text)).unwrap_or(true);
        let (out, err) = (Stream::stdout().with_color(color), Stream::stderr().with_color(color));
        Self {
            out,
            err,
            original_dir,
            choice,
            color,
            compact_warnings,
            json: args.switch("json"),
            detail: if args.switch("summary") { Detail::Lines } else { Detail::Diffs },
            timings: args.switch("timings"),
            asks_for_variables: command.narrates && command.all_flags().any(|flag| flag.name == "input"),
            concise: args.switch("concise"),
            style: Style {
                color,
                shows_sensitive: args.switch("show-sensitive"),
                consolidates_warnings: args.enabled("consolidate-warnings"),
                consolidates_errors: args.switch("consolidate-errors"),
                ..Style::PLAIN
            },
            silenced: match args.text("deprecation") {
                Some("module:local") => &DEPRECATIONS[..1],
                Some("module:none") => &DEPRECATIONS,
                _ => &[],
            },
            input,
            warnings: if command.narrates { out } else { err },
            noted: Mutex::default(),
            events: None,
        }
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.choice.dialect
    }

    pub(crate) fn start_events(&mut self, events: Events) {
        self.events = Some(events);
    }

    /// False after `-input=false`, `TF_INPUT=0` or `-json`.
    pub(crate) fn can_prompt(&self) -> bool {
        self.input && !self.json
    }

    /// Whether to leave out advice about which command to run next.
    pub(crate) fn in_automation(&self) -> bool {
        sys::env::text("TF_IN_AUTOMATION").is_some()
    }

    /// How to draw for standard output.
    pub(crate) fn style(&self) -> Style {
        Style { width: self.out.columns(), is_terminal: self.out.is_terminal(), ..self.style }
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

    /// The stream of events, if `-json` or `-json-into` has asked a command for one.
    pub(crate) fn events(&self) -> Option<&EventStream> {
        self.events.as_ref().map(|events| &events.stream)
    }

    /// Sends events, if they are wanted.
    pub(crate) fn emit(&self, write: impl FnOnce(&EventStream)) {
        if let Some(events) = &self.events {
            write(&events.stream);
            events.printer.send();
        }
    }

    /// Fails if some of the events have not reached their file.
    pub(crate) fn check_events(&self) -> Result<(), Diagnostic> {
        self.events.as_ref().and_then(Events::failure).map_or(Ok(()), Err)
    }

    /// Shows errors and warnings, after any that were noted.
    pub(crate) fn show(&self, diags: &[Diagnostic]) {
        let mut all = std::mem::take(&mut *self.noted.lock());
        all.extend_from_slice(diags);
        all.retain(|diagnostic| self.is_wanted(diagnostic));
        self.emit(|events| events.diagnostics(&all));
        if !self.json || self.events.is_none() {
            self.show_as_text(&all);
        }
    }

    pub(crate) fn is_wanted(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.topic.is_none_or(|topic| !self.silenced.contains(&topic))
    }

    pub(crate) fn show_as_text(&self, diags: &[Diagnostic]) {
        let (errors, warnings): (Vec<_>, Vec<_>) = diags.iter().cloned().partition(Diagnostic::is_error);
        let compact = self.compact_warnings && errors.is_empty();
        let draw = if compact { views::compact_warnings_text } else { views::diagnostics_text };
        for (stream, diags) in [(self.warnings, warnings), (self.err, errors)] {
            if !diags.is_empty() {
                stream.text(&draw(&diags, Style { width: stream.columns(), ..self.style() }));
            }
        }
    }

    /// Keeps diagnostics until something is next shown or the command ends, so that they stand together.
    pub(crate) fn note(&self, diags: impl IntoIterator<Item = Diagnostic>) {
        self.noted.lock().extend(diags);
    }

    /// Shows the diagnostics, and fails if one is an error.
    pub(crate) fn check(&self, diags: Diagnostics) -> Result<(), Failure> {
        self.show(&diags);
        if diags.has_errors() { Err(Failure::Reported) } else { Ok(()) }
    }
}
