//! The values that exist before anything is planned: `const` variables, and local values made of them.

use std::cell::{Cell, RefCell};

use addrs::Name;
use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics, Span};
use lang::{Attribute, Expr, PathKind, Reference, Resolved, Scope, Subject};
use rustc_hash::FxHashMap;

use super::Constants;
use crate::decode::{module_source, version_constraints};
use crate::{Config, ModuleCall, ModuleConstraints, ModuleSource, Variable, VariableError};

/// How long a chain of local values may be where a module's source depends on it.
const MAX_LOCAL_CHAIN: usize = 200;

/// One module's scope, in which everything that is not constant is unknown.
pub(super) struct ConstantScope<'a> {
    config: &'a Config,
    root_directory: &'a str,
    functions: &'a functions::Context<'a>,
    variables: FxHashMap<Name, Value>,
    /// `None` while a value is being evaluated.
    locals: RefCell<FxHashMap<Name, Option<Result<Value, Diagnostic>>>>,
    chain: Cell<usize>,
}

impl<'a> ConstantScope<'a> {
    pub(super) fn root(config: &'a Config, constants: &Constants<'a>, diags: &mut Diagnostics) -> Self {
        let mut scope = Self::new(config, &config.directory, constants.functions);
        scope.define(|variable, _| (constants.variables.get(&variable.name).cloned(), variable.span.clone()), diags);
        scope
    }

    pub(super) fn child<'c>(
        &'c self,
        config: &'c Config,
        arguments: &[Attribute],
        diags: &mut Diagnostics,
    ) -> ConstantScope<'c> {
        let mut scope = ConstantScope::new(config, self.root_directory, self.functions);
        let arguments: FxHashMap<_, _> = arguments.iter().map(|argument| (&argument.name.text, argument)).collect();
        let given = |variable: &Variable, diags: &mut Diagnostics| {
            let Some(Attribute { expr, .. }) = arguments.get(&variable.name) else {
                return (None, variable.span.clone());
            };
            let detail =
                format!("var.{} is const, so its value can use only const variables and local values.", variable.name);
            let value = self.known(expr, "Const variables must be known", &detail, diags);
            (Some(value.unwrap_or(Value::DYNAMIC)), expr.span().clone())
        };
        scope.define(given, diags);
        scope
    }

    fn new(config: &'a Config, root_directory: &'a str, functions: &'a functions::Context<'a>) -> Self {
        Self {
            config,
            root_directory,
            functions,
            variables: FxHashMap::default(),
            locals: RefCell::default(),
            chain: Cell::new(0),
        }
    }

    /// Gives the `const` variables their values, and validates them.
    fn define(
        &mut self,
        given: impl Fn(&Variable, &mut Diagnostics) -> (Option<Value>, Span),
        diags: &mut Diagnostics,
    ) {
        let mut defined = Vec::new();
        for variable in self.config.module.variables.values().filter(|variable| variable.constant) {
            let (value, span) = given(variable, diags);
            let value = variable.final_value(value.as_ref()).map_err(|error| unusable(variable, &error).at(&span));
            self.variables.extend(diags.report(value).map(|value| (variable.name.clone(), value)));
            defined.extend(variable.validations.iter().map(|validation| (validation, span.clone())));
        }
        // A condition that cannot be evaluated yet is left to the engine, which checks them all again.
        for (validation, span) in defined {
            if validation.condition.evaluate(self, &mut Diagnostics::new()).is_false() {
                let message = validation.error_message.evaluate(self, &mut Diagnostics::new());
                let message = message
                    .as_str()
                    .filter(|_| !message.contains_mark(&Marks::SECRET))
                    .unwrap_or("The value is refused.");
                let detail = format!("{}\n\nThe rule is at {}.", message.trim(), validation.span);
                diags.push(Diagnostic::error("Invalid value for variable").detail(detail).at(&span));
            }
        }
    }

    fn known(&self, expr: &Expr, summary: &str, detail: &str, diags: &mut Diagnostics) -> Option<Value> {
        let mark = diags.len();
        let value = expr.evaluate(self, diags);
        if !value.is_wholly_known() && !diags.has_errors_since(mark) {
            diags.push(Diagnostic::error(summary).detail(detail).at(expr.span()));
        }
        (!diags.has_errors_since(mark)).then_some(value)
    }

    /// The value of `source` or `version`, which is a string or null.
    fn setting(&self, name: &str, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
        let detail = format!(
            "A module's {name} is needed before anything is planned. It can use only variables that have \
             const = true, local values made of those, and functions whose results never change."
        );
        let invalid = |detail: &str| Diagnostic::error(format!("Invalid module {name}")).detail(detail).at(expr.span());
        if !expr
            .references()
            .all(|it| matches!(it.subject, Subject::Variable(_) | Subject::Local(_) | Subject::Path(_)))
        {
            return diags.report(Err(invalid(&detail)));
        }
        let value = self.known(expr, &format!("Unknown module {name}"), &detail, diags)?;
        if value.contains_mark(&Marks::SECRET) {
            return diags.report(Err(invalid("This is stored and shown, so it cannot be sensitive or ephemeral.")));
        }
        diags.report(cty::convert(&value, &Type::String).map_err(|_| {
            Diagnostic::error("Incorrect value type").detail(format!("A module's {name} is a string.")).at(expr.span())
        }))
    }

    pub(super) fn source(
        &self,
        call: &ModuleCall,
        diags: &mut Diagnostics,
    ) -> Option<(ModuleSource, ModuleConstraints)> {
        let text = self.setting("source", &call.source, diags)?;
        let constraints = match &call.version {
            Some(Attribute { expr, .. }) => {
                let value = self.setting("version", expr, diags)?;
                diags.report(version_constraints(&value, expr.span()))?
            }
            None => None,
        };
        let source = module_source(text.as_str().unwrap_or_default(), constraints.as_ref(), call.source.span());
        Some((diags.report(source)?, constraints.unwrap_or_default()))
    }

    fn undefined(&self, reference: &Reference) -> Diagnostic {
        self.config.module.undefined(&reference.subject).at(&reference.span)
    }

    fn local(&self, name: &Name, reference: &Reference) -> Result<Value, Diagnostic> {
        let local = self.config.module.locals.get(name).ok_or_else(|| self.undefined(reference))?;
        let fail = |summary: String, detail: String| Err(Diagnostic::error(summary).detail(detail).at(&reference.span));
        match self.locals.borrow().get(name) {
            Some(Some(result)) => return result.clone(),
            Some(None) => return fail(format!("Cycle: local.{name}"), "This local value depends on itself.".into()),
            None if self.chain.get() == MAX_LOCAL_CHAIN => {
                let detail =
                    format!("A module's source can depend on a chain of at most {MAX_LOCAL_CHAIN} local values.");
                return fail("Nesting too deep".into(), detail);
            }
            None => {}
        }
        self.locals.borrow_mut().insert(name.clone(), None);
        self.chain.update(|length| length + 1);
        let mut diags = Diagnostics::new();
        let value = local.expr.evaluate(self, &mut diags);
        let result = diags.into_iter().find(Diagnostic::is_error).map_or(Ok(value), Err);
        self.chain.update(|length| length - 1);
        self.locals.borrow_mut().insert(name.clone(), Some(result.clone()));
        result
    }
}

impl Scope for ConstantScope<'_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let declared = &self.config.module.variables;
        Ok(Resolved::Whole(match &reference.subject {
            Subject::Variable(name) if !declared.contains_key(name) => {
                return Err(self.undefined(reference));
            }
            Subject::Variable(name) => self.variables.get(name).cloned().unwrap_or(Value::DYNAMIC),
            Subject::Local(name) => self.local(name, reference)?,
            Subject::Path(PathKind::Module) => Value::string(self.config.directory.as_str()),
            Subject::Path(PathKind::Root) => Value::string(self.root_directory),
            Subject::Path(PathKind::Cwd) => match std::path::absolute(self.functions.base_directory) {
                Ok(directory) => Value::string(directory.to_string_lossy()),
                Err(_) => Value::DYNAMIC,
            },
            _ => Value::DYNAMIC,
        }))
    }

    fn functions(&self) -> functions::Context<'_> {
        *self.functions
    }
}

fn unusable(variable: &Variable, error: &VariableError) -> Diagnostic {
    let name = &variable.name;
    match error {
        VariableError::Missing => Diagnostic::error("No value for required variable").detail(format!(
            "var.{name} is const, so every command needs its value. Set it with -var, -var-file or TF_VAR_{name}."
        )),
        VariableError::Null => {
            Diagnostic::error("Required variable not set").detail(format!("var.{name} cannot be null."))
        }
        VariableError::Unsuitable(error) => Diagnostic::error("Invalid value for input variable")
            .detail(format!("The value does not fit the type of var.{name}: {}.", error.with_path())),
    }
}
