//! The messages of provisioner plugins.

use bytes::Bytes;

use super::{Diagnostic, DynamicValue};

messages! {
    ProvisionerSchemaResponse {
        1 schema: Bytes [bytes = "bytes"],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
    }
    /// Validation has no connection.
    ProvisionRequest {
        1 config: Option<DynamicValue> [message, optional],
        2 connection: Option<DynamicValue> [message, optional],
    }
    ProvisionEvent {
        1 output: Vec<u8> [bytes = "vec"],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
    }
}
