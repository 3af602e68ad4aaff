//! Bodies in native syntax.

use diag::{Diagnostic, Diagnostics, Span, did_you_mean};

use super::{Attribute, Block, Body, BodySchema, Content};
use crate::Expr;

#[derive(Debug)]
pub(super) struct NativeBody {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
    pub span: Span,
}

impl From<syntax::Body> for NativeBody {
    fn from(body: syntax::Body) -> Self {
        let attribute = |syntax::Attribute { name, value, span }| Attribute { name, expr: Expr::native(value), span };
        let block =
            |syntax::Block { kind, labels, body, header }| Block { kind, labels, body: Body::native(body), header };
        Self {
            attributes: body.attributes.into_iter().map(attribute).collect(),
            blocks: body.blocks.into_iter().map(block).collect(),
            span: body.span,
        }
    }
}

impl NativeBody {
    /// The opening brace, or the argument of a block that is written on one line.
    pub(super) fn missing_item_span(&self) -> Span {
        let inside = self.span.text().strip_prefix('{').map(|rest| rest.trim_start_matches([' ', '\t']));
        let skipped =
            inside.filter(|it| it.starts_with(char::is_alphabetic)).map(|it| self.span.text().len() - it.len());
        let start = self.span.start() + skipped.unwrap_or(0);
        self.span.file().span(start, start)
    }

    pub(super) fn split(&self, schema: &BodySchema, diags: &mut Diagnostics) -> (Content, Self) {
        let is_attribute = super::among(schema.attributes(), self.attributes.len());
        let (taken, attributes) =
            self.attributes.iter().cloned().partition(|attribute| is_attribute(&attribute.name.text));
        let mut content = Content { attributes: taken, blocks: Vec::new() };
        let mut blocks = Vec::new();
        for block in &self.blocks {
            match schema.labels(&block.kind.text) {
                None => blocks.push(block.clone()),
                Some(labels) => match label_mismatch(block, labels) {
                    Some(error) => diags.push(error),
                    None => content.blocks.push(block.clone()),
                },
            }
        }
        (content, Self { attributes, blocks, span: self.span.clone() })
    }

    pub(super) fn refuse_all(&self, schema: &BodySchema, diags: &mut Diagnostics) {
        for Attribute { name, .. } in &self.attributes {
            let advice = match schema.labels(&name.text) {
                Some(_) => format!(" It is a block: write {} {{ ... }}, with no equals sign.", name.text),
                None => did_you_mean(&name.text, schema.attributes()),
            };
            diags.push(
                Diagnostic::error("Unsupported argument")
                    .detail(format!("There is no argument named {:?} here.{advice}", name.text))
                    .at(&name.span),
            );
        }
        for Block { kind, .. } in &self.blocks {
            let advice = if schema.has_attribute(&kind.text) {
                format!(" It is an argument: write {} = ..., with an equals sign.", kind.text)
            } else {
                did_you_mean(&kind.text, schema.blocks.iter().map(|(kind, _)| kind))
            };
            diags.push(
                Diagnostic::error("Unsupported block type")
                    .detail(format!("There is no block of type {:?} here.{advice}", kind.text))
                    .at(&kind.span),
            );
        }
    }
}

fn label_mismatch(block: &Block, expected: &[&str]) -> Option<Diagnostic> {
    let kind = &block.kind.text;
    let (summary, span) = match (block.labels.get(expected.len()), expected.get(block.labels.len())) {
        (Some(extra), _) => (format!("Extraneous label for {kind}"), extra.span.clone()),
        (_, Some(missing)) => {
            let body = block.body.span();
            (format!("Missing {missing} for {kind}"), body.file().span(body.start(), body.start() + 1))
        }
        (None, None) => return None,
    };
    let form: String = expected.iter().map(|label| format!(" \"{}\"", label.to_uppercase())).collect();
    let detail = format!("This block is written {kind}{form} {{ ... }}.");
    Some(Diagnostic::error(summary).detail(detail).at(&span).context(&block.header.to(&span)))
}
