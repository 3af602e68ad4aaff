//! Whom the backend signs as. The choice is that of the providers' SDK, or one run would act as two identities.

use std::sync::Arc;

use aws_credential_types::Credentials;
use diag::Diagnostic;

use super::profiles::Section;
use super::sdk;
use super::service::Service;
use super::setup::Setup;
use super::sts::{self, Role, read_token};
use crate::driver::{Error, Result};
use crate::renewed::Renewed;
use crate::settings::{Settings, invalid, variable};

/// The settings of a profile that each say where its credentials come from.
const SOURCES: [&str; 4] = ["source_profile", "credential_source", "credential_process", "web_identity_token_file"];

pub(super) struct Identity {
    setup: Arc<Setup>,
    credentials: Renewed<Credentials>,
}

impl Identity {
    pub(super) fn new(setup: Arc<Setup>) -> Result<Self> {
        let settings = setup.settings();
        let (allowed, forbidden) = (settings.texts("allowed_account_ids"), settings.texts("forbidden_account_ids"));
        let identity = Self { setup, credentials: Renewed::default() };
        if !allowed.is_empty() || !forbidden.is_empty() {
            let account = sts::account(&identity.sts()?, identity.credentials()?)?;
            if forbidden.contains(&account) || !(allowed.is_empty() || allowed.contains(&account)) {
                return Err(Diagnostic::error("Invalid account ID")
                    .detail(format!(
                        "The credentials belong to the AWS account {account}, which the backend's settings rule out."
                    ))
                    .into());
            }
        }
        Ok(identity)
    }

    fn sts(&self) -> Result<Service> {
        Service::new("sts", &self.setup)
    }

    pub(super) fn credentials(&self) -> Result<Credentials> {
        self.credentials.get(|| {
            let settings = self.setup.settings();
            let mut credentials = match settings.nested("assume_role_with_web_identity") {
                Some(given) => {
                    let role = Role::from_settings(given, &["AWS_ROLE_ARN"], &["AWS_ROLE_SESSION_NAME"])?;
                    role.assume_with_token(&self.sts()?, &sts::given_token(given)?)?
                }
                None => self.find(settings)?,
            };
            if let Some(given) = settings.nested("assume_role") {
                credentials = Role::from_settings(given, &[], &[])?.assume(&self.sts()?, credentials)?;
            }
            let end = credentials.expiry();
            Ok((credentials, end))
        })
    }

    fn find(&self, settings: Settings<'_>) -> Result<Credentials> {
        match (settings.text("access_key"), settings.text("secret_key")) {
            (Some(id), Some(secret)) => {
                return Ok(Credentials::new(id, secret, settings.text("token"), None, "backend"));
            }
            (None, None) => {}
            _ => return Err(invalid("access_key", "and secret_key must be set together")),
        }
        self.search(settings).map_err(|error| {
            let cause =
                if let Error::Diagnosed(diagnostic) = error { diagnostic.detail.clone() } else { error.to_string() };
            let detail = format!("{cause}\n\nSet AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile.");
            Diagnostic::error("No valid credential sources found").detail(detail).into()
        })
    }

    /// Only the first source that is set up is tried: one that fails is never replaced by another that is at hand.
    fn search(&self, settings: Settings<'_>) -> Result<Credentials> {
        if settings.text("profile").is_none() {
            if let Some(credentials) = environment_keys() {
                return Ok(credentials);
            }
            if let Some(path) = variable(&["AWS_WEB_IDENTITY_TOKEN_FILE"]) {
                let arn = variable(&["AWS_ROLE_ARN"])
                    .ok_or_else(|| Error::Failed("AWS_WEB_IDENTITY_TOKEN_FILE is set without AWS_ROLE_ARN.".into()))?;
                let role = Role::new(&arn, variable(&["AWS_ROLE_SESSION_NAME"]).as_deref());
                return role.assume_with_token(&self.sts()?, &read_token(&path)?);
            }
        }
        let profiles = &self.setup.profiles;
        match &profiles.named {
            Some(name) => self.of_profile(name, profiles.section("profile", name)?, &[]),
            None => self.of_profile("default", profiles.current(), &[]),
        }
    }

    /// `waiting` are the profiles that take their credentials from this one.
    fn of_profile(&self, name: &str, profile: &Section, waiting: &[&str]) -> Result<Credentials> {
        let unusable = |problem: &str| Error::Failed(format!("The profile {name:?} {problem}."));
        let keys = match (profile.get("aws_access_key_id"), profile.get("aws_secret_access_key")) {
            (Some(id), Some(secret)) => {
                Some(Credentials::new(id, secret, profile.get("aws_session_token").map(String::from), None, "profile"))
            }
            (None, None) => None,
            _ => return Err(unusable("needs both aws_access_key_id and aws_secret_access_key")),
        };
        if let Some(keys) = keys.clone().filter(|_| !waiting.is_empty()) {
            return Ok(keys);
        }
        let sources = Vec::from_iter(SOURCES.iter().filter_map(|&key| Some((key, profile.get(key)?))));
        // A profile may be its own source once, for its other settings.
        let is_own_source = waiting.last() == Some(&name);
        let role = profile.get("role_arn").filter(|_| !is_own_source).map(|arn| Role::from_profile(arn, profile));
        let credentials = match (&sources[..], keys, &role) {
            ([_, _, ..], ..) => return Err(unusable(&format!("may have only one of {}", SOURCES.join(", ")))),
            (_, _, Some(_)) if profile.get("mfa_serial").is_some() => {
                return Err(unusable("has mfa_serial, and a backend cannot ask for a code"));
            }
            _ if waiting.contains(&name) && !is_own_source => return Err(unusable("is its own source_profile")),
            ([("source_profile", source)], _, Some(_)) => {
                let waiting = [waiting, &[name]].concat();
                self.of_profile(source, self.setup.profiles.section("profile", source)?, &waiting)?
            }
            (_, Some(keys), _) => keys,
            ([("credential_source", source)], _, Some(_)) => match *source {
                "Environment" => environment_keys().ok_or_else(|| unusable("needs keys in the environment"))?,
                "EcsContainer" => sdk::container(&self.setup)?,
                "Ec2InstanceMetadata" => sdk::instance(&self.setup)?,
                _ => return Err(unusable("has an unknown credential_source")),
            },
            ([("web_identity_token_file", path)], _, Some(role)) => {
                return role.assume_with_token(&self.sts()?, &read_token(path)?);
            }
            _ if sdk::SSO_KEYS.iter().any(|key| profile.get(key).is_some()) => sdk::sso(&self.setup, profile)?,
            ([("credential_process", command)], ..) => sdk::process(command)?,
            ([(key, _)], ..) => return Err(unusable(&format!("has {key}, which leads to no role and no keys"))),
            _ if profile.get("login_session").is_some() => {
                return Err(unusable("is from \"aws login\", which Tuff does not support"));
            }
            _ if variable(sdk::CONTAINER_VARIABLES).is_some() => sdk::container(&self.setup)?,
            _ => sdk::instance(&self.setup)?,
        };
        match role {
            Some(role) => role.assume(&self.sts()?, credentials),
            None => Ok(credentials),
        }
    }
}

fn environment_keys() -> Option<Credentials> {
    let id = variable(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"])?;
    let secret = variable(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"])?;
    Some(Credentials::new(id, secret, variable(&["AWS_SESSION_TOKEN"]), None, "environment"))
}
