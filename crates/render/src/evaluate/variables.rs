//! Input variables: which get a value, and which stay declared.

use std::rc::Rc;

use addrs::{ModuleInstance, Name};
use config::{Config, Variable, VariableError};
use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics, Span};
use lang::{Expr, Reference, Subject};
use rustc_hash::FxHashSet;

use super::{Mode, Module, Named, Scope, Symbol, Tree};

/// A child module's secret variable whose value was known. It becomes a variable of the flat configuration.
pub(crate) struct Hoisted<'a> {
    pub module: ModuleInstance,
    pub variable: &'a Variable,
}

impl Hoisted<'_> {
    pub(crate) fn original(&self) -> String {
        format!("{}.var.{}", self.module, self.variable.name)
    }
}

/// Whether a value is null or empty, and so no secret.
pub(crate) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str() == Some("") || (value.is_container() && value.is_empty())
}

fn is_secret(variable: &Variable) -> bool {
    variable.sensitive || variable.ephemeral
}

impl<'a> Tree<'a> {
    /// Whether a variable of the root module stays declared.
    pub(crate) fn is_open(&self, variable: &Variable) -> bool {
        self.hides(variable) || (variable.default.is_none() && !self.options.variables.contains_key(&variable.name))
    }

    /// Whether the value of one of the root module's variables must not be printed.
    fn hides(&self, variable: &Variable) -> bool {
        let value = self.options.variables.get(&variable.name).or(variable.default.as_ref());
        is_secret(variable) || (self.secrets.contains(&variable.name) && !value.is_some_and(is_blank))
    }

    /// Whether one of the root module's variables has a value that the configuration does not hold.
    pub(crate) fn is_given(&self, variable: &Variable) -> bool {
        let is_default =
            |given| variable.final_value(Some(given)).is_ok_and(|it| Some(&it) == variable.default.as_ref());
        self.options.variables.get(&variable.name).is_some_and(|given| !is_blank(given) && !is_default(given))
    }

    pub(crate) fn variable(&self, module: &Rc<Module<'a>>, variable: &'a Variable, mode: Mode) -> Value {
        // A secret variable becomes one symbol, which serves every mode.
        let mode = if is_secret(variable) { Mode::Shown } else { mode };
        self.named_value(module, (Named::Variable(variable.name.clone()), mode), &variable.span, &|mode| {
            let (name, ty) = (&variable.name, variable.constraint.ty.clone());
            let Some(caller) = &module.caller else {
                return if self.is_open(variable) {
                    self.add_symbol(ty, Symbol::Variable { name: name.clone(), sensitive: variable.sensitive })
                } else if mode == Mode::Veiled && self.is_given(variable) {
                    self.add_symbol(ty, Symbol::Veiled(name.clone()))
                } else {
                    self.final_value(variable, self.options.variables.get(name), &variable.span)
                };
            };
            let argument = caller.arguments.get(name);
            let (repetition, repeated_by) = (&caller.repetition, caller.call.repetition.expr());
            let value_in = |mode| {
                let scope = Scope { mode, repetition, repeated_by, ..self.scope(&caller.module) };
                let given = argument.map(|expr| scope.evaluate(expr));
                self.final_value(variable, given.as_ref(), argument.map_or(&variable.span, Expr::span))
            };
            if !is_secret(variable) {
                return value_in(mode);
            }
            let mut value = value_in(Mode::Veiled);
            // What is veiled only for a variable's sake may have a secret of the configuration's own beside it.
            if self.traits(&value).veils_variable && !self.traits(&value).veils_file {
                value = Some(value_in(Mode::Shown)).filter(Value::is_wholly_known).unwrap_or(value);
            }
            if value.is_wholly_known() && !is_blank(&value) {
                let mut hoisted = self.hoisted.borrow_mut();
                hoisted.push(Hoisted { module: module.address.clone(), variable });
                value = self.add_symbol(ty, Symbol::Hoisted(hoisted.len() - 1));
            }
            // Nothing makes what a file holds ephemeral, and a provisioner must still not print it.
            let is_hidden = variable.sensitive || self.traits(&value).veils_file;
            if is_hidden { value.with_marks(&Marks::SENSITIVE) } else { value }
        })
    }

    /// A container that many module instances are given is converted once.
    fn final_value(&self, variable: &Variable, given: Option<&Value>, span: &Span) -> Value {
        let Some(container) = given.filter(|given| given.is_container() && given.marks().is_empty()) else {
            return self.convert(variable, given, span);
        };
        let mut converted = self.converted.borrow_mut();
        let converted = converted.entry(std::ptr::from_ref(variable).addr()).or_default();
        converted.get(container).cloned().unwrap_or_else(|| {
            let value = self.convert(variable, given, span);
            converted.insert(container, value.clone());
            value
        })
    }

    /// As [`Variable::final_value`], with the conversion and the default written out around residuals.
    fn convert(&self, variable: &Variable, given: Option<&Value>, span: &Span) -> Value {
        let result = match given.filter(|given| !given.is_wholly_known()) {
            Some(given) => self.residuals.convert(given, &variable.constraint).map_err(VariableError::Unsuitable),
            None => variable.final_value(given),
        };
        let name = &variable.name;
        let (summary, detail) = match (result, &variable.default) {
            (Ok(value), Some(default)) if value.is_unknown() && !variable.nullable => {
                return self.residuals.or_default(value, default.clone());
            }
            (Ok(value), _) => return value,
            (Err(VariableError::Unsuitable(cause)), _) => {
                ("Invalid value for input variable", format!("The value does not fit var.{name}: {cause}."))
            }
            (Err(_), _) => ("Required variable not set", format!("var.{name} needs a value other than null.")),
        };
        self.report(Diagnostic::error(summary).detail(detail).at(span));
        Value::DYNAMIC
    }
}

/// The variables of a module that reach a secret variable of some descendant unchanged.
pub(super) fn passed_as_secrets(config: &Config) -> FxHashSet<Name> {
    let mut passed = FxHashSet::default();
    for (call, child) in config.module.calls.values().filter_map(|call| Some((call, config.children.get(&call.name)?)))
    {
        let secrets = passed_as_secrets(child);
        let takes_secret =
            |name: &Name| secrets.contains(name) || child.module.variables.get(name).is_some_and(is_secret);
        let arguments = child.arguments(call, &mut Diagnostics::new());
        let secret_arguments = arguments.iter().filter(|argument| takes_secret(&argument.name.text));
        passed.extend(secret_arguments.filter_map(|argument| plain_variable(config, &argument.expr)));
    }
    passed
}

/// The variable that an expression consists of, directly or by way of local values.
fn plain_variable<'a>(config: &'a Config, mut expr: &'a Expr) -> Option<Name> {
    for _ in 0..=config.module.locals.len() {
        let is_plain = |reference: &&Reference| {
            let text = expr.span().text().trim_matches(|c: char| c.is_whitespace() || "\"${}()".contains(c));
            reference.remaining.is_empty() && text == reference.subject.to_string()
        };
        match &expr.references().next().filter(is_plain)?.subject {
            Subject::Variable(name) => return Some(name.clone()),
            Subject::Local(name) => expr = &config.module.locals.get(name)?.expr,
            _ => return None,
        }
    }
    None
}
