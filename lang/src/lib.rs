//! The expression evaluator, bodies and block schemas.
//!
//! Native and JSON syntax both become an [`Expr`] or a [`Body`], and nothing above this crate tells them apart. There
//! is one evaluator. What differs between validating, planning, applying and rendering is the [`Scope`] it is given.

mod bind;
mod body;
mod expr;
mod reference;
pub mod schema;
mod scope;
mod type_constraint;

pub use bind::{BoundBlock, BoundBody};
pub use body::{Attribute, Block, Body, BodySchema, Content};
pub use expr::{Expr, StaticCall};
pub use reference::{PathKind, Reference, Subject, step_text};
pub use scope::{CallError, Memo, MissingFunction, Parameter, ProviderFunction, Resolved, Scope, Signature};
pub use syntax::{Name, Step, StepKind, Traversal};
pub use type_constraint::TypeConstraint;
