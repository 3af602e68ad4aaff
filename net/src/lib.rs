//! What the clients of registries and backends share: whom to trust, how to handle addresses, and how to read faults.

mod address;
mod fault;
pub mod tls;

pub use address::{host_and_port, shown, under};
pub use fault::{causes, is_passing};
