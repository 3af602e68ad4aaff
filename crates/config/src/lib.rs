//! Configuration files as a tree of modules.
//!
//! Loading makes every check that needs no provider schema and no value but a constant. A configuration that came with
//! errors is incomplete, and must not be acted on.

pub mod decode;
mod load;
mod model;
mod source;
mod tree;
mod undefined;
mod version;

pub use functions::clean_path;
pub use load::{
    BackendScope, Constants, FileName, Files, Loader, Manifest, ManifestEntry, ModuleLocation, ModuleRequest, Resolver,
    Snapshot, automatic_variable_files,
};
pub use model::*;
pub use source::{ModuleSource, RegistryPackage};
pub use tree::{Config, Requirements};
pub use version::{Constraints, ModuleConstraints, Version};
