//! Asks a provider for an object that exists already.

use diag::{Diagnostic, Diagnostics};
use plan::Importing;
use provider::{ImportTarget, contract};

use super::Instance;
use crate::Event;
use crate::walk::Record;

impl Instance<'_> {
    /// Finds and reads an existing object.
    pub(crate) fn import(&self, importing: &Importing, diags: &mut Diagnostics) -> Option<Record> {
        let target = match importing {
            Importing::Id(id) => ImportTarget::Id(id),
            Importing::Identity(identity) => ImportTarget::Identity(identity),
        };
        self.emit(Event::ImportStart { importing });
        let mut reported = Diagnostics::new();
        let found =
            self.call(&mut reported, |provider, type_name, reported| provider.import(type_name, target, reported));
        // The fault is not in the resource's block.
        diags.extend(reported.into_iter().map(|mut diagnostic| {
            diagnostic.address = None;
            diagnostic.detail =
                format!("{}\n\nThis was the import into {}.", diagnostic.detail, self.address).trim_start().into();
            diagnostic.at(None)
        }));
        let (ours, others): (Vec<_>, Vec<_>) =
            found?.into_iter().partition(|it| it.type_name == self.resource.type_name());
        if ours.len() != 1 {
            let (summary, count) = match ours.len() {
                0 => ("Import returned no resources", "no object"),
                _ => ("Multiple import states not supported", "several objects"),
            };
            let detail = format!("The provider found {count} for {}. Give an id that names exactly one.", self.address);
            diags.push(Diagnostic::error(summary).detail(detail));
            return None;
        }
        if !others.is_empty() {
            let detail = format!(
                "The provider also found objects of other types for {}. Import each of those by itself.",
                self.address
            );
            diags.push(Diagnostic::warning("Multiple import states not supported").detail(detail));
        }
        let found = ours.into_iter().next().map(|imported| imported.object).filter(|object| !object.value.is_null());
        if let Some(found) = found {
            self.refuse(
                "Provider produced invalid object",
                contract::check_write_only(self.block(), &found.value),
                diags,
            )?;
            let object = self.refresh(&found, diags)?;
            if !object.value.is_null() {
                return Some(Record::new(object));
            }
        }
        diags.push(Diagnostic::error("Cannot import non-existent remote object").detail(format!(
            "The provider found nothing to import into {}. Check the id, and the provider's account and region.",
            self.address,
        )));
        None
    }
}
