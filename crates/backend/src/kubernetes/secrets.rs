//! A state as one gzip stream, which starts in the Secret `NAME` and goes on in `NAME-part-1` and so on.
//!
//! Several Secrets cannot be written at once, and Terraform looks for the parts under those names alone. So a write
//!
//! 1. puts the new parts in drafts, which are named after the new head and which Terraform does not see;
//! 2. replaces the head, `NAME`, if nobody else has: from here on the new state is the stored one;
//! 3. copies the drafts over the parts, and removes what is left over.
//!
//! A reader whose parts do not fit the head takes the drafts, and the next run with the lock does step 3.

use std::cmp::Reverse;
use std::io::{Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::objects::{Metadata, Object, Objects};
use super::{IS_STATE, SUFFIX, WORKSPACE};
use crate::driver::{Error, Result};
use crate::seen::{Versioned, Written};

const KEY: &str = "tfstate";
const LARGEST_SECRET: usize = 1 << 20;
/// A reader without the lock may meet a write, and a write its own lost answer.
const TRIES: usize = 3;

pub(super) struct Secrets {
    secrets: Objects,
    /// That of a new head.
    metadata: Metadata,
    unfinished: Mutex<Option<Unfinished>>,
}

/// The stored state, while step 3 is still to be done.
struct Unfinished {
    head: Vec<u8>,
    parts: Vec<Vec<u8>>,
}

impl Secrets {
    pub(super) fn new(secrets: Objects, mut metadata: Metadata) -> Self {
        metadata.annotations.insert("encoding".into(), "gzip".into());
        Self { secrets, metadata, unfinished: Mutex::new(None) }
    }

    pub(super) fn location(&self) -> String {
        format!("{}/{}", net::shown(&self.secrets.url), self.metadata.name)
    }

    /// Step 3, if the last read or write has left it to do.
    ///
    /// A run without the lock may have stored a newer state meanwhile. So only versions are replaced that were listed
    /// while the head was still this run's.
    pub(super) fn finish(&self) -> Result<()> {
        let mut unfinished = self.unfinished.lock();
        let Some(Unfinished { head, parts }) = &*unfinished else { return Ok(()) };
        for _ in 0..TRIES {
            let mut spare = self.others()?;
            let is_due = !(parts.is_empty() && spare.is_empty())
                && self.head()?.map(|now| contents(&now)).transpose()?.as_ref() == Some(head);
            if is_due {
                let mut are_stored = true;
                for (number, part) in (1..).zip(parts) {
                    let name = self.part(number);
                    let old = spare.extract_if(.., |old| old.name == name).next();
                    let metadata = Metadata {
                        name,
                        resource_version: old.and_then(|old| old.resource_version),
                        ..self.metadata.clone()
                    };
                    are_stored = are_stored && self.secrets.put(&secret(metadata, part))?.is_some();
                }
                if !are_stored {
                    continue;
                }
                spare.iter().try_for_each(|secret| self.secrets.delete(secret))?;
            }
            *unfinished = None;
            return Ok(());
        }
        Err(Error::Failed(format!("The parts of the Secret {} keep changing.", self.metadata.name)))
    }

    pub(super) fn delete(&self) -> Result<()> {
        let others = self.others()?;
        self.head()?.map_or(Ok(()), |head| self.secrets.delete(&head.metadata))?;
        if self.head()?.is_some() {
            return Err(Error::Refused(format!("Another run has just written the Secret {}.", self.metadata.name)));
        }
        others.iter().try_for_each(|secret| self.secrets.delete(secret))
    }

    /// The parts and the drafts. The last part comes first, to go first: Terraform counts them and then asks for each.
    fn others(&self) -> Result<Vec<Metadata>> {
        let selector = [SUFFIX, WORKSPACE].map(|label| format!("{label}={}", self.metadata.labels[label])).join(",");
        let prefixes = ["part", "draft"].map(|kind| format!("{}-{kind}-", self.metadata.name));
        let mut others = self.secrets.list(&selector)?;
        others.retain(|secret| prefixes.iter().any(|prefix| secret.name.starts_with(prefix)));
        others.sort_by_key(|secret| Reverse((secret.name.len(), secret.name.clone())));
        Ok(others)
    }

    fn part(&self, number: usize) -> String {
        format!("{}-part-{number}", self.metadata.name)
    }

    fn draft(&self, head: &[u8], number: usize) -> String {
        format!("{}-draft-{}-{number}", self.metadata.name, hex::encode(&Sha256::digest(head)[..6]))
    }

    /// The workspace `a-b` with the suffix `c` has the same name as `a` with `b-c`.
    fn head(&self) -> Result<Option<Object>> {
        let Some(head) = self.secrets.get(&self.metadata.name)? else { return Ok(None) };
        match head.metadata.labels.get(WORKSPACE).filter(|theirs| **theirs != self.metadata.labels[WORKSPACE]) {
            Some(theirs) => Err(Error::Refused(format!(
                "The Secret {} holds the workspace {theirs:?} of another secret_suffix. Use another name.",
                self.metadata.name
            ))),
            None => Ok(Some(head)),
        }
    }

    /// The Secrets of a series, up to the first that is missing.
    fn series(&self, name: impl Fn(usize) -> String) -> Result<Vec<Vec<u8>>> {
        let found = (1..).map_while(|number| self.secrets.get(&name(number)).transpose());
        found.map(|secret| contents(&secret?)).collect()
    }

    fn overwrite(&self, mut metadata: Metadata, contents: &[u8]) -> Result<()> {
        for _ in 0..TRIES {
            if self.secrets.put(&secret(metadata.clone(), contents))?.is_some() {
                return Ok(());
            }
            metadata.resource_version = self.secrets.get(&metadata.name)?.and_then(|old| old.metadata.resource_version);
        }
        Err(Error::Failed(format!("The Secret {} keeps changing.", metadata.name)))
    }
}

impl Versioned for Secrets {
    /// The head's.
    type Version = Option<Metadata>;

    fn read(&self) -> Result<(Vec<u8>, Option<Metadata>)> {
        *self.unfinished.lock() = None;
        for _ in 0..TRIES {
            let Some(secret) = self.head()? else { return Ok((Vec::new(), None)) };
            let head = contents(&secret)?;
            let mut document = if head.is_empty() { Some(Vec::new()) } else { inflate(&head, &[]) };
            if document.is_none() {
                document = inflate(&head, &self.series(|number| self.part(number))?);
            }
            if document.is_none() {
                let drafts = self.series(|number| self.draft(&head, number))?;
                document = inflate(&head, &drafts)
                    .inspect(|_| *self.unfinished.lock() = Some(Unfinished { head: head.clone(), parts: drafts }));
            }
            if let Some(document) = document {
                return Ok((document, Some(secret.metadata)));
            }
        }
        let name = &self.metadata.name;
        Err(Error::Refused(format!(
            "The Secret {name} and its parts do not make one gzip stream. Restore them from a backup."
        )))
    }

    fn write(&self, value: &[u8], over: &Option<Metadata>) -> Result<Written<Option<Metadata>>> {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Compression::default());
        let stream = encoder.write_all(value).and_then(|()| encoder.finish());
        let stream = stream.map_err(|error| Error::caused("compressing the state", &error))?;
        let (head, rest) = stream.split_at(stream.len().min(LARGEST_SECRET));
        for (number, part) in (1..).zip(rest.chunks(LARGEST_SECRET)) {
            let mut draft = Metadata { name: self.draft(head, number), ..self.metadata.clone() };
            draft.labels.remove(IS_STATE);
            self.overwrite(draft, part)?;
        }
        let mut metadata = over.clone().unwrap_or_else(|| self.metadata.clone());
        metadata.labels.extend(self.metadata.labels.clone());
        let Some(stored) = self.secrets.put(&secret(metadata, head))? else { return Ok(Written::Refused) };
        *self.unfinished.lock() =
            Some(Unfinished { head: head.into(), parts: rest.chunks(LARGEST_SECRET).map(Vec::from).collect() });
        Ok(Written::Stored(Some(Some(stored))))
    }
}

fn secret(metadata: Metadata, contents: &[u8]) -> Object {
    Object { metadata, data: [(KEY.into(), BASE64_STANDARD.encode(contents))].into(), ..Object::default() }
}

fn contents(secret: &Object) -> Result<Vec<u8>> {
    let decoded = BASE64_STANDARD.decode(secret.data.get(KEY).map_or("", String::as_str));
    decoded.map_err(|error| Error::caused(format!("reading the Secret {}", secret.metadata.name), &error))
}

/// `None` unless the stream is whole, by its checksum. Parts that an older state has left after its end do not count.
fn inflate(head: &[u8], parts: &[Vec<u8>]) -> Option<Vec<u8>> {
    let (rest, mut document) = (parts.concat(), Vec::new());
    flate2::read::GzDecoder::new(head.chain(&rest[..])).read_to_end(&mut document).ok().map(|_| document)
}
