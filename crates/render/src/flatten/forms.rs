//! Values and residuals as expressions.

use cty::{Type, Value, View};
use diag::{Diagnostic, Span};
use functions::Purity;
use lang::TypeConstraint;
use lang::residual::{ForTerm, Term};
use syntax::BinaryOperator;

use super::Flattener;
use super::types::{blank, is_lossless};
use crate::evaluate::{FlatResource, MAX_WRITTEN, Symbol};
use crate::form::{ForForm, Form};

/// How deeply an expression may nest once values have been put into each other.
const MAX_DEPTH: usize = 1_000;

/// How many bytes of text count as one more value towards [`MAX_WRITTEN`].
const BYTES_PER_VALUE: usize = 32;

/// How much of a value's type its spelling must give back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Typing {
    /// All of it.
    Exact,
    /// Only its shape, since the reader converts it to a type of its own.
    Loose,
}

/// Where an expression stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Setting {
    /// In a block that is evaluated several times.
    pub repeated: bool,
    /// Where references must be direct, and not by way of a local value.
    pub direct: bool,
}

pub(super) struct Speller<'f, 't, 'a> {
    pub flattener: &'f Flattener<'t, 'a>,
    pub setting: Setting,
    /// The loop variables and splat elements in reach, by token, each with whether it has been used.
    pub variables: Vec<(Option<u32>, Form, bool)>,
    pub loops: usize,
    /// Set when an impure call has been spelt.
    pub volatile: bool,
    depth: usize,
    too_deep: bool,
}

impl<'t, 'a> Flattener<'t, 'a> {
    pub(super) fn speller(&self) -> Speller<'_, 't, 'a> {
        let setting = Setting::default();
        Speller {
            flattener: self,
            setting,
            variables: Vec::new(),
            loops: 0,
            volatile: false,
            depth: 0,
            too_deep: false,
        }
    }

    pub(super) fn spell(&self, value: &Value, typing: Typing, setting: Setting, span: &Span) -> Form {
        if let Err(error) = lang::check_shown(value, span) {
            self.tree.report(error);
            return Form::word("null");
        }
        let (mut speller, had_room) = (Speller { setting, ..self.speller() }, self.tree.has_room_for(0));
        let form = speller.value(value, typing);
        if !self.tree.has_room_for(0) && (had_room || !self.tree.has_errors()) {
            self.tree.report(Diagnostic::error("Too much to render").at(span).detail(format!(
                "With each value written out wherever it is used, the result would have more than {MAX_WRITTEN} of them. \
                 Render fewer instances, or leave a large variable without a value."
            )));
        }
        if speller.too_deep {
            let detail =
                format!("With all that it refers to filled in, this would nest more than {MAX_DEPTH} levels deep.");
            self.tree.report(Diagnostic::error("Expression too deep to render").detail(detail).at(span));
        }
        form
    }

    /// A value where no function can be called.
    pub(super) fn spell_constant(&self, value: &Value, span: &Span) -> Form {
        self.spell(&value.unmarked_deep(), Typing::Loose, Setting::default(), span)
    }
}

impl<'a> Speller<'_, '_, 'a> {
    pub(super) fn value(&mut self, value: &Value, typing: Typing) -> Form {
        self.too_deep |= self.depth >= MAX_DEPTH;
        if self.too_deep || !self.flattener.tree.has_room_for(1 + value.as_str().map_or(0, str::len) / BYTES_PER_VALUE)
        {
            return Form::word("null");
        }
        self.depth += 1;
        let form = if value.is_unknown() { self.residual(value, typing) } else { self.known(value, typing) };
        self.depth -= 1;
        let needs_mark =
            value.is_sensitive() && !self.is_sensitive_anyway(value) && !(typing == Typing::Loose && value.is_null());
        let has_mark = matches!(&form, Form::Call { name, .. } if name == "sensitive");
        if needs_mark && !has_mark { Form::call("sensitive", [form]) } else { form }
    }

    fn exact(&mut self, operand: &Value) -> Form {
        self.value(&self.operand(operand), Typing::Exact)
    }

    fn term(&self, value: &Value) -> Option<std::rc::Rc<Term>> {
        self.flattener.tree.residuals.term(value)
    }

    fn is_sensitive_anyway(&self, value: &Value) -> bool {
        let tree = self.flattener.tree;
        match self.term(value).as_deref() {
            Some(Term::Symbol(number)) => match tree.symbol(*number) {
                Symbol::Variable { sensitive, .. } => sensitive,
                Symbol::Hoisted(position) => tree.hoisted.borrow()[position].variable.sensitive,
                _ => false,
            },
            Some(Term::Attribute(inner, _) | Term::Index(inner, _) | Term::Convert(inner, _)) => {
                self.is_sensitive_anyway(inner)
            }
            _ => false,
        }
    }

    fn known(&mut self, value: &Value, typing: Typing) -> Form {
        if let Some(whole) = self.flattener.tree.residuals.whole_of(value) {
            return self.value(&whole, typing);
        }
        let form = match value.view() {
            View::Bool(value) => return Form::word(value),
            View::String(text) => return Form::Text(text.to_owned()),
            View::Number(number) if number.is_infinite() => {
                return Form::binary(
                    BinaryOperator::Divide,
                    Form::word(if number.is_negative() { -1 } else { 1 }),
                    Form::word(0),
                );
            }
            View::Number(number) => return Form::word(number),
            View::Null | View::Unknown => Form::word("null"),
            View::List(items) | View::Set(items) | View::Tuple(items) => {
                Form::Tuple(items.iter().map(|item| self.value(item, typing)).collect())
            }
            View::Map(entries) | View::Object(entries) => Form::Object(
                entries.map(|(key, item)| (Form::Text(key.to_string()), self.value(item, typing))).collect(),
            ),
        };
        let target = match value.ty() {
            _ if typing == Typing::Loose => return form,
            ty if value.is_empty() && (ty.is_collection() || value.is_null()) => ty.clone(),
            Type::List(_) => Type::list(Type::Dynamic),
            Type::Set(_) => Type::set(Type::Dynamic),
            Type::Map(_) => Type::map(Type::Dynamic),
            _ => return form,
        };
        self.flattener.conversion(form, &TypeConstraint::of(target))
    }

    fn residual(&mut self, value: &Value, typing: Typing) -> Form {
        // An unknown that is no residual comes only after an error.
        let Some(term) = self.term(value) else { return Form::word("null") };
        match &*term {
            Term::Convert(inner, to)
                if (typing == Typing::Loose && is_lossless(&to.ty)) || self.is_built_in_id(inner, to) =>
            {
                self.value(inner, typing)
            }
            Term::Conditional { condition, if_true, if_false }
                if typing == Typing::Loose && condition.as_bool().is_some() =>
            {
                self.value(if condition.is_true() { if_true } else { if_false }, typing)
            }
            Term::Symbol(_) | Term::Variable => self.operation(value, &term),
            _ => self.shared(value, &term),
        }
    }

    /// The `id` of a `terraform_data` needs no conversion to be a string.
    fn is_built_in_id(&self, value: &Value, to: &TypeConstraint) -> bool {
        let Some(term) = self.term(value).filter(|_| to.ty == Type::String) else { return false };
        let is_built_in = |source| self.resource(source).is_some_and(|resource| resource.config.provider.is_built_in());
        matches!(&*term, Term::Attribute(source, name) if &**name == "id" && is_built_in(source))
    }

    pub(super) fn operation(&mut self, value: &Value, term: &Term) -> Form {
        match term {
            Term::Symbol(number) => self.symbol(*number),
            Term::Variable => match self.variables.iter_mut().rfind(|(token, ..)| *token == value.token()) {
                Some((_, form, used)) => {
                    *used = true;
                    form.clone()
                }
                None => Form::word("null"),
            },
            Term::Detached(inner) => match self.value(inner, Typing::Exact) {
                form if self.starts_at_resource(inner) => Form::Parenthesized(Box::new(form)),
                form => form,
            },
            Term::Attribute(source, name) => self.step(source, Form::Text(name.to_string())),
            Term::Index(source, key) => {
                let key = self.exact(key);
                self.step(source, key)
            }
            Term::Splat { source, item, each } => {
                let source = self.exact(source);
                self.variables.push((item.token(), Form::Item, false));
                let each = self.exact(&each.unmarked_deep());
                self.variables.pop();
                Form::Splat(Box::new([source, each]))
            }
            Term::Call { name, arguments, expand_last } => {
                self.volatile |= is_impure(term);
                let template =
                    arguments.first().filter(|it| &**name == "templatestring" && self.flattener.tree.is_named(it));
                let mut arguments: Vec<_> = arguments.iter().map(|argument| self.exact(argument)).collect();
                // That function takes its template only by way of a reference.
                if let Some(first) = arguments.first_mut().filter(|first| template.is_some() && !first.is_address()) {
                    *first = Form::Shared(self.flattener.share(first.clone()));
                }
                Form::Call { name: name.to_string(), arguments, expand_last: *expand_last }
            }
            Term::Unary(operator, operand) => Form::Unary(*operator, Box::new(self.exact(operand))),
            Term::Binary(operator, left, right) => Form::binary(*operator, self.exact(left), self.exact(right)),
            Term::Conditional { condition, if_true, if_false } => {
                let arm =
                    |arm: &Value, when: bool| if condition.as_bool() == Some(!when) { blank(arm) } else { arm.clone() };
                let operands = [condition.clone(), arm(if_true, true), arm(if_false, false)];
                Form::Conditional(Box::new(operands.map(|operand| self.exact(&operand))))
            }
            Term::Template(parts) => self.template(parts),
            Term::Object(items) => {
                Form::Object(items.iter().map(|(key, item)| (self.exact(key), self.exact(item))).collect())
            }
            Term::For(each) => self.for_form(each),
            Term::Convert(inner, to) => {
                let inner = self.exact(inner);
                self.flattener.conversion(inner, to)
            }
        }
    }

    /// A name is written after a dot however it was spelt, except as the key of an instance.
    fn step(&mut self, source: &Value, key: Form) -> Form {
        let is_instance_key = self.resource(source).is_some_and(|resource| resource.is_repeated);
        match (self.exact(source), key) {
            (source, Form::Text(name)) if syntax::is_identifier(&name) && !is_instance_key => {
                Form::Attribute(Box::new(source), name)
            }
            (source, key) => Form::Index(Box::new([source, key])),
        }
    }

    fn resource(&self, value: &Value) -> Option<&FlatResource<'a>> {
        let &Term::Symbol(number) = self.term(value).as_deref()? else { return None };
        let Symbol::Resource(position) = self.flattener.tree.symbol(number) else { return None };
        Some(&self.flattener.resources[position])
    }

    /// Whether the value is written as a resource with constant steps.
    fn starts_at_resource(&self, value: &Value) -> bool {
        let mut value = value.clone();
        loop {
            value = match self.term(&value).as_deref() {
                Some(Term::Attribute(source, _)) => source.clone(),
                Some(Term::Index(source, key)) if key.is_known() => source.clone(),
                _ => return self.resource(&value).is_some(),
            };
        }
    }

    fn symbol(&self, number: usize) -> Form {
        let names = &self.flattener.names;
        match self.flattener.tree.symbol(number) {
            Symbol::Resource(position) => Form::name(&self.flattener.addresses[position]),
            Symbol::Variable { name, .. } => Form::Name(format!("var.{name}")),
            Symbol::Hoisted(position) => Form::Name(format!("var.{}", names.hoisted[position])),
            Symbol::Veiled(name) => {
                self.flattener.veiled.borrow_mut().insert(name.clone());
                Form::Name(format!("var.{name}"))
            }
            Symbol::Directory(name, module, span) => {
                self.flattener.directory_users.borrow_mut().entry(name).or_default().entry(module).or_insert(span);
                Form::name(name)
            }
            Symbol::Plain(text) => Form::Name(text),
        }
    }

    fn template(&mut self, parts: &[Value]) -> Form {
        let mut present = parts.iter().filter(|part| part.as_str() != Some("") || part.is_sensitive());
        if let (Some(only), None) = (present.next(), present.next()) {
            // By itself, an interpolation would keep its type.
            let form = self.exact(only);
            return if only.ty() == &Type::String { form } else { Form::call("tostring", [form]) };
        }
        let part = |part: &Value| match (part.view(), self.term(part).as_deref()) {
            _ if part.is_sensitive() => self.exact(part),
            (View::Number(number), _) => Form::Text(number.to_string()),
            (View::Bool(value), _) => Form::Text(value.to_string()),
            (_, Some(Term::Convert(inner, to))) if to.ty == Type::String => self.exact(inner),
            _ => self.exact(part),
        };
        Form::template(parts.iter().map(part).collect())
    }

    fn for_form(&mut self, each: &ForTerm) -> Form {
        let collection = self.exact(&each.collection);
        self.loops += 1;
        let suffix = if self.loops == 1 { String::new() } else { format!("_{}", self.loops) };
        let [key_name, value_name] = ["key", "item"].map(|word| format!("{word}{suffix}"));
        self.variables.push((each.key_variable.token(), Form::name(&key_name), false));
        self.variables.push((each.value_variable.token(), Form::name(&value_name), false));
        let key = each.key.as_ref().map(|key| self.exact(key));
        let value = self.exact(&each.value);
        let condition = each.condition.as_ref().filter(|it| !it.is_true()).map(|condition| self.exact(condition));
        self.variables.pop();
        let uses_key = self.variables.pop().is_some_and(|(.., used)| used);
        self.loops -= 1;
        let variables = if uses_key { format!("{key_name}, {value_name}") } else { value_name };
        Form::For(Box::new(ForForm { variables, collection, key, value, condition, group: each.group }))
    }
}

pub(super) fn is_impure(term: &Term) -> bool {
    matches!(term, Term::Call { name, .. } if functions::lookup(name).is_some_and(|it| it.purity == Purity::Impure))
}
