//! `ignore_changes`: Terraform's list of bare paths, or expressions that give paths as strings.

use diag::{Diagnostics, SourceFile};
use lang::{Expr, Step, StepKind, Subject, Traversal};

use super::common::{error, traversal};
use crate::Ignored;

pub(super) fn decode(expr: &Expr, diags: &mut Diagnostics) -> Vec<Ignored> {
    match expr.as_list() {
        Ok(items) => items.iter().filter_map(|item| entry(item, diags)).collect(),
        Err(_) if is_computed(expr) || expr.constant().is_ok_and(|it| it.ty().is_sequence()) => {
            vec![Ignored::List(expr.clone())]
        }
        Err(not_a_list) => diags.report(Err(not_a_list)).unwrap_or_default(),
    }
}

/// Whether it is more than a literal, and can be evaluated. A bare path such as `tags` cannot.
fn is_computed(expr: &Expr) -> bool {
    let mut malformed = Diagnostics::new();
    expr.check_references(&mut malformed);
    let is_template = expr.is_json() && expr.span().text().starts_with("\"${");
    malformed.is_empty() && (is_template || expr.has_references() || expr.constant().is_err())
}

fn entry(item: &Expr, diags: &mut Diagnostics) -> Option<Ignored> {
    if item.span().text() == "\"*\"" {
        let detail = "To ignore every change, write ignore_changes = all.";
        return diags.report(Err(error("Invalid ignore_changes wildcard", detail, item.span())));
    }
    if item.as_traversal().is_err() && is_computed(item) {
        return Some(Ignored::Text(item.clone()));
    }
    let steps = steps_of(traversal(item, "references", diags)?);
    let is_value =
        |it: &Subject| matches!(it, Subject::Variable(_) | Subject::Local(_) | Subject::EachKey | Subject::EachValue);
    Some(match item.references().any(|reference| is_value(&reference.subject)) {
        true => Ignored::Either(steps, item.clone()),
        false => Ignored::Path(steps),
    })
}

fn steps_of(path: Traversal) -> Vec<Step> {
    let first = Step { kind: StepKind::Attribute(path.root.text), span: path.root.span };
    [first].into_iter().chain(path.steps).collect()
}

impl Ignored {
    /// Reads a path that an expression has given as a string.
    pub fn parse_path(text: &str) -> Option<Vec<Step>> {
        syntax::parse_traversal(&SourceFile::new("", text)).ok().map(steps_of)
    }
}
