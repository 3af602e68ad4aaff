//! The calls that a provider answers.

use std::ops::ControlFlow;

use cty::Value;
use diag::Diagnostic;

use crate::{
    Applied, ApplyRequest, FunctionError, ImportTarget, Imported, Lease, ListRequest, Listed, MoveRequest, Object,
    Opened, PlanRequest, Planned, ProviderDiagnostics, RawState,
};

/// One instance of a provider, which is configured at most once.
///
/// A call returns `None` only after it has put an error or a deferral in `diags`. Only [`Provider::apply`] may return a result
/// together with errors. Whatever an implementation leaves out is refused by name.
pub trait Provider: Send + Sync {
    fn validate_provider(&self, _config: &Value, diags: &mut ProviderDiagnostics) {
        refuse::<()>("validating its configuration", diags);
    }

    fn validate_resource(&self, _type_name: &str, _config: &Value, diags: &mut ProviderDiagnostics) {
        refuse::<()>("managed resources", diags);
    }

    fn validate_data_source(&self, _type_name: &str, _config: &Value, diags: &mut ProviderDiagnostics) {
        refuse::<()>("data sources", diags);
    }

    fn validate_ephemeral(&self, _type_name: &str, _config: &Value, diags: &mut ProviderDiagnostics) {
        refuse::<()>("ephemeral resources", diags);
    }

    /// Lets it put off reads, plans, imports and openings. Call this before it is configured.
    fn allow_deferral(&self) {}

    fn configure(&self, _config: &Value, diags: &mut ProviderDiagnostics) {
        refuse::<()>("being configured", diags);
    }

    /// Turns stored attributes into a value of the current schema. It is needed even if the version is current.
    fn upgrade_state(
        &self,
        _type_name: &str,
        _version: u64,
        _state: RawState<'_>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Value> {
        refuse("upgrading state", diags)
    }

    /// Turns the JSON of an identity of an older version into a value of the current identity schema.
    fn upgrade_identity(
        &self,
        _type_name: &str,
        _version: u64,
        _json: &[u8],
        diags: &mut ProviderDiagnostics,
    ) -> Option<Value> {
        refuse("upgrading identities", diags)
    }

    fn read(
        &self,
        _type_name: &str,
        _current: &Object,
        _provider_meta: Option<&Value>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Object> {
        refuse("reading resources", diags)
    }

    /// A destroy may always be planned: where the provider has no `plan_destroy`, the answer is made up for it.
    fn plan(&self, _request: PlanRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Planned> {
        refuse("planning changes", diags)
    }

    /// A result that comes with errors is what exists after the failure. With `None`, nothing is known of the outcome.
    fn apply(&self, _request: ApplyRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Applied> {
        refuse("applying changes", diags)
    }

    fn import(
        &self,
        _type_name: &str,
        _target: ImportTarget<'_>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Vec<Imported>> {
        refuse("importing", diags)
    }

    /// Check the `move_resource_state` capability first.
    fn move_state(&self, _request: MoveRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Object> {
        refuse("moving between resource types", diags)
    }

    fn read_data_source(
        &self,
        _address: &addrs::AbsResourceInstance,
        _config: &Value,
        _provider_meta: Option<&Value>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Object> {
        refuse("data sources", diags)
    }

    /// The configuration that would describe `state`. Check the `generate_resource_config` capability first.
    fn generate_config(&self, _type_name: &str, _state: &Value, diags: &mut ProviderDiagnostics) -> Option<Value> {
        refuse("generating configuration", diags)
    }

    fn open_ephemeral(&self, _type_name: &str, _config: &Value, diags: &mut ProviderDiagnostics) -> Option<Opened> {
        refuse("ephemeral resources", diags)
    }

    fn renew_ephemeral(&self, _type_name: &str, _private: &[u8], diags: &mut ProviderDiagnostics) -> Option<Lease> {
        refuse("ephemeral resources", diags)
    }

    fn close_ephemeral(&self, _type_name: &str, _private: &[u8], diags: &mut ProviderDiagnostics) {
        refuse::<()>("ephemeral resources", diags);
    }

    fn validate_action(&self, _type_name: &str, _config: &Value, diags: &mut ProviderDiagnostics) {
        refuse::<()>("actions", diags);
    }

    fn plan_action(&self, _type_name: &str, _config: &Value, diags: &mut ProviderDiagnostics) {
        refuse::<()>("actions", diags);
    }

    /// Returns once the action has ended. Until then, `progress` is given what it has to say.
    fn invoke_action(
        &self,
        _type_name: &str,
        _config: &Value,
        _progress: &mut dyn FnMut(&str),
        diags: &mut ProviderDiagnostics,
    ) {
        refuse::<()>("actions", diags);
    }

    /// `options` are the bool `include_resource` and the number `limit`, which may be unknown or null.
    fn validate_list(&self, _type_name: &str, _config: &Value, _options: [&Value; 2], diags: &mut ProviderDiagnostics) {
        refuse::<()>("listing", diags);
    }

    /// Hands over each result as it arrives, up to the limit, the first error, or a `Break`.
    fn list(
        &self,
        _request: ListRequest<'_>,
        _found: &mut dyn FnMut(Listed) -> ControlFlow<()>,
        diags: &mut ProviderDiagnostics,
    ) {
        refuse::<()>("listing", diags);
    }

    /// Needs no configuration. The arguments already have their parameters' types.
    fn call_function(&self, name: &str, _arguments: &[Value]) -> Result<Value, FunctionError> {
        Err(FunctionError::undefined(name))
    }

    /// Asks calls in flight to end soon, and returns at once.
    fn stop(&self) {}

    /// Begins to end the process, and returns at once. Dropping the provider does the same.
    fn close(&self) {}
}

fn refuse<T>(feature: &str, diags: &mut ProviderDiagnostics) -> Option<T> {
    let detail = format!("This provider does not support {feature}.");
    diags.push(Diagnostic::error("Unsupported provider operation").detail(detail).into());
    None
}
