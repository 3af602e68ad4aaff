//! The one HTTP client, and what it shares with SSH and PostgreSQL: whom to trust, which proxy to use, and how to try
//! again. Each choice is Go's, so that a run's providers and the engine take the same way.

mod address;
mod error;
mod http;
mod pem;
mod proxy;
mod retries;
mod runtime;
pub mod tls;
mod tunnel;

pub use ::http::{Method, StatusCode};
pub use address::{host_and_port, shown, under, web_address};
pub use error::{Error, Fault, causes};
pub use pem::tidy_pem;
pub use proxy::Proxies;
pub use retries::Retries;
pub use runtime::block_on;
pub use tunnel::{Stream, Tunnel};
pub use url::Url;

pub use self::http::{Body, Client, Options, Redirects, Reply, Request};
