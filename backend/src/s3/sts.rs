//! The three calls to the Security Token Service that a backend needs.

use aws_credential_types::Credentials;
use diag::Diagnostic;
use serde::Deserialize;
use url::form_urlencoded::Serializer;

use super::service::Service;
use crate::driver::{Error, Result};
use crate::settings::{Settings, invalid, read_file, variable};

type Form = Serializer<'static, String>;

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
    let answer = call(sts, Some(credentials), "GetCallerIdentity", Form::new(String::new()))?;
    answer.account.ok_or_else(|| Error::Failed("GetCallerIdentity named no account.".into()))
}

pub(super) fn assume_role(sts: &Service, credentials: Credentials, role: Settings<'_>) -> Result<Credentials> {
    let mut form = role_form(role, &[], &[])?;
    for (setting, parameter) in [("external_id", "ExternalId"), ("source_identity", "SourceIdentity")] {
        form.extend_pairs(role.text(setting).map(|value| (parameter, value)));
    }
    for (number, (key, value)) in (1..).zip(role.value("tags").into_iter().flat_map(|tags| tags.entries())) {
        form.append_pair(&format!("Tags.member.{number}.Key"), key);
        form.append_pair(&format!("Tags.member.{number}.Value"), value.as_str().unwrap_or_default());
    }
    for (number, key) in (1..).zip(role.texts("transitive_tag_keys")) {
        form.append_pair(&format!("TransitiveTagKeys.member.{number}"), &key);
    }
    issued(call(sts, Some(credentials), "AssumeRole", form))
}

pub(super) fn assume_role_with_web_identity(sts: &Service, role: Settings<'_>) -> Result<Credentials> {
    let file = role.text_or("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"]);
    let token = match (role.text("web_identity_token"), file) {
        (Some(token), _) => token,
        (None, Some(path)) => read_file("web_identity_token_file", &path)?,
        (None, None) => variable(&["AWS_WEB_IDENTITY_TOKEN"])
            .ok_or_else(|| invalid("web_identity_token", "or web_identity_token_file must be set"))?,
    };
    let mut form = role_form(role, &["AWS_ROLE_ARN"], &["AWS_ROLE_SESSION_NAME"])?;
    form.append_pair("WebIdentityToken", token.trim());
    issued(call(sts, None, "AssumeRoleWithWebIdentity", form))
}

fn role_form(role: Settings<'_>, arn_variables: &[&str], name_variables: &[&str]) -> Result<Form> {
    let arn = role.text_or("role_arn", arn_variables).map_or_else(|| role.required("role_arn"), Ok)?;
    let name =
        role.text_or("session_name", name_variables).unwrap_or_else(|| format!("tuff-{}", rand::random::<u32>()));
    let mut form = Form::new(String::new());
    form.append_pair("RoleArn", &arn).append_pair("RoleSessionName", &name);
    form.extend_pairs(role.text("policy").map(|policy| ("Policy", policy)));
    for (number, arn) in (1..).zip(role.texts("policy_arns")) {
        form.append_pair(&format!("PolicyArns.member.{number}.arn"), &arn);
    }
    if let Some(duration) = role.text("duration") {
        let seconds = functions::parse_duration(&duration).map(|duration| duration.num_seconds());
        let seconds = seconds.filter(|seconds| (900..=43_200).contains(seconds));
        let seconds = seconds.ok_or_else(|| invalid("duration", "must be from 15m to 12h, such as 1h30m"))?;
        form.append_pair("DurationSeconds", &seconds.to_string());
    }
    Ok(form)
}

fn call(sts: &Service, credentials: Option<Credentials>, action: &str, mut form: Form) -> Result<Answer> {
    let body = form.append_pair("Action", action).append_pair("Version", "2011-06-15").finish();
    let reply =
        sts.post(credentials, &[("content-type", "application/x-www-form-urlencoded")], body)?.success(action)?;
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
