//! How one kind of thing is stored: the method that writes it, and those that may read it.

use std::borrow::Cow;
use std::sync::Arc;

use diag::Diagnostic;
use diag::secrets::Voice;

use crate::Stamp;
use crate::envelope::Envelope;
use crate::method::Method;

/// Cheap to clone. The default writes and reads plain text alone.
#[derive(Clone)]
pub struct Cipher {
    /// The method and then its fallbacks, without `unencrypted`.
    methods: Vec<Arc<Method>>,
    writes_plain: bool,
    reads_plain: bool,
}

impl Default for Cipher {
    fn default() -> Self {
        Self::new(vec![None])
    }
}

pub struct Opened<'a> {
    pub plain: Cow<'a, [u8]>,
    pub stamp: Stamp,
    /// A fallback has read it, so it would be written in another way.
    pub is_outdated: bool,
}

/// Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(
        "It is encrypted, and no method is set up to read it. Name the one that wrote it in the encryption block, or \
         in TF_ENCRYPTION."
    )]
    NoMethod,
    #[error(
        "It is not encrypted, so anyone may have written it. To take it in, declare method \"unencrypted\" \"old\" {{}} \
         and add fallback {{ method = method.unencrypted.old }} until it has been written again."
    )]
    Plain,
    #[error("It is cut short or damaged, at line {line}, column {column}. Get a whole copy.")]
    Damaged { line: usize, column: usize },
    #[error("Its encryption has the version {0:?}, which this release does not read.")]
    Version(String),
    #[error(
        "No method can decrypt it:\n{}\n\nIf the key has changed, keep the earlier method as a fallback until it has \
         been written again.",
        .0.iter().map(|cause| format!("  - {cause}")).collect::<Vec<_>>().join("\n"),
    )]
    Refused(Vec<String>),
}

impl Cipher {
    /// The method and then its fallbacks, with `None` for `unencrypted`.
    pub(crate) fn new(methods: Vec<Option<Arc<Method>>>) -> Self {
        Self {
            writes_plain: methods.first().is_none_or(Option::is_none),
            reads_plain: methods.iter().any(Option::is_none),
            methods: methods.into_iter().flatten().collect(),
        }
    }

    /// The same for a file that the user hands over, which need not be sealed.
    #[must_use]
    pub fn or_plain(&self) -> Self {
        Self { reads_plain: true, ..self.clone() }
    }

    /// Whether it has no method but `unencrypted`.
    pub fn is_off(&self) -> bool {
        self.methods.is_empty()
    }

    pub fn seals(&self) -> bool {
        !self.writes_plain
    }

    /// Fails unless what is not sealed may be read.
    pub fn admit_plain(&self) -> Result<(), OpenError> {
        if self.reads_plain { Ok(()) } else { Err(OpenError::Plain) }
    }

    /// The bytes to store.
    pub fn seal(&self, plain: Vec<u8>, stamp: Stamp) -> Result<Vec<u8>, Diagnostic> {
        let Some(method) = self.methods.first().filter(|_| self.seals()) else { return Ok(plain) };
        let (meta, data) = method.encrypt(plain)?;
        Ok(Envelope::wrap(stamp, meta, data))
    }

    /// Another program or a service may give a key and never give it back.
    pub(crate) fn check_opens(&self, sealed: &[u8], plain: &[u8]) -> Result<(), Diagnostic> {
        if self.methods.first().is_none_or(|method| method.is_self_contained()) {
            return Ok(());
        }
        let cause = match self.open(sealed) {
            Ok(opened) if *opened.plain == *plain => return Ok(()),
            Ok(_) => "Decrypting gave other bytes than were encrypted.".into(),
            Err(OpenError::Refused(causes)) => causes.join("\n"),
            Err(error) => error.to_string(),
        };
        Err(Diagnostic::error("What is encrypted could not be read back")
            .detail(format!("A trial failed, so nothing has been written.\n\n{cause}"))
            .voice(Voice::Relayed))
    }

    pub fn open<'a>(&self, stored: &'a [u8]) -> Result<Opened<'a>, OpenError> {
        let envelope = match Envelope::find(stored)? {
            Some(_) if self.is_off() => return Err(OpenError::NoMethod),
            Some(envelope) => envelope,
            None => {
                self.admit_plain()?;
                return Ok(Opened { plain: stored.into(), stamp: Stamp::default(), is_outdated: self.seals() });
            }
        };
        let mut causes = Vec::new();
        for method in &self.methods {
            match method.decrypt(&envelope.meta, &envelope.encrypted_data.0) {
                Ok(plain) => {
                    let is_outdated = self.writes_plain || !causes.is_empty();
                    return Ok(Opened { plain: plain.into(), stamp: envelope.stamp(), is_outdated });
                }
                Err(cause) => causes.push(format!("{}: {cause}", method.address)),
            }
        }
        Err(OpenError::Refused(causes))
    }
}
