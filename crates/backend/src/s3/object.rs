//! The object that holds a state, written so as not to replace another run's, whatever the store makes of conditions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use net::StatusCode;
use parking_lot::Mutex;

use super::bucket::{Objects, Tag};
use crate::driver::Result;
use crate::seen::{Seen, Versioned, Written};

pub(super) struct StateObject {
    objects: Arc<Objects>,
    pub key: String,
    seen: Seen<Tag>,
    /// The tag over which the last write was refused. If the object still has it, the condition was at fault.
    refused: Mutex<Option<Tag>>,
    takes_no_conditions: AtomicBool,
}

impl StateObject {
    pub(super) fn new(objects: Arc<Objects>, key: String) -> Self {
        Self { objects, key, seen: Seen::default(), refused: Mutex::default(), takes_no_conditions: false.into() }
    }

    pub(super) fn get(&self) -> Result<Vec<u8>> {
        self.seen.read(self)
    }

    pub(super) fn put(&self, document: &[u8]) -> Result<()> {
        self.seen.replace(self, document)
    }
}

impl Versioned for StateObject {
    type Version = Tag;

    fn read(&self) -> Result<(Vec<u8>, Tag)> {
        self.objects.get(&self.key)
    }

    /// Some imitations ignore conditions without a word, and then a lock object excludes nobody either.
    fn enforces(&self, tag: &Tag) -> bool {
        !self.objects.bucket.service.is_custom
            && *tag != Tag::Unknown
            && !self.takes_no_conditions.load(Ordering::Relaxed)
    }

    fn write(&self, value: &[u8], over: &Tag) -> Result<Written<Tag>> {
        let is_plain =
            self.takes_no_conditions.load(Ordering::Relaxed) || self.refused.lock().take().as_ref() == Some(over);
        let condition = if is_plain { &Tag::Unknown } else { over };
        let is_overtaken = || match (!self.enforces(condition)).then(|| self.read())? {
            Ok((stored, _)) => (!self.seen.may_replace(&stored)).then_some(Ok(Written::Refused)),
            Err(error) => Some(Err(error)),
        };
        let request = self.objects.upload(&self.key, value, condition)?;
        let reply = match self.objects.bucket.service.client().send_unless(&request, is_overtaken)? {
            Ok(reply) => reply,
            Err(outcome) => return outcome,
        };
        if *condition != Tag::Unknown {
            match reply.status {
                // Another write is under way.
                StatusCode::CONFLICT => return Ok(Written::Refused),
                status if matches!(status.as_u16(), 304 | 400 | 403 | 404 | 412 | 501) => {
                    *self.refused.lock() = Some(over.clone());
                    return Ok(Written::Refused);
                }
                _ => {}
            }
        }
        let tag = Tag::of(&self.objects.bucket.success(reply, "writing", &self.key)?);
        self.takes_no_conditions.store(is_plain, Ordering::Relaxed);
        Ok(Written::Stored(Some(tag)))
    }
}
