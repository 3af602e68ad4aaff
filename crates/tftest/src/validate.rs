//! The checks that are made on a test file as a whole, before any of its runs.

use addrs::{Name, ResourceMode};
use config::decode::error;
use config::{Config, Module};
use diag::{Diagnostic, Diagnostics};
use lang::{Reference, Subject};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::TestFile;
use crate::file::{Override, TestProvider};

/// How long a chain of variables that refer to each other may be.
const MAX_CHAIN: usize = 200;

impl TestFile {
    pub fn validate(&self, main: &Config, diags: &mut Diagnostics) {
        let mut lengths = FxHashMap::default();
        diags.report(
            self.variables.keys().try_for_each(|name| self.chain(name, &mut Vec::new(), &mut lengths).map(drop)),
        );
        let in_mocks = self.providers.iter().flat_map(|provider| &provider.mock).flat_map(|mock| &mock.overrides);
        diags.extend(self.overrides.iter().chain(in_mocks).filter_map(|it| stray_override(it, main)));
        let defined: FxHashSet<_> = self.providers.iter().map(|provider| &provider.address).collect();
        for run in &self.runs {
            let config = run.config().map_or(main, |config| config);
            diags.extend(run.overrides.iter().filter_map(|it| stray_override(it, config)));
            diags.extend(run.expected_failures.iter().filter_map(uncheckable));
            for wanted in run.providers.iter().map(|it| &it.in_parent).filter(|it| !defined.contains(&it.address)) {
                let detail = "This file has no provider or mock_provider block of that name and alias. Add one.";
                diags.push(error(format!("Missing provider definition for {}", wanted.address), detail, &wanted.span));
            }
        }
    }

    /// A provider block is of the provider that the main module first takes it for, and can be of no other.
    pub fn check_provider_types(&self, main: &Module, diags: &mut Diagnostics) {
        let is_required = |it: &&TestProvider| main.required_providers.contains_key(&it.address.local_name);
        let (mut types, mut has_taken_all) = (FxHashMap::default(), false);
        for run in self.runs.iter().filter(|run| run.module.is_none()) {
            let takes_all = run.providers.is_empty() && !std::mem::replace(&mut has_taken_all, true);
            let all = self
                .providers
                .iter()
                .take_while(|_| takes_all)
                .filter(is_required)
                .map(|it| (&it.address, &it.address, &it.span));
            let passed =
                run.providers.iter().map(|it| (&it.in_parent.address, &it.in_child.address, &it.in_parent.span));
            for (outer, inner, span) in all.chain(passed) {
                let wanted = main.provider(&inner.local_name);
                let first = types.entry(outer).or_insert_with(|| wanted.clone());
                if *first != wanted {
                    let detail = format!(
                        "{outer} is used as a configuration of {first}, so it cannot also be one of {wanted}. Give each \
                         provider a block of its own."
                    );
                    diags.push(error("Provider type mismatch", detail, span));
                }
            }
        }
    }

    /// The length of the longest chain of variables that starts at this one. `trail` holds those that led to it.
    fn chain<'a>(
        &'a self,
        name: &'a Name,
        trail: &mut Vec<&'a Name>,
        lengths: &mut FxHashMap<&'a Name, usize>,
    ) -> Result<usize, Diagnostic> {
        let Some(attribute) = self.variables.get(name) else { return Ok(0) };
        if let Some(start) = trail.iter().position(|earlier| *earlier == name) {
            let members: Vec<_> = trail[start..].iter().map(|name| format!("var.{name}")).collect();
            let kind = if members.len() == 1 { "Self reference" } else { "Cycle" };
            let detail = format!("The variable at {} depends on itself.", attribute.name.span);
            return Err(Diagnostic::error(format!("{kind}: {}", members.join(", "))).detail(detail));
        }
        let known = lengths.get(name).copied();
        if trail.len() + known.unwrap_or(1) > MAX_CHAIN {
            let detail = format!("A variable can depend on a chain of at most {MAX_CHAIN} others.");
            return Err(error("Nesting too deep", detail, &attribute.name.span));
        }
        if let Some(length) = known {
            return Ok(length);
        }
        trail.push(name);
        let mut length = 1;
        for reference in attribute.expr.references() {
            if let Subject::Variable(next) = &reference.subject {
                length = length.max(1 + self.chain(next, trail, lengths)?);
            }
        }
        trail.pop();
        lengths.insert(name, length);
        Ok(length)
    }
}

fn stray_override(block: &Override, config: &Config) -> Option<Diagnostic> {
    let exists = block.has_target_in(config);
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
