//! The terraform command of Tuff, a Terraform engine.

mod address;
mod cli_config;
mod command;
mod commands;
mod completion;
mod context;
mod dispatch;
mod events;
mod flags;
mod help;
mod installation;
mod logging;
mod operation;
mod overwrite;
mod prompt;
mod shell_words;
mod signals;
mod streams;
mod test_suite;
mod tree;
mod working_folder;

use std::{panic, process, thread};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TUFF_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Terraform's status for a crash. Some clients take Rust's usual 101 for success.
const CRASHED: u8 = 11;

fn main() {
    panic::set_hook(Box::new(report_crash));
    let run = || process::exit(dispatch::run().into());
    match thread::Builder::new().name("command".into()).stack_size(engine::STACK_SIZE).spawn(run) {
        Ok(command) => drop(command.join()),
        Err(error) => streams::Stream::stderr().line(format_args!("Tuff could not start a thread: {error}")),
    }
    process::exit(CRASHED.into());
}

/// Ends the process whichever thread panicked, since the others may be waiting for that one. As after a kill, the
/// janitor removes temporary directories, and the next run recovers state from the journal.
fn report_crash(panic: &panic::PanicHookInfo<'_>) {
    streams::Stream::stderr().line(format_args!(
        "\nTuff {TUFF_VERSION} crashed. This is a bug in Tuff, not a mistake in your configuration; please report \
         it with the command that you ran and the text below.\n\n{panic}\n\n{}",
        std::backtrace::Backtrace::force_capture(),
    ));
    provider::PluginLauncher::kill_all();
    process::exit(CRASHED.into());
}
