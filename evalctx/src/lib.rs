//! The values and the temporary directory of each module instance.

mod remove;
mod temp;

pub use temp::TempRoot;
