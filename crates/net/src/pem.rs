//! Keys and certificates as they come out of editors, YAML and variables.

/// The text with no byte order mark, and with a line feed after each line. OpenSSH takes nothing else.
pub fn tidy_pem(text: &str) -> String {
    text.replace('\u{feff}', "").replace("\r\n", "\n").replace('\r', "\n").trim().to_owned() + "\n"
}
