//! What Tuff asks of the operating system.
//!
//! No other crate makes a system call that `std` does not offer everywhere. Each item here says what is wanted and not
//! how Linux does it, and no signature has a descriptor, a signal's number or an error's, so another system needs
//! changes in this crate alone.

pub mod channel;
pub mod disk;
pub mod env;
pub mod host;
pub mod interrupt;
mod os;
pub mod process;
pub mod scratch;
pub mod stdio;
