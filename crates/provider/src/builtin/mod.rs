//! The provider `terraform.io/builtin/terraform`, which runs in this process.

mod data;
mod functions;
mod remote_state;
mod temp_file;

use std::sync::{Arc, LazyLock};

use cty::Value;
use diag::Diagnostic;
use lang::schema::Block;

pub use remote_state::{RemoteStateReader, sensitive_outputs};
pub use temp_file::TempFile;

use crate::wire::Protocol;
use crate::{
    Applied, ApplyRequest, Capabilities, FunctionError, ImportTarget, Imported, Kind, MoveRequest, Object, PlanRequest,
    Planned, Provider, ProviderDiagnostics, ProviderSchema, RawState, SchemaBuilder,
};

/// The ephemeral resource that the engine opens itself, with [`TempFile::from_config`].
pub const TEMP_FILE: &str = "terraform_temp_file";
const DATA: &str = "terraform_data";

pub(crate) fn is_built_in(provider: &addrs::Provider) -> bool {
    provider.is_built_in() && &*provider.type_name == "terraform"
}

pub(crate) fn schema() -> Arc<ProviderSchema> {
    static SCHEMA: LazyLock<Arc<ProviderSchema>> = LazyLock::new(|| {
        let capabilities = Capabilities { move_resource_state: true, ..Capabilities::default() };
        let builder = SchemaBuilder::new(Protocol::V6, &Block::new(), capabilities)
            .with(Kind::Resource, DATA, 0, &data::BLOCK)
            .identity(DATA, 0, &data::identity_block())
            .with(Kind::DataSource, "terraform_remote_state", 0, &remote_state::block())
            .with(Kind::Ephemeral, TEMP_FILE, 0, &temp_file::block());
        Arc::new(functions::declare(builder).build())
    });
    Arc::clone(&SCHEMA)
}

/// It has one type of each kind, so the calls need not look at type names.
pub(crate) struct BuiltIn {
    remote_state: Option<Arc<dyn RemoteStateReader>>,
}

impl BuiltIn {
    pub(crate) fn new(remote_state: Option<Arc<dyn RemoteStateReader>>) -> Self {
        Self { remote_state }
    }

    fn reader(&self) -> Result<&dyn RemoteStateReader, Diagnostic> {
        self.remote_state.as_deref().ok_or_else(|| {
            Diagnostic::error("Unsupported data source")
                .detail("The program that runs this engine gave it no way to read terraform_remote_state.")
        })
    }
}

impl Provider for BuiltIn {
    fn validate_provider(&self, _: &Value, _: &mut ProviderDiagnostics) {}

    fn validate_resource(&self, _: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        data::validate(config, diags);
    }

    fn validate_data_source(&self, _: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        if let Some(reader) = diags.report(self.reader()) {
            remote_state::validate(reader, &config.unmarked_deep(), diags);
        }
    }

    fn validate_ephemeral(&self, _: &str, config: &Value, diags: &mut ProviderDiagnostics) {
        temp_file::validate(config, diags);
    }

    fn configure(&self, _: &Value, _: &mut ProviderDiagnostics) {}

    fn upgrade_state(&self, _: &str, _: u64, state: RawState<'_>, diags: &mut ProviderDiagnostics) -> Option<Value> {
        diags.report(data::decode(state))
    }

    fn read(&self, _: &str, current: &Object, _: Option<&Value>, _: &mut ProviderDiagnostics) -> Option<Object> {
        Some(Object::new(current.value.unmarked_deep()))
    }

    fn plan(&self, request: PlanRequest<'_>, _: &mut ProviderDiagnostics) -> Option<Planned> {
        Some(data::plan(&request.prior.value.unmarked_deep(), &request.proposed.unmarked_deep()))
    }

    fn apply(&self, request: ApplyRequest<'_>, _: &mut ProviderDiagnostics) -> Option<Applied> {
        let object = Object::new(data::apply(&request.planned.value.unmarked_deep()));
        Some(Applied { object, legacy_type_system: false })
    }

    fn import(&self, _: &str, target: ImportTarget<'_>, _: &mut ProviderDiagnostics) -> Option<Vec<Imported>> {
        Some(vec![Imported { type_name: DATA.into(), object: Object::new(data::import(target)) }])
    }

    fn move_state(&self, request: MoveRequest<'_>, diags: &mut ProviderDiagnostics) -> Option<Object> {
        diags.report(data::take_over(request)).map(Object::new)
    }

    fn read_data_source(
        &self,
        address: &addrs::AbsResourceInstance,
        config: &Value,
        _: Option<&Value>,
        diags: &mut ProviderDiagnostics,
    ) -> Option<Object> {
        remote_state::read(diags.report(self.reader())?, address, &config.unmarked_deep(), diags)
    }

    fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, FunctionError> {
        functions::call(name, arguments)
    }
}
