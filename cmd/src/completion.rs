//! Shell completion by the `complete -C` protocol, and installing it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use diag::PROGRAM;

use crate::commands;
use crate::context::Context;
use crate::flags::{Args, Kind};

const ZSH_SETUP: &str = "autoload -U +X bashcompinit && bashcompinit";

/// What could follow the line that the shell is completing.
pub(crate) fn candidates(line: &str) -> Vec<String> {
    let point = sys::env::text("COMP_POINT").and_then(|point| point.parse().ok()).unwrap_or(usize::MAX);
    let line: String = line.chars().take(point).collect();
    let (before, partial) = line.rsplit_once(' ').unwrap_or((&line, ""));
    let words: Vec<String> =
        before.split_whitespace().skip(1).filter(|word| !word.starts_with('-')).map(String::from).collect();
    let command = commands::select(&words);
    let name = command.map_or("", |command| command.name);
    // The shell treats what follows `=` as a word of its own.
    let partial = match partial.split_once('=') {
        Some((_, value)) => return files(value),
        None => partial,
    };
    let mut found: Vec<String> = match command {
        None if partial.starts_with('-') => ["-chdir=", "-help", "-version"].map(String::from).into(),
        Some(command) if partial.starts_with('-') => {
            let flags = command.all_flags().filter(|flag| !flag.help.is_empty());
            let forms = flags.map(|flag| format!("-{}{}", flag.name, if flag.kind == Kind::Switch { "" } else { "=" }));
            forms.chain(["-help".into(), "-no-color".into()]).collect()
        }
        _ if words.join(" ") == name && commands::under(name).next().is_some() => {
            commands::under(name).map(|command| commands::last_word(command).to_owned()).collect()
        }
        Some(command) if matches!(name, "workspace select" | "workspace delete") => {
            let args = Args::default();
            commands::workspace::names(
                &Context::new(command, PathBuf::new(), Default::default(), &args, false, false),
                &args,
            )
        }
        _ => files(partial),
    };
    found.retain(|candidate| candidate.starts_with(partial));
    found.sort();
    found
}

fn files(partial: &str) -> Vec<String> {
    let folder = &partial[..partial.rfind('/').map_or(0, |slash| slash + 1)];
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let paths = entries.map(|entry| {
        let slash = if entry.path().is_dir() { "/" } else { "" };
        format!("{folder}{}{slash}", entry.file_name().to_string_lossy())
    });
    paths.filter(|path| path.starts_with(partial)).collect()
}

/// Adds the completion line to each shell's start-up file that exists, or removes it.
pub(crate) fn set_installed(installed: bool) -> Result<(), String> {
    let home = sys::env::path("HOME").ok_or("HOME is not set")?;
    let program = env::current_exe().map_err(|error| format!("this program cannot be found: {error}"))?;
    let program = format!("'{}'", program.to_string_lossy().replace('\'', r"'\''"));
    let existing = |names: &[&str]| names.iter().map(|name| home.join(name)).find(|path| path.exists());
    let fish = sys::env::path("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("fish/config.fish");
    let for_fish = format!(
        "function __tuff_complete; env COMP_LINE=(commandline -cp) {program}; end; complete -f -c {PROGRAM} -a '(__tuff_complete)'"
    );
    let shells: [(Option<PathBuf>, &[&str], String); 3] = [
        (existing(&[".bashrc", ".bash_profile", ".profile"]), &[], format!("complete -C {program} {PROGRAM}")),
        (existing(&[".zshrc"]), &[ZSH_SETUP], format!("complete -o nospace -C {program} {PROGRAM}")),
        (fish.exists().then_some(fish), &[], for_fish),
    ];
    let mut changed = false;
    for (path, setup, line) in shells {
        if let Some(path) = path {
            changed |= edit(&path, setup, &line, installed).map_err(|error| format!("{}: {error}", path.display()))?;
        }
    }
    match (changed, installed) {
        (true, _) => Ok(()),
        (false, true) => {
            Err("it is installed already, or there is no .bashrc, .zshrc or config.fish to add it to".into())
        }
        (false, false) => Err("it is not installed".into()),
    }
}

fn edit(path: &Path, setup: &[&str], line: &str, installed: bool) -> io::Result<bool> {
    let mut text = fs::read_to_string(path)?;
    let has = |text: &str, wanted: &str| text.lines().any(|present| present == wanted);
    if has(&text, line) == installed {
        return Ok(false);
    }
    if installed {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        for wanted in setup.iter().chain([&line]) {
            if !has(&text, wanted) {
                text += &format!("{wanted}\n");
            }
        }
    } else {
        text = text.split_inclusive('\n').filter(|present| present.trim_end() != line).collect();
    }
    // A start-up file cut short by a full disk would break the user's shell.
    let permissions = fs::metadata(path)?.permissions();
    sys::disk::replace(path, text.as_bytes(), sys::disk::PRIVATE)?;
    fs::set_permissions(path, permissions)?;
    Ok(true)
}
