//! Between a state and the bytes that are stored, which are sealed if the state is encrypted.

use std::borrow::Cow;

use diag::Diagnostic;
use diag::secrets::Voice;
use encryption::{Cipher, OpenError, Opened, Stamp};
use state::StateFile;

pub(crate) struct Decoded<'a> {
    pub file: StateFile,
    pub plain: Cow<'a, [u8]>,
    /// It would now be stored in another way: with another key, or sealed where it was plain, or the reverse.
    pub is_outdated: bool,
}

pub(crate) fn decode<'a>(cipher: &Cipher, stored: &'a [u8]) -> Result<Decoded<'a>, Diagnostic> {
    if cipher.is_off() {
        // Only a document that is no state is looked at twice.
        let explain = |error| if Stamp::on(stored).is_some() { unopened(&OpenError::NoMethod) } else { error };
        return Ok(Decoded {
            file: StateFile::parse(stored).map_err(explain)?,
            plain: stored.into(),
            is_outdated: false,
        });
    }
    let Opened { plain, stamp, is_outdated } = cipher.open(stored).map_err(|error| unopened(&error))?;
    let file = StateFile::parse(&plain)?;
    if stamp.serial.is_some_and(|it| it != file.serial) || stamp.lineage.is_some_and(|it| it != file.lineage) {
        return Err(Diagnostic::error(UNOPENED).detail(format!(
            "It has been changed: under the cipher it has the serial {} and the lineage {:?}, and outside it has \
             others. Put those back.",
            file.serial, file.lineage
        )));
    }
    Ok(Decoded { file, plain, is_outdated })
}

/// `plain` is the text of `file`.
pub(crate) fn encode(cipher: &Cipher, file: &StateFile, plain: Vec<u8>) -> Result<Vec<u8>, Diagnostic> {
    cipher.seal(plain, Stamp { serial: Some(file.serial), lineage: Some(file.lineage.clone()) })
}

/// A copy of a state as it would now be stored. `None` if it is so already, or if no method reads it.
pub(crate) fn renewed(cipher: &Cipher, stored: &[u8]) -> Result<Option<Vec<u8>>, Diagnostic> {
    let outdated = decode(&cipher.or_plain(), stored).ok().filter(|decoded| decoded.is_outdated);
    outdated.map(|Decoded { file, plain, .. }| encode(cipher, &file, plain.into())).transpose()
}

/// It needs no key.
pub(crate) fn lineage(stored: &[u8]) -> Option<String> {
    Stamp::on(stored).map_or_else(|| StateFile::parse(stored).ok().map(|file| file.lineage), |stamp| stamp.lineage)
}

/// Reads a file that the user hands over. It may be plain whatever the cipher says, as what `state pull` prints is.
pub fn parse_state(cipher: &Cipher, bytes: &[u8]) -> Result<StateFile, Diagnostic> {
    decode(&cipher.or_plain(), bytes).map(|decoded| decoded.file)
}

/// A sealed file that is cut short no longer shows that it is one.
pub(crate) fn may_be_sealed(cipher: &Cipher, bytes: &[u8]) -> bool {
    !bytes.is_empty() && (!cipher.is_off() || Stamp::on(bytes).is_some())
}

/// The file as a backend would store it.
pub fn state_bytes(cipher: &Cipher, file: &StateFile) -> Result<Vec<u8>, Diagnostic> {
    encode(cipher, file, file.to_bytes())
}

const UNOPENED: &str = "Failed to decrypt state";

fn unopened(error: &OpenError) -> Diagnostic {
    let summary = if matches!(error, OpenError::NoMethod) { "Unsupported state file format" } else { UNOPENED };
    Diagnostic::error(summary).detail(error.to_string()).voice(Voice::Relayed)
}
