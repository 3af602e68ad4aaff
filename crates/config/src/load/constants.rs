//! The values that exist before anything is planned: variables, and local values made of them.

use std::cell::{Cell, RefCell};

use addrs::Name;
use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics, Span};
use lang::{Attribute, Expr, PathKind, Reference, Resolved, Scope, Subject};
use rustc_hash::FxHashMap;

use super::BackendScope;
use crate::decode::error;
use crate::{Module, Variable, VariableError};

/// How long a chain of local values and variables may be.
const MAX_CHAIN: usize = 200;

/// What a module's source, a backend's settings and the like are evaluated with.
pub struct Constants<'a> {
    /// The value given for a variable of the root module, not yet converted. Only those in use are asked for.
    pub given: &'a dyn Fn(&Variable) -> Result<Option<Value>, Diagnostics>,
    pub workspace: Option<&'a str>,
    /// Should have `impure_unknown` set.
    pub functions: functions::Context<'a>,
}

/// With no inputs and no workspace.
impl Default for Constants<'_> {
    fn default() -> Self {
        let functions = functions::Context { impure_unknown: true, ..Default::default() };
        Self { given: &|_| Ok(None), workspace: None, functions }
    }
}

impl Constants<'_> {
    /// The root module's scope, with all of its variables. Those that are secret give marked values.
    pub fn scope<'a>(&'a self, root: &'a Module) -> impl Scope + 'a {
        ConstantScope::new(root, ".", self, Reach::Any)
    }

    pub fn for_backend<'a>(&'a self, root: &'a Module) -> BackendScope<'a> {
        let reach = if root.dialect.evaluates_any_variable_early() { Reach::Any } else { Reach::ConstOnly };
        BackendScope(ConstantScope::new(root, ".", self, reach))
    }
}

/// Which variables have values, and what becomes of a reference to something that has none.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Any,
    ConstOnly,
    ConstElseUnknown,
}

/// One module's scope. A value is computed when it is first used, so a call's other arguments may be anything.
pub(super) struct ConstantScope<'a> {
    pub module: &'a Module,
    directory: &'a str,
    constants: &'a Constants<'a>,
    reach: Reach,
    /// The calling module, and the call's arguments.
    caller: Option<(&'a ConstantScope<'a>, FxHashMap<&'a Name, &'a Expr>)>,
    /// `None` while a value is being evaluated.
    values: RefCell<FxHashMap<Subject, Option<Result<Value, Diagnostic>>>>,
    /// Only the root's is counted.
    chain: Cell<usize>,
}

impl<'a> ConstantScope<'a> {
    fn new(module: &'a Module, directory: &'a str, constants: &'a Constants<'a>, reach: Reach) -> Self {
        Self { module, directory, constants, reach, caller: None, values: RefCell::default(), chain: Cell::new(0) }
    }

    pub(super) fn for_sources(
        root: &'a Module,
        directory: &'a str,
        constants: &'a Constants<'a>,
        diags: &mut Diagnostics,
    ) -> Self {
        let reach = if root.dialect.evaluates_any_variable_early() { Reach::Any } else { Reach::ConstElseUnknown };
        Self::new(root, directory, constants, reach).validated(diags)
    }

    pub(super) fn child(
        &'a self,
        module: &'a Module,
        directory: &'a str,
        arguments: &'a [Attribute],
        diags: &mut Diagnostics,
    ) -> Self {
        let caller = Some((self, arguments.iter().map(|argument| (&argument.name.text, &argument.expr)).collect()));
        Self { caller, ..Self::new(module, directory, self.constants, self.reach) }.validated(diags)
    }

    fn root(&self) -> &Self {
        self.caller.as_ref().map_or(self, |(caller, _)| caller.root())
    }

    fn argument(&self, variable: &Variable) -> Option<&Expr> {
        self.caller.as_ref()?.1.get(&variable.name).copied()
    }

    fn place(&self, variable: &Variable) -> Span {
        self.argument(variable).map_or(&variable.span, Expr::span).clone()
    }

    /// A `const` variable must have a valid value, whether or not it is used.
    fn validated(self, diags: &mut Diagnostics) -> Self {
        for variable in self.module.variables.values().filter(|variable| variable.constant) {
            let Some(_) = diags.report(self.variable(variable)) else { continue };
            // A condition that cannot be evaluated yet is left to the engine, which checks them all again.
            for validation in &variable.validations {
                if validation.condition.evaluate(&self, &mut Diagnostics::new()).is_false() {
                    let message = validation.error_message.evaluate(&self, &mut Diagnostics::new());
                    let message = message
                        .as_str()
                        .filter(|_| !message.contains_mark(&Marks::SECRET))
                        .unwrap_or("The value is refused.");
                    let detail = format!("{}\n\nThe rule is at {}.", message.trim(), validation.span);
                    diags.push(error("Invalid value for variable", detail, &self.place(variable)));
                }
            }
        }
        self
    }

    pub(super) fn known(&self, expr: &Expr, summary: &str, detail: &str, diags: &mut Diagnostics) -> Option<Value> {
        let mark = diags.len();
        let value = expr.evaluate(self, diags);
        if !value.is_wholly_known() && !diags.has_errors_since(mark) {
            diags.push(error(summary, detail, expr.span()));
        }
        (!diags.has_errors_since(mark)).then_some(value)
    }

    fn variable(&self, variable: &Variable) -> Result<Value, Diagnostic> {
        self.once(Subject::Variable(variable.name.clone()), &variable.span, |diags| {
            let given = match (&self.caller, self.argument(variable)) {
                (None, _) => diags.report((self.constants.given)(variable))?,
                (_, None) => None,
                (Some((caller, _)), Some(expr)) if variable.constant => {
                    let name = &variable.name;
                    let detail =
                        format!("var.{name} is const, so its value can use only const variables and local values.");
                    Some(caller.known(expr, "Const variables must be known", &detail, diags)?)
                }
                (Some((caller, _)), Some(expr)) => Some(expr.evaluate(*caller, diags)),
            };
            let value = variable.final_value(given.as_ref());
            let value = diags.report(value.map_err(|error| unusable(variable, &error).at(&self.place(variable))))?;
            let value = value.with_marks(&variable.marks());
            lang::remember_secrets(&value);
            Some(value)
        })
    }

    /// Computes a value, or gives what came of that before. `span` is where it is declared.
    fn once(
        &self,
        subject: Subject,
        span: &Span,
        compute: impl FnOnce(&mut Diagnostics) -> Option<Value>,
    ) -> Result<Value, Diagnostic> {
        let chain = &self.root().chain;
        match self.values.borrow().get(&subject) {
            Some(Some(result)) => return result.clone(),
            Some(None) => {
                let summary =
                    if self.reach == Reach::Any { "Circular reference".into() } else { format!("Cycle: {subject}") };
                return Err(error(summary, format!("{subject} depends on itself."), span));
            }
            None if chain.get() == MAX_CHAIN => {
                let detail =
                    format!("What is needed before a plan can depend on a chain of at most {MAX_CHAIN} values.");
                return Err(error("Nesting too deep", detail, span));
            }
            None => {}
        }
        self.values.borrow_mut().insert(subject.clone(), None);
        chain.update(|length| length + 1);
        let mut diags = Diagnostics::new();
        let value = compute(&mut diags).unwrap_or(Value::DYNAMIC);
        let result = diags.into_iter().find(Diagnostic::is_error).map_or(Ok(value), Err);
        chain.update(|length| length - 1);
        self.values.borrow_mut().insert(subject, Some(result.clone()));
        result
    }

    fn out_of_reach(&self, Reference { subject, span, .. }: &Reference) -> Result<Value, Diagnostic> {
        let summary = match (self.reach, subject) {
            (Reach::ConstElseUnknown, Subject::Variable(name)) if self.module.variables.contains_key(name) => {
                return Ok(Value::DYNAMIC);
            }
            (Reach::ConstElseUnknown, Subject::Variable(_) | Subject::Local(_)) => {
                return Err(self.module.undefined(subject).at(span));
            }
            (Reach::ConstElseUnknown, _) => return Ok(Value::DYNAMIC),
            (Reach::ConstOnly, _) => {
                let detail = "A backend block can use only variables that have const = true, and local values made of \
                              those. With TUFF_DIALECT=opentofu it can use any variable.";
                return Err(error("Variables not allowed", detail, span));
            }
            (Reach::Any, Subject::Variable(_) | Subject::Local(_)) => {
                let kind = if matches!(subject, Subject::Local(_)) { "local" } else { "variable" };
                return Err(error(format!("Undefined {kind}"), &self.module.undefined(subject).detail, span));
            }
            (Reach::Any, Subject::Module { .. }) => "Module output not supported in static context",
            (Reach::Any, _) => "Dynamic value in static context",
        };
        let detail = format!(
            "This is needed before anything is planned, when {subject} has no value. Use only variables, local values \
             made of those, and functions."
        );
        Err(error(summary, detail, span))
    }
}

impl Scope for ConstantScope<'_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let reaches_any = self.reach == Reach::Any;
        let text = |text: &str| Some(Ok(Value::string(text)));
        let value = match &reference.subject {
            Subject::Variable(name) => {
                let variable = self.module.variables.get(name).filter(|variable| reaches_any || variable.constant);
                variable.map(|variable| self.variable(variable))
            }
            Subject::Local(name) => self.module.locals.get(name).map(|local| {
                self.once(reference.subject.clone(), &local.span, |diags| Some(local.expr.evaluate(self, diags)))
            }),
            Subject::Path(PathKind::Module) => text(self.directory),
            Subject::Path(PathKind::Root) => text(self.root().directory),
            Subject::Path(PathKind::Cwd) => {
                std::path::absolute(self.functions().base_directory).ok().and_then(|it| text(&it.to_string_lossy()))
            }
            Subject::Workspace if reaches_any => self.constants.workspace.and_then(text),
            _ => None,
        };
        value.unwrap_or_else(|| self.out_of_reach(reference)).map(Resolved::Whole)
    }

    /// The cause lies elsewhere, so this says what needed it.
    fn second_mistake(&self, Reference { subject, span, .. }: &Reference) -> Option<Diagnostic> {
        (self.reach == Reach::Any && self.values.borrow().contains_key(subject)).then(|| {
            let detail = format!("This is needed before anything is planned, and {subject} has no value then.");
            error("Unable to compute static value", detail, span)
        })
    }

    fn functions(&self) -> functions::Context<'_> {
        self.constants.functions
    }
}

fn unusable(variable: &Variable, error: &VariableError) -> Diagnostic {
    let name = &variable.name;
    match error {
        VariableError::Missing => Diagnostic::error("No value for required variable").detail(format!(
            "var.{name} is needed before anything is planned, so every command needs its value. Set it with -var, \
             -var-file or TF_VAR_{name}."
        )),
        VariableError::Null => {
            Diagnostic::error("Required variable not set").detail(format!("var.{name} cannot be null."))
        }
        VariableError::Unsuitable(error) => Diagnostic::error("Invalid value for input variable")
            .detail(format!("The value does not fit the type of var.{name}: {}.", error.with_path())),
    }
}
