//! The console at a terminal, with line editing, completion and history.

use diag::{Diagnostics, SourceFile};
use lang::Scope;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Editor};

use super::completion::Completion;
use crate::command::{Failure, Outcome, SUCCESS};
use crate::context::Context;

/// The history lasts for the session only, since what is typed here can be a secret.
pub(super) fn run(cx: &Context, module: &config::Module, scope: &dyn Scope) -> Outcome {
    let failure = |error: ReadlineError| Failure::Plain(format!("The terminal cannot be used: {error}"));
    let settings = Config::builder().completion_type(CompletionType::List).build();
    let mut editor = Editor::<_, DefaultHistory>::with_config(settings).map_err(failure)?;
    editor.set_helper(Some(Completion::new(module, scope)));
    let mut entry = String::new();
    while !crate::signals::interrupted() {
        let input = match editor.readline(if entry.is_empty() { "> " } else { ": " }) {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => {
                entry.clear();
                continue;
            }
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(failure(error)),
        };
        // A terminal that marks what is pasted gives many lines at once. A blank one among them gives nothing up.
        let gives_up = input.is_empty();
        for line in input.trim_start_matches('\u{feff}').split('\n') {
            // A heredoc ends only with its last line break.
            entry.extend([line, "\n"]);
            if !gives_up && is_unfinished(&entry) {
                continue;
            }
            editor.add_history_entry(entry.trim_end()).map_err(failure)?;
            match super::answer(&std::mem::take(&mut entry), scope) {
                Ok(None) => return Ok(SUCCESS),
                Ok(Some(text)) if text.is_empty() => {}
                Ok(Some(text)) => cx.out.line(text),
                Err(diags) => cx.show(&diags),
            }
        }
    }
    Ok(SUCCESS)
}

/// Whether a bracket or a heredoc is still open.
fn is_unfinished(entry: &str) -> bool {
    let brackets = |set: [char; 3]| entry.matches(set).count();
    let may_be_open = brackets(['(', '[', '{']) > brackets([')', ']', '}']) || entry.contains("<<");
    let mut diags = Diagnostics::new();
    syntax::parse_expression(&SourceFile::new("", entry), &mut diags);
    may_be_open && diags.has_errors()
}

#[cfg(test)]
mod tests {
    use super::is_unfinished;

    #[test]
    fn an_entry_goes_on_until_it_is_closed() {
        for entry in ["[", "merge({\n  a = 1\n}", "<<E\ntext", "[for x in y :"] {
            assert!(is_unfinished(&format!("{entry}\n")), "{entry:?}");
        }
        for entry in ["[1]", "\"(\"", "1 +", "<<E\ntext\nE", "1 # ("] {
            assert!(!is_unfinished(&format!("{entry}\n")), "{entry:?}");
        }
    }
}
