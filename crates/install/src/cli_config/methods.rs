//! The `provider_installation` block: where providers come from.

use std::path::PathBuf;

use addrs::{Dialect, Provider};
use diag::{Diagnostic, Diagnostics};

use super::parser::{Item, Value};
use super::{CliConfig, Hostname};
use crate::providers::{Origin, oci_mirror};

/// One place to get providers, and which of them it serves.
#[derive(Clone)]
pub(crate) struct Method {
    pub(crate) origin: Origin,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

/// A host, a namespace and a type, the last ones of which may be `*`.
#[derive(Clone)]
struct Pattern([String; 3]);

impl Method {
    pub(crate) fn serves(&self, provider: &Provider) -> bool {
        let matches = |pattern: &Pattern| {
            let parts = [&provider.hostname, &provider.namespace, &provider.type_name];
            pattern.0.iter().zip(parts).all(|(wanted, part)| wanted == "*" || *wanted == **part)
        };
        (self.include.is_empty() || self.include.iter().any(matches)) && !self.exclude.iter().any(matches)
    }
}

impl Pattern {
    fn parse(text: &str, dialect: Dialect) -> Option<Self> {
        let text = text.to_lowercase();
        let parts = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] => [dialect.registry(), namespace, name],
            [host, namespace, name] => [host.strip_suffix(":443").unwrap_or(host), namespace, name],
            _ => return None,
        };
        let [host, namespace, name] = parts;
        let is_part = |part| part == "*" || Provider::normalize_part(part).is_ok();
        let is_host = host == "*" || (!host.contains('*') && host.parse::<Hostname>().is_ok());
        let wildcards_trail = (host != "*" || namespace == "*") && (namespace != "*" || name == "*");
        (is_host && is_part(namespace) && is_part(name) && wildcards_trail).then(|| Self(parts.map(str::to_owned)))
    }
}

impl CliConfig {
    /// A method with a mistake is left out. The block never falls back on the public registries.
    pub(super) fn add_methods(&mut self, block: &Item, diags: &mut Diagnostics) -> Result<(), Diagnostic> {
        if self.methods.is_some() {
            let summary = "No more than one provider_installation block may be specified";
            return Err(Diagnostic::error(summary).at(&block.span).detail("Merge the blocks into one."));
        }
        let methods = self.methods.insert(Vec::new());
        let not_a_block =
            || Diagnostic::error("Invalid provider_installation block").at(&block.span).detail("It must be a block.");
        for item in block.value.items().ok_or_else(not_a_block)? {
            let bodies = match &item.value {
                Value::List(bodies) => bodies.iter().collect(),
                body => vec![body],
            };
            for body in bodies {
                if item.name != "dev_overrides" {
                    methods.extend(diags.report(method(item, body, self.dialect)));
                } else if methods.is_empty() {
                    self.dev_overrides
                        .extend(diags.report(dev_overrides(item, body, self.dialect)).unwrap_or_default());
                } else {
                    diags.push(invalid(item, "dev_overrides must come before every other method"));
                }
            }
        }
        Ok(())
    }
}

fn invalid(item: &Item, cause: &str) -> Diagnostic {
    Diagnostic::error("Invalid provider_installation method block").at(&item.span).detail(format!("{cause}."))
}

fn method(item: &Item, body: &Value, dialect: Dialect) -> Result<Method, Diagnostic> {
    body.items().ok_or_else(|| invalid(item, &format!("{} must be a block", item.name)))?;
    let required = |name| {
        let text = body.get(name).and_then(Value::text).filter(|text| !text.is_empty());
        text.ok_or_else(|| invalid(item, &format!("{} needs the argument {name:?}, a string", item.name)))
    };
    let origin = match &*item.name {
        "direct" => Origin::Registry,
        "filesystem_mirror" => Origin::Filesystem(required("path")?.into()),
        "network_mirror" => Origin::network_mirror(required("url")?).map_err(|error| {
            Diagnostic::error("Invalid URL for provider installation source").at(&item.span).detail(format!("{error}."))
        })?,
        "oci_mirror" => Origin::OciMirror(required("repository_template")?.into()),
        other => {
            let known = "direct, filesystem_mirror, network_mirror, oci_mirror or dev_overrides";
            return Err(invalid(item, &format!("{other:?} is not a method; use {known}")));
        }
    };
    let patterns = |name, kind| {
        let texts = body.get(name).map_or(Some(Vec::new()), Value::texts);
        texts.and_then(|texts| texts.iter().map(|text| Pattern::parse(text, dialect)).collect()).ok_or_else(|| {
            Diagnostic::error(format!("Invalid provider source {kind} patterns")).at(&item.span).detail(format!(
                "{name} must be a list of strings such as \"example.com/acme/*\", where only * may follow a *."
            ))
        })
    };
    let (include, exclude): (Vec<_>, _) = (patterns("include", "inclusion")?, patterns("exclude", "exclusion")?);
    if let Origin::OciMirror(template) = &origin {
        check_template(template, &include).map_err(|cause| invalid(item, &cause))?;
    }
    Ok(Method { origin, include, exclude })
}

/// Two providers must not come from one repository.
fn check_template(template: &str, include: &[Pattern]) -> Result<(), String> {
    oci_mirror::repository(template, ["a"; 3]).map_err(|error| error.to_string())?;
    let is_fixed = |index: usize| {
        let first = include.first().map(|pattern| &pattern.0[index]).filter(|part| *part != "*");
        first.is_some_and(|first| include.iter().all(|pattern| pattern.0[index] == *first))
    };
    match oci_mirror::PARTS.iter().enumerate().find(|(index, part)| !template.contains(**part) && !is_fixed(*index)) {
        Some((_, part)) => Err(format!("repository_template must have {part}, unless include allows only one")),
        None => Ok(()),
    }
}

fn dev_overrides(item: &Item, body: &Value, dialect: Dialect) -> Result<Vec<(Provider, PathBuf)>, Diagnostic> {
    let entry = |entry: &Item| match (Provider::parse(&entry.name, dialect), entry.value.text()) {
        (Ok(provider), Some(directory)) => Ok((provider, directory.into())),
        _ => Err(Diagnostic::error("Invalid provider installation dev overrides")
            .at(&entry.span)
            .detail("Each entry must be a provider's source address and a folder: \"acme/widget\" = \"/path\".")),
    };
    body.items().ok_or_else(|| invalid(item, "dev_overrides must be a block"))?.into_iter().map(entry).collect()
}
