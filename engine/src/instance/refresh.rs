//! Brings a stored object up to date: with its provider's schema, and with the world.

use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics};
use provider::{Object, contract};

use super::Instance;
use crate::Event;
use crate::walk::{Record, mark_sensitive, raw_state};

impl Instance<'_> {
    /// Has the provider decode the object, under whichever of its schemas that was stored.
    pub(crate) fn upgrade(&self, stored: &state::Object, diags: &mut Diagnostics) -> Option<Record> {
        let version = stored.schema_version;
        if version > self.resource.schema.version {
            diags.push(self.too_new());
            return None;
        }
        self.remember_secrets(stored);
        let raw = raw_state(stored);
        let value = self
            .call(diags, |provider, type_name, reported| provider.upgrade_state(type_name, version, raw, reported))?;
        if value.is_null() || !value.is_wholly_known() {
            diags.push(self.provider_fault(
                "Invalid resource state upgrade",
                "turned the stored object into a null or unknown one",
            ));
            return None;
        }
        self.refuse("Invalid resource state upgrade", contract::check_write_only(self.block(), &value), diags)?;
        let value = mark_sensitive(self.block(), &contract::normalize(self.block(), &value), &stored.sensitive_paths);
        let identity = self.upgrade_identity(stored, diags)?;
        Some(Record::like(stored, Object { value, private: stored.private.clone(), identity }))
    }

    fn upgrade_identity(&self, stored: &state::Object, diags: &mut Diagnostics) -> Option<Option<Value>> {
        let Some((json, schema)) = stored.identity.as_ref().zip(self.resource.schema.identity.as_ref()) else {
            return Some(None);
        };
        let version = stored.identity_schema_version;
        if version > schema.version {
            diags.push(self.too_new());
            return None;
        }
        let current = cty::json::decode(json, &schema.ty).ok().filter(|_| version == schema.version);
        let upgrade = || {
            self.call(diags, |provider, type_name, reported| {
                provider.upgrade_identity(type_name, version, json, reported)
            })
        };
        current.or_else(upgrade).map(|identity| (!identity.is_null()).then_some(identity))
    }

    fn too_new(&self) -> Diagnostic {
        let provider = self.provider_address().provider.short();
        let detail = format!(
            "{} was stored by a newer version of {provider} than the one in use. Upgrade the provider.",
            self.address
        );
        Diagnostic::error("Resource instance managed by newer provider version").detail(detail)
    }

    /// The object as it is now; null if it is gone.
    pub(crate) fn refresh(&self, current: &Object, diags: &mut Diagnostics) -> Option<Object> {
        self.announce_refresh(current, || self.read_again(current, diags))
    }

    /// Puts the events of a refresh around its read.
    pub(crate) fn announce_refresh(&self, current: &Object, read: impl FnOnce() -> Option<Object>) -> Option<Object> {
        self.emit(Event::RefreshStart { value: &current.value });
        read().inspect(|object| self.emit(Event::RefreshComplete { value: &object.value }))
    }

    /// A refresh without its events.
    pub(crate) fn read_again(&self, current: &Object, diags: &mut Diagnostics) -> Option<Object> {
        let meta = self.resource.provider_meta.as_ref();
        let read = self.walk.counted(|| {
            self.call(diags, |provider, type_name, reported| provider.read(type_name, current, meta, reported))
        })?;
        if !read.value.is_wholly_known() {
            diags.push(
                self.provider_fault("Provider produced invalid object", "left part of the refreshed object unknown"),
            );
            return None;
        }
        self.refuse("Provider produced invalid object", contract::check_write_only(self.block(), &read.value), diags)?;
        let value = contract::normalize(self.block(), &read.value);
        let value = mark_sensitive(self.block(), &value, &current.value.paths_with_mark(&Marks::SENSITIVE));
        Some(Object { value, ..read })
    }
}
