//! Amazon Web Services, and stores that imitate S3.
//!
//! A [`Session`] is an identity and the way to the services, a [`Service`] signs requests to one of them, and a
//! [`Bucket`] addresses objects. Those few calls are ours because `aws-sdk-s3` and `aws-sdk-dynamodb` would add minutes
//! to every build.

mod bucket;
mod identity;
mod issued;
mod metadata;
mod options;
mod profiles;
mod refusal;
mod sdk;
mod service;
mod settings;
mod setup;
mod sts;

pub use aws_credential_types::Credentials;
pub use bucket::{Bucket, escape_key, escape_parameter};
pub use identity::Session;
pub(crate) use identity::environment_keys;
pub(crate) use issued::Issued;
pub use options::{Options, Role, WebIdentity};
pub use refusal::Refusal;
pub use service::{Service, sign};
pub use settings::{schema, session};
