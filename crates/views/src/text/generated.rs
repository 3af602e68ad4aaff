//! The file that `-generate-config-out` writes.

use diag::secrets::{self, Voice};
use plan::{Importing, Plan};

pub(crate) const GENERATED_HEADING: &str =
    "# __generated__ by Terraform\n# Check each block, and then move it to where it belongs.\n";

/// The resource blocks that the plan generated for its imports, if there are any.
pub fn generated_config_text(plan: &Plan) -> Option<String> {
    let mut blocks = String::new();
    for change in &plan.changes {
        let Some(block) = &change.generated_config else { continue };
        let source = match change.importing.as_deref() {
            Some(Importing::Id(id)) => format!(" from {}", cty::text::quote(&secrets::hide(id, Voice::Relayed))),
            _ => String::new(),
        };
        blocks += &format!("\n# __generated__ by Terraform{source}\n{block}\n");
    }
    (!blocks.is_empty()).then(|| format!("{GENERATED_HEADING}{blocks}"))
}
