//! Reading an expression for its form rather than its value, as `depends_on` and `type` are read.

use diag::{Diagnostic, Diagnostics, Span};
use syntax::json::{self, Kind};
use syntax::{ExprKind, Name, Traversal};

use super::{Expr, Source};

/// A function call that is read for its form.
#[derive(Clone, Debug)]
pub(crate) struct StaticCall {
    pub name: Name,
    pub arguments: Vec<Expr>,
    /// From parenthesis to parenthesis.
    pub arguments_span: Span,
}

impl Expr {
    /// The tree, if the expression is in native syntax.
    pub fn as_native(&self) -> Option<&syntax::Expr> {
        match &self.0.source {
            Source::Native(expr) => Some(expr),
            _ => None,
        }
    }

    fn as_json(&self) -> Option<&Kind> {
        match &self.0.source {
            Source::Json(value) => Some(&value.kind),
            _ => None,
        }
    }

    fn native_kind(&self) -> Option<&ExprKind> {
        self.as_native().map(|expr| &expr.kind)
    }

    /// Whether this is plain text in native syntax, like the quoted references of old configurations.
    pub fn is_quoted_string(&self) -> bool {
        matches!(self.native_kind(), Some(ExprKind::String(_)))
    }

    /// The expression that a JSON string spells, as in `"aws_instance.web[each.key]"`; any other expression is itself.
    pub fn unquoted_json(&self) -> Result<Expr, Diagnostics> {
        let Some(Kind::String(text)) = self.as_json() else { return Ok(self.clone()) };
        let mut diags = Diagnostics::new();
        let expr = syntax::parse_embedded_expression(text, self.span(), &mut diags);
        if diags.has_errors() { Err(diags) } else { Ok(Self::native(expr)) }
    }

    /// A name with constant steps; in JSON, a string that spells one.
    pub fn as_traversal(&self) -> Result<Traversal, Diagnostic> {
        let from_keyword = |root: &syntax::Expr, steps: &[syntax::Step]| {
            let root = Name { text: root.keyword()?.into(), span: root.span.clone() };
            Some(Traversal { root, steps: steps.to_vec() })
        };
        let traversal = match &self.0.source {
            Source::Native(syntax::Expr { kind: ExprKind::Traversal(traversal), .. }) => Some(traversal.clone()),
            // `null.east` names a configuration of the provider "null".
            Source::Native(syntax::Expr { kind: ExprKind::Relative { source, steps }, .. }) => {
                from_keyword(source, steps)
            }
            Source::Native(expr) => from_keyword(expr, &[]),
            Source::Json(json::Value { kind: Kind::String(text), span }) => {
                syntax::parse_embedded_traversal(text, span).ok()
            }
            _ => None,
        };
        traversal.ok_or_else(|| {
            self.wrong_form("a plain reference, with only attribute names and constant keys, and nothing calculated")
        })
    }

    /// A single word; in JSON, a string that holds one.
    pub fn as_keyword(&self) -> Option<&str> {
        match &self.0.source {
            Source::Native(expr) => expr.keyword(),
            Source::Json(json::Value { kind: Kind::String(text), .. }) if syntax::is_identifier(text) => Some(text),
            _ => None,
        }
    }

    /// The elements of `[a, b]`.
    pub fn as_list(&self) -> Result<Vec<Expr>, Diagnostic> {
        match (self.native_kind(), self.as_json()) {
            (Some(ExprKind::Tuple(elements)), _) => Ok(elements.iter().cloned().map(Self::native).collect()),
            (_, Some(Kind::Array(elements))) => Ok(elements.iter().cloned().map(Self::json).collect()),
            _ => Err(self.wrong_form("a list that is written out, in square brackets")),
        }
    }

    /// The keys and values of `{ a = b }`. A key that is a bare word is a keyword, and also has that word as its value.
    pub fn as_map(&self) -> Result<Vec<(Expr, Expr)>, Diagnostic> {
        match (self.native_kind(), self.as_json()) {
            (Some(ExprKind::Object(items)), _) => Ok(items
                .iter()
                .map(|item| match item.key.keyword() {
                    Some(word) => (Self::word(word, &item.key.span), Self::native(item.value.clone())),
                    None => (Self::native(item.key.clone()), Self::native(item.value.clone())),
                })
                .collect()),
            (_, Some(Kind::Object(members))) => Ok(members
                .iter()
                .map(|member| (Self::word(&member.name.text, &member.name.span), Self::json(member.value.clone())))
                .collect()),
            _ => Err(self.wrong_form("a map that is written out, in braces")),
        }
    }

    /// A JSON string can be read as text, as a keyword and as a traversal, which is just what a key needs.
    fn word(text: &str, span: &Span) -> Self {
        Self::json(json::Value { kind: Kind::String(text.to_owned()), span: span.clone() })
    }

    /// The parts of `name(a, b)`; in JSON, of a string that spells that.
    pub(crate) fn as_call(&self) -> Option<StaticCall> {
        let expr = self.unquoted_json().ok()?;
        let ExprKind::Call(call) = expr.native_kind()? else { return None };
        Some(StaticCall {
            name: call.name.clone(),
            arguments: call.arguments.iter().cloned().map(Self::native).collect(),
            arguments_span: call.open.to(&call.close),
        })
    }

    /// The two sides of `a == b`.
    pub fn as_equality(&self) -> Option<(Expr, Expr)> {
        match self.native_kind()? {
            ExprKind::Binary { operator: syntax::BinaryOperator::Equal, left, right, .. } => {
                Some((Self::native((**left).clone()), Self::native((**right).clone())))
            }
            _ => None,
        }
    }

    fn wrong_form(&self, wanted: &str) -> Diagnostic {
        Diagnostic::error("Invalid expression").detail(format!("This must be {wanted}.")).at(self.span())
    }
}
