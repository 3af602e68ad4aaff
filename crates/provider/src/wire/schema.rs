//! Messages that describe schemas. Nested messages are kept as bytes, so that they can be decoded when needed.

use bytes::Bytes;

use super::Diagnostic;

messages! {
    SchemaResponse {
        1 provider: Bytes [bytes = "bytes"],
        2 resources: Vec<Entry> [message, repeated],
        3 data_sources: Vec<Entry> [message, repeated],
        4 diagnostics: Vec<Diagnostic> [message, repeated],
        5 provider_meta: Bytes [bytes = "bytes"],
        6 capabilities: Option<ServerCapabilities> [message, optional],
        7 functions: Vec<Entry> [message, repeated],
        8 ephemeral_resources: Vec<Entry> [message, repeated],
        9 list_resources: Vec<Entry> [message, repeated],
        11 actions: Vec<Entry> [message, repeated],
    }
    IdentitySchemaResponse {
        1 identities: Vec<Entry> [message, repeated],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
    }
    /// One entry of a map from names to messages.
    Entry {
        1 name: String [string],
        2 message: Bytes [bytes = "bytes"],
    }
    ServerCapabilities {
        1 plan_destroy: bool [bool],
        2 get_provider_schema_optional: bool [bool],
        3 move_resource_state: bool [bool],
        4 generate_resource_config: bool [bool],
    }
    ActionSchema {
        1 schema: Bytes [bytes = "bytes"],
    }
    Schema {
        1 version: i64 [int64],
        2 block: Option<Block> [message, optional],
    }
    Block {
        2 attributes: Vec<Bytes> [bytes = "bytes", repeated],
        3 blocks: Vec<NestedBlock> [message, repeated],
        4 description: String [string],
        5 markdown: bool [bool],
        6 deprecated: bool [bool],
        7 deprecation_message: String [string],
    }
    NestedBlock {
        1 name: String [string],
        2 block: Option<Block> [message, optional],
        3 nesting: i32 [int32],
        4 min_items: i64 [int64],
        5 max_items: i64 [int64],
    }
    /// The fields of an attribute that both protocols number alike. The same bytes also hold those of one of the next two.
    Attribute {
        1 name: String [string],
        2 type_json: Bytes [bytes = "bytes"],
        3 description: String [string],
        4 required: bool [bool],
        5 optional: bool [bool],
        6 computed: bool [bool],
        7 sensitive: bool [bool],
        8 markdown: bool [bool],
        9 deprecated: bool [bool],
    }
    AttributeV5 {
        10 write_only: bool [bool],
        11 deprecation_message: String [string],
    }
    AttributeV6 {
        10 nested: Option<NestedObject> [message, optional],
        11 write_only: bool [bool],
        12 deprecation_message: String [string],
    }
    NestedObject {
        1 attributes: Vec<Bytes> [bytes = "bytes", repeated],
        3 nesting: i32 [int32],
    }
    IdentitySchema {
        1 version: i64 [int64],
        2 attributes: Vec<IdentityAttribute> [message, repeated],
    }
    IdentityAttribute {
        1 name: String [string],
        2 type_json: Bytes [bytes = "bytes"],
        3 required_for_import: bool [bool],
        4 optional_for_import: bool [bool],
        5 description: String [string],
    }
    Function {
        1 parameters: Vec<Parameter> [message, repeated],
        2 variadic: Option<Parameter> [message, optional],
        3 result: Option<FunctionResult> [message, optional],
        4 summary: String [string],
        5 description: String [string],
        7 deprecation_message: String [string],
    }
    Parameter {
        1 name: String [string],
        2 type_json: Bytes [bytes = "bytes"],
        3 allow_null: bool [bool],
        4 allow_unknown: bool [bool],
        5 description: String [string],
    }
    FunctionResult {
        1 type_json: Bytes [bytes = "bytes"],
    }
}
