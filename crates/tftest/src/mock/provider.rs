//! A provider for one resource instance, which makes its answers up and touches nothing.

use std::sync::Arc;

use cty::Value;
use diag::Diagnostic;
use provider::{
    Applied, ApplyRequest, ImportTarget, Imported, Lease, Object, Opened, PlanRequest, Planned, Provider,
    ProviderDiagnostics, RawState, Schema,
};

use super::Values;
use super::fill::{Filler, Moment};

pub(super) struct MockProvider {
    pub(super) schema: Arc<Schema>,
    pub(super) values: Option<Values>,
    pub(super) seed: u64,
}

impl MockProvider {
    fn fill(&self, value: &Value, moment: Moment, diags: &mut ProviderDiagnostics) -> Option<Value> {
        let values = self.values.as_ref().filter(|values| moment != Moment::Plan || values.during_plan);
        // With `override_during = plan`, the plan also knows the values that are made up.
        let moment = if moment == Moment::Plan && values.is_some() { Moment::Read } else { moment };
        let filled = Filler::new(moment, self.seed).fill(&self.schema.block, value, values.map(|values| &values.given));
        let report = |error: cty::Error| {
            let place = values.map(|values| format!(" at {}", values.span)).unwrap_or_default();
            let detail = format!("The mock values{place} do not fit the provider's schema: {}.", error.with_path());
            diags.push(Diagnostic::error("Failed to compute attribute").detail(detail).into());
        };
        filled.map(|value| self.schema.block.without_write_only(&value)).map_err(report).ok()
    }
}

/// The real provider has validated the configuration, so here it passes. The answers claim the legacy type system
/// because they need not meet the checks that a provider's must.
impl Provider for MockProvider {
    fn validate_resource(&self, _: &str, _: &Value, _: &mut ProviderDiagnostics) {}

    fn validate_data_source(&self, _: &str, _: &Value, _: &mut ProviderDiagnostics) {}

    fn validate_ephemeral(&self, _: &str, _: &Value, _: &mut ProviderDiagnostics) {}

    fn upgrade_state(&self, _: &str, _: u64, state: RawState<'_>, diags: &mut ProviderDiagnostics) -> Option<Value> {
        let value = match state {
            RawState::Json(json) => cty::json::decode(json, &self.schema.ty).ok(),
            RawState::Flat(_) => None,
        };
        if value.is_none() {
            let detail = "An earlier run stored this object under another schema, and a mock cannot upgrade it.";
            diags.push(Diagnostic::error("Failed to decode resource state").detail(detail).into());
        }
        value
    }

    fn read(&self, _: &str, current: &Object, _: Option<&Value>, _: &mut ProviderDiagnostics) -> Option<Object> {
        Some(current.clone())
    }

    fn plan(&self, request: PlanRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Planned> {
        let value = match request.prior.value.is_null() {
            true => self.fill(request.proposed, Moment::Plan, diags)?,
            false => self.schema.block.without_write_only(request.proposed),
        };
        Some(Planned {
            object: Object { value, ..request.prior.clone() },
            requires_replace: Vec::new(),
            legacy_type_system: true,
        })
    }

    fn apply(&self, request: ApplyRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Applied> {
        let value = self.fill(&request.planned.value, Moment::Apply, diags)?;
        Some(Applied { object: Object { value, ..request.planned.clone() }, legacy_type_system: true })
    }

    fn import(&self, type_name: &str, _: ImportTarget<'_>, diags: &mut ProviderDiagnostics) -> Option<Vec<Imported>> {
        if self.values.is_none() {
            let detail = "A mock has nothing to import. Give the resource its values in an override_resource block.";
            diags.push(Diagnostic::error("Invalid import request").detail(detail).into());
            return None;
        }
        let value = self.fill(&self.schema.block.empty_value(), Moment::Read, diags)?;
        Some(vec![Imported { type_name: type_name.to_owned(), object: Object::new(value) }])
    }

    fn read_data_source(
        &self,
        _: &addrs::AbsResourceInstance,
        config: &Value,
        _: Option<&Value>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Object> {
        self.fill(config, Moment::Read, diags).map(Object::new)
    }

    fn open_ephemeral(&self, _: &str, config: &Value, diags: &mut ProviderDiagnostics) -> Option<Opened> {
        Some(Opened { value: self.fill(config, Moment::Read, diags)?, lease: Lease::default() })
    }

    fn close_ephemeral(&self, _: &str, _: &[u8], _: &mut ProviderDiagnostics) {}
}
