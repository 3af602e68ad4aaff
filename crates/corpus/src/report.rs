//! Judging results against the expected failures, and telling people and programs about them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use parking_lot::Mutex;
use serde::Serialize;

use crate::Result;
use crate::cases::Case;
use crate::engine::Engine;
use crate::options::{Options, Selection};
use crate::sandbox::read_text;

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Passed,
    Failed,
    Skipped,
    ExpectedFailure,
    UnexpectedPass,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    outcome: Outcome,
    /// Why it failed or was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
}

#[derive(Serialize)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
    expected_failure: usize,
    unexpected_pass: usize,
}

impl Tally {
    fn of(entries: &[Entry]) -> Self {
        let count = |outcome| entries.iter().filter(|entry| entry.outcome == outcome).count();
        Self {
            passed: count(Outcome::Passed),
            failed: count(Outcome::Failed),
            skipped: count(Outcome::Skipped),
            expected_failure: count(Outcome::ExpectedFailure),
            unexpected_pass: count(Outcome::UnexpectedPass),
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)?;
        if self.expected_failure + self.unexpected_pass > 0 {
            write!(f, ", {} failed as expected, {} passed unexpectedly", self.expected_failure, self.unexpected_pass)?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct Document<'a> {
    format_version: u32,
    engine: &'a Engine,
    selection: Selection,
    total: &'a Tally,
    areas: &'a BTreeMap<&'a str, Tally>,
    results: &'a [Entry],
}

pub(crate) struct Report<'a> {
    options: &'a Options,
    expected_failures: BTreeSet<String>,
    /// Made before any case runs, so that a long run does not end with nowhere to write.
    file: Option<File>,
    entries: Mutex<Vec<Entry>>,
}

impl<'a> Report<'a> {
    pub(crate) fn new(options: &'a Options, all: &[Case]) -> Result<Self> {
        let expected_failures = options.expected_failures.as_deref().map(|path| read_names(path, all)).transpose()?;
        let create = |path: &Path| File::create(path).map_err(|error| format!("{}: {error}", path.display()));
        let file = options.report.as_deref().map(create).transpose()?;
        Ok(Self { options, expected_failures: expected_failures.unwrap_or_default(), file, entries: Mutex::default() })
    }

    pub(crate) fn ran(&self, name: &str, result: Result<()>) {
        let outcome = match (result.is_ok(), self.expected_failures.contains(name)) {
            (true, false) => Outcome::Passed,
            (true, true) => Outcome::UnexpectedPass,
            (false, false) => Outcome::Failed,
            (false, true) => Outcome::ExpectedFailure,
        };
        self.add(name, outcome, result.err().map(|problem| problem.to_string()));
    }

    pub(crate) fn cannot_run(&self, name: &str, reason: String) {
        self.add(name, if self.options.no_skip { Outcome::Failed } else { Outcome::Skipped }, Some(reason));
    }

    fn add(&self, name: &str, outcome: Outcome, detail: Option<String>) {
        let reason = detail.as_deref().unwrap_or_default().trim_end();
        match outcome {
            Outcome::Passed | Outcome::ExpectedFailure => {}
            Outcome::Failed => println!("FAIL {name}\n{reason}\n"),
            Outcome::Skipped => println!("skip {name}: {reason}"),
            Outcome::UnexpectedPass => println!("UNEXPECTED PASS {name}\nTake it off the list of expected failures.\n"),
        }
        self.entries.lock().push(Entry { name: name.into(), outcome, detail });
    }

    pub(crate) fn finish(self, engine: &Engine) -> Result<ExitCode> {
        let mut results = self.entries.into_inner();
        results.sort_by(|a, b| a.name.cmp(&b.name));
        let by_area = results.chunk_by(|a, b| area(a) == area(b));
        let areas: BTreeMap<_, _> = by_area.map(|entries| (area(&entries[0]), Tally::of(entries))).collect();
        areas.iter().for_each(|(area, tally)| println!("{area:>16}  {tally}"));
        let total = Tally::of(&results);
        if total.skipped > 0 {
            println!("testdata/README.md says how to install what the skipped cases need.");
        }
        println!("corpus: {total}");
        if let Some(mut file) = self.file {
            let document = Document {
                format_version: FORMAT_VERSION,
                engine,
                selection: self.options.select,
                total: &total,
                areas: &areas,
                results: &results,
            };
            writeln!(file, "{}", serde_json::to_string_pretty(&document)?)?;
        }
        Ok(if total.failed + total.unexpected_pass == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn area(entry: &Entry) -> &str {
    entry.name.split('/').next().unwrap_or_default()
}

/// A name that no case has is refused: it is misspelt, or the list has gone stale.
fn read_names(path: &Path, all: &[Case]) -> Result<BTreeSet<String>> {
    let mut known = BTreeSet::new();
    for case in all {
        known.extend(case.result_names()?);
    }
    let text = read_text(path)?;
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    lines
        .map(|(number, name)| match known.contains(name) {
            true => Ok(name.to_owned()),
            false => {
                Err(format!("{}:{number}: no case is named {name}. Use the names in a report", path.display()).into())
            }
        })
        .collect()
}
