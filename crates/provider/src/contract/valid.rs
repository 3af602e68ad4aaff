//! Whether a plan keeps to the configuration that it was made from.

use cty::{Step, Value};
use lang::schema::{Attribute, Block, NestedBlock, NestedType, Nesting};

use super::{NULL, Report, Violation, spread};

const CONFIGURATION: &str = "the configuration";

/// Checks that a plan keeps to the configuration, or to the prior state. Tolerate violations of a legacy provider.
pub fn check_plan(block: &Block, prior: &Value, config: &Value, planned: &Value) -> Vec<Violation> {
    Report::of(|report| object(report, block, Versions { prior, config, planned }))
}

/// Finds the write-only attributes that are not null.
pub fn check_write_only(block: &Block, value: &Value) -> Vec<Violation> {
    let paths = if block.has_write_only() { block.write_only_paths(value) } else { Vec::new() };
    let set = paths.into_iter().filter(|path| path.apply(value).is_some_and(|value| !value.is_null()));
    set.map(|path| Violation { path, message: "is write-only, so it must be returned as null".into() }).collect()
}

/// One place in the three values.
#[derive(Clone, Copy)]
struct Versions<'a> {
    prior: &'a Value,
    config: &'a Value,
    planned: &'a Value,
}

impl Versions<'_> {
    fn attribute(self, name: &str) -> Self {
        let [prior, config, planned] = [self.prior, self.config, self.planned].map(|value| value.member(name));
        Self { prior, config, planned }
    }
}

/// Equality that disregards refinements, which providers drop.
fn same(a: &Value, b: &Value) -> bool {
    let unrefined = |value: &Value| {
        value.transform(|_, value| if value.is_unknown() { Value::unknown(value.ty().clone()) } else { value })
    };
    a == b || (!a.is_wholly_known() && !b.is_wholly_known() && unrefined(a) == unrefined(b))
}

/// Whether both are there to be compared part by part; if only one is, says so.
fn both_present(report: &mut Report, Versions { config, planned, .. }: Versions) -> bool {
    match (config, planned) {
        _ if planned.is_null() && config.is_null() => {}
        _ if planned.is_null() => report.add("is planned as absent, but is in the configuration"),
        _ if config.is_null() => report.add("is planned, but is not in the configuration"),
        _ if config.is_unknown() && planned.is_unknown() => {}
        _ if config.is_unknown() => report.add("is planned as known, but is unknown in the configuration"),
        _ if planned.is_unknown() => report.add("is planned as unknown, but is known in the configuration"),
        _ => return true,
    }
    false
}

fn object(report: &mut Report, block: &Block, versions: Versions) {
    let config = spread(versions.config).filter(|_| versions.planned.is_container());
    let versions = Versions { config: config.as_ref().unwrap_or(versions.config), ..versions };
    if !both_present(report, versions) {
        return;
    }
    for (name, schema) in &block.attributes {
        let versions = versions.attribute(name);
        if !is_plainly_valid(schema, versions) {
            report.inside(Step::Attr(name.clone()), |report| departure(report, schema, versions));
        }
    }
    for (name, schema) in &block.blocks {
        let versions = versions.attribute(name);
        if !same(versions.config, versions.planned) {
            report.inside(Step::Attr(name.clone()), |report| nested_blocks(report, schema, versions));
        }
    }
}

fn is_plainly_valid(schema: &Attribute, Versions { prior, config, planned }: Versions) -> bool {
    if config.is_null() {
        schema.computed || planned.is_null()
    } else {
        // Keeping the prior value says that the configured one means the same.
        same(config, planned) || (planned == prior && !prior.is_null()) || (schema.write_only && planned.is_null())
    }
}

fn departure(report: &mut Report, schema: &Attribute, versions: Versions) {
    match &schema.nested {
        _ if versions.config.is_null() => report.add("is planned with a value, but is neither set nor computed"),
        Some(nested) if !schema.sensitive => nested_attribute(report, nested, versions),
        // Keys in the path could give a secret away.
        Some(nested) if Report::of(|report| nested_attribute(report, nested, versions)).is_empty() => {}
        _ => report.add("is planned with a value that is neither the configured one nor the prior one"),
    }
}

fn nested_attribute(report: &mut Report, schema: &NestedType, versions: Versions) {
    match schema.nesting {
        Nesting::Single | Nesting::Group => object(report, &schema.object, versions),
        _ if !both_present(report, versions) => {}
        Nesting::List | Nesting::Map => keyed(report, &schema.object, versions),
        Nesting::Set => {
            // Elements cannot be paired, and unknown ones may yet turn out to be the same.
            let range = |set: &Value| if set.is_wholly_known() { set.len()..=set.len() } else { 1..=set.len() };
            let (configured, planned) = (range(versions.config), range(versions.planned));
            if planned.end() < configured.start() || configured.end() < planned.start() {
                report.same_members(versions.config, versions.planned, CONFIGURATION);
            }
        }
    }
}

fn nested_blocks(report: &mut Report, schema: &NestedBlock, versions: Versions) {
    match schema.nesting {
        Nesting::Single | Nesting::Group => object(report, &schema.block, versions),
        _ if versions.planned.is_null() => report.add("is planned as null, but absent blocks are an empty collection"),
        _ if !both_present(report, versions) => {}
        Nesting::List | Nesting::Map => keyed(report, &schema.block, versions),
        Nesting::Set if versions.planned.values().iter().any(Value::is_unknown) => {
            report.add("is planned with a wholly unknown block, but only attributes may be unknown");
        }
        Nesting::Set => {}
    }
}

fn keyed(report: &mut Report, block: &Block, versions: Versions) {
    if report.same_members(versions.config, versions.planned, CONFIGURATION) {
        for ((step, config), planned) in versions.config.children().zip(versions.planned.values()) {
            let prior = step.apply(versions.prior).unwrap_or(&NULL);
            report.inside(step, |report| object(report, block, Versions { prior, config, planned }));
        }
    }
}
