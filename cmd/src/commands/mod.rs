//! The commands, one to a file, and the table of them.

mod apply;
pub(crate) mod concourse;
mod console;
mod fmt;
mod force_unlock;
mod get;
mod graph;
mod import;
mod init;
mod link;
mod login;
mod logout;
mod metadata;
mod modules;
mod output;
mod plan;
mod providers;
mod providers_lock;
mod providers_mirror;
mod providers_schema;
mod query;
mod refresh;
mod render;
mod show;
mod state;
mod taint;
mod test;
mod unsupported;
mod validate;
mod version;
pub(crate) mod workspace;

use crate::command::Command;

/// In alphabetical order, which help keeps.
#[rustfmt::skip]
static COMMANDS: &[&Command] = &[
    &apply::APPLY,
    &concourse::COMMAND,
    &concourse::CHECK,
    &concourse::IN,
    &concourse::OUT,
    &console::COMMAND,
    &apply::DESTROY,
    &fmt::COMMAND,
    &force_unlock::COMMAND,
    &get::COMMAND,
    &graph::COMMAND,
    &import::COMMAND,
    &init::COMMAND,
    &link::COMMAND,
    &login::COMMAND,
    &logout::COMMAND,
    &metadata::COMMAND,
    &metadata::FUNCTIONS,
    &modules::COMMAND,
    &output::COMMAND,
    &plan::COMMAND,
    &providers::COMMAND,
    &providers_lock::COMMAND,
    &providers_mirror::COMMAND,
    &providers_schema::COMMAND,
    &unsupported::PUSH,
    &query::COMMAND,
    &refresh::COMMAND,
    &render::COMMAND,
    &unsupported::RPCAPI,
    &show::COMMAND,
    &unsupported::STACKS,
    &state::COMMAND,
    &state::identities::COMMAND,
    &state::list::COMMAND,
    &state::mv::COMMAND,
    &state::pull::COMMAND,
    &state::push::COMMAND,
    &state::replace_provider::COMMAND,
    &state::rm::COMMAND,
    &state::show::COMMAND,
    &taint::TAINT,
    &test::COMMAND,
    &taint::UNTAINT,
    &validate::COMMAND,
    &version::COMMAND,
    &workspace::COMMAND,
    &workspace::DELETE,
    &workspace::LIST,
    &workspace::NEW,
    &workspace::SELECT,
    &workspace::SHOW,
];

pub(crate) fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().copied().find(|command| command.name == name)
}

/// Whether any command has this option.
pub(crate) fn takes(option: &str) -> bool {
    COMMANDS.iter().any(|command| command.all_flags().any(|flag| flag.name == option))
}

/// The command that the most leading words name.
pub(crate) fn select(words: &[String]) -> Option<&'static Command> {
    let named = |command: &&Command| {
        let mut words = words.iter();
        command.name.split(' ').all(|part| words.next().is_some_and(|word| word == part))
    };
    COMMANDS.iter().copied().filter(named).max_by_key(|command| command.name.len())
}

/// The listed subcommands of a command, or the top level for an empty name.
pub(crate) fn under(parent: &str) -> impl Iterator<Item = &'static Command> {
    COMMANDS.iter().copied().filter(move |command| {
        !command.synopsis.is_empty() && command.name.rsplit_once(' ').map_or("", |(group, _)| group) == parent
    })
}

pub(crate) fn last_word(command: &Command) -> &'static str {
    command.name.rsplit(' ').next().unwrap_or_default()
}
