//! The settings that say which cloud is meant and whom to sign in as. Most can come from `ARM_NAME`.

use base64::prelude::{BASE64_STANDARD, Engine};
use cty::Type;
use lang::schema::Block;
use sys::env::first as variable;

use super::{Federated, Options, Proof};
use crate::error::{Result, invalid, parse_url, read_file};
use crate::settings::{Settings, optional};

const TEXTS: &str = "
    subscription_id tenant_id environment metadata_host msi_endpoint
    client_id client_id_file_path client_secret client_secret_file_path
    client_certificate client_certificate_path client_certificate_password
    oidc_token oidc_token_file_path oidc_request_url oidc_request_token ado_pipeline_service_connection_id";

pub fn schema() -> Block {
    let flags = "use_cli use_msi use_oidc use_aks_workload_identity";
    optional(optional(Block::new(), &Type::String, TEXTS), &Type::Bool, flags)
}

impl Options {
    /// For work that has a key of its own, and so signs in as nobody.
    pub fn anonymous(settings: Settings<'_>) -> Self {
        Self {
            environment: Arm(settings).text("environment"),
            metadata_host: settings.text_or("metadata_host", &["ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"]),
            subscription: Arm(settings).text("subscription_id"),
            tenant: None,
            client: None,
            proofs: Vec::new(),
        }
    }

    pub fn signed_in(settings: Settings<'_>) -> Result<Self> {
        let arm = Arm(settings);
        Ok(Self {
            tenant: agreed("tenant_id", [arm.text("tenant_id"), arm.of_workload("AZURE_TENANT_ID")?])?,
            client: agreed("client_id", [arm.text_or_file("client_id")?, arm.of_workload("AZURE_CLIENT_ID")?])?,
            proofs: arm.proofs()?,
            ..Self::anonymous(settings)
        })
    }
}

/// Settings that fall back on their variables.
#[derive(Clone, Copy)]
struct Arm<'a>(Settings<'a>);

impl Arm<'_> {
    fn text(self, name: &str) -> Option<String> {
        self.0.text_or(name, &[&variable_for(name)])
    }

    fn flag(self, name: &str) -> Result<Option<bool>> {
        self.0.flag(name, &[&variable_for(name)])
    }

    fn path(self, name: &str) -> Option<String> {
        self.text(name).map(|path| self.0.placed(path))
    }

    /// A setting that `NAME_file_path` may give as well.
    fn text_or_file(self, name: &str) -> Result<Option<String>> {
        let file = format!("{name}_file_path");
        let read = self.path(&file).map(|path| read_file(&file, &path)).transpose()?;
        agreed(name, [self.text(name), read])
    }

    /// One of the variables that AKS gives a pod.
    fn of_workload(self, name: &str) -> Result<Option<String>> {
        let is_wanted = self.flag("use_aks_workload_identity")? == Some(true);
        Ok(variable(&[name]).filter(|_| is_wanted))
    }

    /// In the order in which Terraform and the providers try them.
    fn proofs(self) -> Result<Vec<Proof>> {
        let password = self.text("client_certificate_password").unwrap_or_default();
        let mut proofs = Vec::from_iter(self.certificate()?.map(|archive| Proof::Certificate { archive, password }));
        proofs.extend(self.text_or_file("client_secret")?.map(Proof::Secret));
        if self.flag("use_oidc")? == Some(true) || self.flag("use_aks_workload_identity")? == Some(true) {
            proofs.extend(self.federated()?.map(Proof::Federated));
        }
        if self.flag("use_msi")? == Some(true) {
            let url = self.text("msi_endpoint").map(|address| parse_url("msi_endpoint", &address));
            proofs.push(Proof::ManagedIdentity(url.transpose()?));
        }
        if self.flag("use_cli")? != Some(false) {
            proofs.push(Proof::Cli);
        }
        Ok(proofs)
    }

    fn certificate(self) -> Result<Option<Vec<u8>>> {
        if let Some(text) = self.text("client_certificate") {
            let decoded = BASE64_STANDARD.decode(text.replace(char::is_whitespace, ""));
            return decoded.map(Some).map_err(|_| invalid("client_certificate", "must be in base64"));
        }
        let read = self.path("client_certificate_path").map(|path| std::fs::read(sys::env::expand_home(&path)));
        let unreadable =
            |error| invalid("client_certificate_path", &format!("names a file that cannot be read: {error}"));
        read.transpose().map_err(unreadable)
    }

    fn federated(self) -> Result<Option<Federated>> {
        let workload = self.of_workload("AZURE_FEDERATED_TOKEN_FILE")?.map(|path| self.0.placed(path));
        let of_workload = workload.as_ref().map(|path| read_file("AZURE_FEDERATED_TOKEN_FILE", path)).transpose()?;
        let token = agreed("oidc_token", [self.text_or_file("oidc_token")?, of_workload])?;
        if let Some(path) = self.path("oidc_token_file_path").or(workload) {
            return Ok(Some(Federated::File(sys::env::expand_home(&path))));
        } else if let Some(token) = token {
            return Ok(Some(Federated::Token(token)));
        }
        let given = |name, others: &[&str]| self.text(name).or_else(|| variable(others));
        let url = given("oidc_request_url", &["ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"]);
        let token = given("oidc_request_token", &["ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"]);
        let Some((url, token)) = url.zip(token) else { return Ok(None) };
        let url = parse_url("oidc_request_url", &url)?;
        Ok(Some(match given("ado_pipeline_service_connection_id", &["ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"]) {
            Some(connection) => Federated::AzureDevOps { url, token, connection },
            None => Federated::GitHub { url, token },
        }))
    }
}

fn variable_for(name: &str) -> String {
    format!("ARM_{}", name.to_uppercase())
}

/// A value that can be given in two ways, which must not name two identities.
fn agreed(name: &str, values: [Option<String>; 2]) -> Result<Option<String>> {
    match values.map(|value| value.map(|value| value.trim().to_owned())) {
        [Some(one), Some(other)] if one != other => {
            Err(invalid(name, "differs from what its file or the workload identity gives. Remove one of the two"))
        }
        [one, other] => Ok(one.or(other)),
    }
}
