//! The built-in functions of the Terraform language, and the argument handling that all functions share.

mod function;
mod signature;

pub use function::{Context, Function, Purity, all, lookup};
pub use signature::{Error, Parameter, Signature};
