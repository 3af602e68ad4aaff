//! Providers: what the engine may ask of one, how plugins are started and spoken to, and the rules they must keep.
//!
//! Every call blocks. Values sent may carry marks, which are ignored; values returned carry none.

pub mod builtin;
mod call;
pub mod contract;
mod diagnostic;
mod launcher;
mod plugin;
mod provider;
mod schema;
pub mod wire;

pub use call::{
    Applied, ApplyRequest, FunctionError, ImportTarget, Imported, Lease, ListRequest, Listed, MoveRequest, Object,
    Opened, PlanRequest, Planned, RawState,
};
pub use diagnostic::{Deferred, ProviderDiagnostic, ProviderDiagnostics};
pub use launcher::{Launcher, PluginLauncher, PluginOptions, PluginSource, Schemas};
pub use plugin::ProvisionerPlugin;
pub use provider::Provider;
pub use schema::{
    Capabilities, FunctionSchema, IdentitySchema, Kind, Parameter, ProviderSchema, Schema, SchemaBuilder,
};
