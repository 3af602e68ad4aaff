//! `TF_ENCRYPTION`, which holds the body of an `encryption` block in either syntax.

use diag::Diagnostics;

const VARIABLE: &str = "TF_ENCRYPTION";

/// The block with the environment's settings over it. `None` if there is neither.
pub fn merged(block: Option<&config::Encryption>, diags: &mut Diagnostics) -> Option<config::Encryption> {
    let given = sys::env::path(VARIABLE).and_then(|text| parse_variable(text.as_os_str().as_encoded_bytes(), diags));
    match (block, given) {
        (Some(block), Some(given)) => Some(block.clone().overridden_by(given)),
        (block, given) => given.or_else(|| block.cloned()),
    }
}

/// `None` if it is blank. Diagnostics show none of its values.
fn parse_variable(text: &[u8], diags: &mut Diagnostics) -> Option<config::Encryption> {
    let extension = if text.trim_ascii_start().first()? == &b'{' { ".json" } else { "" };
    let before = diags.len();
    let body = lang::parse_values_file(&format!("{VARIABLE}{extension}"), text, diags);
    if diags.has_errors_since(before) {
        return None;
    }
    let block = config::decode::encryption(&body, &body.missing_item_span(), diags);
    for part in block.key_providers.iter().chain(&block.methods) {
        let arguments = part.body.untyped_content(&mut Diagnostics::new()).attributes;
        arguments.iter().for_each(|argument| argument.name.span.disclose());
    }
    Some(block)
}
