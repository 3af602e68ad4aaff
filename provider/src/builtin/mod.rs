//! The provider `terraform.io/builtin/terraform`, which runs in this process.

use cty::Value;

use crate::{ProviderDiagnostic, ProviderDiagnostics};

/// The ephemeral resource that the engine opens itself, with [`TempFile::from_config`].
pub const TEMP_FILE: &str = "terraform_temp_file";

/// Reaches backends for `terraform_remote_state`. `config` is an object or a map, and is empty if it was left out.
pub trait RemoteStateReader: Send + Sync {
    /// Checks the backend's name, and its configuration if that is known, without touching the network.
    fn validate(&self, backend: &str, config: Option<&Value>, diags: &mut ProviderDiagnostics);

    /// The root outputs. `None` without an error means that the workspace has no state.
    fn read(
        &self,
        backend: &str,
        config: &Value,
        workspace: &str,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Vec<(String, Value)>>;
}

/// The file that a `terraform_temp_file` asks for. Give each a directory of its own, since names may repeat.
pub struct TempFile {
    pub name: String,
    pub content: Vec<u8>,
    pub mode: u32,
}

impl TempFile {
    /// `config` must be wholly known.
    pub fn from_config(_config: &Value) -> Result<Self, ProviderDiagnostic> {
        todo!()
    }

    /// The resource's value, once the file has been written at `path`.
    pub fn value(&self, _config: &Value, _path: &str) -> Value {
        todo!()
    }
}
