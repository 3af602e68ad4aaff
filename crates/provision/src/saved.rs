//! Keys and scripts as people save and paste them.

use std::borrow::Cow;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The lines of a key or a certificate that are not blank, each with single spaces between its words.
pub(crate) fn key_lines(text: &str) -> impl Iterator<Item = String> {
    let words = |line: &str| {
        let words = line.split(|c: char| c.is_whitespace() || c == BYTE_ORDER_MARK).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(" ")
    };
    text.split(['\r', '\n']).map(words).filter(|line| !line.is_empty())
}

/// A script file as a Unix host can run it. Its first line tells how lines end; any other carriage return is data, and
/// so is whatever is not text, such as an archive behind an installer.
pub(crate) fn unix_script(file: &[u8]) -> Vec<u8> {
    let text = sys::disk::decode_text(file);
    let bytes = text.as_deref().map_or(file, str::as_bytes);
    let ending: &[u8] = match bytes.iter().position(|byte| *byte == b'\n') {
        Some(end) if bytes[..end].ends_with(b"\r") => b"\r\n",
        Some(_) => return bytes.to_vec(),
        None => b"\r",
    };
    let mut script = Vec::with_capacity(bytes.len());
    for byte in bytes {
        script.push(*byte);
        if script.ends_with(ending) {
            script.splice(script.len() - ending.len().., *b"\n");
        }
    }
    script
}

/// A command as a Unix shell can run it. One whose every line ends in CRLF, the last included, is a heredoc or a file
/// that was saved that way. In any other, a carriage return is data.
pub(crate) fn unix_command(command: &str) -> Cow<'_, str> {
    let command = command.trim_start_matches(BYTE_ORDER_MARK);
    if command.split_inclusive('\n').all(|line| line.ends_with("\r\n")) {
        command.replace("\r\n", "\n").into()
    } else {
        command.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_line_endings_and_marks_are_changed() {
        for saved in [&b"a\r\nb\n"[..], b"a\rb\r", b"\xef\xbb\xbfa\nb\n", b"\xff\xfea\0\r\0\n\0b\0\r\0\n\0"] {
            assert_eq!(unix_script(saved), b"a\nb\n");
        }
        assert_eq!(unix_script(b"# \xe9\r\nb\r\n"), b"# \xe9\nb\n");
        assert_eq!(unix_script(b"a\n\xff\r\n"), b"a\n\xff\r\n");
        assert_eq!(unix_command("\u{feff}a\r\nb\r\n"), "a\nb\n");
        for command in ["printf 'a\r\nb'", "cat <<E\na\r\nE\n"] {
            assert_eq!(unix_command(command), command);
        }
    }
}
