//! Runs the cases in `testdata/` through a `terraform` binary. `testdata/README.md` has the formats and the options.

mod cases;
mod engine;
mod expression;
mod json;
mod mask;
mod needs;
mod options;
mod report;
pub mod rfc;
mod sandbox;
mod scenario;
mod setup;
pub mod txtar;
mod view;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, thread};

use clap::Parser;

use options::Options;
use report::Report;
use setup::Setup;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What `cargo test` knows, and a user would have to say.
pub struct Build {
    /// Relative paths start here, since Cargo runs a test in its crate's folder.
    pub repository: PathBuf,
    pub engine: PathBuf,
}

/// Exits with 0 if every case went as expected, with 1 if one did not, and with 2 if the cases could not be run.
pub fn main(build: Option<Build>) -> ExitCode {
    // A scenario's steps call this program again, as their helper.
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let done = match arguments.split_first() {
        Some((first, rest)) if first == "--view" => view::print(rest).map(|()| ExitCode::SUCCESS),
        Some((first, rest)) if first == "--session" => Err(sandbox::become_session(rest).into()),
        _ => run(Options::parse(), build.as_ref()),
    };
    done.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run(options: Options, build: Option<&Build>) -> Result<ExitCode> {
    let setup = Setup::find(options, build)?;
    let all = cases::find(&setup.testdata)?;
    let cases = cases::choose(&all, &setup)?;
    // Cargo gives one filter to every test program, so there it may be meant for another.
    if cases.is_empty() && build.is_none() {
        return Err("no case is chosen. --list shows their names".into());
    }
    if setup.options.list {
        cases.iter().for_each(|case| println!("{}: test", case.name));
        return Ok(ExitCode::SUCCESS);
    }
    let engine = engine::Engine::ask(&setup)?;
    let report = Report::new(&setup.options, &all)?;
    let next = AtomicUsize::new(0);
    let jobs = setup.options.jobs.map_or_else(thread::available_parallelism, Ok)?;
    thread::scope(|scope| {
        for _ in 0..jobs.get().min(cases.len()) {
            scope.spawn(|| {
                while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                    case.run(&setup, &engine, &report);
                }
            });
        }
    });
    report.finish(&engine)
}
