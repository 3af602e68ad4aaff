//! Reduces an engine's output to the parts that users and their tools depend on.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};

use crate::Result;
use crate::json::Json;
use crate::sandbox::read_text;

const PLAN_KEYS: [&str; 7] =
    ["resource_drift", "resource_changes", "output_changes", "checks", "applyable", "complete", "errored"];
const OUTPUTS_HEADING: &str = "Changes to Outputs:";

/// Takes a view's name, the file with standard output and, to list diagnostics too, the one with standard error.
pub(crate) fn print(arguments: &[OsString]) -> Result<()> {
    let [view, files @ ..] = arguments else { return Err("no view is named".into()) };
    let streams = files.iter().map(|name| read_text(name.as_ref())).collect::<Result<Vec<_>>>()?;
    let output = streams.first().ok_or("no file is named")?;
    let lines = match &*view.to_string_lossy() {
        "brief" => Ok(Vec::new()),
        "text" => Ok(text(&plain(output))),
        "changes" => Ok(changes(&plain(output))),
        "outcome" => Ok(outcome(&plain(output))),
        "json" => Json::comparable(output).map(|document| document.lines("", 0)),
        "plan-json" => Json::comparable(output).map(|mut plan| {
            plan.retain(|key| PLAN_KEYS.contains(&key));
            plan.lines("", 0)
        }),
        "events" => events(output),
        other => return Err(format!("there is no view named {other}").into()),
    };
    let mut lines = lines.unwrap_or_else(|_| vec!["(not JSON)".into()]);
    if streams.len() > 1 {
        lines.extend(diagnostics(&plain(&streams.join("\n"))));
    }
    Ok(io::stdout().write_all(lines.into_iter().map(|line| line + "\n").collect::<String>().as_bytes())?)
}

/// Without colours, or the frames around diagnostics.
fn plain(text: &str) -> String {
    let colorless = console::strip_ansi_codes(text);
    let lines = colorless.split_inclusive('\n').map(|line| match line.strip_prefix(['│', '╷', '╵']) {
        Some(rest) => rest.strip_prefix(' ').unwrap_or(rest),
        None => line,
    });
    lines.collect()
}

fn text(output: &str) -> Vec<String> {
    if output.trim().is_empty() {
        Vec::new()
    } else {
        output.trim_end_matches('\n').split('\n').map(String::from).collect()
    }
}

fn outcome(output: &str) -> Vec<String> {
    let closing = |line: &&str| line.starts_with("Apply complete!") || line.starts_with("Destroy complete!");
    output.lines().filter(closing).map(String::from).collect()
}

/// The severity, summary and place of each diagnostic. The explanation is free.
fn diagnostics(output: &str) -> BTreeSet<String> {
    let mut found: Vec<(&str, Option<String>)> = Vec::new();
    for line in output.lines() {
        if line.starts_with("Error: ") || line.starts_with("Warning: ") {
            found.push((line.trim_end(), None));
        } else if let Some((_, unplaced @ None)) = found.last_mut() {
            *unplaced = place(line);
        }
    }
    found.retain(|(headline, _)| !headline.contains("Incomplete lock file information"));
    found.into_iter().map(|(headline, place)| format!("{headline}{}", place.unwrap_or_default())).collect()
}

fn place(line: &str) -> Option<String> {
    let line = line.strip_prefix("  on ")?;
    line.match_indices(" line ").find_map(|(at, separator)| {
        let number: String = line[at + separator.len()..].chars().take_while(char::is_ascii_digit).collect();
        (!number.is_empty()).then(|| format!(" ({}:{number})", &line[..at]))
    })
}

/// The resource and output diffs of a plan as people read it, less the prose around them.
fn changes(output: &str) -> Vec<String> {
    let mut kept = Vec::new();
    let mut section = None;
    for line in output.lines() {
        let is_prose = line.starts_with(|c: char| c.is_ascii_alphabetic() || c == '─');
        if line.starts_with("No changes.") {
            kept.push("No changes.");
        } else if line.starts_with("Plan: ") || line.starts_with(OUTPUTS_HEADING) {
            section = Some(line);
            kept.push(line);
        } else if section.is_none() && line.starts_with(' ') && line.trim_start_matches(' ').starts_with("# ") {
            section = Some("resources");
            kept.push(line);
        } else if is_prose && (section == Some(OUTPUTS_HEADING) || !line.starts_with("EOT")) {
            section = None;
        } else if section.is_some() && !line.trim().is_empty() {
            kept.push(line.trim_end());
        }
    }
    kept.into_iter().map(String::from).collect()
}

/// The `-json` event stream, unordered, less its clocks and its prose.
fn events(output: &str) -> serde_json::Result<Vec<String>> {
    let mut lines = Vec::new();
    for line in output.lines() {
        let mut event = Json::comparable(line)?;
        let kind = event.member("type").map(|kind| kind.to_string()).unwrap_or_default();
        if !matches!(kind.trim_matches('"'), "version" | "log" | "apply_progress") {
            event.retain(|key| !key.starts_with('@'));
            if let Some(hook) = event.member("hook") {
                hook.retain(|key| key != "elapsed_seconds");
            }
            lines.push(event.masked());
        }
    }
    lines.sort();
    Ok(lines)
}
