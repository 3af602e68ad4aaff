//! The code and the message with which a service refuses a request.

use net::Reply;
use serde::Deserialize;

/// The codes with which AWS asks a client to try again, under status 400.
const PASSING: &[&str] = &[
    "Throttling",
    "ThrottlingException",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestTimeout",
    "RequestTimeoutException",
];

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Refusal {
    #[serde(alias = "__type")]
    pub code: String,
    #[serde(alias = "message")]
    pub message: String,
    /// STS has it one level down.
    error: Option<Box<Refusal>>,
}

impl Refusal {
    /// Empty for a success. DynamoDB answers in JSON, and the others in XML.
    pub fn of(reply: &Reply) -> Self {
        if reply.status.is_success() {
            return Self::default();
        }
        let parsed = serde_json::from_slice(&reply.body).or_else(|_| quick_xml::de::from_reader(&reply.body[..]));
        let mut refusal: Self = parsed.unwrap_or_default();
        let refusal = refusal.error.take().map_or(refusal, |inner| *inner);
        Self { code: refusal.code.rsplit('#').next().unwrap_or_default().into(), ..refusal }
    }

    pub(super) fn is_passing(reply: &Reply) -> bool {
        PASSING.contains(&&*Self::of(reply).code)
    }

    /// Leaves only the code and the message of a refusal. The rest can repeat the request, with its session token.
    pub fn shorten(mut reply: Reply) -> Reply {
        let Self { code, message, .. } = Self::of(&reply);
        if !code.is_empty() {
            reply.body = format!("{code}: {message}").into();
        }
        reply
    }
}
