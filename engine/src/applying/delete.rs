//! Destroys one object, current or deposed.

use config::When;
use cty::Marks;
use diag::Diagnostics;
use evalctx::{EvalContext, Shape};
use plan::Action;
use provider::{ApplyRequest, Object};

use super::applier::{Applier, Work};
use crate::instance::Instance;
use crate::walk::{Record, mark_sensitive};
use crate::{Event, destroy_files};

impl Applier<'_> {
    pub(super) fn delete(&self, work: &Work<'_>, diags: &mut Diagnostics) -> Option<()> {
        let (instance, change) = (&work.instance, work.change);
        // Without this, the delete of a replacement would fall on the new object.
        if change.action == Action::CreateThenDelete && instance.deposed.is_none() {
            return Some(());
        }
        let stored = self.plan.prior_state.object(&change.address, change.deposed.as_ref())?;
        work.wait_until_durable(self.ledger, diags)?;
        instance.emit(Event::ApplyStart { action: Action::Delete, value: &change.before });
        let outcome =
            self.run_destroy_provisioners(work, stored, diags).and_then(|()| self.delete_object(work, stored, diags));
        let value = &instance.null();
        instance.emit(match outcome {
            Some(()) => Event::ApplyComplete { action: Action::Delete, value },
            None => Event::ApplyErrored { action: Action::Delete },
        });
        outcome
    }

    fn run_destroy_provisioners(&self, work: &Work<'_>, stored: &state::Object, diags: &mut Diagnostics) -> Option<()> {
        let instance = &work.instance;
        if stored.tainted || instance.deposed.is_some() {
            return Some(());
        }
        // A delete does not wait for its module, which may be gone.
        let (walk, resource, address) = (self.destroy_files, instance.resource, &instance.address);
        let detached = EvalContext::new(address.module.clone(), Shape::default());
        let needs_files = walk.blueprint.destroy_time_files(resource).next().is_some();
        let context = destroy_files::context(walk, resource, &address.module).filter(|_| needs_files);
        let instance = Instance::stored(walk, resource, address.clone(), None);
        instance.provision(When::Destroy, &instance.scope_in(context.unwrap_or(&detached)), &work.change.before, diags)
    }

    fn delete_object(&self, work: &Work<'_>, stored: &state::Object, diags: &mut Diagnostics) -> Option<()> {
        let (instance, change) = (&work.instance, work.change);
        diags.report(self.ledger.intend(&instance.address, instance.deposed.as_ref(), state::Action::Delete))?;
        let (config, provider_meta) = (&instance.null(), instance.resource.provider_meta.as_ref());
        let planned = &Object {
            value: instance.null(),
            private: change.private.clone(),
            identity: change.before_identity.clone(),
        };
        let applied = instance.call_regardless(diags, |provider, type_name, reported| {
            provider.apply(ApplyRequest { type_name, prior: &change.before, planned, config, provider_meta }, reported)
        });
        let remains = applied.map(|applied| applied.object).filter(|object| !object.value.is_null());
        if remains.is_some() && !diags.has_errors() {
            diags.push(instance.provider_fault(
                "Provider returned invalid result object after apply",
                "reported a delete, but returned an object",
            ));
        }
        let is_gone = !diags.has_errors();
        // After a failure the object is taken to be there still, as the provider describes it or else as it was.
        let remains = remains.and_then(|object| {
            let value = instance.block().without_write_only(&object.value.unknown_as_null());
            let value = mark_sensitive(instance.block(), &value, &change.before.paths_with_mark(&Marks::SENSITIVE));
            let identity = object.identity.or_else(|| change.before_identity.clone());
            let record = Record::like(stored, Object { value, identity, private: object.private });
            diags.report(instance.encode(&record))?
        });
        work.record(self.ledger, diags, |objects| {
            if is_gone || remains.is_some() {
                objects.set_object(instance.deposed.as_ref(), remains);
            }
        });
        is_gone.then_some(())
    }
}
