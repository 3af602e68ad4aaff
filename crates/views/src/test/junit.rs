//! Tests, as a JUnit XML report.

use chrono::{DateTime, SecondsFormat, Utc};
use diag::Diagnostic;
use tftest::{FileResult, RunResult, Status};

use super::Tally;
use crate::{Style, diagnostics_text};

pub fn junit_report(files: &[FileResult]) -> String {
    let suites: String = files.iter().map(suite).collect();
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?><testsuites>{suites}\n</testsuites>")
}

fn suite(file: &FileResult) -> String {
    let Tally { failed, errored, skipped, .. } = Tally::of(std::slice::from_ref(file));
    let (name, tests) = (escape(&file.path), file.runs.len());
    let mut children: Vec<_> = file.runs.iter().map(|run| case(file, run)).collect();
    if !file.diags.is_empty() {
        children.push(report("system-err", None, &text(&file.diags)));
    }
    let attributes =
        format!(r#"name="{name}" tests="{tests}" skipped="{skipped}" failures="{failed}" errors="{errored}""#);
    format!("\n  {}", element("testsuite", &attributes, &children, 1))
}

fn case(file: &FileResult, run: &RunResult) -> String {
    let mut attributes = format!(r#"name="{}" classname="{}""#, escape(&run.name), escape(&file.path));
    if let Some((started, elapsed)) = run.timing {
        let timestamp = DateTime::<Utc>::from(started).to_rfc3339_opts(SecondsFormat::Secs, true);
        attributes += &format!(r#" time="{}" timestamp="{timestamp}""#, elapsed.as_secs_f64());
    }
    let outcome = match run.status {
        Status::Pass if run.diags.is_empty() => None,
        Status::Pass => Some(report("system-err", None, &text(&run.diags))),
        Status::Fail => Some(report("failure", Some(&failure_message(run)), &text(&run.diags))),
        Status::Error => Some(report("error", Some("Encountered an error"), &text(&run.diags))),
        Status::Skip => Some(match file.runs.iter().find(|earlier| earlier.status == Status::Error) {
            Some(cause) => {
                let reason =
                    format!("The run {:?} ended in an error, so the rest of the file was skipped.", cause.name);
                report("skipped", Some("Testcase skipped due to a previous testcase error"), &reason)
            }
            None => "<skipped></skipped>".to_owned(),
        }),
    };
    element("testcase", &attributes, outcome.as_slice(), 2)
}

fn failure_message(run: &RunResult) -> String {
    let failed = run.failed_assertions.as_slice();
    let count = format!("{} of {} assertions failed", failed.len(), run.assertions);
    match failed {
        [] => "An expected failure did not come".to_owned(),
        [only] => format!("{count}: {}", only.without_secrets().detail),
        [first, ..] => format!("{count}, including: {}", first.without_secrets().detail),
    }
}

fn text(diagnostics: &[Diagnostic]) -> String {
    diagnostics_text(diagnostics, Style::PLAIN)
}

fn element(name: &str, attributes: &str, children: &[String], depth: usize) -> String {
    let indent = "  ".repeat(depth);
    let mut inside: String = children.iter().map(|child| format!("\n{indent}  {child}")).collect();
    if !children.is_empty() {
        inside += &format!("\n{indent}");
    }
    format!("<{name} {attributes}>{inside}</{name}>")
}

fn report(name: &str, message: Option<&str>, body: &str) -> String {
    let message = message.map(|message| format!(r#" message="{}""#, escape(message))).unwrap_or_default();
    format!("<{name}{message}><![CDATA[{}]]></{name}>", legal(body).replace("]]>", "]]]]><![CDATA[>"))
}

/// XML cannot hold most control characters, even escaped.
fn legal(text: &str) -> String {
    text.replace(|c| matches!(c, '\0'..' ' | '\u{fffe}' | '\u{ffff}') && !matches!(c, '\t' | '\n' | '\r'), "\u{fffd}")
}

/// Not `quick-xml`, which spells these otherwise than Terraform, and lets illegal characters through.
fn escape(text: &str) -> String {
    let entities = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&#34;"),
        ('\n', "&#xA;"),
        ('\r', "&#xD;"),
        ('\t', "&#x9;"),
    ];
    entities.iter().fold(legal(text), |text, (character, entity)| text.replace(*character, entity))
}
