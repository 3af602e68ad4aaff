//! What Tuff asks of the operating system.

pub mod disk;
pub mod process;
pub mod scratch;
