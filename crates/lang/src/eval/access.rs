//! Names, attributes and indexes.

use cty::{Marks, Str, Type, Value};
use diag::{Diagnostic, Span, did_you_mean};

use super::Evaluator;
use crate::expr::program::{Free, Index, Key, Kind, Node, Step};
use crate::residual::Term;
use crate::{Reference, Subject};

/// Why a step failed. It is put into words only if it is reported, since `try` catches most.
pub(crate) struct Fault {
    container: Value,
    key: Key,
}

impl Step {
    pub(crate) fn apply(&self, value: &Value) -> Result<Value, Fault> {
        match &self.key {
            Key::Attribute(name) => attribute(value, name)
                .ok_or_else(|| Fault { container: value.clone(), key: Key::Attribute(name.clone()) }),
            Key::Index(key) => index(value, key).ok_or_else(|| Fault::index(value, key)),
        }
    }

    /// The step as a plain look-up, which is all that a known and unmarked container needs.
    #[inline]
    fn peek<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        if !value.marks().is_empty() {
            return None;
        }
        match &self.key {
            Key::Attribute(name) => value.get_key(name),
            Key::Index(key) => match key.as_str() {
                Some(key) => value.get_key(key),
                None => value.get_index(key.as_number()?.to_usize()?),
            },
        }
    }
}

fn attribute(value: &Value, name: &Str) -> Option<Value> {
    let found = match value.ty() {
        _ if value.is_known() => value.get_key(name)?.clone(),
        Type::Dynamic => Value::DYNAMIC,
        Type::Map(element) => Value::unknown(Type::clone(element)),
        ty => Value::unknown(ty.attribute(name)?.clone()),
    };
    Some(found.with_marks(value.marks()))
}

fn index(container: &Value, key: &Value) -> Option<Value> {
    let ty = container.ty();
    let marks = |of_key: &Marks| container.marks() | &key.marks().only(of_key);
    let unknown =
        |ty: Option<&Type>| Value::unknown(ty.cloned().unwrap_or(Type::Dynamic)).with_marks(&marks(&Marks::CAUSES));
    if container.is_null() || key.is_null() {
        return None;
    } else if ty.is_dynamic() || key.ty().is_dynamic() {
        return Some(unknown(None));
    }
    let key = cty::convert(key, key_type(ty)?).ok()?;
    if key.is_unknown() || (container.is_unknown() && ty.is_collection()) {
        return Some(unknown(ty.element_type()));
    }
    let found = match key.as_str() {
        Some(name) if container.is_unknown() => return Some(unknown(Some(ty.attribute(name)?))),
        // Terraform does not pass a key's marks on to an object's attribute. Only a search for a cause needs them.
        Some(name) if ty.is_object() => {
            let found = container.get_key(name)?;
            let is_traced = found.contains_mark(&Marks::ORIGIN) || key.contains_mark(&Marks::ORIGIN);
            return Some(found.clone().with_marks(&marks(&if is_traced {
                Marks::ORIGIN | Marks::SECRET
            } else {
                Marks::NONE
            })));
        }
        Some(name) => container.get_key(name)?.clone(),
        None => {
            let position = key.as_number()?.to_usize()?;
            match container.get_index(position) {
                Some(element) => element.clone(),
                None => Value::unknown(ty.as_tuple()?.get(position)?.clone()),
            }
        }
    };
    Some(found.with_marks(container.marks()).with_marks(key.marks()))
}

fn key_type(container: &Type) -> Option<&'static Type> {
    match container {
        Type::List(_) | Type::Tuple(_) => Some(&Type::Number),
        Type::Map(_) | Type::Object(_) => Some(&Type::String),
        _ => None,
    }
}

impl Fault {
    fn index(container: &Value, key: &Value) -> Self {
        Self { container: container.clone(), key: Key::Index(key.clone()) }
    }

    /// With `secret`, nothing is said of the container's keys or length.
    pub(crate) fn diagnostic(&self, secret: bool) -> Diagnostic {
        let secret = secret || self.container.marks().has(&Marks::SECRET);
        let (summary, detail) = match &self.key {
            Key::Attribute(name) => self.describe_attribute(name, secret),
            Key::Index(_) if self.container.is_null() => {
                ("Attempt to index null value", "This value is null, so it has no elements.".to_owned())
            }
            Key::Index(key) => ("Invalid index", self.describe_index(key, secret)),
        };
        // A name that an object lacks is wrong whatever its values are.
        let is_of_values = self.container.is_null() || matches!(self.key, Key::Index(_));
        if is_of_values { super::failed_on_values(summary) } else { Diagnostic::error(summary) }.detail(detail)
    }

    fn describe_attribute(&self, name: &str, secret: bool) -> (&'static str, String) {
        let ty = self.container.ty();
        let known = ty.as_object().map_or(self.container.keys(), |object| object.names());
        let suggestion = if secret { String::new() } else { suggest_key(name, known) };
        let detail = match ty {
            _ if self.container.is_null() => {
                let detail = format!("This value is null, so it has no attribute {name:?}.");
                return ("Attempt to get attribute from null value", detail);
            }
            Type::Map(_) => return ("Missing map element", format!("This map has no key {name:?}.{suggestion}")),
            Type::Object(_) => format!("This object has no attribute named {name:?}.{suggestion}"),
            _ if ty.is_sequence() => format!(
                "This value is a {}, which has no attributes. To get {name:?} from each element, write [*].{name}.",
                ty.keyword()
            ),
            _ => format!("This value is a {}, which has no attributes.", ty.keyword()),
        };
        ("Unsupported attribute", detail)
    }

    fn describe_index(&self, key: &Value, secret: bool) -> String {
        let ty = self.container.ty();
        let kind = ty.keyword();
        let key = match key_type(ty).map(|wanted| (wanted, cty::convert(key, wanted))) {
            _ if key.is_null() => return "The key is null.".to_owned(),
            None if ty.is_set() => return "A set has no keys. Loop over it, or convert it with tolist.".to_owned(),
            None => return format!("This value is a {kind}, which has no elements."),
            Some((wanted, Err(_))) => return format!("The key for this {kind} must be a {}.", wanted.keyword()),
            Some((_, Ok(key))) => key,
        };
        match key.as_str() {
            _ if secret || key.marks().has(&Marks::SECRET) => format!("This {kind} has no such element."),
            Some(name) => format!("This {kind} has no key {name:?}.{}", suggest_key(name, self.container.keys())),
            None => match self.container.length_range().0 {
                0 => format!("This {kind} is empty."),
                length => format!("The index for this {kind} must be a whole number from 0 to {}.", length - 1),
            },
        }
    }
}

fn suggest_key(name: &str, keys: &[Str]) -> String {
    // Spreadsheets write the mark, and `csvdecode` leaves it in the name of the first column, as Terraform's does.
    if keys.binary_search(&format!("\u{feff}{name}").into()).is_ok() {
        return " It has that name with a byte order mark before it. Save the file that it comes from without one, or \
                read it with trimprefix(file(PATH), \"\\ufeff\")."
            .to_owned();
    }
    did_you_mean(name, keys)
}

fn names_resource(free: &Free) -> bool {
    matches!(&free.reference, Some(Ok(Reference { subject: Subject::Resource { .. }, .. })))
}

/// Takes as many steps as are plain look-ups, without touching a reference count on the way.
#[inline]
fn peek_all<'s>(mut value: &Value, mut steps: &'s [Step]) -> (Value, &'s [Step]) {
    while let Some((step, rest)) = steps.split_first()
        && let Some(next) = step.peek(value)
    {
        (value, steps) = (next, rest);
    }
    (value.clone(), steps)
}

impl Evaluator<'_> {
    pub(super) fn free(&mut self, index: usize) -> Value {
        let free = &self.program.free[index];
        if let Some((value, taken)) = &self.resolved[index] {
            let (value, steps) = peek_all(value, &free.steps[*taken..]);
            return self.follow(value, steps, &free.span, names_resource(free));
        }
        let (summary, detail) = match self.surroundings.scope {
            Some(_) => {
                ("Unknown variable", "This word is a type, not a value. If you meant a string, put it in quotes.")
            }
            None => ("Variables not allowed", "This value must be a constant, so it cannot refer to anything."),
        };
        self.fail(&free.span, || Diagnostic::error(summary).detail(detail).at(&free.span))
    }

    pub(super) fn bound(&mut self, index: usize) -> Value {
        let bound = &self.program.bound[index];
        let (value, steps) = peek_all(&self.stack[bound.slot], &bound.steps);
        self.follow(value, steps, &bound.span, false)
    }

    pub(super) fn steps(&mut self, source: &Node, steps: &[Step], whole: &Span) -> Value {
        let value = self.eval(source);
        let attached = match &source.kind {
            Kind::Index(index) => {
                matches!(index.collection.kind, Kind::Free(at) if names_resource(&self.program.free[at]))
            }
            kind => matches!(kind, Kind::Item(_)),
        };
        self.follow(value, steps, whole, attached)
    }

    /// `attached` says that the steps were written after the name of a resource; see [`Term::Detached`].
    fn follow(&mut self, mut value: Value, steps: &[Step], whole: &Span, mut attached: bool) -> Value {
        for step in steps {
            if let Some(residuals) = self.residuals.filter(|_| self.quiet && !attached && value.is_unknown()) {
                value = residuals.add(value.ty().clone(), Term::Detached(value));
                attached = true;
            }
            let next = step.apply(&value).unwrap_or_else(|fault| self.fail_step(&fault, &step.span, whole));
            value = self.selected(next, || match &step.key {
                Key::Attribute(name) => Term::Attribute(value, name.clone()),
                Key::Index(key) => Term::Index(value, key.clone()),
            });
        }
        value
    }

    pub(super) fn index(&mut self, node: &Index, whole: &Span) -> Value {
        if let Kind::Free(at) = node.collection.kind
            && let Some((instance, taken)) = &self.resolved[at]
            && *taken > self.program.free[at].steps.len()
        {
            return instance.clone();
        }
        let (container, key) = (self.eval(&node.collection), self.eval(&node.key));
        let found = index(&container, &key)
            .unwrap_or_else(|| self.fail_step(&Fault::index(&container, &key), &node.brackets, whole));
        self.selected(found, || Term::Index(container, key))
    }

    fn fail_step(&mut self, fault: &Fault, step: &Span, whole: &Span) -> Value {
        let secret = self.secret;
        self.fail(whole, || fault.diagnostic(secret).at(step))
    }

    /// What came out of a known container keeps its residuals.
    fn selected(&self, found: Value, term: impl FnOnce() -> Term) -> Value {
        if found.is_known() || found.token().is_some() { found } else { self.or_residual(found, term) }
    }
}
