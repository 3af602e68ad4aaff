//! `assert` blocks, which are judged while the engine still holds the module's values and `path.temp`.

use std::sync::Arc;

use addrs::{InstanceKey, Resource, ResourceMode};
use config::decode::error;
use config::{Condition, Module};
use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics};
use lang::{MissingFunction, ProviderFunction, Reference, Resolved, Scope, Subject};
use rustc_hash::FxHashMap;

use super::comparison;
use super::prepare::Prepared;
use super::scope::FileScope;
use crate::file::Command;
use crate::{Run, Status};

pub(super) struct Verdict {
    pub(super) status: Status,
    pub(super) diags: Diagnostics,
    pub(super) failed_assertions: Vec<Diagnostic>,
    /// As an object.
    pub(super) outputs: Value,
}

/// The module's own scope, with what the test file adds.
struct AssertionScope<'a> {
    module: &'a dyn Scope,
    declared: &'a Module,
    added: FxHashMap<Subject, Value>,
    run: &'a Run,
}

impl AssertionScope<'_> {
    /// What kind of thing a reference names, if the run's targets have left that out.
    fn left_out(&self, reference: &Reference) -> Option<&'static str> {
        let has_no_value = |reference: &Reference| matches!(self.module.resolve(reference), Ok(Resolved::Whole(it)) if it.is_unknown() && it.ty().is_dynamic());
        let is_resource =
            |it: &Reference| matches!(it.subject, Subject::Resource { .. }) && it.subject.output().is_none();
        if self.run.options.targets.is_empty() || !has_no_value(reference) {
            return None;
        }
        let Subject::Local(name) = &reference.subject else { return is_resource(reference).then_some("resource") };
        // In a plan, a local value may also be unknown for the usual reason.
        let mut sources = self.declared.locals.get(name)?.expr.references();
        let is_left_out = self.run.command == Command::Apply || sources.any(|it| is_resource(it) && has_no_value(it));
        is_left_out.then_some("local value")
    }
}

impl Scope for AssertionScope<'_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        if let Some(value) = self.added.get(&reference.subject) {
            return Ok(Resolved::Whole(value.clone()));
        }
        if let Some(name) = reference.subject.output().filter(|name| !self.declared.outputs.contains_key(*name)) {
            let suggestion = diag::did_you_mean(name, self.declared.outputs.keys());
            let detail = format!("The module under test has no output named {name:?}.{suggestion}");
            return Err(error("Reference to undeclared output value", detail, &reference.span));
        }
        if let Some(kind) = self.left_out(reference) {
            let detail =
                format!("This run's targets leave out {}, so it has no value. Target it too.", reference.subject);
            return Err(error(format!("Reference to uninitialized {kind}"), detail, &reference.span));
        }
        self.module.resolve(reference)
    }

    fn functions(&self) -> functions::Context<'_> {
        self.module.functions()
    }

    fn provider_function(&self, provider: &str, name: &str) -> Result<Arc<dyn ProviderFunction>, MissingFunction> {
        self.module.provider_function(provider, name)
    }
}

impl Run {
    pub(super) fn assertion_references(&self) -> impl Iterator<Item = &Reference> {
        self.asserts.iter().flat_map(|assert| assert.condition.references().chain(assert.error_message.references()))
    }
}

pub(super) fn judge(run: &Run, prepared: &Prepared, module: &dyn Scope, file: &mut FileScope) -> Verdict {
    let declared = &*prepared.config.module;
    let mut diags = Diagnostics::new();
    let from_file: Vec<_> = run
        .assertion_references()
        .filter(|reference| match &reference.subject {
            Subject::Variable(name) => {
                !declared.variables.contains_key(name) && !run.variables.contains_key(name) && file.has_variable(name)
            }
            subject => subject.run().is_some(),
        })
        .collect();
    let outputs = outputs(declared, module);
    let is_declared = |name| file.outputs.contains_key(name) || file.file.runs.iter().any(|run| run.name == *name);
    for (reference, name) in
        from_file.iter().filter_map(|it| Some((it, it.subject.run().filter(|&it| !is_declared(it))?)))
    {
        diags.push(error(
            "Reference to undeclared run block",
            format!("This file has no run named {name:?}."),
            &reference.span,
        ));
    }
    let Some(found) = diags.is_empty().then(|| file.look_up(from_file, &mut diags)).flatten() else {
        return Verdict { status: Status::Error, diags, failed_assertions: Vec::new(), outputs };
    };
    let mut added = found.values;
    added.extend(prepared.extra_variables.iter().map(|(name, value)| (Subject::Variable(name.clone()), value.clone())));
    let scope = AssertionScope { module, declared, added, run };
    let mut verdict = Verdict { status: Status::Pass, diags, failed_assertions: Vec::new(), outputs };
    for assert in &run.asserts {
        verdict.status = check(assert, run.command, &scope, &mut verdict).max(verdict.status);
    }
    verdict
}

fn outputs(declared: &Module, scope: &dyn Scope) -> Value {
    Value::object(declared.outputs.values().map(|output| {
        let resource = Resource::new(ResourceMode::Managed, "output", output.name.clone());
        let subject = Subject::Resource { resource, key: InstanceKey::None };
        match scope.resolve(&Reference { subject, remaining: Vec::new(), span: output.span.clone(), by_own_key: false })
        {
            Ok(Resolved::Whole(value)) => (output.name.clone(), value),
            _ => (output.name.clone(), Value::DYNAMIC),
        }
    }))
}

fn check(assert: &Condition, command: Command, scope: &dyn Scope, verdict: &mut Verdict) -> Status {
    let diags = &mut verdict.diags;
    let mark = diags.len();
    let result = assert.condition.evaluate(scope, diags);
    let message = assert.error_message.evaluate(scope, diags);
    if diags.has_errors_since(mark) {
        return Status::Error;
    }
    let result = cty::convert(&result, &Type::Bool).ok().filter(|result| !result.is_null());
    let (status, summary, detail) = match result.map(|result| result.as_bool()) {
        Some(Some(true)) => return Status::Pass,
        Some(Some(false)) => {
            let message = diags.report(engine::error_message(&message, assert)).flatten();
            let status = if diags.has_errors_since(mark) { Status::Error } else { Status::Fail };
            (status, "Test assertion failed", message.unwrap_or_else(|| "The condition is false.".into()))
        }
        Some(None) => (Status::Error, "Unknown condition value", why_unknown(command).into()),
        None => (Status::Error, "Invalid condition run", "A condition must give true or false.".into()),
    };
    let mut failure = error(summary, detail, assert.condition.span());
    failure.values = assert.condition.value_notes(scope);
    if status == Status::Fail {
        failure.values.extend(comparison::differences(&assert.condition, scope));
        verdict.failed_assertions.push(failure.clone());
    }
    diags.push(failure);
    status
}

fn why_unknown(command: Command) -> &'static str {
    match command {
        Command::Plan => {
            "This condition uses a value that a plan does not know. Give the run command = apply, or supply the value \
             in an override with override_during = plan."
        }
        Command::Apply => {
            "This condition uses a value that was never worked out, because it failed or was not targeted."
        }
    }
}
