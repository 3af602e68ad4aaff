//! Runs the cases in `testdata/` through a `terraform` binary. `testdata/README.md` has the formats and the options.

mod expression;
mod json;
mod mask;
mod needs;
mod options;
mod sandbox;
mod scenario;
mod txtar;
mod view;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, thread};

use options::Options;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Tally {
    fn add(&mut self, other: Tally) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }

    /// Counts a case that ran, and says what went wrong if anything did.
    fn count(&mut self, name: &str, result: Result<()>) {
        match result {
            Ok(()) => self.passed += 1,
            Err(problem) => {
                self.failed += 1;
                println!("FAIL {name}\n{}\n", problem.to_string().trim_end());
            }
        }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}

/// A scenario, or a table of expressions.
struct Case {
    area: String,
    name: String,
    path: PathBuf,
}

impl Case {
    fn is_table(&self) -> bool {
        self.area == "expressions"
    }

    /// What it needs that this machine lacks.
    fn missing(&self, options: &Options) -> Vec<String> {
        if self.is_table() {
            Vec::new()
        } else {
            needs::missing(&fs::read_to_string(&self.path).unwrap_or_default(), options)
        }
    }

    fn run(&self, options: &Options) -> Tally {
        let mut tally = Tally::default();
        let missing = self.missing(options).join(", ");
        if !missing.is_empty() && options.no_skip {
            tally.count(&self.name, Err(format!("it needs {missing}").into()));
        } else if !missing.is_empty() {
            println!("skip {}: it needs {missing}", self.name);
            tally.skipped += 1;
        } else if !self.is_table() {
            tally.count(&self.name, scenario::run(&self.path, options));
        } else if let Err(problem) = expression::run_table(&self.name, &self.path, options, &mut tally) {
            tally.count(&self.name, Err(problem));
        }
        tally
    }
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.first().map(String::as_str) {
        Some("--view") => return view::print(&arguments[1..]).map(|()| ExitCode::SUCCESS),
        Some("--session") => return Err(sandbox::become_session(&arguments[1..]).into()),
        _ => {}
    }
    let options = Options::parse(arguments)?;
    let mut cases = find_cases(&options.testdata)?;
    cases.retain(|case| options.selects(&case.name));
    if options.record {
        cases.retain(|case| !fs::read_to_string(&case.path).is_ok_and(|text| text.contains(scenario::NO_ORACLE)));
    }
    if options.only_skipped {
        cases.retain(|case| !case.missing(&options).is_empty());
    }
    if options.list {
        cases.iter().for_each(|case| println!("{}: test", case.name));
        return Ok(ExitCode::SUCCESS);
    }
    let mut total = Tally::default();
    for (area, tally) in run_all(&cases, &options) {
        println!("{area:>16}  {tally}");
        total.add(tally);
    }
    if total.skipped > 0 {
        println!("testdata/README.md says how to install what the skipped cases need.");
    }
    println!("corpus: {total}");
    Ok(if total.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn find_cases(testdata: &Path) -> Result<Vec<Case>> {
    let entries =
        |folder: &Path| -> Result<Vec<PathBuf>> { fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect() };
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut cases = Vec::new();
    for folder in entries(&testdata.join("cases"))?.into_iter().chain([testdata.join("expressions")]) {
        for path in entries(&folder)? {
            if path.extension().is_some_and(|extension| extension == "txtar" || extension == "jsonl") {
                cases.push(Case { area: stem(&folder), name: format!("{}/{}", stem(&folder), stem(&path)), path });
            }
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(cases)
}

fn run_all<'a>(cases: &'a [Case], options: &Options) -> BTreeMap<&'a str, Tally> {
    let next = AtomicUsize::new(0);
    let tallies = parking_lot::Mutex::new(BTreeMap::<&str, Tally>::new());
    thread::scope(|scope| {
        for _ in 0..options.jobs {
            scope.spawn(|| {
                while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                    let tally = case.run(options);
                    tallies.lock().entry(&case.area).or_default().add(tally);
                }
            });
        }
    });
    tallies.into_inner()
}
