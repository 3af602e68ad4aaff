//! What Tuff asks of the operating system.

pub mod disk;
pub mod env;
pub mod process;
pub mod scratch;
