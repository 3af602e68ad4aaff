//! What several types of block have in common.

use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics, Span};
use lang::{Block, BodySchema, Content, Expr, Name, Reference, Traversal};

use crate::{Condition, Repetition};

/// An error with its place.
pub fn error(summary: impl Into<String>, detail: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error(summary).detail(detail).at(span)
}

/// The error for the second of something that there can be only one of.
pub fn duplicate(summary: impl Into<String>, span: &Span, first: &Span) -> Diagnostic {
    error(
        summary,
        format!("There is one already at {first}, and there can be only one. Remove or rename either."),
        span,
    )
}

/// Refuses a block that Terraform knows and Tuff does not implement.
pub(super) fn unsupported(block: &Block) -> Diagnostic {
    let kind = &block.kind.text;
    let detail =
        format!("Tuff does not implement {kind:?} blocks. Remove the block, or use Terraform for this module.");
    error(format!("The {kind:?} block is not supported"), detail, &block.header)
}

/// The first of the blocks. Any others are errors with this summary.
pub fn at_most_one<'a>(
    mut blocks: impl Iterator<Item = &'a Block>,
    summary: &str,
    diags: &mut Diagnostics,
) -> Option<&'a Block> {
    let first = blocks.next()?;
    diags.extend(blocks.map(|block| duplicate(summary, &block.header, &first.header)));
    Some(first)
}

/// Reports the blocks of the given types, whose names are kept for the language's own use.
pub(super) fn refuse_reserved(content: &Content, kinds: &[&str], within: &str, diags: &mut Diagnostics) {
    for Block { kind, .. } in content.blocks.iter().filter(|block| kinds.contains(&&*block.kind.text)) {
        let detail = format!(
            "The name {:?} is reserved here. If the block is meant for the provider, put it inside a block named _.",
            kind.text,
        );
        diags.push(error(format!("Reserved block type name in {within} block"), detail, &kind.span));
    }
}

/// Reports a label that is not an identifier.
pub fn check_name(name: &Name, summary: &str, diags: &mut Diagnostics) {
    if !syntax::is_identifier(&name.text) {
        let detail =
            "A name starts with a letter or an underscore, and has only letters, digits, underscores and dashes.";
        diags.push(error(summary, detail, &name.span));
    }
}

fn constant(expr: &Expr, ty: &Type, diags: &mut Diagnostics) -> Option<Value> {
    let cause = match diags.report(expr.constant()).map(|value| cty::convert(&value, ty)) {
        Some(Ok(value)) if !value.is_null() => return Some(value),
        Some(Ok(_)) => "it is null".to_owned(),
        Some(Err(error)) => error.message,
        None => "it is needed before anything can be evaluated".to_owned(),
    };
    diags.push(error("Unsuitable value type", format!("This must be a literal {ty}: {cause}."), expr.span()));
    None
}

/// The value of an argument that must be a literal string, if it is set.
pub fn constant_string(content: &Content, name: &str, diags: &mut Diagnostics) -> Option<String> {
    constant(content.expr(name)?, &Type::String, diags)?.as_str().map(str::to_owned)
}

/// The value of an argument that must be a literal bool, if it is set.
pub fn constant_bool(content: &Content, name: &str, diags: &mut Diagnostics) -> Option<bool> {
    constant(content.expr(name)?, &Type::Bool, diags)?.as_bool()
}

pub(super) fn repetition(content: &Content, diags: &mut Diagnostics) -> Repetition {
    match (content.expr("count"), content.attribute("for_each")) {
        (None, None) => Repetition::Single,
        (None, Some(for_each)) => Repetition::ForEach(for_each.expr.clone()),
        (Some(count), for_each) => {
            diags.extend(for_each.map(|for_each| {
                let detail = "Each of them decides which instances there are, so a block can have only one.";
                error("Invalid combination of \"count\" and \"for_each\"", detail, &for_each.name.span)
            }));
            Repetition::Count(count.clone())
        }
    }
}

/// Reads a bare reference or keyword, or one in quotes as Terraform 0.11 had them. `plural` names the kind.
pub(super) fn traversal(expr: &Expr, plural: &str, diags: &mut Diagnostics) -> Option<Traversal> {
    let Some(syntax::ExprKind::String(text)) = expr.as_native().map(|expr| &expr.kind) else {
        return diags.report(expr.as_traversal());
    };
    diags.push(
        Diagnostic::warning(format!("Quoted {plural} are deprecated"))
            .detail("Terraform 0.11 needed quotes here, and a later release may refuse them. Remove them.")
            .at(expr.span()),
    );
    diags.report(syntax::parse_embedded_traversal(text, expr.span()))
}

/// The items of an argument that must be a list written out, if it is set.
pub fn list(expr: Option<&Expr>, diags: &mut Diagnostics) -> Vec<Expr> {
    expr.and_then(|expr| diags.report(expr.as_list())).unwrap_or_default()
}

pub(super) fn depends_on(content: &Content, diags: &mut Diagnostics) -> Vec<Reference> {
    let items = list(content.expr("depends_on"), diags);
    let reference = |item| traversal(item, "references", diags).and_then(|path| diags.report(Reference::parse(&path)));
    items.iter().filter_map(reference).collect()
}

fn condition(block: &Block, diags: &mut Diagnostics) -> Option<Condition> {
    let content =
        block.body.content(&BodySchema { required: &["condition", "error_message"], ..BodySchema::default() }, diags);
    let condition = content.expr("condition")?.clone();
    if !condition.has_references() {
        let detail = "This condition refers to nothing, so its result can never change. Make it test some value.";
        diags.push(error(format!("Invalid {} expression", block.kind.text), detail, condition.span()));
    }
    Some(Condition { condition, error_message: content.expr("error_message")?.clone(), span: block.header.clone() })
}

/// Reads the blocks of `condition` and `error_message` that have this type.
pub fn conditions(content: &Content, kind: &str, diags: &mut Diagnostics) -> Vec<Condition> {
    content.blocks_of(kind).filter_map(|block| condition(block, diags)).collect()
}

/// Stands in for a required argument that is missing, which has been reported.
pub(super) fn required(content: &Content, name: &str, block: &Block) -> Expr {
    content.expr(name).cloned().unwrap_or_else(|| Expr::literal(Value::DYNAMIC, block.header.clone()))
}
