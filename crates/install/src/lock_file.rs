//! `.terraform.lock.hcl`: the version and the hashes that were chosen for each provider.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::ErrorKind;
use std::path::Path;

use addrs::{Dialect, Provider};
use config::{Constraints, Requirements, Version};
use diag::{Diagnostic, Diagnostics, PROGRAM};
use hcl_edit::Decorate;
use hcl_edit::expr::{Array, Expression};
use hcl_edit::structure::{Attribute, Block, Body};
use hcl_edit::{Decorated, Ident};
use lang::{BodySchema, Expr};

use crate::hash;

/// Two are equal if they select the same packages.
#[derive(Clone, Debug, Default)]
pub struct LockFile {
    pub providers: BTreeMap<Provider, LockedProvider>,
    /// Whose `init` its heading names.
    pub maintainer: Dialect,
}

impl PartialEq for LockFile {
    fn eq(&self, other: &Self) -> bool {
        self.providers == other.providers
    }
}

#[derive(Clone, Debug)]
pub struct LockedProvider {
    pub version: Version,
    /// For people to read. As in Terraform, a change in these alone is no reason to write the file.
    pub constraints: Constraints,
    pub hashes: BTreeSet<String>,
}

impl PartialEq for LockedProvider {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version && self.hashes == other.hashes
    }
}

impl LockFile {
    pub const NAME: &str = ".terraform.lock.hcl";

    /// Reads the file in the working directory. Where there is none, nothing is locked.
    pub fn read(diags: &mut Diagnostics) -> Self {
        Self::read_in(std::path::Path::new(""), diags)
    }

    pub fn read_in(directory: &std::path::Path, diags: &mut Diagnostics) -> Self {
        match std::fs::read(directory.join(Self::NAME)) {
            Ok(bytes) => return Self::parse(&bytes, diags),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => diags.push(
                Diagnostic::error("Failed to read file").detail(format!("{} cannot be read: {error}.", Self::NAME)),
            ),
        }
        Self::default()
    }

    pub fn parse(bytes: &[u8], diags: &mut Diagnostics) -> Self {
        let (mut lock, before) = (Self::default(), diags.len());
        let body = lang::Body::native(syntax::parse_native(Self::NAME, bytes, diags));
        if diags.has_errors_since(before) {
            return lock;
        }
        let is_named = |dialect: &Dialect| bytes.starts_with(heading(*dialect).as_bytes());
        lock.maintainer = Dialect::ALL.into_iter().find(is_named).unwrap_or_default();
        let schema =
            BodySchema { blocks: &[("provider", &["source_addr"]), ("module", &["path"])], ..BodySchema::default() };
        let content = body.content(&schema, diags);
        for block in content.blocks_of("provider") {
            let Some(provider) = block.labels.first().and_then(|label| diags.report(read_address(label))) else {
                continue;
            };
            let Some(locked) = read_entry(&block.body, diags) else { continue };
            if lock.providers.insert(provider, locked).is_some() {
                let detail = "An earlier block locks this provider already, perhaps after a merge. Remove one of them.";
                diags.push(Diagnostic::error("Duplicate provider lock").at(&block.header).detail(detail));
            }
        }
        diags.extend(content.blocks_of("module").map(|block| {
            Diagnostic::warning("Dependency locks for modules are not yet supported")
                .at(&block.header)
                .detail("Only providers are locked, so this block has no effect.")
        }));
        lock
    }

    pub fn write(&self) -> Result<(), Diagnostic> {
        sys::disk::replace(Path::new(Self::NAME), self.to_string().as_bytes(), sys::disk::PUBLIC).map_err(|error| {
            Diagnostic::error("Failed to update dependency lock file")
                .detail(format!("{} cannot be written: {error}.", Self::NAME))
        })
    }

    /// Each way in which the locked versions fail the requirements, less the providers that are `exempt`.
    fn inconsistencies(&self, requirements: &Requirements, exempt: impl Fn(&Provider) -> bool) -> Vec<String> {
        let managed = requirements.iter().filter(|(provider, _)| !provider.is_built_in() && !exempt(provider));
        let problem = |(provider, constraints): (&Provider, &Constraints)| match self.providers.get(provider) {
            None => Some(format!("provider {provider}: required by this configuration but no version is selected")),
            Some(LockedProvider { version, .. }) if !constraints.allows(version) => {
                Some(format!("provider {provider}: the locked version {version} does not fit \"{constraints}\""))
            }
            Some(_) => None,
        };
        managed.filter_map(problem).collect()
    }

    /// Fails if `init` must run before a configuration with these requirements can be used.
    pub fn check_requirements(
        &self,
        requirements: &Requirements,
        exempt: impl Fn(&Provider) -> bool,
    ) -> Result<(), Diagnostic> {
        let problems = self.inconsistencies(requirements, exempt);
        if problems.is_empty() {
            return Ok(());
        }
        let command =
            if self.providers.is_empty() { format!("{PROGRAM} init") } else { format!("{PROGRAM} init -upgrade") };
        Err(Diagnostic::error("Inconsistent dependency lock file").detail(format!(
            "The lock file does not agree with the configuration:\n  - {}\n\nTo choose versions, run:\n  {command}",
            problems.join("\n  - ")
        )))
    }
}

/// The other programs' own words, so that a file does not change when they write it.
fn heading(dialect: Dialect) -> String {
    format!("# This file is maintained automatically by \"{} init\".", dialect.program())
}

fn read_address(label: &lang::Name) -> Result<Provider, Diagnostic> {
    let invalid = |summary, detail: String| Diagnostic::error(summary).at(&label.span).detail(detail);
    match label.text.parse::<Provider>() {
        Ok(provider) if provider.is_built_in() || &*provider.namespace == "-" => Err(invalid(
            "Invalid provider source address",
            format!("{provider} is never installed; remove this block."),
        )),
        Ok(provider) if provider.to_string() != *label.text => {
            Err(invalid("Non-normalized provider source address", format!("Write it in full: \"{provider}\".")))
        }
        Ok(provider) => Ok(provider),
        Err(_) => Err(invalid("Invalid provider source address", "Write it as HOST/NAMESPACE/TYPE.".into())),
    }
}

fn read_entry(body: &lang::Body, diags: &mut Diagnostics) -> Option<LockedProvider> {
    let schema = BodySchema { required: &["version"], optional: &["constraints", "hashes"], blocks: &[] };
    let content = body.content(&schema, diags);
    let version =
        content.expr("version").and_then(|expr| diags.report(read_exact(expr, "Invalid provider version number")));
    let constraints = content.expr("constraints").map(|expr| read_exact(expr, "Invalid provider version constraints"));
    let constraints = diags.report(constraints.transpose());
    let hashes = diags.report(content.expr("hashes").map(read_hashes).transpose());
    Some(LockedProvider {
        version: version?,
        constraints: constraints?.unwrap_or_default(),
        hashes: hashes?.unwrap_or_default(),
    })
}

fn text(expr: &Expr) -> Option<String> {
    expr.constant().ok()?.as_str().map(str::to_owned)
}

/// A string in just the form in which it would be written.
fn read_exact<T: std::str::FromStr + ToString>(expr: &Expr, summary: &str) -> Result<T, Diagnostic> {
    let invalid = |detail| Diagnostic::error(summary).at(expr.span()).detail(detail);
    let text = text(expr).unwrap_or_default();
    match text.parse::<T>() {
        Ok(value) if value.to_string() == text => Ok(value),
        Ok(value) => Err(invalid(format!("Write it as \"{}\".", value.to_string()))),
        Err(_) => Err(invalid(format!("Restore the file, or remove this block and run \"{PROGRAM} init\"."))),
    }
}

fn read_hashes(expr: &Expr) -> Result<BTreeSet<String>, Diagnostic> {
    let invalid = |summary, detail| Diagnostic::error(summary).at(expr.span()).detail(detail);
    let elements = expr.as_list()?;
    let hashes = elements.iter().map(|element| text(element).filter(|hash| hash.find(':').is_some_and(|at| at > 0)));
    let Some(hashes) = hashes.collect::<Option<BTreeSet<_>>>() else {
        return Err(invalid(
            "Invalid provider hash string",
            "Each hash is a string with a scheme, such as \"h1:...\".",
        ));
    };
    if !hashes.iter().any(|hash| hash::is_known(hash)) {
        return Err(invalid(
            "Invalid provider hash set",
            "Give at least one h1: or zh: hash, or leave the argument out.",
        ));
    }
    Ok(hashes)
}

impl LockedProvider {
    fn to_block(&self, provider: &Provider) -> Block {
        let attribute = |name: &'static str, width: usize, value: Expression| {
            let key = Decorated::new(Ident::new(name)).decorated(("", " ".repeat(width - name.len() + 1)));
            Attribute::new(key, value).decorated(("  ", ""))
        };
        let width = if self.constraints.is_empty() { "version".len() } else { "constraints".len() };
        let mut block = Block::builder(Ident::new("provider")).label(provider.to_string()).build();
        block.body.push(attribute("version", width, self.version.to_string().into()));
        if !self.constraints.is_empty() {
            block.body.push(attribute("constraints", width, self.constraints.to_string().into()));
        }
        if !self.hashes.is_empty() {
            let lines = self.hashes.iter().map(|hash| Expression::from(hash.as_str()).decorated(("\n    ", "")));
            let mut hashes = Array::from_iter(lines);
            hashes.set_trailing_comma(true);
            hashes.set_trailing("\n  ");
            block.body.push(attribute("hashes", "hashes".len(), hashes.into()));
        }
        block.decorated(("\n", ""))
    }
}

impl fmt::Display for LockFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let blocks = self.providers.iter().map(|(provider, locked)| locked.to_block(provider));
        let heading = heading(self.maintainer);
        write!(f, "{heading}\n# Manual edits may be lost in future updates.\n{}", Body::from_iter(blocks))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn what_is_written_is_read_back(
            entries in prop::collection::btree_map(
                "[a-z]{1,4}",
                (r"[1-9]\.[0-9]\.[0-9](-rc1)?", r"(>=|~>|<|!=) [1-9]\.[0-9]", prop::collection::btree_set(r#"(h1|zh):[a-z+/="\\${]{0,9}"#, 0..3)),
                0..4,
            )
        ) {
            let providers = entries.into_iter().map(|(name, (version, constraints, hashes))| {
                let locked = LockedProvider { version: version.parse().unwrap(), constraints: constraints.parse().unwrap(), hashes };
                (Provider::new("example.test", "acme", &name), locked)
            });
            let (lock, mut diags) = (LockFile { providers: providers.collect(), ..LockFile::default() }, Diagnostics::new());
            let read = LockFile::parse(lock.to_string().as_bytes(), &mut diags);
            prop_assert_eq!(diags, Diagnostics::new());
            prop_assert_eq!(read.to_string(), lock.to_string());
            prop_assert_eq!(read, lock);
        }
    }
}
