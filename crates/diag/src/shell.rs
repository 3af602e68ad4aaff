//! Words for the commands that messages suggest.

use std::fmt::{Display, Write};

use crate::printable::is_control;

/// The text as one word that a shell passes on unchanged. Put the command on an indented line, which is never wrapped.
pub fn shell_word(text: impl Display) -> String {
    let text = text.to_string();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.,/:@=".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text;
    }
    if !text.contains(is_control) {
        return format!("'{}'", text.replace('\'', r"'\''"));
    }
    // Only this form can spell what must not be printed.
    let mut word = String::from("$'");
    for character in text.chars() {
        if is_control(character) || matches!(character, '\'' | '\\') {
            character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(word, "\\{byte:03o}"));
        } else {
            word.push(character);
        }
    }
    word + "'"
}
