//! The messages of plugin protocols 5 and 6, which the test provider shares. Fields that Tuff never uses are left out.

/// Declares protobuf messages, each field as `NUMBER name: Type [encoding]`.
macro_rules! messages {
    ($($(#[$note:meta])* $message:ident { $($tag:tt $field:ident: $ty:ty [$($encoding:tt)*],)* })*) => {$(
        $(#[$note])*
        #[derive(Clone, PartialEq, prost::Message)]
        pub struct $message {
            $(#[prost($($encoding)*, tag = $tag)] pub $field: $ty,)*
        }
    )*};
}

mod calls;
mod method;
mod provisioner;
mod schema;
mod values;

pub use calls::*;
pub use method::{Method, Protocol, SHUTDOWN, STREAM_STDIO};
pub use provisioner::*;
pub use schema::*;

/// Tells a plugin that it was started by an engine, not by a person.
pub const MAGIC_COOKIE: (&str, &str) =
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2");

/// The size of the largest message, as in the plugin SDKs.
pub const MAX_MESSAGE_BYTES: usize = 256 << 20;
