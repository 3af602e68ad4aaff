//! Signs in to AWS, Azure and Google Cloud as their providers do, and reaches their storage and their keys. Every
//! call blocks.

pub mod aws;
pub mod azure;
mod error;
pub mod google;
mod renewed;
pub mod settings;

pub use error::Error;
pub use renewed::Renewed;
