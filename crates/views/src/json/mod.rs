//! The JSON documents: plans, state, schemas and functions.

mod checks;
mod configuration;
mod deferred;
mod expressions;
mod invocations;
mod plan;
mod provider_configs;
mod schemas;
mod state;
mod value;
mod writer;

pub use configuration::print_configuration_json;
pub(crate) use deferred::deferral_reason_name;
pub use plan::print_plan_json;
pub(crate) use plan::{reason_name, write_changes};
pub(crate) use schemas::write_provider_schemas;
pub use schemas::{print_functions_json, print_schemas_json};
pub(crate) use state::write_state_values;
pub use state::{print_outputs_json, print_state_json};
pub use writer::Json;
