//! Writes a tree as HCL again, with every operation in parentheses, so that a test can see its shape.

use diag::Diagnostics;
use syntax::{Body, Expr, ExprKind, Name, Step, StepKind, TemplatePart, UnaryOperator, escape, quote};

/// The outline of a file, or the summary of its first error.
pub(crate) fn outline(source: impl AsRef<[u8]>) -> Result<String, String> {
    let mut diags = Diagnostics::new();
    let parsed = syntax::parse_native("test.tf", source.as_ref(), &mut diags);
    diags.first().map_or_else(|| Ok(body(&parsed)), |first| Err(first.summary.clone()))
}

fn body(body: &Body) -> String {
    let attributes = body.attributes.iter().map(|it| format!("{} = {}\n", it.name.text, expr(&it.value)));
    let blocks = body.blocks.iter().map(|block| {
        let labels: String = block.labels.iter().map(|label| quote(&label.text) + " ").collect();
        format!("{} {labels}{{\n{}}}\n", block.kind.text, self::body(&block.body))
    });
    attributes.chain(blocks).collect()
}

fn expr(expression: &Expr) -> String {
    let list = |items: &[Expr]| items.iter().map(expr).collect::<Vec<_>>().join(", ");
    match &expression.kind {
        ExprKind::Null => "null".into(),
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Number(text) => text.to_string(),
        ExprKind::String(text) => quote(text),
        ExprKind::Template(parts) => format!("\"{}\"", template(parts)),
        ExprKind::Wrap(inner) | ExprKind::Parenthesized(inner) => expr(inner),
        ExprKind::Traversal(path) => format!("{}{}", path.root.text, steps(&path.steps)),
        ExprKind::Relative { source, steps: after } => format!("{}{}", expr(source), steps(after)),
        ExprKind::Index { collection, key, .. } => format!("{}[{}]", expr(collection), expr(key)),
        ExprKind::Splat { source, each, .. } => format!("({}[*]{})", expr(source), expr(each)),
        ExprKind::SplatItem => String::new(),
        ExprKind::Call(call) => {
            format!("{}({}{})", call.name.text, list(&call.arguments), when(call.expand_last, " ..."))
        }
        ExprKind::Tuple(items) => format!("[{}]", list(items)),
        ExprKind::Object(items) => {
            let items: Vec<_> =
                items.iter().map(|item| format!("{} = {}", expr(&item.key), expr(&item.value))).collect();
            format!("{{{}}}", items.join(", "))
        }
        ExprKind::For(it) => {
            let head = loop_head(it.key_variable.as_ref(), &it.value_variable, &it.collection);
            let condition =
                it.condition.as_ref().map(|condition| format!(" if {}", expr(condition))).unwrap_or_default();
            match &it.key {
                Some(key) => {
                    format!("{{{head} : {} => {}{}{condition}}}", expr(key), expr(&it.value), when(it.group, " ..."))
                }
                None => format!("[{head} : {}{condition}]", expr(&it.value)),
            }
        }
        ExprKind::Conditional { condition, if_true, if_false } => {
            format!("({} ? {} : {})", expr(condition), expr(if_true), expr(if_false))
        }
        ExprKind::Binary { operator, left, right } => format!("({} {} {})", expr(left), operator.symbol(), expr(right)),
        ExprKind::Unary { operator: UnaryOperator::Negate, operand } => format!("(-{})", expr(operand)),
        ExprKind::Unary { operator: UnaryOperator::Not, operand } => format!("(!{})", expr(operand)),
        ExprKind::Invalid => panic!("an invalid expression came without an error"),
    }
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn loop_head(key: Option<&Name>, value: &Name, collection: &Expr) -> String {
    format!(
        "for {}{} in {}",
        key.map(|key| format!("{}, ", key.text)).unwrap_or_default(),
        value.text,
        expr(collection)
    )
}

fn steps(steps: &[Step]) -> String {
    let step = |step: &Step| match &step.kind {
        StepKind::Attribute(name) => format!(".{name}"),
        StepKind::String(key) => format!("[{}]", quote(key)),
        StepKind::Number(index) => format!("[{index}]"),
    };
    steps.iter().map(step).collect()
}

fn template(parts: &[TemplatePart]) -> String {
    let part = |part: &TemplatePart| match part {
        TemplatePart::Text(text, _) => escape(text),
        TemplatePart::Interpolation(inner) => format!("${{{}}}", expr(inner)),
        TemplatePart::If(it) => {
            format!(
                "%{{if {}}}{}%{{else}}{}%{{endif}}",
                expr(&it.condition),
                template(&it.if_true),
                template(&it.if_false)
            )
        }
        TemplatePart::For(it) => {
            let head = loop_head(it.key_variable.as_ref(), &it.value_variable, &it.collection);
            format!("%{{{head}}}{}%{{endfor}}", template(&it.body))
        }
    };
    parts.iter().map(part).collect()
}
