//! Help, drawn from the commands' declarations.

use diag::PROGRAM;

use crate::command::Command;
use crate::commands;
use crate::flags::{self, Flag};

const WIDTH: usize = 78;
const MAIN_COMMANDS: [&str; 5] = ["init", "validate", "plan", "apply", "destroy"];
const NO_COLOR: Flag = Flag::switch("no-color", "Print no colour codes.");

pub(crate) fn overview() -> String {
    let main = MAIN_COMMANDS.into_iter().filter_map(commands::find);
    let others = commands::under("").filter(|command| !MAIN_COMMANDS.contains(&command.name));
    let global = [
        ("-chdir=DIR", "Work in this folder instead of the current one."),
        ("-help", "Show this help, or a command's own."),
        ("-version", "The same as the \"version\" command."),
        ("-install-autocomplete", "Set up completion for bash, zsh and fish."),
        ("-uninstall-autocomplete", "Remove that again."),
    ];
    format!(
        "Usage: {PROGRAM} [global options] <subcommand> [args]\n\nThis is Tuff, an engine for Terraform \
         configurations, providers and state.\n\nMain commands:\n{}\nAll other commands:\n{}\nGlobal options, which \
         go before the subcommand:\n{}",
        command_table(main),
        command_table(others),
        table(global.into_iter().map(|(name, help)| (name.to_owned(), help)).collect()),
    )
}

pub(crate) fn of(command: &Command) -> String {
    let subcommands = command_table(commands::under(command.name));
    let is_group = !subcommands.is_empty() && command.flags.is_empty();
    let arguments = if is_group { "<subcommand> [options] [args]" } else { "[options]" };
    let usage = format!("Usage: {PROGRAM} [global options] {} {arguments} {}", command.name, command.operands);
    let mut text = format!("{}\n", usage.trim_end());
    for paragraph in command.description.split("\n\n") {
        text += &format!("\n  {}\n", wrap(paragraph, 2));
    }
    if !is_group {
        let mut flags: Vec<_> = command.all_flags().chain([&NO_COLOR]).filter(|flag| !flag.help.is_empty()).collect();
        flags.retain(|flag| command.narrates || flags::DIAGNOSTICS.iter().all(|common| common.name != flag.name));
        flags.sort_by_key(|flag| flag.name);
        flags.dedup_by_key(|flag| flag.name);
        text += &format!("\nOptions:\n{}", table(flags.into_iter().map(|flag| (form(flag), flag.help)).collect()));
    }
    if !subcommands.is_empty() {
        text += &format!("\nSubcommands:\n{subcommands}");
    }
    text
}

fn form(flag: &Flag) -> String {
    match flag.placeholder {
        "" => format!("-{}", flag.name),
        pair if pair.contains('=') => format!("-{} '{pair}'", flag.name),
        value => format!("-{}={value}", flag.name),
    }
}

fn command_table(commands: impl Iterator<Item = &'static Command>) -> String {
    table(commands.map(|command| (commands::last_word(command).to_owned(), command.synopsis)).collect())
}

fn table(rows: Vec<(String, &str)>) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or_default();
    rows.iter().map(|(name, text)| format!("  {name:width$}  {}\n", wrap(text, width + 4))).collect()
}

/// Fills lines that start at this column.
fn wrap(text: &str, indent: usize) -> String {
    textwrap::wrap(text.trim_start(), views::whole_words(WIDTH - indent)).join(&format!("\n{:indent$}", ""))
}
