//! Whom requests are signed as. The choice is that of the providers' SDK, or one run would act as two identities.

use std::sync::Arc;

use aws_credential_types::Credentials;
use diag::Diagnostic;
use sys::env;

use super::profiles::Section;
use super::setup::Setup;
use super::{Options, Role, WebIdentity, issued, metadata, sdk, sts};
use crate::Renewed;
use crate::error::{Error, Result, invalid, read_file};

/// The settings of a profile that each say where its credentials come from.
const SOURCES: [&str; 4] = ["source_profile", "credential_source", "credential_process", "web_identity_token_file"];

pub struct Session {
    pub(super) setup: Setup,
    credentials: Renewed<Credentials>,
}

impl Session {
    /// Credentials are not looked for until a request needs them.
    pub fn new(options: Options) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { setup: Setup::new(options)?, credentials: Renewed::default() }))
    }

    /// The id of the account that the credentials belong to.
    pub fn account(&self) -> Result<String> {
        sts::account(&self.setup, self.credentials()?)
    }

    pub fn credentials(&self) -> Result<Credentials> {
        self.credentials.get(|| {
            let options = &self.setup.options;
            let mut credentials = match (&options.web_identity, &options.keys) {
                (Some(given), _) => given.role.assume_with_token(&self.setup, &given_token(given)?)?,
                (None, Some(keys)) => keys.clone(),
                (None, None) => self.search().map_err(|cause| {
                    Diagnostic::error("No valid credential sources found").detail(format!(
                        "{cause}\n\nSet AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile."
                    ))
                })?,
            };
            if let Some(role) = &options.role {
                credentials = role.assume(&self.setup, credentials)?;
            }
            let end = credentials.expiry();
            Ok((credentials, end))
        })
    }

    /// Only the first source that is set up is tried: one that fails is never replaced by another that is at hand.
    fn search(&self) -> Result<Credentials> {
        if self.setup.options.profile.is_none() {
            if let Some(credentials) = environment_keys() {
                return Ok(credentials);
            }
            if let Some(path) = env::text("AWS_WEB_IDENTITY_TOKEN_FILE") {
                let arn = env::text("AWS_ROLE_ARN")
                    .ok_or_else(|| Error::Failed("AWS_WEB_IDENTITY_TOKEN_FILE is set without AWS_ROLE_ARN.".into()))?;
                let role = Role { arn, session_name: env::text("AWS_ROLE_SESSION_NAME"), ..Role::default() };
                return role.assume_with_token(&self.setup, &read_token(&path)?);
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
        let role = profile.get("role_arn").filter(|_| !is_own_source).map(|arn| profile_role(arn, profile));
        let credentials = match (&sources[..], keys, &role) {
            ([_, _, ..], ..) => return Err(unusable(&format!("may have only one of {}", SOURCES.join(", ")))),
            (_, _, Some(_)) if profile.get("mfa_serial").is_some() => {
                return Err(unusable("has mfa_serial, and Tuff cannot ask for a code"));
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
                "Ec2InstanceMetadata" => metadata::credentials(&self.setup)?,
                _ => return Err(unusable("has an unknown credential_source")),
            },
            ([("web_identity_token_file", path)], _, Some(role)) => {
                return role.assume_with_token(&self.setup, &read_token(path)?);
            }
            _ if sdk::SSO_KEYS.iter().any(|key| profile.get(key).is_some()) => sdk::sso(&self.setup, profile)?,
            _ if let Some(session) = profile.get("login_session") => sdk::login(&self.setup, session)?,
            ([("credential_process", command)], ..) => issued::by_process(command)?,
            ([(key, _)], ..) => return Err(unusable(&format!("has {key}, which leads to no role and no keys"))),
            _ if env::first(sdk::CONTAINER_VARIABLES).is_some() => sdk::container(&self.setup)?,
            _ => metadata::credentials(&self.setup)?,
        };
        match role {
            Some(role) => role.assume(&self.setup, credentials),
            None => Ok(credentials),
        }
    }
}

fn profile_role(arn: &str, profile: &Section) -> Role {
    let seconds = profile.get("duration_seconds").and_then(|seconds| seconds.parse().ok());
    Role {
        arn: arn.into(),
        session_name: profile.get("role_session_name").map(String::from),
        external_id: profile.get("external_id").map(String::from),
        seconds,
        ..Role::default()
    }
}

fn given_token(given: &WebIdentity) -> Result<String> {
    match (&given.token, given.token_file.clone().or_else(|| env::text("AWS_WEB_IDENTITY_TOKEN_FILE"))) {
        (Some(token), _) => Ok(token.clone()),
        (None, Some(path)) => read_token(&path),
        (None, None) => env::text("AWS_WEB_IDENTITY_TOKEN")
            .ok_or_else(|| invalid("web_identity_token", "or web_identity_token_file must be set")),
    }
}

fn read_token(path: &str) -> Result<String> {
    read_file("web_identity_token_file", path)
}

pub(crate) fn environment_keys() -> Option<Credentials> {
    let id = env::first(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"])?;
    let secret = env::first(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"])?;
    Some(Credentials::new(id, secret, env::text("AWS_SESSION_TOKEN"), None, "environment"))
}
