//! What a module declares. Each declaration's `span` is its block's header, where diagnostics about it point.

mod action;
mod by_alias;
mod call;
mod encryption;
mod module;
mod provider;
mod refactoring;
mod resource;
mod values;

pub use action::*;
pub use by_alias::*;
pub use call::*;
pub use encryption::*;
pub use module::*;
pub use provider::*;
pub use refactoring::*;
pub use resource::*;
pub use values::*;
