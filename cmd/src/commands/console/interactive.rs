//! The console at a terminal, with line editing and history.

use diag::{Diagnostics, SourceFile};
use lang::Scope;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::command::{Failure, Outcome, SUCCESS};
use crate::context::Context;

/// The history lasts for the session only, since what is typed here can be a secret.
pub(super) fn run(cx: &Context, scope: &dyn Scope) -> Outcome {
    let failure = |error: ReadlineError| Failure::Plain(format!("The terminal cannot be used: {error}"));
    let mut editor = DefaultEditor::new().map_err(failure)?;
    let mut entry = String::new();
    while !crate::signals::interrupted() {
        let line = match editor.readline(if entry.is_empty() { "> " } else { ": " }) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => {
                entry.clear();
                continue;
            }
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(failure(error)),
        };
        entry.push_str(&line);
        if is_unfinished(&entry) {
            entry.push('\n');
            continue;
        }
        editor.add_history_entry(&entry).map_err(failure)?;
        // A heredoc ends only with its last line break.
        match super::answer(&(std::mem::take(&mut entry) + "\n"), scope) {
            Ok(None) => break,
            Ok(Some(text)) if text.is_empty() => {}
            Ok(Some(text)) => cx.out.line(text),
            Err(diags) => cx.show(&diags),
        }
    }
    Ok(SUCCESS)
}

/// Whether a bracket or a heredoc is still open. A blank line ends the entry regardless.
fn is_unfinished(entry: &str) -> bool {
    let brackets = |set: [char; 3]| entry.matches(set).count();
    let may_be_open = brackets(['(', '[', '{']) > brackets([')', ']', '}']) || entry.contains("<<");
    let mut diags = Diagnostics::new();
    syntax::parse_expression(&SourceFile::new("", format!("{entry}\n")), &mut diags);
    may_be_open && diags.has_errors() && !entry.ends_with('\n')
}

#[cfg(test)]
mod tests {
    use super::is_unfinished;

    #[test]
    fn an_entry_goes_on_until_it_is_closed_or_a_line_is_blank() {
        for entry in ["[", "merge({\n  a = 1\n}", "<<E\ntext", "[for x in y :"] {
            assert!(is_unfinished(entry), "{entry:?}");
        }
        for entry in ["[1]", "\"(\"", "1 +", "<<E\ntext\nE", "[1, +\n", "1 # ("] {
            assert!(!is_unfinished(entry), "{entry:?}");
        }
    }
}
