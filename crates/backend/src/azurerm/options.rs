//! The settings of the `azurerm` backend, and the access to the account that they give.

use clouds::azure::{Access, Account, Options};
use cty::Type;
use lang::schema::Block;

use crate::driver::Result;
use crate::settings::{Settings, optional, required};

pub(super) fn schema() -> Block {
    let block = required(clouds::azure::schema(), "storage_account_name", "The name of the storage account.");
    let block = required(block, "container_name", "The name of the container in that account.");
    let block = required(block, "key", "The name of the state's blob.");
    let block = optional(block, &Type::String, "resource_group_name endpoint access_key sas_token");
    optional(block, &Type::Bool, "snapshot lookup_blob_endpoint use_azuread_auth")
}

pub(super) fn account(settings: Settings<'_>) -> Result<Account> {
    let key = settings.text_or("access_key", &["ARM_ACCESS_KEY"]);
    let access = match (key, settings.text_or("sas_token", &["ARM_SAS_TOKEN"])) {
        (Some(key), _) => Access::Key(key),
        (None, Some(token)) => Access::Sas(token),
        (None, None) if settings.flag("use_azuread_auth", &["ARM_USE_AZUREAD"])? == Some(true) => {
            let looks_up = settings.flag("lookup_blob_endpoint", &["ARM_USE_DNS_ZONE_ENDPOINT"])?;
            Access::Token { looks_up: looks_up.unwrap_or(false) }
        }
        (None, None) => Access::ListedKey,
    };
    let options = match access {
        Access::Key(_) | Access::Sas(_) => Options::anonymous(settings),
        Access::Token { .. } | Access::ListedKey => Options::signed_in(settings)?,
    };
    let (name, group) = (settings.required("storage_account_name")?, settings.text("resource_group_name"));
    Ok(Account::new(name, group, access, options)?)
}
