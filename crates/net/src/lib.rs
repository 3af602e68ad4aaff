//! What the clients of registries and backends share: whom to trust, which proxy to use, addresses and faults.

mod address;
mod fault;
mod pem;
mod proxy;
pub mod tls;

pub use address::{host_and_port, shown, under};
pub use fault::{causes, is_passing};
pub use pem::tidy_pem;
pub use proxy::Proxies;
