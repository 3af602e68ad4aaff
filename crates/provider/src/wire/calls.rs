//! The requests and responses of calls, which are the same in both protocols.

use std::collections::BTreeMap;

messages! {
    Empty {}
    StdioData {
        2 data: Vec<u8> [bytes = "vec"],
    }
    DynamicValue {
        1 msgpack: Vec<u8> [bytes = "vec"],
        2 json: Vec<u8> [bytes = "vec"],
    }
    Identity {
        1 data: Option<DynamicValue> [message, optional],
    }
    RawState {
        1 json: Vec<u8> [bytes = "vec"],
        2 flat: BTreeMap<String, String> [btree_map = "string, string"],
    }
    Diagnostic {
        1 severity: i32 [int32],
        2 summary: Vec<u8> [bytes = "vec"],
        3 detail: Vec<u8> [bytes = "vec"],
        4 path: Option<AttributePath> [message, optional],
    }
    AttributePath {
        1 steps: Vec<Step> [message, repeated],
    }
    /// Exactly one field is set.
    Step {
        1 attribute: Option<String> [string, optional],
        2 key: Option<String> [string, optional],
        3 index: Option<i64> [int64, optional],
    }
    ClientCapabilities {
        1 deferral_allowed: bool [bool],
        2 write_only_attributes_allowed: bool [bool],
    }
    Deferred {
        1 reason: i32 [int32],
    }
    Timestamp {
        1 seconds: i64 [int64],
        2 nanoseconds: i32 [int32],
    }

    /// The answer to every call that only reports.
    DiagnosticsResponse {
        1 diagnostics: Vec<Diagnostic> [message, repeated],
    }
    /// The answer to an upgrade of state, a generated configuration, or the validation of a provider.
    ValueResponse {
        1 value: Option<DynamicValue> [message, optional],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
    }
    ValidateProviderRequest {
        1 config: Option<DynamicValue> [message, optional],
    }
    /// Validates a block of any kind, opens an ephemeral resource, plans or invokes an action, or generates configuration.
    ValueRequest {
        1 type_name: String [string],
        2 value: Option<DynamicValue> [message, optional],
        3 capabilities: Option<ClientCapabilities> [message, optional],
    }
    ConfigureRequest {
        1 terraform_version: String [string],
        2 config: Option<DynamicValue> [message, optional],
        3 capabilities: Option<ClientCapabilities> [message, optional],
    }
    /// For both state and identity.
    UpgradeRequest {
        1 type_name: String [string],
        2 version: i64 [int64],
        3 raw: Option<RawState> [message, optional],
    }
    UpgradeIdentityResponse {
        1 identity: Option<Identity> [message, optional],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
    }
    ReadRequest {
        1 type_name: String [string],
        2 state: Option<DynamicValue> [message, optional],
        3 private: Vec<u8> [bytes = "vec"],
        4 provider_meta: Option<DynamicValue> [message, optional],
        5 capabilities: Option<ClientCapabilities> [message, optional],
        6 identity: Option<Identity> [message, optional],
    }
    ReadResponse {
        1 state: Option<DynamicValue> [message, optional],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
        3 private: Vec<u8> [bytes = "vec"],
        4 deferred: Option<Deferred> [message, optional],
        5 identity: Option<Identity> [message, optional],
    }
    PlanRequest {
        1 type_name: String [string],
        2 prior: Option<DynamicValue> [message, optional],
        3 proposed: Option<DynamicValue> [message, optional],
        4 config: Option<DynamicValue> [message, optional],
        5 private: Vec<u8> [bytes = "vec"],
        6 provider_meta: Option<DynamicValue> [message, optional],
        7 capabilities: Option<ClientCapabilities> [message, optional],
        8 identity: Option<Identity> [message, optional],
    }
    PlanResponse {
        1 state: Option<DynamicValue> [message, optional],
        2 requires_replace: Vec<AttributePath> [message, repeated],
        3 private: Vec<u8> [bytes = "vec"],
        4 diagnostics: Vec<Diagnostic> [message, repeated],
        5 legacy_type_system: bool [bool],
        6 deferred: Option<Deferred> [message, optional],
        7 identity: Option<Identity> [message, optional],
    }
    ApplyRequest {
        1 type_name: String [string],
        2 prior: Option<DynamicValue> [message, optional],
        3 planned: Option<DynamicValue> [message, optional],
        4 config: Option<DynamicValue> [message, optional],
        5 private: Vec<u8> [bytes = "vec"],
        6 provider_meta: Option<DynamicValue> [message, optional],
        7 identity: Option<Identity> [message, optional],
    }
    ApplyResponse {
        1 state: Option<DynamicValue> [message, optional],
        2 private: Vec<u8> [bytes = "vec"],
        3 diagnostics: Vec<Diagnostic> [message, repeated],
        4 legacy_type_system: bool [bool],
        5 identity: Option<Identity> [message, optional],
    }
    ImportRequest {
        1 type_name: String [string],
        2 id: String [string],
        3 capabilities: Option<ClientCapabilities> [message, optional],
        4 identity: Option<Identity> [message, optional],
    }
    ImportResponse {
        1 objects: Vec<ImportedObject> [message, repeated],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
        3 deferred: Option<Deferred> [message, optional],
    }
    ImportedObject {
        1 type_name: String [string],
        2 state: Option<DynamicValue> [message, optional],
        3 private: Vec<u8> [bytes = "vec"],
        4 identity: Option<Identity> [message, optional],
    }
    MoveRequest {
        1 source_provider: String [string],
        2 source_type: String [string],
        3 source_version: i64 [int64],
        4 source_state: Option<RawState> [message, optional],
        5 target_type: String [string],
        6 source_private: Vec<u8> [bytes = "vec"],
        7 source_identity: Option<RawState> [message, optional],
        8 source_identity_version: i64 [int64],
    }
    MoveResponse {
        1 state: Option<DynamicValue> [message, optional],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
        3 private: Vec<u8> [bytes = "vec"],
        4 identity: Option<Identity> [message, optional],
    }
    ReadDataRequest {
        1 type_name: String [string],
        2 config: Option<DynamicValue> [message, optional],
        3 provider_meta: Option<DynamicValue> [message, optional],
        4 capabilities: Option<ClientCapabilities> [message, optional],
    }
    ReadDataResponse {
        1 state: Option<DynamicValue> [message, optional],
        2 diagnostics: Vec<Diagnostic> [message, repeated],
        3 deferred: Option<Deferred> [message, optional],
    }
    OpenResponse {
        1 diagnostics: Vec<Diagnostic> [message, repeated],
        2 renew_at: Option<Timestamp> [message, optional],
        3 result: Option<DynamicValue> [message, optional],
        4 private: Option<Vec<u8>> [bytes = "vec", optional],
        5 deferred: Option<Deferred> [message, optional],
    }
    /// For both renewing and closing.
    LeaseRequest {
        1 type_name: String [string],
        2 private: Option<Vec<u8>> [bytes = "vec", optional],
    }
    RenewResponse {
        1 diagnostics: Vec<Diagnostic> [message, repeated],
        2 renew_at: Option<Timestamp> [message, optional],
        3 private: Option<Vec<u8>> [bytes = "vec", optional],
    }
    PlanActionResponse {
        1 diagnostics: Vec<Diagnostic> [message, repeated],
        2 deferred: Option<Deferred> [message, optional],
    }
    /// One message of an invocation's stream. Exactly one field is set.
    InvokeEvent {
        1 progress: Option<Progress> [message, optional],
        2 completed: Option<DiagnosticsResponse> [message, optional],
    }
    Progress {
        1 message: Vec<u8> [bytes = "vec"],
    }
    ValidateListRequest {
        1 type_name: String [string],
        2 config: Option<DynamicValue> [message, optional],
        3 include_resource: Option<DynamicValue> [message, optional],
        4 limit: Option<DynamicValue> [message, optional],
    }
    ListRequest {
        1 type_name: String [string],
        2 config: Option<DynamicValue> [message, optional],
        3 include_resource: bool [bool],
        4 limit: i64 [int64],
    }
    /// One message of a list's stream.
    ListEvent {
        1 identity: Option<Identity> [message, optional],
        2 display_name: Vec<u8> [bytes = "vec"],
        3 object: Option<DynamicValue> [message, optional],
        4 diagnostics: Vec<Diagnostic> [message, repeated],
    }
    FunctionRequest {
        1 name: String [string],
        2 arguments: Vec<DynamicValue> [message, repeated],
    }
    FunctionResponse {
        1 result: Option<DynamicValue> [message, optional],
        2 error: Option<FunctionError> [message, optional],
    }
    FunctionError {
        1 text: String [string],
        2 argument: Option<i64> [int64, optional],
    }
}
