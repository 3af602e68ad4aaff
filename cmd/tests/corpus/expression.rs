//! Tables of expressions, each evaluated by `terraform console`.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::json::quote;
use crate::options::Options;
use crate::sandbox::Sandbox;
use crate::{Result, Tally};

#[derive(Debug, Deserialize, PartialEq)]
struct Row {
    expr: String,
    value: Option<String>,
    /// The summary of the first error.
    error: Option<String>,
}

impl Row {
    fn line(&self) -> String {
        let members = [("expr", Some(&self.expr)), ("value", self.value.as_ref()), ("error", self.error.as_ref())];
        let members = members.iter().filter_map(|(name, text)| Some(format!("\"{name}\": {}", quote((*text)?))));
        format!("{{{}}}\n", members.collect::<Vec<_>>().join(", "))
    }
}

pub(crate) fn run_table(name: &str, path: &Path, options: &Options, tally: &mut Tally) -> Result<()> {
    let sandbox = Sandbox::new(options, false)?;
    copy_folder(&options.testdata.join("support/console"), &sandbox.work)?;
    let mut recorded = String::new();
    for line in fs::read_to_string(path)?.lines().filter(|line| !line.is_empty()) {
        let expected: Row = serde_json::from_str(line)?;
        let actual = evaluate(&expected.expr, &sandbox, options);
        recorded += &actual.as_ref().unwrap_or(&expected).line();
        let result = actual.and_then(|actual| match options.record || actual == expected {
            true => Ok(()),
            false => Err(format!("expected {}actual   {}", expected.line(), actual.line()).into()),
        });
        tally.count(&format!("{name}: {}", expected.expr), result);
    }
    if options.record {
        fs::write(path, recorded)?;
    }
    Ok(())
}

fn evaluate(expr: &str, sandbox: &Sandbox<'_>, options: &Options) -> Result<Row> {
    let console = [options.engine.as_os_str(), "console".as_ref(), "-no-color".as_ref()];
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
