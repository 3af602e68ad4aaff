//! Whether a later plan, or a result, keeps the promises of an earlier plan.

use cty::{Step, Value};
use lang::schema::{Block, NestedBlock, Nesting};
use rustc_hash::FxHashSet;

use super::candidates::Candidates;
use super::{Report, Violation};

const PLAN: &str = "the plan";

/// Checks that a later plan, or a result, keeps all that was known in `planned`.
pub fn check_compatible(block: &Block, planned: &Value, actual: &Value) -> Vec<Violation> {
    Report::of(|report| object(report, block, planned, actual))
}

/// The same, for values without a schema.
fn check_value_compatible(planned: &Value, actual: &Value) -> Vec<Violation> {
    Report::of(|report| value(report, planned, actual))
}

/// Whether `planned` is known and both are there to be compared; if they differ in that, says so.
fn comparable(report: &mut Report, planned: &Value, actual: &Value) -> bool {
    match (planned.is_null(), actual.is_null()) {
        _ if planned.is_unknown() => {}
        (true, true) => {}
        (true, false) => report.add("was planned as null, but now is not"),
        (false, true) => report.add("was planned with a value, but now is null"),
        _ if actual.is_unknown() => report.add("was known in the plan, but now is unknown"),
        _ => return true,
    }
    false
}

fn object(report: &mut Report, block: &Block, planned: &Value, actual: &Value) {
    if !comparable(report, planned, actual) {
        return;
    }
    for (name, schema) in &block.attributes {
        let (planned, actual) = (planned.member(name), actual.member(name));
        if planned == actual {
            continue;
        }
        let has_secrets = schema.sensitive || schema.nested.as_ref().is_some_and(|inner| inner.object.has_sensitive());
        report.inside(Step::Attr(name.clone()), |report| {
            if !has_secrets {
                value(report, planned, actual);
            } else if !check_value_compatible(planned, actual).is_empty() {
                report.add("is sensitive, and differs from the plan");
            }
        });
    }
    for (name, schema) in &block.blocks {
        let (planned, actual) = (planned.member(name), actual.member(name));
        if planned != actual {
            report.inside(Step::Attr(name.clone()), |report| nested_blocks(report, schema, planned, actual));
        }
    }
}

fn nested_blocks(report: &mut Report, schema: &NestedBlock, planned: &Value, actual: &Value) {
    let check = |report: &mut Report, planned: &Value, actual: &Value| object(report, &schema.block, planned, actual);
    match schema.nesting {
        Nesting::Single | Nesting::Group => check(report, planned, actual),
        // Legacy providers mix up null and empty collections of blocks.
        _ if !planned.is_container() || !actual.is_container() => {}
        _ => members(report, planned, actual, &check),
    }
}

fn value(report: &mut Report, planned: &Value, actual: &Value) {
    if planned.ty().is_dynamic() {
        return;
    }
    if !actual.ty().conforms_to(planned.ty()) {
        let (was, now) = (planned.ty().friendly_name(), actual.ty().friendly_name());
        report.add(format!("has another type than in the plan: it was {was}, and now is {now}"));
    } else if planned.is_unknown() && actual.is_known() && planned.refinements().excludes(actual) {
        report.add("falls outside what the plan knew of it");
    } else if comparable(report, planned, actual) {
        if planned.is_container() {
            members(report, planned, actual, &value);
        } else if planned != actual {
            report.add("has another value than in the plan");
        }
    }
}

type Check<'a> = &'a dyn Fn(&mut Report, &Value, &Value);

fn members(report: &mut Report, planned: &Value, actual: &Value, check: Check) {
    if planned.ty().is_set() {
        set(report, planned, actual, check);
    } else if report.same_members(planned, actual, PLAN) {
        for ((step, planned), actual) in planned.children().zip(actual.values()) {
            report.inside(step, |report| check(report, planned, actual));
        }
    }
}

/// Unknown elements may turn out to be the same, so a set may shrink. Each element must have a counterpart.
fn set(report: &mut Report, planned: &Value, actual: &Value, check: Check) {
    if actual.len() > planned.len() {
        report.same_members(planned, actual, PLAN);
        return;
    }
    let actual = actual.values();
    let fits = |pattern: &Value, element: &Value| Report::of(|report| check(report, pattern, element)).is_empty();
    let patterns: FxHashSet<&Value> = planned.values().iter().collect();
    let candidates = Candidates::new(actual);
    let mut explained = vec![false; actual.len()];
    // The candidates only save time: before a violation is reported, every element is tried.
    for pattern in &patterns {
        let mut found = false;
        for &index in candidates.like(pattern) {
            if !(found && explained[index]) && fits(pattern, &actual[index]) {
                (found, explained[index]) = (true, true);
            }
        }
        if !found && !actual.iter().any(|element| fits(pattern, element)) {
            return report.add("has lost an element that was planned");
        }
    }
    let mut unexplained = actual.iter().zip(explained).filter(|(_, explained)| !explained);
    if unexplained.any(|(element, _)| !patterns.iter().any(|pattern| fits(pattern, element))) {
        report.add("has an element that was not planned");
    }
}
