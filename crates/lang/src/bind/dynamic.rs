//! `dynamic` blocks.

use cty::{Str, Type, Value};
use diag::{Diagnostic, Diagnostics};

use crate::eval::key_at;
use crate::{Block, Body, BodySchema, Expr, Scope};

#[derive(Clone, Debug)]
pub struct Dynamic {
    pub for_each: Expr,
    pub iterator: Str,
    pub labels: Vec<Expr>,
    pub content: Body,
}

impl Dynamic {
    /// `label_count` is how many labels the generated blocks take, if a schema says.
    pub fn decode(block: &Block, label_count: Option<usize>, diags: &mut Diagnostics) -> Option<Self> {
        let (required, optional): (&[&str], &[&str]) = match label_count {
            None => (&["for_each"], &["iterator", "labels"]),
            Some(0) => (&["for_each"], &["iterator"]),
            Some(_) => (&["for_each", "labels"], &["iterator"]),
        };
        let start = diags.len();
        let content = block.body.content(&BodySchema { required, optional, blocks: &[("content", &[])] }, diags);
        let for_each = content.expr("for_each").filter(|_| !diags.has_errors_since(start))?.clone();
        let iterator = match content.expr("iterator") {
            Some(expr) => diags.report(iterator_name(expr))?,
            None => block.generated_kind().text.clone(),
        };
        let labels = match content.expr("labels") {
            Some(expr) => diags.report(label_list(expr, label_count))?,
            None => Vec::new(),
        };
        let (summary, span) = match content.blocks.as_slice() {
            [content] => return Some(Self { for_each, iterator, labels, content: content.body.clone() }),
            [] => ("Missing dynamic content block", &block.header),
            [_, extra, ..] => ("Extraneous dynamic content block", &extra.header),
        };
        let detail = "A dynamic block needs exactly one content block, which is the body of each block it generates.";
        diags.push(Diagnostic::error(summary).detail(detail).at(span));
        None
    }

    /// The value of `for_each`, which is a container or an unknown.
    pub fn collection(&self, scope: &dyn Scope, iterators: &[(Str, Value)], diags: &mut Diagnostics) -> Option<Value> {
        let start = diags.len();
        let collection = self.for_each.evaluate_with(scope, iterators, diags);
        if diags.has_errors_since(start) {
            diags.extend(self.for_each.unknown_names(scope, iterators));
            return None;
        } else if !collection.is_null() && !collection.ty().is_primitive() {
            return Some(collection);
        }
        let given = if collection.is_null() { "null".to_owned() } else { format!("a {}", collection.ty().keyword()) };
        diags.push(
            Diagnostic::error("Invalid dynamic for_each value")
                .detail(format!("for_each needs a list, set or map, and this is {given}. For no blocks, give []."))
                .at(self.for_each.span()),
        );
        None
    }

    /// The iterator's name and its value for each element of a known collection.
    pub fn iterations(&self, collection: &Value) -> impl Iterator<Item = (Str, Value)> {
        let names = cty::ObjectType::new([("key", Type::Dynamic), ("value", Type::Dynamic)]);
        collection.values().iter().enumerate().map(move |(index, value)| {
            let iterator = Value::object_of(&names, vec![key_at(collection, index), value.clone()]);
            (self.iterator.clone(), iterator)
        })
    }

    /// The labels of one generated block; `iterators` ends with this block's own.
    pub fn label_values(
        &self,
        scope: &dyn Scope,
        iterators: &[(Str, Value)],
        diags: &mut Diagnostics,
    ) -> Option<Vec<Str>> {
        let label = |expr: &Expr| {
            let start = diags.len();
            let value = cty::convert(&expr.evaluate_with(scope, iterators, diags), &Type::String).ok();
            let value = value.filter(|value| !value.marks().has(&cty::Marks::SECRET));
            let label = value.and_then(|value| value.as_shared_str().cloned());
            if label.is_none() && !diags.has_errors_since(start) {
                let detail = "A label must be a string that is already known, and is not sensitive or ephemeral.";
                diags.push(Diagnostic::error("Invalid dynamic block label").detail(detail).at(expr.span()));
            }
            label
        };
        self.labels.iter().map(label).collect()
    }
}

fn iterator_name(expr: &Expr) -> Result<Str, Diagnostic> {
    let traversal = expr.as_traversal()?;
    if traversal.steps.is_empty() {
        return Ok(traversal.root.text);
    }
    Err(Diagnostic::error("Invalid dynamic iterator name")
        .detail("The iterator must be a single word.")
        .at(expr.span()))
}

fn label_list(expr: &Expr, wanted: Option<usize>) -> Result<Vec<Expr>, Diagnostic> {
    let labels = expr.as_list()?;
    let wanted = wanted.unwrap_or(labels.len());
    let (summary, span) = match labels.get(wanted) {
        Some(extra) => ("Extraneous dynamic block label", extra.span()),
        None if labels.len() < wanted => ("Insufficient dynamic block labels", expr.span()),
        None => return Ok(labels),
    };
    Err(Diagnostic::error(summary).detail(format!("A block of this type takes exactly {wanted} label.")).at(span))
}
