//! Tests, as `-json` events.

use diag::Diagnostic;
use state::State;
use tftest::{Event, FileResult, Shown, Status, TestFile};

use super::{Tally, leftovers, status_word};
use crate::json::{write_changes, write_provider_schemas, write_state_values};
use crate::schemas::StoredObject;
use crate::style::counted;
use crate::{EventStream, Json, Schemas};

impl EventStream {
    /// Sends an event with its diagnostics. Given schemas, it also sends the plan or the state of a run.
    pub fn test(&self, event: Event, schemas: Option<&Schemas>) -> Result<(), Diagnostic> {
        match event {
            Event::Found(files) => self.test_abstract(files),
            Event::FileStarted { file } => self.test_file(file, "starting", "in progress", None),
            Event::TeardownStarted { file } => self.test_file(file, "teardown", "tearing down", None),
            Event::FileFinished(file) => {
                self.test_file(&file.path, "complete", status_word(file.status), Some(file.status));
                self.diagnostics_with(&file.diags, &[("@testfile", &file.path)]);
            }
            Event::RunStarted { file, run } => self.test_run(file, run, "starting", "in progress", None),
            Event::DestroyStarted { file, run } => self.test_run(file, run, "teardown", "tearing down", None),
            Event::RunFinished { file, result, shown } => {
                self.test_run(file, &result.name, "complete", status_word(result.status), Some(result.status));
                let labels = labels(file, &result.name);
                if let Some(((shown, _), schemas)) = shown.zip(schemas) {
                    self.test_product(shown, schemas, &labels)?;
                }
                self.diagnostics_with(&result.diags, &labels);
            }
            Event::DestroyFinished { file, run, diags, left, .. } => {
                self.test_cleanup(file, run, left);
                self.diagnostics_with(diags, &labels(file, run));
            }
            Event::Finished(files) => self.test_summary(files),
        }
        Ok(())
    }

    fn test_abstract(&self, files: &[TestFile]) {
        let runs = files.iter().map(|file| file.runs.len()).sum();
        let message = format!("Found {} and {}", counted(files.len(), "file"), counted(runs, "run block"));
        self.emit("test_abstract", &message, |json| {
            json.key("test_abstract").map(files.iter().map(|file| (&file.path, &file.runs)), |json, runs| {
                match runs.is_empty() {
                    true => json.null(),
                    false => json.array(runs, |json, run| json.string(&run.name)),
                }
            });
        });
    }

    fn test_file(&self, path: &str, progress: &str, word: &str, status: Option<Status>) {
        self.emit("test_file", &format!("{path}... {word}"), |json| {
            json.key("@testfile").string(path);
            json.key("test_file").object(|json| {
                write_members(json, &[("path", path), ("progress", progress)]);
                json.text("status", status.map_or("", status_name));
            });
        });
    }

    fn test_run(&self, path: &str, run: &str, progress: &str, word: &str, status: Option<Status>) {
        self.emit("test_run", &format!("  {run:?}... {word}"), |json| {
            write_members(json, &labels(path, run));
            json.key("test_run").object(|json| {
                write_members(json, &[("path", path), ("run", run), ("progress", progress)]);
                match status {
                    Some(status) => json.key("status").string(status_name(status)),
                    None => json.key("elapsed").literal(0),
                }
            });
        });
    }

    fn test_product(&self, shown: Shown, schemas: &Schemas, labels: &[(&str, &str)]) -> Result<(), Diagnostic> {
        let emit = |noun: &str, version: &str, content: &dyn Fn(&mut Json)| {
            let kind = format!("test_{noun}");
            self.emit(&kind, &format!("-verbose flag enabled, printing {noun}"), |json| {
                write_members(json, labels);
                json.key(&kind).object(|json| {
                    json.key(&format!("{noun}_format_version")).string(version);
                    content(json);
                    json.key("provider_format_version").string("1.0");
                    write_provider_schemas(json, schemas);
                });
            });
        };
        match shown {
            Shown::Plan(plan) => emit("plan", "1.2", &|json| write_changes(json, plan)),
            Shown::State(state) => {
                let objects = StoredObject::all(state, schemas)?;
                emit("state", "1.0", &|json| write_state_values(json, state, &objects));
            }
        }
        Ok(())
    }

    fn test_cleanup(&self, file: &str, run: &str, left: &State) {
        let left = leftovers(left);
        if left.is_empty() {
            return;
        }
        let message = format!("Some resources could not be destroyed after {file}/{run}, and must be removed by hand.");
        self.emit_at("error", "test_cleanup", &message, |json| {
            write_members(json, &labels(file, run));
            json.key("test_cleanup").object(|json| {
                json.key("failed_resources").array(&left, |json, (address, deposed)| {
                    json.object(|json| {
                        json.key("instance").string(address);
                        json.text("deposed_key", deposed.as_deref().unwrap_or_default());
                    });
                });
            });
        });
    }

    fn test_summary(&self, files: &[FileResult]) {
        let tally = Tally::of(files);
        self.emit("test_summary", &format!("{} {}", tally.headline(), tally.figures()), |json| {
            json.key("test_summary").object(|json| {
                json.key("status").string(status_name(tally.status));
                json.key("passed").literal(tally.passed);
                json.key("failed").literal(tally.failed);
                json.key("errored").literal(tally.errored);
                json.key("skipped").literal(tally.skipped);
            });
        });
    }
}

fn labels<'a>(file: &'a str, run: &'a str) -> [(&'a str, &'a str); 2] {
    [("@testfile", file), ("@testrun", run)]
}

fn write_members(json: &mut Json, members: &[(&str, &str)]) {
    members.iter().for_each(|(name, text)| json.key(name).string(text));
}

fn status_name(status: Status) -> &'static str {
    if status == Status::Error { "error" } else { status_word(status) }
}
