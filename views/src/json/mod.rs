//! The JSON documents: plans, state, schemas and functions.

mod writer;

pub use writer::Json;
