//! Characters that belong nowhere in the language.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::encoding::{bad_encoding, invisible};
use crate::token::Kind;

/// A file that is not HCL at all would otherwise give an error for every byte.
const MAX_REPORTS: usize = 100;

impl Parser<'_> {
    pub(super) fn report_strays(&mut self) {
        let mark = self.diags.len();
        let mut seen = FxHashMap::<&str, usize>::default();
        let mut count = |group: &'static str| *seen.entry(group).and_modify(|count| *count += 1).or_insert(1);
        for &token in self.tokens {
            match token.kind {
                _ if self.diags.len() - mark == MAX_REPORTS => return,
                Kind::BadEncoding if count("encoding") == 1 => {
                    let span = self.span_of(token);
                    self.diags.push(bad_encoding().at(&span));
                }
                Kind::QuotedNewline => self.error(
                    "Invalid multi-line string",
                    "A quoted string must end on the line where it starts. Add the missing quote, write \\n for a \
                     line break, or use a heredoc (<<EOT) for text of several lines.",
                    token,
                ),
                Kind::Stray => {
                    let text = self.text_of(token);
                    let worth_telling = match text {
                        "&" | "|" | "^" | "~" => count("bitwise") <= 4,
                        // These come in pairs, of which the opening one is told.
                        "'" => matches!(count("'"), 1),
                        "`" => matches!(count("`"), 1),
                        ";" => count(";") == 1,
                        _ => true,
                    };
                    if worth_telling {
                        let (summary, detail) = describe(text);
                        self.error(summary, detail, token);
                    }
                }
                _ => {}
            }
        }
    }
}

fn describe(character: &str) -> (&'static str, String) {
    let operator = |remedy: &str| ("Unsupported operator", format!("There are no bitwise operators. {remedy}"));
    let invalid = |detail: &str| ("Invalid character", detail.to_owned());
    match character {
        "&" => operator("For a logical \"and\", write &&."),
        "|" => operator("For a logical \"or\", write ||."),
        "~" => operator("For a logical \"not\", write !."),
        "^" => operator("For a power, call pow()."),
        "'" => invalid("Strings are written in double quotes (\"), not single ones."),
        "`" => invalid("Backticks do not make strings. Use double quotes, or a heredoc (<<EOT) for several lines."),
        ";" => invalid("Semicolons separate nothing here. Put each argument on its own line, and commas in lists."),
        "“" | "”" => {
            invalid("This is a typographic quote, as word processors insert. Replace it with a straight \".")
        }
        "$" => invalid("${...} has a meaning only inside a quoted string. Here, write the expression by itself."),
        _ => {
            let character = character.chars().next().unwrap_or_default();
            let code = u32::from(character);
            let visible =
                || format!("The character U+{code:04X} has no meaning here. Remove it, or put it in a string.");
            invalid(&invisible(character).unwrap_or_else(visible))
        }
    }
}
