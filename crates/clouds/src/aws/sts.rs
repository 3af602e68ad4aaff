//! The three calls to the Security Token Service that a backend needs.

use aws_credential_types::Credentials;
use diag::Diagnostic;
use serde::Deserialize;
use url::form_urlencoded::Serializer;

use super::profiles::Section;
use super::service::Service;
use crate::driver::{Error, Result};
use crate::settings::{Settings, invalid, read_file, variable};

/// A role, and how it is to be assumed, as the parameters of a call.
pub(super) struct Role(Vec<(String, String)>);

#[derive(Deserialize)]
struct Response {
    #[serde(rename = "AssumeRoleResult", alias = "AssumeRoleWithWebIdentityResult", alias = "GetCallerIdentityResult")]
    result: Answer,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Answer {
    account: Option<String>,
    credentials: Option<Issued>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Issued {
    access_key_id: String,
    secret_access_key: String,
    session_token: String,
    expiration: String,
}

pub(super) fn account(sts: &Service, credentials: Credentials) -> Result<String> {
    let answer = call(sts, Some(credentials), "GetCallerIdentity", &[])?;
    answer.account.ok_or_else(|| Error::Failed("GetCallerIdentity named no account.".into()))
}

impl Role {
    pub(super) fn new(arn: &str, session_name: Option<&str>) -> Self {
        let name = session_name.map_or_else(|| format!("tuff-{}", rand::random::<u32>()), String::from);
        Self(vec![("RoleArn".into(), arn.into()), ("RoleSessionName".into(), name)])
    }

    fn set(&mut self, parameter: &str, value: Option<impl Into<String>>) {
        self.0.extend(value.map(|value| (parameter.into(), value.into())));
    }

    pub(super) fn from_profile(arn: &str, profile: &Section) -> Self {
        let mut role = Self::new(arn, profile.get("role_session_name"));
        if profile.get("web_identity_token_file").is_none() {
            role.set("ExternalId", profile.get("external_id"));
        }
        role.set("DurationSeconds", profile.get("duration_seconds"));
        role
    }

    pub(super) fn from_settings(given: Settings<'_>, arn_variables: &[&str], name_variables: &[&str]) -> Result<Self> {
        let arn = given.text_or("role_arn", arn_variables).map_or_else(|| given.required("role_arn"), Ok)?;
        let mut role = Self::new(&arn, given.text_or("session_name", name_variables).as_deref());
        role.set("Policy", given.text("policy"));
        role.set("ExternalId", given.text("external_id"));
        role.set("SourceIdentity", given.text("source_identity"));
        for (number, arn) in (1..).zip(given.texts("policy_arns")) {
            role.set(&format!("PolicyArns.member.{number}.arn"), Some(arn));
        }
        for (number, (key, value)) in (1..).zip(given.value("tags").into_iter().flat_map(|tags| tags.entries())) {
            role.set(&format!("Tags.member.{number}.Key"), Some(key.to_string()));
            role.set(&format!("Tags.member.{number}.Value"), Some(value.as_str().unwrap_or_default()));
        }
        for (number, key) in (1..).zip(given.texts("transitive_tag_keys")) {
            role.set(&format!("TransitiveTagKeys.member.{number}"), Some(key));
        }
        if let Some(duration) = given.text("duration") {
            let seconds = functions::parse_duration(&duration).map(|duration| duration.num_seconds());
            let seconds = seconds.filter(|seconds| (900..=43_200).contains(seconds));
            let seconds = seconds.ok_or_else(|| invalid("duration", "must be from 15m to 12h, such as 1h30m"))?;
            role.set("DurationSeconds", Some(seconds.to_string()));
        }
        Ok(role)
    }

    pub(super) fn assume(&self, sts: &Service, credentials: Credentials) -> Result<Credentials> {
        issued(call(sts, Some(credentials), "AssumeRole", &self.0))
    }

    pub(super) fn assume_with_token(&self, sts: &Service, token: &str) -> Result<Credentials> {
        let parameters = [&self.0[..], &[("WebIdentityToken".into(), token.trim().into())]].concat();
        issued(call(sts, None, "AssumeRoleWithWebIdentity", &parameters))
    }
}

/// The token for `assume_role_with_web_identity`.
pub(super) fn given_token(given: Settings<'_>) -> Result<String> {
    let file = given.text_or("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"]);
    match (given.text("web_identity_token"), file) {
        (Some(token), _) => Ok(token),
        (None, Some(path)) => read_token(&path),
        (None, None) => variable(&["AWS_WEB_IDENTITY_TOKEN"])
            .ok_or_else(|| invalid("web_identity_token", "or web_identity_token_file must be set")),
    }
}

pub(super) fn read_token(path: &str) -> Result<String> {
    read_file("web_identity_token_file", path)
}

fn call(
    sts: &Service,
    credentials: Option<Credentials>,
    action: &str,
    parameters: &[(String, String)],
) -> Result<Answer> {
    let mut form = Serializer::new(String::new());
    let body =
        form.extend_pairs(parameters).append_pair("Action", action).append_pair("Version", "2011-06-15").finish();
    let reply =
        sts.post(credentials, &[("content-type", "application/x-www-form-urlencoded")], &body)?.success(action)?;
    let response: Result<Response, _> = quick_xml::de::from_reader(&reply.body[..]);
    response
        .map(|response| response.result)
        .map_err(|_| Error::Failed(format!("{action}: the answer is not from STS.")))
}

fn issued(answer: Result<Answer>) -> Result<Credentials> {
    let refused = |detail: String| Diagnostic::error("Cannot assume IAM Role").detail(detail);
    let answer = answer.map_err(|error| refused(error.to_string()))?;
    let issued = answer.credentials.ok_or_else(|| refused("STS gave no credentials.".into()))?;
    let end = chrono::DateTime::parse_from_rfc3339(&issued.expiration).ok().map(Into::into);
    Ok(Credentials::new(issued.access_key_id, issued.secret_access_key, Some(issued.session_token), end, "sts"))
}
