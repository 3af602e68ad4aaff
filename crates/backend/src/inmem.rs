//! A backend that keeps nothing, so that an override file can try a configuration without its real backend.

use cty::Type;
use lang::schema::Block;
use state::Document;

use crate::driver::{Driver, Error, Result, Slot};
use crate::kinds::Kind;
use crate::lock::LockInfo;
use crate::settings::optional;

pub(crate) const KIND: Kind = Kind {
    name: "inmem",
    schema: || optional(Block::new(), &Type::String, "lock_id"),
    configure: |settings, _| Ok(Box::new(Nowhere { lock_id: settings.text("lock_id") })),
};

#[derive(Clone)]
struct Nowhere {
    /// Makes the state seem locked, for testing what a script does then.
    lock_id: Option<String>,
}

impl Driver for Nowhere {
    fn workspaces(&self) -> Result<Option<Vec<String>>> {
        Ok(Some(Vec::new()))
    }

    fn slot(&self, _: &str) -> Result<Box<dyn Slot>> {
        Ok(Box::new(self.clone()))
    }
}

impl Slot for Nowhere {
    fn location(&self) -> String {
        "memory".into()
    }

    fn get(&self) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn put(&self, _: &Document<'_>) -> Result<()> {
        Ok(())
    }

    fn delete(&self) -> Result<()> {
        Ok(())
    }

    fn lock(&self, info: LockInfo) -> Result<Option<String>> {
        match self.lock_id.clone() {
            Some(id) => Err(Error::held("The backend's lock_id is set.", Some(LockInfo { id, ..info }))),
            None => Ok(Some(info.id)),
        }
    }

    fn unlock(&self, _: &str) -> Result<()> {
        Ok(())
    }
}
