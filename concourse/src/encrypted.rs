//! The resource's encryption. `check` and `in` have no configuration, so all of it comes from `TF_ENCRYPTION`.

use std::path::Path;

use addrs::Dialect;
use config::{Constants, Files, Loader, Module};
use diag::Diagnostics;
use encryption::{Cipher, Encryption, Stamp};
use plan::SavedPlan;

use crate::{Request, Result, error};

const UNSUPPORTED: &str = "The resource cannot use this encryption";
const UNUSABLE_PLAN: &str = "The plan cannot be used";

pub(crate) fn from_environment() -> Result<Encryption> {
    let (mut diags, no_module) = (Diagnostics::new(), Module::default());
    let constants = Constants::default();
    let block = encryption::merged(None, &mut diags);
    let evaluated =
        block.and_then(|block| Encryption::evaluate(&block, &constants.scope(&no_module), Path::new(""), &mut diags));
    if diags.has_errors() { Err(diags) } else { Ok(evaluated.unwrap_or_default()) }
}

/// Refuses a put that would make a state or a plan which the resource itself could not open, or would store in plain
/// text. The root module is the current folder.
pub(crate) fn check(request: &Request) -> Result<()> {
    // Any mistake in it is for init to report. This dialect reads the most files.
    let root = Loader::new(Files::Disk(".".into()), Dialect::OpenTofu).module(".", &mut Diagnostics::new());
    let Encryption { state, plan, .. } = from_environment()?;
    let own = root.encryption.as_ref().filter(|block| {
        let has_method = [&block.state, &block.plan].into_iter().flatten().any(|target| target.method.is_some());
        let has_parts = !block.key_providers.is_empty() || !block.methods.is_empty();
        has_method || (has_parts && !(state.is_off() && plan.is_off()))
    });
    if let Some(block) = own {
        return Err(error(
            UNSUPPORTED,
            format!(
                "check and get read the state without the root module, so they cannot use the block at {}. Move its key \
                 providers and methods into TF_ENCRYPTION, in source.env. enforced may stay.",
                block.span
            ),
        ));
    }
    if request.storage.is_some() && !(state.is_off() && plan.is_off()) {
        let detail =
            "source.storage keeps states and plans in plain text. Move to a backend_type, with migrated_from_storage.";
        return Err(error(UNSUPPORTED, detail));
    }
    Ok(())
}

/// A plan, or its JSON form.
pub(crate) fn open(cipher: &Cipher, stored: &[u8]) -> Result<Vec<u8>> {
    Ok(cipher.open(stored).map_err(|cause| error(UNUSABLE_PLAN, cause.to_string()))?.plain.into())
}

pub(crate) fn read_plan(cipher: &Cipher, file: &[u8]) -> Result<SavedPlan> {
    SavedPlan::read(&*open(cipher, file)?).map_err(|cause| error(UNUSABLE_PLAN, cause.to_string()))
}

pub(crate) fn plan_bytes(cipher: &Cipher, plan: &SavedPlan) -> Result<Vec<u8>> {
    let bytes = plan.to_bytes().map_err(|cause| error(UNUSABLE_PLAN, cause.to_string()))?;
    Ok(cipher.seal(bytes, Stamp::default())?)
}
