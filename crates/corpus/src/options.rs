//! The command line, which also takes what `cargo test` and `cargo nextest` pass to any test program.

use std::num::NonZero;
use std::path::PathBuf;

use clap::builder::FalseyValueParser;
use clap::{ArgAction, Parser, ValueEnum};
use serde::Serialize;

/// Runs a corpus of cases against a terraform binary.
#[derive(Parser)]
#[command(name = "tuff-corpus", version, args_override_self = true)]
pub(crate) struct Options {
    /// Areas, cases, or globs with * [default: every case]
    pub patterns: Vec<String>,
    /// The binary to test: a path, or a name on PATH [default: the terraform beside this program]
    #[arg(long, env = "TUFF_TEST_ENGINE", value_name = "PROGRAM")]
    pub engine: Option<String>,
    /// Which kind of cases to run
    #[arg(long, value_enum, default_value_t)]
    pub select: Selection,
    /// Leaves out an area, a case or a glob
    #[arg(long, value_name = "PATTERN")]
    pub skip: Vec<String>,
    /// Names the cases that should fail, one on each line
    #[arg(long, value_name = "FILE")]
    pub expected_failures: Option<PathBuf>,
    /// Writes every result as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// The corpus [default: the testdata in the working folder, or else the nearest above this program]
    #[arg(long, value_name = "FOLDER")]
    pub testdata: Option<PathBuf>,
    /// Runs the Terraform or OpenTofu under $PEERS, and rewrites what each chosen case expects
    #[arg(long)]
    pub record: bool,
    /// Keeps each scenario's folder and prints its path
    #[arg(long)]
    pub keep: bool,
    /// Makes a case that cannot run here a failure
    #[arg(long, env = "TUFF_TEST_NO_SKIP", value_parser = FalseyValueParser::new())]
    pub no_skip: bool,
    /// Lists the chosen cases
    #[arg(long)]
    pub list: bool,
    /// Cases at once [default: one for each core]
    #[arg(long, alias = "test-threads", value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// The time for each case
    #[arg(long, default_value_t = 900, value_name = "SECONDS")]
    pub timeout: u64,

    #[arg(long, hide = true)]
    pub exact: bool,
    /// Chooses only the cases that would be skipped.
    #[arg(long, hide = true)]
    pub ignored: bool,
    #[arg(short = 'q', long = "quiet", hide = true, action = ArgAction::Count)]
    #[arg(aliases = ["include-ignored", "nocapture", "no-capture", "show-output"])]
    _harness_switches: u8,
    #[arg(long = "format", alias = "color", hide = true)]
    _harness_values: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Selection {
    /// Those whose expectations were recorded from Terraform
    Recorded,
    /// Those whose expectations were recorded from OpenTofu
    Opentofu,
    /// Those that the required rules of RFC.md name
    Rfc,
    /// Tuff's own features too
    #[default]
    All,
}
