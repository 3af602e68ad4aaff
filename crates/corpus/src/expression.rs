//! Tables of expressions, each evaluated by `terraform console`.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::Result;
use crate::cases::Case;
use crate::json::quote;
use crate::report::Report;
use crate::sandbox::Sandbox;
use crate::setup::Setup;

#[derive(Debug, Deserialize, PartialEq)]
struct Row {
    expr: String,
    value: Option<String>,
    /// The summary of the first error.
    error: Option<String>,
}

impl Row {
    /// On one line, so that it can stand in a list of expected failures.
    fn name(&self, table: &Case) -> String {
        format!("{}: {}", table.name, quote(&self.expr))
    }

    fn line(&self) -> String {
        let members = [("expr", Some(&self.expr)), ("value", self.value.as_ref()), ("error", self.error.as_ref())];
        let members = members.iter().filter_map(|(name, text)| Some(format!("\"{name}\": {}", quote((*text)?))));
        format!("{{{}}}\n", members.collect::<Vec<_>>().join(", "))
    }
}

fn rows(table: &Case) -> Result<Vec<Row>> {
    let rows = serde_json::Deserializer::from_str(&table.text).into_iter();
    rows.map(|row| row.map_err(|error| format!("{}: {error}", table.path.display()).into())).collect()
}

pub(crate) fn names(table: &Case) -> Result<Vec<String>> {
    Ok(rows(table)?.iter().map(|row| row.name(table)).collect())
}

pub(crate) fn run_table(table: &Case, setup: &Setup, report: &Report<'_>) -> Result<()> {
    let sandbox = Sandbox::new(setup, false)?;
    copy_folder(&setup.testdata.join("support/console"), &sandbox.work)?;
    let mut recorded = String::new();
    for expected in rows(table)? {
        let actual = evaluate(&expected.expr, &sandbox);
        recorded += &actual.as_ref().unwrap_or(&expected).line();
        let result = actual.and_then(|actual| match setup.options.record || actual == expected {
            true => Ok(()),
            false => Err(format!("expected {}actual   {}", expected.line(), actual.line()).into()),
        });
        report.ran(&expected.name(table), result);
    }
    if setup.options.record {
        fs::write(&table.path, recorded)?;
    }
    Ok(())
}

fn evaluate(expr: &str, sandbox: &Sandbox<'_>) -> Result<Row> {
    let console = ["terraform".as_ref(), "console".as_ref(), "-no-color".as_ref()];
    let (status, output) = sandbox.execute(&console, &format!("{expr}\n"))?;
    let (value, error) = match (status.code(), output.lines().find_map(|line| line.strip_prefix("Error: "))) {
        (Some(0), _) => (Some(output.trim_matches('\n').to_owned()), None),
        (Some(1), Some(summary)) => (None, Some(summary.to_owned())),
        _ => return Err(format!("{status}\n{output}").into()),
    };
    Ok(Row { expr: expr.to_owned(), value, error })
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
