//! The tree of native syntax.

use std::sync::Arc;

use diag::Span;

/// An identifier or a block label, with its place. A quoted label's span includes the quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: Arc<str>,
    pub span: Span,
}

/// A file, or what stands between a block's braces. Attribute names are unique.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
    /// For a block, from brace to brace.
    pub span: Span,
}

impl Body {
    /// Where a missing argument is reported.
    pub fn missing_item_span(&self) -> Span {
        self.span.file().span(self.span.start(), self.span.start())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Name,
    pub value: Expr,
    /// From the name to the end of the value.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: Name,
    pub labels: Vec<Name>,
    pub body: Body,
    /// The type and the labels, which is where diagnostics about the block point.
    pub header: Span,
}

/// No tree is deeper than [`crate::MAX_DEPTH`].
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// Unsigned decimal text, such as `12`, `0.5` or `1.e3`.
    Number(Box<str>),
    /// A quoted string, heredoc or template that is only text: decoded and dedented, but not normalised.
    String(String),
    /// A template whose result is a string.
    Template(Vec<TemplatePart>),
    /// A template that is a single interpolation, `"${x}"`, and so has the value of `x` whatever its type.
    Wrap(Box<Expr>),
    Traversal(Traversal),
    /// Steps from something other than a name, as in `f().a[0]` or `a[i].b`.
    Relative {
        source: Box<Expr>,
        steps: Vec<Step>,
    },
    /// An index whose key is not a literal. `brackets` spans `[key]`.
    Index {
        collection: Box<Expr>,
        key: Box<Expr>,
        brackets: Span,
    },
    /// `each` is evaluated for every element of `source`, with its innermost operand, [`ExprKind::SplatItem`], standing
    /// for the element. `marker` spans `[*]` or `.*`.
    Splat {
        source: Box<Expr>,
        each: Box<Expr>,
        marker: Span,
    },
    SplatItem,
    Call(Box<Call>),
    Tuple(Vec<Expr>),
    Object(Vec<ObjectItem>),
    For(Box<For>),
    Conditional {
        condition: Box<Expr>,
        if_true: Box<Expr>,
        if_false: Box<Expr>,
    },
    Binary {
        operator: BinaryOperator,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Unary {
        operator: UnaryOperator,
        operand: Box<Expr>,
    },
    Parenthesized(Box<Expr>),
    /// Stands where the parser reported an error; its value is unknown.
    Invalid,
}

/// A name and the constant steps after it: `a.b[0]["c"]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Traversal {
    pub root: Name,
    pub steps: Vec<Step>,
}

impl Traversal {
    pub fn span(&self) -> Span {
        self.steps.last().map_or_else(|| self.root.span.clone(), |last| self.root.span.to(&last.span))
    }
}

/// The span includes the dot or the brackets.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StepKind {
    Attribute(Arc<str>),
    /// `["key"]`
    String(Arc<str>),
    /// `[0]` or `.0`, as text like [`ExprKind::Number`].
    Number(Box<str>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// With its namespaces, as in `provider::aws::arn_parse`.
    pub name: Name,
    pub arguments: Vec<Expr>,
    /// Whether the last argument is followed by `...`.
    pub expand_last: bool,
    pub open: Span,
    pub close: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectItem {
    /// As written: see [`Expr::keyword`] for a bare name, which stands for itself. A traversal with steps is ambiguous
    /// here, which is for the evaluator to report.
    pub key: Expr,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct For {
    pub key_variable: Option<Name>,
    pub value_variable: Name,
    pub collection: Expr,
    /// Present when the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    /// Whether the value is followed by `...`.
    pub group: bool,
}

/// Escapes, `~` and the indent of `<<-` have been dealt with.
#[derive(Clone, Debug, PartialEq)]
pub enum TemplatePart {
    Text(String, Span),
    Interpolation(Expr),
    If(Box<TemplateIf>),
    For(Box<TemplateFor>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TemplateIf {
    pub condition: Expr,
    pub if_true: Vec<TemplatePart>,
    pub if_false: Vec<TemplatePart>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TemplateFor {
    pub key_variable: Option<Name>,
    pub value_variable: Name,
    pub collection: Expr,
    pub body: Vec<TemplatePart>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl BinaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
        }
    }

    /// From 1; a higher one binds tighter. All operators associate to the left.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Equal | Self::NotEqual => 3,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => 4,
            Self::Add | Self::Subtract => 5,
            Self::Multiply | Self::Divide | Self::Modulo => 6,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOperator {
    Negate,
    Not,
}

impl Expr {
    /// The word, if the expression is a single one. `null`, `true` and `false` count.
    pub fn keyword(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Traversal(traversal) if traversal.steps.is_empty() => Some(&traversal.root.text),
            ExprKind::Null => Some("null"),
            ExprKind::Bool(true) => Some("true"),
            ExprKind::Bool(false) => Some("false"),
            _ => None,
        }
    }
}
