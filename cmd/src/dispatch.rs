//! From the command line to an exit status: global options, `TF_CLI_ARGS`, and the choice of command.

use std::path::{Path, PathBuf};
use std::{env, io};

use diag::secrets::{self, Voice};
use diag::{Diagnostic, PROGRAM};
use views::Paint;
use workdir::DialectChoice;

use crate::command::{Command, FAILURE, Failure, SUCCESS};
use crate::context::Context;
use crate::events::{EventFile, Events};
use crate::flags::Args;
use crate::streams::{self, Stream};
use crate::{commands, completion, help, logging, overwrite, shell_words, working_folder};

const NO_COMMAND: u8 = 127;
const STATE_ALIASES: [(&str, &str); 3] = [("ls", "list"), ("move", "mv"), ("remove", "rm")];

pub(crate) fn run() -> u8 {
    logging::start();
    let program = PathBuf::from(env::args_os().next().unwrap_or_default());
    PROGRAM.is_called(&program.file_stem().unwrap_or_default().to_string_lossy());
    let status = dispatch().unwrap_or_else(|problem| {
        Stream::stderr().line(problem);
        FAILURE
    });
    let Some(error) = streams::failure() else { return status };
    if error.kind() != io::ErrorKind::BrokenPipe {
        Stream::stderr().line(format_args!("Error: Failed to write output\n\nSome of the output is lost: {error}."));
    }
    FAILURE
}

fn dispatch() -> Result<u8, String> {
    if let Some(line) = sys::env::text("COMP_LINE") {
        completion::candidates(&line).iter().for_each(|candidate| Stream::stdout().line(candidate));
        return Ok(SUCCESS);
    }
    let mut words = arguments()?;
    let original_dir = env::current_dir().map_err(|error| format!("The current folder cannot be used: {error}"))?;
    let mut global: Vec<String> =
        words.drain(..words.iter().take_while(|word| word.starts_with('-')).count()).collect();
    change_directory(&mut global)?;
    if take(&mut global, &["-v", "-version", "--version"]) | take(&mut words, &["-v", "-version", "--version"]) {
        global.append(&mut words);
        words = global.drain(..).filter(|word| word.starts_with('-')).collect();
        words.insert(0, "version".into());
    }
    let wants_help = take(&mut global, &["-h", "-help", "--help"]) | take(&mut words, &["-h", "-help", "--help"]);
    if let Some(old_name) = words.first_mut().filter(|word| *word == "env") {
        Stream::stderr()
            .line("Warning: the \"terraform env\" family of commands is deprecated.\n\nUse \"workspace\".\n");
        *old_name = "workspace".into();
    }
    if let [group, name, ..] = &mut words[..]
        && let Some((_, meant)) = STATE_ALIASES.iter().find(|(alias, _)| group == "state" && name == alias)
    {
        *name = (*meant).into();
    }
    let Some(first) = words.first().filter(|word| !word.is_empty()) else { return without_command(global, wants_help) };
    let command = commands::select(&words).ok_or_else(|| unknown_command(first))?;
    if wants_help {
        Stream::stdout().bytes(help::of(command));
        return Ok(SUCCESS);
    }
    if let Some(flag) = global.first() {
        return Err(format!("Invalid flags before the subcommand: {flag} must come after {:?}.", command.name));
    }
    let mut all = environment_arguments(command)?;
    all.extend(words.drain(command.name.split(' ').count()..));
    Ok(execute(command, all, original_dir))
}

fn arguments() -> Result<Vec<String>, String> {
    let mut words = env::args_os();
    let implied = commands::concourse::implied_by(words.next().unwrap_or_default().as_ref());
    let words = implied.into_iter().map(Ok).chain(words.map(|word| word.into_string()));
    words.collect::<Result<_, _>>().map_err(|word| format!("The argument {word:?} is not valid UTF-8."))
}

/// Removes each of these words that stands before `--`, and says whether there was one.
fn take(words: &mut Vec<String>, wanted: &[&str]) -> bool {
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.extract_if(..end, |word| wanted.contains(&word.as_str())).count() > 0
}

fn change_directory(global: &mut Vec<String>) -> Result<(), String> {
    let given = global.extract_if(.., |word| word == "-chdir" || word.starts_with("-chdir=")).last();
    let Some(option) = given else { return Ok(()) };
    let folder = option.strip_prefix("-chdir=").filter(|folder| !folder.is_empty());
    let folder = folder.ok_or("Invalid -chdir option: give the folder after an equals sign, as in -chdir=example")?;
    env::set_current_dir(folder).map_err(|error| format!("Error handling -chdir option: {folder}: {error}"))
}

fn without_command(mut global: Vec<String>, wants_help: bool) -> Result<u8, String> {
    let install = take(&mut global, &["-install-autocomplete", "--install-autocomplete"]);
    if install || take(&mut global, &["-uninstall-autocomplete", "--uninstall-autocomplete"]) {
        completion::set_installed(install).map_err(|problem| format!("Completion was not changed: {problem}."))?;
        return Ok(SUCCESS);
    }
    Stream::stdout().bytes(help::overview());
    Ok(if wants_help { SUCCESS } else { NO_COMMAND })
}

fn unknown_command(name: &str) -> String {
    let hint = diag::did_you_mean(name, commands::under("").map(|command| command.name));
    format!("Terraform has no command named {name:?}.{hint}\n\nFor a list of the commands, run:\n  {PROGRAM} -help\n")
}

/// The command's own variable comes first, so that the general one overrides it, and the command line both.
fn environment_arguments(command: &Command) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    for name in [format!("TF_CLI_ARGS_{}", command.name.replace([' ', '-'], "_")), "TF_CLI_ARGS".into()] {
        let split = shell_words::split(&sys::env::text(&name).unwrap_or_default());
        words.extend(split.map_err(|problem| format!("Error parsing extra CLI args from {name}: {problem}."))?);
    }
    Ok(words)
}

fn execute(command: &Command, mut words: Vec<String>, original_dir: PathBuf) -> u8 {
    // Terraform takes these two wherever they stand, even after an operand.
    let color = !take(&mut words, &["-no-color", "--no-color"]) && sys::env::text("NO_COLOR").is_none();
    let compact_warnings = take(&mut words, &["-compact-warnings", "--compact-warnings"]);
    let (args, parsed) = Args::parse(&command.all_flags().collect::<Vec<_>>(), words);
    let choice = DialectChoice::make(Some(PROGRAM.name()), Path::new(""), &working_folder::data_dir());
    let mut context =
        Context::new(command, original_dir, choice.clone().unwrap_or_default(), &args, color, compact_warnings);
    if args.text("out").is_some_and(streams::names_stdout) {
        streams::divert_stdout();
    }
    let checked = choice.map_err(Failure::from).and_then(|_| check_usage(command, &args, parsed));
    let checked = checked.and_then(|()| Ok(overwrite::check(&context, command, &args)?));
    let (file, checked) = match checked.and_then(|()| Ok(args.text("json-into").map(EventFile::create).transpose()?)) {
        Ok(file) => (file, Ok(())),
        Err(failure) => (None, Err(failure)),
    };
    if command.streams_events && (context.json || file.is_some()) {
        context.start_events(Events::start(context.json.then_some(context.out), file, context.dialect()));
    }
    tracing::info!("running {:?}", command.name);
    let outcome = checked.and_then(|()| (command.run)(&context, &args));
    logging::flush();
    if !matches!(outcome, Err(Failure::Diagnostics(_))) {
        context.show(&[]);
    }
    match outcome.and_then(|status| Ok(context.check_events().map(|()| status)?)) {
        Ok(status) => return status,
        Err(Failure::Diagnostics(diags)) => context.show(&diags),
        Err(Failure::Plain(message)) => {
            context.err.line(context.paint(Paint::Red, secrets::hide(&message, Voice::Own)))
        }
        Err(Failure::Usage(message)) if message.is_empty() => context.err.bytes(help::of(command)),
        Err(Failure::Usage(message)) => context.err.text(&format!("{message}\n\n{}", help::of(command))),
        Err(Failure::Reported) => {}
    }
    FAILURE
}

fn check_usage(command: &Command, args: &Args, parsed: Result<(), String>) -> Result<(), Failure> {
    let Command { name, operands, arity, .. } = command;
    let mut mistakes: Vec<_> =
        parsed.err().map(|problem| ("Failed to parse command-line flags", problem)).into_iter().collect();
    let expected = if operands.is_empty() { "no arguments" } else { operands };
    let expected = format!("After its options, {name:?} takes {expected}.");
    if args.operands.len() < arity.least {
        mistakes.push((arity.too_few, expected));
    } else if args.operands.len() > arity.most {
        mistakes
            .push((arity.too_many, format!("{expected} To work in another folder, use -chdir before the command.")));
    }
    let diagnostic = |(summary, detail): &(&str, String)| {
        Diagnostic::error(*summary).detail(format!("{detail}\n\nFor help, run:\n  {PROGRAM} {name} -help"))
    };
    match mistakes.first() {
        None => Ok(()),
        Some((summary, detail)) if command.plain_usage => Err(Failure::Usage(format!("{summary}: {detail}"))),
        Some(_) => Err(Failure::Diagnostics(mistakes.iter().map(diagnostic).collect())),
    }
}
