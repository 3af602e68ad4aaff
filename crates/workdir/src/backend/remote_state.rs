//! Reads other configurations' outputs for `terraform_remote_state`.

use std::path::PathBuf;
use std::sync::OnceLock;

use addrs::AbsResourceInstance;
use backend::Backend;
use cty::{Marks, Path, Value};
use diag::Diagnostic;
use encryption::Encryption;
use install::CliConfig;
use provider::builtin::RemoteStateReader;
use provider::{ProviderDiagnostic, ProviderDiagnostics};

pub(crate) struct RemoteStates {
    /// What relative paths start from.
    pub directory: PathBuf,
    pub cli: CliConfig,
    /// Until it is set, no state that is sealed can be read.
    pub encryption: OnceLock<Encryption>,
}

impl RemoteStateReader for RemoteStates {
    fn validate(&self, backend: &str, config: Option<&Value>, diags: &mut ProviderDiagnostics) {
        diags.report(fit(backend, config.unwrap_or(&Value::NULL)));
    }

    fn read(
        &self,
        address: &AbsResourceInstance,
        kind: &str,
        config: &Value,
        workspace: &str,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Vec<(String, Value)>> {
        let config = diags.report(fit(kind, config))?;
        let backend = Backend::with_hosts(kind, config, &self.directory, &|name| super::host(&self.cli, name));
        let backend = diags.report(backend.map_err(|problem| about("config", problem)))?;
        let cipher = self.encryption.get().map(|all| all.remote_state(address).clone()).unwrap_or_default();
        let file =
            diags.report(backend.read_stored(workspace, &cipher).map_err(|problem| about("backend", problem)))??;
        let outputs = file.state.outputs.into_iter().map(|(name, output)| {
            (name, if output.sensitive { output.value.with_marks(&Marks::SENSITIVE) } else { output.value })
        });
        Some(outputs.inspect(|(_, value)| lang::remember_secrets(value)).collect())
    }
}

fn fit(kind: &str, config: &Value) -> Result<Value, ProviderDiagnostic> {
    let invalid =
        |attribute, detail| about(attribute, Diagnostic::error("Invalid backend configuration").detail(detail));
    let schema = backend::schema(kind).map_err(|refusal| invalid("backend", refusal.detail.clone()))?;
    backend::coerce(&schema, config)
        .map_err(|problem| invalid("config", format!("The settings do not suit the {kind:?} backend: {problem}.")))
}

fn about(attribute: &str, diagnostic: Diagnostic) -> ProviderDiagnostic {
    ProviderDiagnostic::at(Some(Path::new().attr(attribute)), diagnostic)
}
