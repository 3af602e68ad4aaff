//! OpenTofu's `language` block, in which a module says what it was written for.

use addrs::Dialect;
use diag::{Diagnostics, Topic};
use lang::{Block, BodySchema};

use super::call::version_constraints;
use super::common::{error, list};

const LANGUAGE: BodySchema =
    BodySchema { required: &[], optional: &["edition", "experiments"], blocks: &[("compatible_with", &[])] };

pub(super) fn check(block: &Block, diags: &mut Diagnostics) {
    let content = block.body.content(&LANGUAGE, diags);
    if let Some(edition) = content.expr("edition").filter(|edition| edition.as_keyword() != Some("tofu2024")) {
        let detail = "The only edition is tofu2024, written without quotes.";
        diags.push(error("Unsupported language edition", detail, edition.span()));
    }
    for experiment in list(content.expr("experiments"), diags) {
        diags.push(error("Unknown experiment keyword", "Tuff has no experiments. Remove this one.", experiment.span()));
    }
    // What it says of other programs is for them to read.
    let schema = BodySchema { optional: &["opentofu"], ..BodySchema::default() };
    for block in content.blocks_of("compatible_with") {
        let (content, _) = block.body.partial_content(&schema, diags);
        let Some(expr) = content.expr("opentofu") else { continue };
        let constraints =
            diags.report(expr.constant()).and_then(|it| diags.report(version_constraints(&it, expr.span())));
        let releases = Dialect::OpenTofu.releases(true);
        if let Some(constraints) = constraints.flatten().filter(|constraints| !constraints.allows_any(releases)) {
            let detail = format!(
                "Tuff has the language of OpenTofu {}, and this module asks for {constraints}.",
                releases.join(" and "),
            );
            diags.push(error("Incompatible module", detail, expr.span()).topic(Topic::UnmetVersion));
        }
    }
}
