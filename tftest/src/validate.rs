//! The checks on a test file that need the configuration under test.

use addrs::{ResourceMode, Target};
use config::Config;
use config::decode::error;
use diag::{Diagnostic, Diagnostics};
use lang::{Reference, Subject};

use crate::TestFile;
use crate::file::{Override, Run};

impl TestFile {
    pub fn validate(&self, main: &Config, diags: &mut Diagnostics) {
        let in_mocks = self.providers.iter().flat_map(|provider| &provider.mock).flat_map(|mock| &mock.overrides);
        diags.extend(self.overrides.iter().chain(in_mocks).filter_map(|it| stray_override(it, main)));
        for run in &self.runs {
            let config = run.config().map_or(main, |config| config);
            diags.extend(run.overrides.iter().filter_map(|it| stray_override(it, config)));
            diags.extend(run.expected_failures.iter().filter_map(uncheckable));
            self.validate_providers(run, diags);
        }
    }

    fn validate_providers(&self, run: &Run, diags: &mut Diagnostics) {
        for wanted in run.providers.iter().map(|passed| &passed.in_parent) {
            if self.providers.iter().all(|provider| provider.address != wanted.address) {
                let detail = "This file has no provider or mock_provider block of that name and alias. Add one.";
                diags.push(error(format!("Missing provider definition for {}", wanted.address), detail, &wanted.span));
            }
        }
    }
}

fn stray_override(block: &Override, config: &Config) -> Option<Diagnostic> {
    let exists = match &block.target {
        Target::Module(module) => config.descendant(&module.path()).is_some(),
        target => target.instance().is_some_and(|instance| config.resource(&instance.config()).is_some()),
    };
    let detail =
        format!("The module under test has no {}, so this overrides nothing. Check the address.", block.target);
    (!exists).then(|| Diagnostic::warning("Invalid override target").detail(detail).at(&block.target_span))
}

fn uncheckable(reference: &Reference) -> Option<Diagnostic> {
    // `output.NAME` and `check.NAME` have the form of resources.
    let has_conditions = match &reference.subject {
        Subject::Resource { resource, .. } => resource.mode != ResourceMode::Managed || &*resource.type_name != "run",
        subject => matches!(subject, Subject::Variable(_)),
    };
    let detail = "Only variables, outputs, checks, resources and data sources have conditions that can fail.";
    (!has_conditions).then(|| error("Invalid `expect_failures` reference", detail, &reference.span))
}
