//! The calls that a plugin answers with a stream: invoking an action, and listing objects.

use std::ops::ControlFlow;

use cty::Value;
use diag::Diagnostic;

use super::client::{Failure, Plugin, pass_on};
use super::shape::Shape;
use crate::wire::{self, Method};
use crate::{Kind, ListRequest, Listed, ProviderDiagnostics};

impl Plugin {
    pub(super) fn invoke(
        &self,
        type_name: &str,
        config: &Value,
        progress: &mut dyn FnMut(&str),
        diags: &mut ProviderDiagnostics,
    ) -> Result<(), Failure> {
        let request = self.value_request(Kind::Action, type_name, config)?;
        for event in self.connection.stream::<wire::InvokeEvent>(Method::InvokeAction, request) {
            let event = event?;
            event.progress.iter().for_each(|it| progress(&String::from_utf8_lossy(&it.message)));
            if let Some(completed) = event.completed {
                return pass_on(completed.diagnostics, diags);
            }
        }
        Err(self.fault("Provider did not complete the action", "ended its answer without saying how the action ended"))
    }

    pub(super) fn list_objects(
        &self,
        ListRequest { type_name, config, include_resource, limit }: ListRequest<'_>,
        found: &mut dyn FnMut(Listed) -> ControlFlow<()>,
        diags: &mut ProviderDiagnostics,
    ) -> Result<(), Failure> {
        let (shape, config) =
            (self.resource(type_name)?, Shape::of(&self.schema, Kind::List, type_name)?.encode(config)?);
        let request = wire::ListRequest { type_name: type_name.into(), config, include_resource, limit };
        let mut events = self.connection.stream::<wire::ListEvent>(Method::ListResource, request);
        let mut count = 0;
        while count < limit
            && let Some(event) = events.next()
        {
            let mut event = event?;
            let has_warnings = !event.diagnostics.is_empty();
            pass_on(std::mem::take(&mut event.diagnostics), diags)?;
            // A warning may come by itself.
            if has_warnings && event.identity.is_none() {
                continue;
            }
            let listed = listed(shape, event, include_resource);
            count += 1;
            if found(listed.map_err(|fault| self.fault("Provider produced invalid list result", fault))?).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn fault(&self, summary: &str, fault: &str) -> Failure {
        let role = &self.connection.role;
        let detail = format!("The {role} {fault}.\n\nThis is a bug in the provider, to report to its maintainers.");
        Diagnostic::error(summary).detail(detail).into()
    }
}

/// The error says what the provider did wrong.
fn listed(shape: Shape<'_>, event: wire::ListEvent, include_resource: bool) -> Result<Listed, &'static str> {
    const MISFIT: &str = "listed an object that does not fit its own schema";
    let identity =
        shape.decode_identity(event.identity).map_err(|_| MISFIT)?.ok_or("listed an object without an identity")?;
    let object = event.object.filter(|_| include_resource).map(|object| shape.decode(Some(object)));
    let object = object.transpose().map_err(|_| MISFIT)?.filter(|object| !object.is_null());
    if !object.iter().chain([&identity]).all(Value::is_wholly_known) {
        return Err("listed an object with unknown values");
    }
    Ok(Listed { display_name: String::from_utf8_lossy(&event.display_name).into_owned(), identity, object })
}
