//! Runs the corpus against the engine that Cargo has just built.

use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    corpus::main(Some(corpus::Build { repository, engine: env!("CARGO_BIN_EXE_terraform").into() }))
}
