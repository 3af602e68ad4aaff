//! What `var` and `run` mean in a test file.
//!
//! The references of an expression are first looked up, which may evaluate the file's variables and report on them.
//! The expression is then evaluated with what was found.

use std::collections::BTreeMap;

use addrs::Name;
use config::decode::error;
use config::{Variable, VariableError};
use cty::Value;
use diag::{Diagnostic, Diagnostics, did_you_mean};
use engine::{VariableSource, VariableValue};
use lang::{Expr, Reference, Resolved, Scope, Subject};
use rustc_hash::FxHashMap;

use super::{Globals, Runner};
use crate::TestFile;

pub(super) struct FileScope<'a> {
    pub(super) file: &'a TestFile,
    /// What is wrong with the file rather than with a run. An error here ends the file.
    pub(super) diags: Diagnostics,
    /// Those of each run so far, as an object.
    pub(super) outputs: BTreeMap<Name, Value>,
    globals: &'a dyn Globals,
    functions: functions::Context<'a>,
    /// `None` for one that has failed.
    variables: FxHashMap<Name, Option<VariableValue>>,
}

/// The values that some references were found to have.
pub(super) struct Found<'a> {
    pub(super) values: FxHashMap<Subject, Value>,
    functions: functions::Context<'a>,
}

impl Scope for Found<'_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        self.values.get(&reference.subject).cloned().map(Resolved::Whole).ok_or_else(|| {
            error(
                "Invalid reference",
                "Only variables and the outputs of earlier runs can be used here.",
                &reference.span,
            )
        })
    }

    fn functions(&self) -> functions::Context<'_> {
        self.functions
    }
}

impl<'a> FileScope<'a> {
    pub(super) fn new(file: &'a TestFile, runner: &'a Runner) -> Self {
        let functions = functions::Context {
            base_directory: &runner.host.working_directory,
            home: runner.host.home.as_deref(),
            dialect: runner.config.module.dialect,
            template_depth: runner.host.template_depth,
            ..functions::Context::default()
        };
        let (variables, outputs) = Default::default();
        Self { file, diags: Diagnostics::new(), outputs, globals: runner.globals, functions, variables }
    }

    pub(super) fn evaluate(&mut self, expr: &Expr, diags: &mut Diagnostics) -> Option<Value> {
        let found = self.look_up(expr.references(), diags)?;
        let mark = diags.len();
        let value = expr.evaluate(&found, diags);
        if !value.is_wholly_known() && !diags.has_errors_since(mark) {
            let detail = "This uses an output that an earlier run only planned, and that is not known until it is \
                          applied. Give that run command = apply.";
            diags.push(error("Reference to unknown value", detail, expr.span()));
        }
        (!diags.has_errors_since(mark)).then_some(value)
    }

    /// `None` comes with errors, here or among the file's.
    pub(super) fn look_up<'r>(
        &mut self,
        references: impl IntoIterator<Item = &'r Reference>,
        diags: &mut Diagnostics,
    ) -> Option<Found<'a>> {
        let mut values = FxHashMap::default();
        let mut complete = true;
        for reference in references {
            let value = match (&reference.subject, reference.subject.run()) {
                (Subject::Variable(name), _) => self.referenced_variable(name, reference, diags),
                (_, Some(name)) => diags.report(self.run(name, reference)),
                _ => continue,
            };
            complete &= value.is_some();
            values.extend(value.map(|value| (reference.subject.clone(), value)));
        }
        complete.then_some(Found { values, functions: self.functions })
    }

    fn run(&self, name: &Name, reference: &Reference) -> Result<Value, Diagnostic> {
        self.outputs.get(name).cloned().ok_or_else(|| {
            let names = || self.file.runs.iter().map(|run| &run.name);
            if names().any(|known| known == name) {
                let detail = format!("The run {name:?} has not been carried out yet. Only earlier runs can be used.");
                return error("Reference to unavailable run block", detail, &reference.span);
            }
            let detail = format!("This file has no run named {name:?}.{}", did_you_mean(name, names()));
            error("Reference to unknown run block", detail, &reference.span)
        })
    }

    fn defines(&self, name: &str) -> bool {
        self.file.variables.contains_key(name) || self.file.declared.contains_key(name)
    }

    pub(super) fn has_variable(&self, name: &str) -> bool {
        self.defines(name) || self.globals.contains(self.file, name)
    }

    fn referenced_variable(&mut self, name: &Name, reference: &Reference, diags: &mut Diagnostics) -> Option<Value> {
        if !self.has_variable(name) {
            let suggestion = did_you_mean(name, self.file.variables.keys().chain(self.file.declared.keys()));
            let detail = format!(
                "var.{name} has no value here. Set it in the file's variables block, or with -var; the variables of a \
                 run, and the module's defaults, cannot be used.{suggestion}"
            );
            return diags.report(Err(error("Reference to unavailable variable", detail, &reference.span)));
        }
        if !self.defines(name) {
            let detail = format!("var.{name} comes from outside this file. Declare it here with a variable block.");
            diags
                .push(Diagnostic::warning("Variable referenced without definition").detail(detail).at(&reference.span));
        }
        self.variable(name, None, diags).map(|it| it.value)
    }

    /// The file's value for a variable, or else the global one, which is read as `declared` asks. Validation has
    /// ruled out cycles.
    pub(super) fn variable(
        &mut self,
        name: &Name,
        declared: Option<&Variable>,
        diags: &mut Diagnostics,
    ) -> Option<VariableValue> {
        if !self.defines(name) {
            return self.globals.value(self.file, name, declared, diags);
        }
        if let Some(known) = self.variables.get(name) {
            return known.clone();
        }
        let mut problems = Diagnostics::new();
        let value = self.define(name, &mut problems);
        self.diags.extend(problems);
        self.variables.insert(name.clone(), value.clone());
        value
    }

    fn define(&mut self, name: &Name, diags: &mut Diagnostics) -> Option<VariableValue> {
        let file = self.file;
        let declared = file.declared.get(name);
        let given = match file.variables.get(name) {
            Some(attribute) => Some(self.given(&attribute.expr, diags)?),
            None if self.globals.contains(file, name) => Some(self.globals.value(file, name, declared, diags)?),
            None => None,
        };
        let Some(declared) = declared else { return given };
        let value = declared.final_value(given.as_ref().map(|given| &given.value)).map_err(|problem| match problem {
            VariableError::Unsuitable(cause) => {
                let detail = format!("The value does not fit the type of var.{name}: {}.", cause.with_path());
                error("Invalid value for input variable", detail, &declared.span)
            }
            _ => error("Required variable not set", format!("var.{name} needs a value, or a default."), &declared.span),
        });
        let value = diags.report(value)?.with_marks(&declared.marks());
        lang::remember_secrets(&value);
        Some(VariableValue {
            value,
            source: given.map_or(VariableSource::File(declared.span.clone()), |given| given.source),
        })
    }

    pub(super) fn given(&mut self, expr: &Expr, diags: &mut Diagnostics) -> Option<VariableValue> {
        Some(VariableValue { value: self.evaluate(expr, diags)?, source: VariableSource::File(expr.span().clone()) })
    }

    /// Reports on the variables that nothing has used, unless a run that they might need was left out.
    pub(super) fn finish(mut self) -> Diagnostics {
        if self.outputs.len() == self.file.runs.len() && !self.diags.has_errors() {
            let file = self.file;
            for name in file.variables.keys().chain(file.declared.keys()) {
                self.variable(name, None, &mut Diagnostics::new());
            }
        }
        self.diags
    }
}
