//! The settings of the `azurerm` backend, and what they say about signing in. Most can come from `ARM_NAME`.

use base64::prelude::{BASE64_STANDARD, Engine};
use clouds::azure::{Access, Account, Federated, Options, Proof};
use cty::Type;
use lang::schema::Block;

use crate::driver::Result;
use crate::settings::{Settings, invalid, optional, parse_url, read_file, required, variable};

const TEXTS: &str = "
    resource_group_name subscription_id tenant_id environment metadata_host endpoint msi_endpoint access_key sas_token
    client_id client_id_file_path client_secret client_secret_file_path
    client_certificate client_certificate_path client_certificate_password
    oidc_token oidc_token_file_path oidc_request_url oidc_request_token ado_pipeline_service_connection_id";

const FLAGS: &str = "snapshot lookup_blob_endpoint use_azuread_auth use_cli use_msi use_oidc use_aks_workload_identity";

pub(super) fn schema() -> Block {
    let block = required(Block::new(), "storage_account_name", "The name of the storage account.");
    let block = required(block, "container_name", "The name of the container in that account.");
    let block = required(block, "key", "The name of the state's blob.");
    optional(optional(block, &Type::String, TEXTS), &Type::Bool, FLAGS)
}

pub(super) fn account(settings: Settings<'_>) -> Result<Account> {
    let arm = Arm(settings);
    let access = match (arm.text("access_key"), arm.text("sas_token")) {
        (Some(key), _) => Access::Key(key),
        (None, Some(token)) => Access::Sas(token),
        (None, None) if settings.flag("use_azuread_auth", &["ARM_USE_AZUREAD"])? == Some(true) => {
            let looks_up = settings.flag("lookup_blob_endpoint", &["ARM_USE_DNS_ZONE_ENDPOINT"])?;
            Access::Token { looks_up: looks_up.unwrap_or(false) }
        }
        (None, None) => Access::ListedKey,
    };
    let mut options = Options {
        environment: arm.text("environment"),
        metadata_host: settings.text_or("metadata_host", &["ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"]),
        subscription: arm.text("subscription_id"),
        tenant: None,
        client: None,
        proofs: Vec::new(),
    };
    if matches!(access, Access::Token { .. } | Access::ListedKey) {
        options.tenant = agreed("tenant_id", [arm.text("tenant_id"), arm.of_workload("AZURE_TENANT_ID")?])?;
        options.client = agreed("client_id", [arm.text_or_file("client_id")?, arm.of_workload("AZURE_CLIENT_ID")?])?;
        options.proofs = arm.proofs()?;
    }
    let (name, group) = (settings.required("storage_account_name")?, settings.text("resource_group_name"));
    Ok(Account::new(name, group, access, options)?)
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
