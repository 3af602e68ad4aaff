//! Expressions in native syntax. The formatter indents and aligns them afterwards.

use syntax::UnaryOperator;

use crate::form::{ForForm, Form};

/// How long a tuple's text may be before each element gets a line of its own.
const LINE_WIDTH: usize = 80;

const CONDITIONAL: u8 = 0;
const UNARY: u8 = 7;
const OPERAND: u8 = 8;

pub(crate) fn one_line(form: &Form) -> String {
    Writer { breaks: false }.form(form)
}

pub(super) fn laid_out(form: &Form) -> String {
    Writer { breaks: true }.form(form)
}

/// The text of a template, with `escape` applied to what must stay text.
pub(super) fn template_text(parts: &[Form], escape: fn(&str) -> String) -> String {
    let part = |(index, part): (usize, &Form)| match part {
        Form::Text(text) if index + 1 == parts.len() => escape(text),
        // A last dollar sign would run into the interpolation that follows, and escape it.
        Form::Text(text) => match text.split_at(text.trim_end_matches('$').len()) {
            (text, "") => escape(text),
            (text, dollars) => format!("{}${{\"{dollars}\"}}", escape(text)),
        },
        _ => format!("${{{}}}", one_line(part)),
    };
    parts.iter().enumerate().map(part).collect()
}

#[derive(Clone, Copy)]
struct Writer {
    breaks: bool,
}

impl Writer {
    fn form(self, form: &Form) -> String {
        match form {
            Form::Word(text) | Form::Name(text) => text.clone(),
            Form::Text(text) => syntax::quote(text),
            Form::Template(parts) => format!("\"{}\"", template_text(parts, syntax::escape)),
            Form::Tuple(elements) => self.tuple(elements),
            Form::Object(items) => self.object(items),
            Form::Call { name, arguments, expand_last } => {
                let mut texts: Vec<_> = arguments.iter().map(|argument| self.form(argument)).collect();
                if let Some((last, text)) = arguments.last().zip(texts.last_mut()).filter(|_| *expand_last) {
                    *text = self.spread(last);
                }
                format!("{name}({})", texts.join(", "))
            }
            Form::Parenthesized(inner) => format!("({})", self.form(inner)),
            Form::Attribute(source, name) => format!("{}.{name}", self.source(source)),
            Form::Index(forms) => format!("{}[{}]", self.source(&forms[0]), one_line(&forms[1])),
            Form::Splat(forms) => format!("{}[*]{}", self.source(&forms[0]), one_line(&forms[1])),
            Form::Item | Form::Shared(_) => String::new(),
            Form::Unary(UnaryOperator::Not, operand) => format!("!{}", self.within(operand, UNARY)),
            Form::Unary(UnaryOperator::Negate, operand) => format!("-{}", self.within(operand, OPERAND)),
            Form::Binary(operator, forms) => {
                let level = operator.precedence();
                format!("{} {} {}", self.within(&forms[0], level), operator.symbol(), self.within(&forms[1], level + 1))
            }
            Form::Conditional(forms) => {
                let [condition, if_true] = [&forms[0], &forms[1]].map(|form| self.within(form, CONDITIONAL + 1));
                format!("{condition} ? {if_true} : {}", self.form(&forms[2]))
            }
            Form::For(each) => self.for_form(each),
        }
    }

    /// In parentheses, if it binds less tightly than `level`.
    fn within(self, form: &Form, level: u8) -> String {
        let own = match form {
            Form::Conditional(_) => CONDITIONAL,
            Form::Binary(operator, _) => operator.precedence(),
            Form::Unary(..) => UNARY,
            Form::Word(word) if word.starts_with('-') => UNARY,
            _ => OPERAND,
        };
        if own < level { format!("({})", self.form(form)) } else { self.form(form) }
    }

    /// What a step is applied to. A splat would take the step for its own, and a number would take the dot.
    fn source(self, form: &Form) -> String {
        if matches!(form, Form::Splat(_) | Form::Word(_)) {
            format!("({})", self.form(form))
        } else {
            self.within(form, OPERAND)
        }
    }

    /// The expression followed by `...`, which a last digit would run into.
    fn spread(self, form: &Form) -> String {
        let text = self.form(form);
        if text.ends_with(|c: char| c.is_ascii_digit()) { format!("({text})...") } else { format!("{text}...") }
    }

    fn tuple(self, elements: &[Form]) -> String {
        let texts: Vec<_> = elements.iter().map(|element| self.form(element)).collect();
        let is_long = texts.len() > 1 && texts.iter().map(|text| text.len() + 2).sum::<usize>() > LINE_WIDTH;
        if self.breaks && (is_long || texts.iter().any(|text| text.contains('\n'))) {
            format!("[\n{},\n]", texts.join(",\n"))
        } else {
            format!("[{}]", texts.join(", "))
        }
    }

    fn object(self, items: &[(Form, Form)]) -> String {
        let item = |(key, value): &(Form, Form)| match key {
            Form::Text(key) => format!("{} = {}", syntax::object_key(key), self.form(value)),
            _ => format!("({}) = {}", one_line(key), self.form(value)),
        };
        let texts: Vec<_> = items.iter().map(item).collect();
        match self.breaks {
            _ if texts.is_empty() => "{}".to_owned(),
            true => format!("{{\n{}\n}}", texts.join("\n")),
            false => format!("{{ {} }}", texts.join(", ")),
        }
    }

    fn for_form(self, each: &ForForm) -> String {
        let head = format!("for {} in {} :", each.variables, self.within(&each.collection, CONDITIONAL + 1));
        let value = if each.group { self.spread(&each.value) } else { self.form(&each.value) };
        let filter =
            each.condition.as_ref().map(|condition| format!(" if {}", self.form(condition))).unwrap_or_default();
        match &each.key {
            Some(key) => format!("{{ {head} {} => {value}{filter} }}", self.form(key)),
            None => format!("[{head} {value}{filter}]"),
        }
    }
}
