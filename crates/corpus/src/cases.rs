//! Finding the cases, and choosing among them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::RegexSet;

use crate::engine::Engine;
use crate::options::Selection;
use crate::report::Report;
use crate::sandbox::read_text;
use crate::setup::Setup;
use crate::{Result, expression, needs, rfc, scenario};

/// A scenario, or a table of expressions.
pub(crate) struct Case {
    /// `AREA/NAME`.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
    is_table: bool,
}

impl Case {
    /// The names under which its results are reported: a table has one for each expression.
    pub(crate) fn result_names(&self) -> Result<Vec<String>> {
        if self.is_table { expression::names(self) } else { Ok(vec![self.name.clone()]) }
    }

    fn is_recorded(&self) -> bool {
        self.is_table || scenario::has_oracle(&self.text)
    }

    /// What it needs that this machine lacks.
    fn missing(&self, setup: &Setup) -> Vec<String> {
        if self.is_table { Vec::new() } else { needs::missing(&self.text, setup) }
    }

    pub(crate) fn run(&self, setup: &Setup, engine: &Engine, report: &Report<'_>) {
        let missing = self.missing(setup).join(", ");
        if !missing.is_empty() {
            report.cannot_run(&self.name, format!("it needs {missing}"));
        } else if !self.is_table {
            report.ran(&self.name, scenario::run(self, setup, engine));
        } else if let Err(problem) = expression::run_table(self, setup, report) {
            report.ran(&self.name, Err(problem));
        }
    }
}

pub(crate) fn find(testdata: &Path) -> Result<Vec<Case>> {
    let entries = |folder: &Path| -> Result<Vec<PathBuf>> {
        let listing = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        listing.map(|entry| Ok(entry?.path())).collect()
    };
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let areas = entries(&testdata.join("cases"))?.into_iter().chain([testdata.join("expressions")]);
    let mut cases = Vec::new();
    for area in areas.filter(|area| area.is_dir()) {
        for path in entries(&area)? {
            let is_table = match path.extension().and_then(|extension| extension.to_str()) {
                Some("txtar") => false,
                Some("jsonl") => true,
                _ => continue,
            };
            let name = format!("{}/{}", stem(&area), stem(&path));
            cases.push(Case { name, text: read_text(&path)?, path, is_table });
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(cases)
}

pub(crate) fn choose<'a>(all: &'a [Case], setup: &Setup) -> Result<Vec<&'a Case>> {
    let options = &setup.options;
    let (wanted, unwanted) = (patterns(&options.patterns, options.exact)?, patterns(&options.skip, options.exact)?);
    let mut cases: Vec<_> = all.iter().filter(|case| wanted.is_empty() || wanted.is_match(&case.name)).collect();
    cases.retain(|case| !unwanted.is_match(&case.name));
    if options.select == Selection::Rfc {
        let required = required_by_rfc(all, setup)?;
        cases.retain(|case| required.contains(&case.name));
    }
    if options.select == Selection::Recorded || options.record {
        cases.retain(|case| case.is_recorded());
    }
    if matches!(options.select, Selection::Recorded | Selection::Opentofu) {
        cases.retain(|case| scenario::is_opentofus(&case.text) == (options.select == Selection::Opentofu));
    }
    if options.ignored {
        cases.retain(|case| !case.missing(setup).is_empty());
    }
    Ok(cases)
}

fn required_by_rfc(all: &[Case], setup: &Setup) -> Result<BTreeSet<String>> {
    let rules = rfc::rules(&read_text(&setup.beside("RFC.md"))?);
    let names: BTreeSet<_> = rules.into_iter().filter(|rule| rule.is_required).flat_map(|rule| rule.cases).collect();
    match names.iter().find(|name| !all.iter().any(|case| case.name == **name)) {
        Some(name) => Err(format!("RFC.md names {name}, which is not in {}", setup.testdata.display()).into()),
        None => Ok(names),
    }
}

/// Each is an area, a case, or a glob with `*`.
fn patterns(texts: &[String], exact: bool) -> Result<RegexSet> {
    let globs = texts.iter().map(|text| regex::escape(text.trim_end_matches('/')).replace(r"\*", ".*"));
    Ok(RegexSet::new(globs.map(|glob| format!("^{glob}{}$", if exact { "" } else { "(/.*)?" })))?)
}
