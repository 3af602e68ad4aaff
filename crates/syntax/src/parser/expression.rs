//! Operators, literals and function calls.

use super::Parser;
use crate::token::{Kind, Token};
use crate::{BinaryOperator, Call, Expr, ExprKind, Name, Traversal, UnaryOperator};

impl Parser<'_> {
    pub(crate) fn whole_expression(mut self) -> Expr {
        self.report_strays();
        self.newlines_count = false;
        let expression = self.expression();
        if !self.at(Kind::End) {
            let detail = "The expression is complete before this point. Remove the rest, or add the missing operator.";
            self.first_error("Extra characters after expression", detail, self.peek());
        }
        expression
    }

    pub(super) fn expression(&mut self) -> Expr {
        self.nested(Self::conditional)
    }

    fn conditional(&mut self) -> Expr {
        let (start, mark) = (self.peek().start, self.diags.len());
        let condition = self.binary(1);
        if self.lost_since(mark) || self.take_if(Kind::Question).is_none() {
            return condition;
        }
        self.push_down();
        let if_true = Box::new(self.expression());
        if self.lost_since(mark) {
            return condition;
        }
        if self.take_if(Kind::Colon).is_none() {
            let detail = "A conditional has two results: condition ? if_true : if_false. Add the colon and the second.";
            self.error("Missing false expression in conditional", detail, self.peek());
            return condition;
        }
        let if_false = Box::new(self.expression());
        self.finish(start, ExprKind::Conditional { condition: Box::new(condition), if_true, if_false })
    }

    fn binary(&mut self, loosest: u8) -> Expr {
        let (start, mark) = (self.peek().start, self.diags.len());
        let mut left = self.operand();
        while let Some(operator) = binary_operator(self.peek().kind) {
            if operator.precedence() < loosest || self.lost_since(mark) {
                break;
            }
            self.take();
            let right = Box::new(self.beside(|parser| parser.binary(operator.precedence() + 1)));
            self.push_down();
            left = self.finish(start, ExprKind::Binary { operator, left: Box::new(left), right });
        }
        left
    }

    fn operand(&mut self) -> Expr {
        let start = self.peek().start;
        let term = self.term();
        self.steps(start, term)
    }

    fn term(&mut self) -> Expr {
        let token = self.peek();
        let read: fn(&mut Self, Token) -> ExprKind = match token.kind {
            Kind::Identifier => Self::word,
            Kind::Number => |parser, token| parser.number(token).map_or(ExprKind::Invalid, ExprKind::Number),
            Kind::OpenQuote | Kind::OpenHeredoc => Self::string,
            Kind::OpenBracket => |parser, open| parser.with_newlines(false, |parser| parser.tuple(open)),
            Kind::OpenBrace => |parser, open| parser.with_newlines(false, |parser| parser.object(open)),
            Kind::OpenParenthesis => |parser, _| parser.with_newlines(false, Self::parenthesized),
            Kind::Minus | Kind::Bang => Self::unary,
            _ => return self.not_an_expression(token),
        };
        self.take();
        let kind = read(self, token);
        self.finish(token.start, kind)
    }

    fn not_an_expression(&mut self, token: Token) -> Expr {
        let (summary, detail) = match token.kind {
            Kind::End => ("Missing expression", "The text ends where a value should follow."),
            Kind::Newline => (
                "Invalid expression",
                "The line ends where a value should follow. To continue on the next line, put the whole expression \
                 in parentheses.",
            ),
            Kind::Less if self.text[token.start..].starts_with("<<") => (
                "Invalid expression",
                "A heredoc starts with << or <<-, then a bare word as its marker, and then the line must end at once. \
                 Remove any space, comment or quotes around the marker.",
            ),
            _ => ("Invalid expression", "A value should start here: a literal, a reference or a function call."),
        };
        self.first_error(summary, detail, token);
        self.recovering = true;
        Expr { kind: ExprKind::Invalid, span: self.span_of(token) }
    }

    fn unary(&mut self, token: Token) -> ExprKind {
        let operator = if token.kind == Kind::Minus { UnaryOperator::Negate } else { UnaryOperator::Not };
        ExprKind::Unary { operator, operand: Box::new(self.nested(Self::operand)) }
    }

    fn parenthesized(&mut self) -> ExprKind {
        let mark = self.diags.len();
        let inner = self.expression();
        if self.diags.len() > mark {
            self.skip_past(Kind::CloseParenthesis);
            return ExprKind::Invalid;
        }
        let close = self.take();
        if close.kind != Kind::CloseParenthesis {
            self.error("Unbalanced parentheses", "A closing parenthesis should come here.", close);
            self.recovering = true;
        }
        ExprKind::Parenthesized(Box::new(inner))
    }

    pub(super) fn number(&mut self, token: Token) -> Option<Box<str>> {
        let text = self.text_of(token);
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        if mantissa.matches('.').count() > 1 || exponent.parse::<i32>().is_err() {
            let detail = "A number has at most one decimal point and one exponent. If this is text, such as a \
                          version or an IP address, put it in quotes.";
            self.error("Invalid number literal", detail, token);
            return None;
        }
        Some(text.into())
    }

    fn word(&mut self, token: Token) -> ExprKind {
        match self.text_of(token) {
            _ if matches!(self.peek().kind, Kind::OpenParenthesis | Kind::DoubleColon) => {
                self.call(token).map_or(ExprKind::Invalid, |call| ExprKind::Call(Box::new(call)))
            }
            "null" => ExprKind::Null,
            "true" => ExprKind::Bool(true),
            "false" => ExprKind::Bool(false),
            _ => ExprKind::Traversal(Traversal { root: self.name(token), steps: Vec::new() }),
        }
    }

    fn call(&mut self, first: Token) -> Option<Call> {
        let (name, open) = self.function_name(first)?;
        let open = self.span_of(open);
        let mut call = Call { name, arguments: Vec::new(), expand_last: false, close: open.clone(), open };
        call.close =
            self.with_newlines(false, |parser| parser.arguments(&mut call)).map(|close| self.span_of(close))?;
        Some(call)
    }

    /// Reads the rest of the name, and the opening parenthesis.
    fn function_name(&mut self, first: Token) -> Option<(Name, Token)> {
        let (mut name, mut end) = (self.text_of(first).to_owned(), first.end);
        let (summary, token) = loop {
            let token = self.take();
            match token.kind {
                Kind::OpenParenthesis => {
                    return Some((Name { text: name.into(), span: self.span(first.start, end) }, token));
                }
                Kind::DoubleColon => {}
                _ => break ("Missing open parenthesis", token),
            }
            let part = self.take();
            if part.kind != Kind::Identifier {
                break ("Missing function name", part);
            }
            name.extend(["::", self.text_of(part)]);
            end = part.end;
        };
        self.error(summary, "A name with :: calls a function, as in provider::NAME::FUNCTION(...).", token);
        while !matches!(self.take().kind, Kind::OpenParenthesis | Kind::End) {}
        self.skip_past(Kind::CloseParenthesis);
        None
    }

    /// Returns the closing parenthesis.
    fn arguments(&mut self, call: &mut Call) -> Option<Token> {
        loop {
            if let Some(close) = self.take_if(Kind::CloseParenthesis) {
                return Some(close);
            }
            call.arguments.push(self.expression_within(Kind::CloseParenthesis)?);
            let separator = self.take();
            match separator.kind {
                Kind::CloseParenthesis => return Some(separator),
                Kind::Comma => continue,
                Kind::Ellipsis if self.at(Kind::CloseParenthesis) => {
                    call.expand_last = true;
                    continue;
                }
                Kind::Ellipsis => {
                    let detail = "Only the last argument can be expanded with ..., and no comma may follow it.";
                    self.first_error("Missing closing parenthesis", detail, separator);
                }
                Kind::End => {
                    let detail = "The text ends before this call's parenthesis is closed.";
                    self.report("Unterminated function call", detail, &call.name.span.to(&call.open));
                }
                _ => {
                    let detail = "A comma or the call's closing parenthesis should come here.";
                    self.error("Missing argument separator", detail, separator);
                }
            }
            self.skip_past(Kind::CloseParenthesis);
            return None;
        }
    }
}

fn binary_operator(kind: Kind) -> Option<BinaryOperator> {
    Some(match kind {
        Kind::Or => BinaryOperator::Or,
        Kind::And => BinaryOperator::And,
        Kind::Equal => BinaryOperator::Equal,
        Kind::NotEqual => BinaryOperator::NotEqual,
        Kind::Less => BinaryOperator::Less,
        Kind::LessOrEqual => BinaryOperator::LessOrEqual,
        Kind::Greater => BinaryOperator::Greater,
        Kind::GreaterOrEqual => BinaryOperator::GreaterOrEqual,
        Kind::Plus => BinaryOperator::Add,
        Kind::Minus => BinaryOperator::Subtract,
        Kind::Star => BinaryOperator::Multiply,
        Kind::Slash => BinaryOperator::Divide,
        Kind::Percent => BinaryOperator::Modulo,
        _ => return None,
    })
}
