//! The CLI configuration, read when it is first needed.

use std::sync::OnceLock;

use diag::Diagnostics;
use install::CliConfig;

use crate::context::Context;

/// As in Terraform, a mistake in it is shown but stops nothing.
pub(crate) fn load(cx: &Context) -> &'static CliConfig {
    static CONFIG: OnceLock<CliConfig> = OnceLock::new();
    CONFIG.get_or_init(|| {
        let mut diags = Diagnostics::new();
        let config = CliConfig::load(&cx.original_dir, cx.dialect(), &mut diags);
        if !diags.is_empty() {
            let style = views::Style { width: cx.err.columns(), ..cx.style() };
            cx.err.line("There are some problems with the CLI configuration:");
            cx.err.bytes(views::diagnostics_text(&diags, style));
        }
        config
    })
}
