//! `tuff link`.

use std::path::Path;
use std::{env, fs, io};

use diag::Diagnostic;

use crate::command::{Arity, Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::Args;

pub(super) static COMMAND: Command = Command {
    name: "link",
    synopsis: "Make terraform and tofu links to this program in a folder",
    operands: "DIR",
    arity: Arity::exactly(1, "One folder is required"),
    description: "Makes the folder if it is missing. Put it first on PATH, and scripts that call terraform or tofu run \
                  Tuff. Nothing is replaced: if something else has either name, neither link is made.",
    run,
    ..Command::DEFAULT
};

fn run(cx: &Context, args: &Args) -> Outcome {
    let folder = Path::new(&args.operands[0]);
    let failure = |cause: String| Diagnostic::error("Cannot make the links").detail(cause);
    let failed_at = |path: &Path, error: io::Error| failure(format!("{}: {error}.", path.display()));
    let program = env::current_exe().and_then(fs::canonicalize);
    let program = program.map_err(|error| failure(format!("This program cannot be found: {error}.")))?;
    let mut missing = addrs::Dialect::ALL.map(|dialect| folder.join(dialect.program())).to_vec();
    missing.retain(|link| !fs::canonicalize(link).is_ok_and(|target| target == program));
    if let Some(taken) = missing.iter().find(|link| fs::symlink_metadata(link).is_ok()) {
        let cause = format!("{} exists, and is not this program. Remove it, or name another folder.", taken.display());
        return Err(failure(cause).into());
    }
    fs::create_dir_all(folder).map_err(|error| failed_at(folder, error))?;
    for link in &missing {
        sys::disk::link(&program, link).map_err(|error| failed_at(link, error))?;
    }
    let folder = diag::shell_word(std::path::absolute(folder).map_err(|error| failed_at(folder, error))?.display());
    let advice =
        format!("terraform and tofu in that folder run Tuff. To switch one shell:\n  export PATH={folder}:$PATH");
    cx.out.line(diag::printable(&advice));
    Ok(SUCCESS)
}
