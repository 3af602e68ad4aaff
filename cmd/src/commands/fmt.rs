//! `terraform fmt`.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process;

use config::FileName;
use diag::{Diagnostic, Diagnostics, PROGRAM};

use crate::command::{Command, Outcome, SUCCESS};
use crate::context::Context;
use crate::flags::{Args, Flag};

/// Besides those of configuration files.
const SUFFIXES: [&str; 5] = [".tfvars", ".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl", ".tfquery.hcl"];
const FAILED: u8 = 2;
const UNTIDY: u8 = 3;

pub(super) static COMMAND: Command = Command {
    name: "fmt",
    synopsis: "Lay out configuration files in the standard style",
    operands: "[FILE | DIR | -]...",
    description: "Rewrites the given files, or those in the given directories, or those in the current one. It takes \
                  .tf, .tofu, .tuff, .tfvars, .tftest.hcl, .tofutest.hcl, .tfmock.hcl and .tfquery.hcl files, and \
                  leaves JSON alone. In a \
                  directory it passes over a NAME.tf that NAME.tuff hides.\n\n\
                  With \"-\", it formats standard input to standard output.",
    flags: &[&[
        Flag::off_switch("list", "Do not name the files that need changes."),
        Flag::off_switch("write", "Do not change any file."),
        Flag::switch("diff", "Show the changes, with the system's diff program."),
        Flag::switch("check", "Change nothing, and exit with status 3 if a file needs changes."),
        Flag::switch("recursive", "Go into subdirectories too."),
    ]],
    plain_usage: true,
    run,
    ..Command::DEFAULT
};

struct Formatter {
    list: bool,
    write: bool,
    diff: bool,
    recursive: bool,
    untidy: bool,
    output: Vec<u8>,
    diags: Diagnostics,
}

fn run(cx: &Context, args: &Args) -> Outcome {
    let check = args.switch("check");
    let piped = args.operands.first().is_some_and(|operand| operand == "-");
    let mut formatter = Formatter {
        list: args.enabled("list") && !piped,
        write: args.enabled("write") && !piped && !check,
        diff: args.switch("diff"),
        recursive: args.switch("recursive"),
        untidy: false,
        output: Vec::new(),
        diags: Diagnostics::new(),
    };
    match &args.operands[..] {
        _ if piped => formatter.standard_input(),
        [] => formatter.directory("."),
        operands => formatter.operands(operands),
    }
    let failed = formatter.diags.has_errors();
    if !check || (formatter.list && !failed) {
        cx.out.bytes(&formatter.output);
    }
    cx.show(&formatter.diags);
    Ok(match (failed, check && formatter.untidy) {
        (true, _) => FAILED,
        (false, true) => UNTIDY,
        (false, false) => SUCCESS,
    })
}

impl Formatter {
    fn standard_input(&mut self) {
        let mut bytes = Vec::new();
        let read = io::stdin().read_to_end(&mut bytes).map_err(|error| failure("read", "<stdin>", &error).into());
        let result = read.and_then(|_| self.format("<stdin>", &bytes));
        self.diags.report(result);
    }

    fn operands(&mut self, operands: &[String]) {
        for operand in operands {
            let path = shown_path(operand);
            match fs::metadata(operand) {
                Err(error) => {
                    return self.diags.push(
                        Diagnostic::error(format!("No file or directory at {path}")).detail(format!("{error}.")),
                    );
                }
                Ok(metadata) if metadata.is_dir() => self.directory(&path),
                Ok(_) if is_formattable(&path) => self.file(&path),
                Ok(_) => self.diags.push(
                    Diagnostic::error("Only .tf, .tfvars, and .tftest.hcl files can be processed with terraform fmt")
                        .detail(format!("To format {path} all the same, pipe it through \"{PROGRAM} fmt -\".")),
                ),
            }
        }
    }

    fn directory(&mut self, directory: &str) {
        let entries = fs::read_dir(directory).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let Some(mut entries) =
            self.diags.report(entries.map_err(|error| failure("read directory", directory, &error)))
        else {
            return;
        };
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = config::clean_path(&format!("{directory}/{name}"));
            match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                _ if name.starts_with('.') => {}
                true if self.recursive => self.directory(&path),
                false if is_formattable(&name) && !is_replaced(&path) => self.file(&path),
                _ => {}
            }
        }
    }

    fn file(&mut self, path: &str) {
        let bytes = fs::read(path).map_err(|error| failure("read file", path, &error).into());
        let result = bytes.and_then(|bytes| self.format(path, &bytes));
        self.diags.report(result);
    }

    fn format(&mut self, path: &str, original: &[u8]) -> Result<(), Diagnostics> {
        let formatted = syntax::format(path, original).inspect_err(|errors| {
            if path.ends_with(".tfvars") {
                errors.iter().filter_map(|error| error.subject.as_ref()).for_each(|subject| subject.file().conceal());
            }
        })?;
        if formatted != original {
            self.untidy = true;
            if self.list {
                self.output.extend(format!("{}\n", diag::printable_line(path)).bytes());
            }
            if self.write {
                overwrite(path, original, &formatted).map_err(|error| failure("write", path, &error))?;
            }
            if self.diff {
                self.output
                    .extend(diff(path, original, &formatted).map_err(|error| failure("run diff for", path, &error))?);
            }
        }
        if !self.list && !self.write && !self.diff {
            self.output.extend(formatted);
        }
        Ok(())
    }
}

fn is_formattable(name: &str) -> bool {
    FileName::parse(name).is_some_and(|name| !name.is_json) || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Whether it is hidden in every dialect.
fn is_replaced(path: &str) -> bool {
    let twin = FileName::parse(path).and_then(FileName::hidden_by);
    twin.is_some_and(|twin| !twin.to_str().and_then(FileName::parse).is_some_and(FileName::is_tofu))
}

fn failure(action: &str, path: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("Failed to {action} {path}")).detail(format!("{error}."))
}

/// The shortest spelling, relative to the current directory.
fn shown_path(path: &str) -> String {
    let path = config::clean_path(path);
    let Some(current) = std::env::current_dir().ok().filter(|_| path.starts_with(['/', '.'])) else { return path };
    let path = config::clean_path(&current.join(path).to_string_lossy());
    let mut ancestors = current.ancestors().enumerate();
    let within = ancestors.find_map(|(up, ancestor)| Some((up, Path::new(&path).strip_prefix(ancestor).ok()?)));
    within.map_or(path.clone(), |(up, rest)| config::clean_path(&format!("{}./{}", "../".repeat(up), rest.display())))
}

/// Writes in place, which keeps links, owner and mode. If the disk is full, the old text goes back into its old room.
fn overwrite(path: &str, original: &[u8], formatted: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let mut write = |bytes: &[u8]| {
        file.rewind()?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)
    };
    write(formatted).or_else(|error| write(original).and(Err(error)))
}

/// Terraform runs the system's `diff` too, and no library cuts its hunks in just the same places.
fn diff(path: &str, original: &[u8], formatted: &[u8]) -> io::Result<Vec<u8>> {
    let (old, new) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
    fs::write(&old, original)?;
    fs::write(&new, formatted)?;
    let output = process::Command::new("diff")
        .args([format!("--label=old/{path}"), format!("--label=new/{path}"), "-u".into()])
        .args([old.path(), new.path()])
        .output()?;
    if output.stdout.is_empty() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(output.stdout)
}
