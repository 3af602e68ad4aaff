//! The built-in functions of the Terraform language, and the argument handling that all functions share.
//!
//! Each module declares its functions in a `functions()` table and implements them below it. A body sees arguments
//! that are already converted, and sees nulls, unknowns and marks only where a parameter asks for them.

mod assume;
mod call;
mod collection;
mod conversion;
mod crypto;
mod encoding;
mod file;
mod float;
mod format;
mod function;
mod glob;
mod gzip;
mod limits;
mod network;
mod number;
mod pattern;
mod scan;
mod signature;
mod string;
mod time;
mod yaml;

pub use encoding::refuse_utf16;
pub use file::clean as clean_path;
pub use function::{Context, Function, Purity, all, lookup};
pub use signature::{Error, Parameter, Signature};
pub use time::parse_duration;
pub use yaml::{YamlDialect, decode as decode_yaml};
