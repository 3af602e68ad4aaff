//! A directory's files to a [`Module`]. What is public here is what test files have in common with those.

mod action;
mod address;
mod call;
mod check;
mod common;
mod declaration;
mod encryption;
mod ignore_changes;
mod language;
mod lifecycle;
mod provider;
mod provisioner;
mod query;
mod refactoring;
mod requirements;
mod resource;
mod settings;
mod values;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use addrs::ResourceMode;
use diag::{Diagnostic, Diagnostics, Span};
use lang::{Block, Body, BodySchema};
use rustc_hash::FxHashMap;

pub use self::address::target;
pub use self::call::{module_source, passed_providers, version_constraints};
pub use self::common::{at_most_one, check_name, conditions, constant_bool, constant_string, duplicate, error, list};
use self::declaration::Declaration;
pub use self::encryption::encryption;
pub use self::provider::provider_config;
pub use self::provisioner::keyword;
use crate::{Local, Module, Resource, Variable};

const NAME: &[&str] = &["name"];
const TYPE_AND_NAME: &[&str] = &["type", "name"];

const FILE: BodySchema = BodySchema {
    required: &[],
    optional: &[],
    blocks: &[
        ("terraform", &[]),
        ("language", &[]),
        ("required_providers", &[]),
        ("provider", NAME),
        ("variable", NAME),
        ("locals", &[]),
        ("output", NAME),
        ("module", NAME),
        ("resource", TYPE_AND_NAME),
        ("data", TYPE_AND_NAME),
        ("ephemeral", TYPE_AND_NAME),
        ("action", TYPE_AND_NAME),
        ("moved", &[]),
        ("removed", &[]),
        ("import", &[]),
        ("check", NAME),
    ],
};

/// The top-level blocks of a module's ordinary files, and those of its override files, file by file.
struct Blocks {
    primary: Vec<Block>,
    overrides: Vec<Vec<Block>>,
}

impl Blocks {
    fn primary(&self, kind: &'static str) -> impl Iterator<Item = &Block> {
        self.primary.iter().filter(move |block| &*block.kind.text == kind)
    }

    fn overrides(&self, kind: &'static str) -> impl Iterator<Item = &Block> {
        self.overrides.iter().flatten().filter(move |block| &*block.kind.text == kind)
    }

    /// The blocks of one type, each with those that override it. `missing` is the summary for an override of nothing.
    fn declarations(&self, kind: &'static str, missing: &str, diags: &mut Diagnostics) -> Vec<Declaration<'_>> {
        let mut declarations: Vec<_> = self.primary(kind).map(Declaration::from).collect();
        if self.overrides(kind).next().is_none() {
            return declarations;
        }
        let key = |block: &Block| block.labels.iter().map(|label| label.text.clone()).collect::<Vec<_>>();
        let positions: FxHashMap<_, _> = declarations.iter().map(|declared| key(declared.block)).zip(0..).collect();
        for block in self.overrides(kind) {
            match positions.get(&key(block)) {
                Some(&position) => declarations[position].overrides.push(block),
                None => diags.push(nothing_to_override(missing, &block.header)),
            }
        }
        declarations
    }
}

fn nothing_to_override(summary: &str, span: &Span) -> Diagnostic {
    let detail = "An override file can only change what an ordinary file of the module declares, and none declares \
                  this. Correct the name, or move it to an ordinary file.";
    error(summary, detail, span)
}

/// Fills in a module that has only its files.
pub(crate) fn module(mut module: Module, diags: &mut Diagnostics) -> Module {
    let mark = diags.len();
    let mut blocks = Blocks { primary: Vec::new(), overrides: Vec::new() };
    for (path, bytes) in &module.files {
        let name = crate::FileName::parse(path);
        let schema = if name.is_some() { &FILE } else { &query::FILE };
        let found = Body::from(syntax::parse_file(path, bytes, diags)).content(schema, diags).blocks;
        let is_override = name.is_some_and(crate::FileName::is_override);
        if is_override { blocks.overrides.push(found) } else { blocks.primary.extend(found) }
    }
    settings::decode(&blocks, &mut module, diags);
    // A module for another release may well use syntax that this one lacks, so its other errors would only mislead.
    let unmet = settings::unmet_versions(&module);
    if !unmet.is_empty() {
        diags.truncate(mark);
        diags.extend(unmet);
        return module;
    }
    for block in blocks.primary("language").chain(blocks.overrides("language")) {
        language::check(block, diags);
        module.language = Some(block.header.clone());
    }
    refuse_misplaced(&blocks, diags);
    provider::decode(&blocks, &mut module, diags);
    named_values(&blocks, &mut module, diags);
    locals(&blocks, &mut module, diags);
    resources(&blocks, &mut module, diags);
    action::decode(&blocks, &mut module, diags);
    query::decode(&blocks, &mut module, diags);
    refactoring::decode(&blocks, &mut module, diags);
    requirements::warn_of_duplicates(&module, diags);
    module
}

fn refuse_misplaced(blocks: &Blocks, diags: &mut Diagnostics) {
    let anywhere = |kind| blocks.primary(kind).chain(blocks.overrides(kind));
    diags.extend(anywhere("required_providers").map(|block| {
        error("Invalid required_providers block", "This block belongs inside a \"terraform\" block.", &block.kind.span)
    }));
    let detail = "Override files cannot hold this type of block. Move it to an ordinary file.";
    diags.extend(blocks.overrides("check").map(|block| error("Can't override check blocks", detail, &block.header)));
    for kind in ["moved", "import", "removed"] {
        diags.extend(
            blocks
                .overrides(kind)
                .map(|block| error(format!("Cannot override '{kind}' blocks"), detail, &block.header)),
        );
    }
}

/// Adds a declaration, unless its name is taken.
fn declare<K: Ord, T>(
    declared: &mut BTreeMap<K, T>,
    (key, item): (K, T),
    span: fn(&T) -> &Span,
    summary: impl FnOnce(&K) -> String,
    diags: &mut Diagnostics,
) {
    match declared.entry(key) {
        Entry::Vacant(entry) => drop(entry.insert(item)),
        Entry::Occupied(first) => diags.push(duplicate(summary(first.key()), span(&item), span(first.get()))),
    }
}

/// Reads a `variable` block that nothing overrides.
pub fn variable(block: &Block, diags: &mut Diagnostics) -> Variable {
    values::variable(&block.into(), diags)
}

fn named_values(blocks: &Blocks, module: &mut Module, diags: &mut Diagnostics) {
    for declaration in blocks.declarations("variable", "Missing base variable declaration to override", diags) {
        let entry = (declaration.name(), values::variable(&declaration, diags));
        declare(&mut module.variables, entry, |it| &it.span, |_| "Duplicate variable declaration".into(), diags);
    }
    for declaration in blocks.declarations("output", "Missing base output definition to override", diags) {
        let entry = (declaration.name(), values::output(&declaration, diags));
        declare(&mut module.outputs, entry, |it| &it.span, |_| "Duplicate output definition".into(), diags);
    }
    for declaration in blocks.declarations("module", "Missing module call to override", diags) {
        let entry = (declaration.name(), call::module_call(&declaration, diags));
        declare(&mut module.calls, entry, |it| &it.span, |_| "Duplicate module call".into(), diags);
    }
}

fn locals(blocks: &Blocks, module: &mut Module, diags: &mut Diagnostics) {
    for block in blocks.primary("locals") {
        for local in values::locals(block, diags) {
            let summary = |_: &_| "Duplicate local value definition".into();
            declare(&mut module.locals, (local.name.clone(), local), |it: &Local| &it.span, summary, diags);
        }
    }
    for block in blocks.overrides("locals") {
        for local in values::locals(block, diags) {
            match module.locals.get_mut(&local.name) {
                Some(base) => *base = local,
                None => diags.push(nothing_to_override("Missing base local value definition to override", &local.span)),
            }
        }
    }
}

fn resources(blocks: &Blocks, module: &mut Module, diags: &mut Diagnostics) {
    for (mode, missing) in [
        (ResourceMode::Managed, "Missing resource to override"),
        (ResourceMode::Data, "Missing data resource to override"),
        (ResourceMode::Ephemeral, "Missing ephemeral resource to override"),
    ] {
        for declaration in blocks.declarations(mode.keyword(), missing, diags) {
            let resource = resource::resource(mode, &declaration, module, diags);
            declare_resource(module, resource, diags);
        }
    }
    for block in blocks.primary("check") {
        let Some((check, data)) = check::check(block, module, diags) else { continue };
        data.into_iter().for_each(|data| declare_resource(module, data, diags));
        let summary = |name: &_| format!("Duplicate check {name:?} configuration");
        declare(&mut module.checks, (check.name.clone(), check), |it| &it.span, summary, diags);
    }
}

fn declare_resource(module: &mut Module, resource: Resource, diags: &mut Diagnostics) {
    let summary = |address: &addrs::Resource| {
        format!("Duplicate {} {:?} configuration", address.mode.keyword(), address.type_name)
    };
    declare(&mut module.resources, (resource.address.clone(), resource), |it| &it.span, summary, diags);
}
