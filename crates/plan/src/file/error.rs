//! Why a plan cannot be read or written.

use std::fmt::Display;
use std::io;

/// Each message gives the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("It could not be read: {0}.")]
    Io(#[from] io::Error),
    #[error("It is empty. If it comes through a pipe, the command that should have written it has probably failed.")]
    Empty,
    #[error("It is still encrypted, by {0}. Decrypt it on the way in, as in: decrypt <plan.enc | terraform apply -")]
    Encrypted(&'static str),
    #[error("It is JSON, such as a state or the output of \"show -json\". Only what \"plan -out\" writes is a plan.")]
    Json,
    #[error(
        "It does not begin as a plan does. It may be some other file, still be encrypted or encoded, or have been \
         decrypted with the wrong key."
    )]
    Unrecognized,
    #[error(
        "It was saved by Terraform or OpenTofu, whose plans Tuff cannot read. Apply it with the program that made it, \
         or plan again with Tuff."
    )]
    Foreign,
    #[error("It is cut short: it ends after {0} bytes. Fetch it again, or make a new plan.")]
    Truncated(usize),
    #[error("It has been altered or damaged: its checksum does not match. Fetch it again, or make a new plan.")]
    Altered,
    #[error("It is too large: a plan may have 1 GiB, and 4 GiB when unpacked. Split the configuration.")]
    TooLarge,
    #[error("Its format has version {version}, written by Tuff {written_by}. Use that release, or make a new plan.")]
    Version { version: u64, written_by: String },
    #[error("Its contents are not valid: {0}. Make a new plan.")]
    Malformed(String),
    #[error("It could not be encoded: {0}.")]
    Unwritable(String),
}

impl FileError {
    pub(super) fn malformed(cause: impl Display) -> Self {
        Self::Malformed(cause.to_string())
    }

    pub(super) fn unwritable(cause: impl Display) -> Self {
        Self::Unwritable(cause.to_string())
    }
}
