//! The expression evaluator, bodies and block schemas.
//!
//! Native and JSON syntax both become an [`Expr`] or a [`Body`], and nothing above this crate tells them apart. There
//! is one evaluator. What differs between validating, planning, applying and rendering is the [`Scope`] it is given.

mod bind;
mod body;
mod eval;
mod expr;
mod literal;
mod reference;
pub mod residual;
pub mod schema;
mod scope;
mod secrets;
mod type_constraint;
mod values_file;

pub use bind::{BoundBlock, BoundBody, Dynamic};
pub use body::{Attribute, Block, Body, BodySchema, Content};
pub use eval::{check_shown, key_at};
pub use expr::{Expr, Inspected};
pub use literal::{write_assignment, write_literal};
pub use reference::{PathKind, Reference, Subject, step_text};
pub use scope::{Memo, MissingFunction, ProviderFunction, Reading, Resolved, Scope, Source};
pub use secrets::remember_secrets;
pub use syntax::{Name, Step, StepKind, Traversal};
pub use type_constraint::TypeConstraint;
pub use values_file::parse_values_file;
