//! HTTP for backends, registries and clouds.
//!
//! It stands on `hyper` and not on `reqwest`, which resolves `.` and `..` in every path: in an S3 key they are text.

mod client;
mod connector;
mod redirects;
mod reply;
mod request;

pub use client::{Client, Options};
pub use redirects::Redirects;
pub use reply::{Body, Reply};
pub use request::Request;
