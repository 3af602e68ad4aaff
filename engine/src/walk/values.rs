//! Variables, locals and outputs.

use addrs::ModuleInstance;
use config::{Local, Output, Repetition, Variable, VariableError};
use cty::{Deprecation, Marks, Type, Value};
use diag::{Diagnostic, Diagnostics, Span};
use graph::NodeId;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{ExpandedModule, Rule, Scope, Walk};
use crate::VariableSource;
use crate::blueprint::{Module, ModuleId, ROOT, qualified};

/// By variable, the value that it was last given and what that became. Instances of a module are often all given one
/// large value, which must not be converted anew for each.
pub(super) type Conversions = Mutex<FxHashMap<NodeId, (Value, Value)>>;

/// A value for a variable, and where to point if it is wrong.
struct Given<'a> {
    value: Option<Value>,
    span: &'a Span,
    origin: &'static str,
}

impl Walk<'_> {
    pub(super) fn set_variable(
        &self,
        node: NodeId,
        module: ModuleId,
        members: &[ExpandedModule],
        variable: &Variable,
        diags: &mut Diagnostics,
    ) {
        let slot = self.blueprint.modules[module].variables[&variable.name];
        let mut last = self.conversions.lock().get(&node).cloned();
        for member in members {
            diags.in_instance(&member.context.address, |diags| {
                let given = self.given(module, member, variable, diags)?;
                let repeated =
                    last.take().filter(|(last, _)| given.value.as_ref().is_some_and(|it| it.is_identical(last)));
                let value = diags
                    .report(repeated.map_or_else(|| self.variable_value(variable, &given), |(_, value)| Ok(value)))?;
                lang::remember_secrets(&value);
                last = given.value.clone().map(|given| (given, value.clone()));
                let address = || qualified(&member.context.address, "var", &variable.name);
                let scope = self.scope(module, &member.context).with_variable(&variable.name, &value);
                self.check_conditions(
                    node,
                    &address,
                    Rule::Validation(given.span),
                    &variable.validations,
                    &scope,
                    diags,
                );
                // A module is validated for any caller's values.
                let value = if self.settings.kind.validates() { any_value_of(variable) } else { value };
                member.context.variables[slot.index].set(value).ok()
            });
        }
        self.conversions.lock().extend(last.map(|last| (node, last)));
        self.checks.expanded(node, &variable.validations);
    }

    fn given<'w>(
        &'w self,
        module: ModuleId,
        member: &ExpandedModule,
        variable: &'w Variable,
        diags: &mut Diagnostics,
    ) -> Option<Given<'w>> {
        let mut given = Given { value: None, span: &variable.span, origin: "" };
        let mut deprecated_at = variable.deprecated.as_ref().map(|deprecated| &deprecated.span);
        if let Some((call, (caller, repetition))) =
            self.blueprint.modules[module].call.as_ref().zip(member.caller.as_ref())
        {
            let Some(argument) = call.arguments.get(&variable.name) else { return Some(given) };
            let node = self.blueprint.modules[module].variables[&variable.name].node;
            given.value =
                Some(self.scope(call.parent, caller).of(node).repeated(repetition).evaluate(&argument.expr, diags)?);
            given.span = argument.expr.span();
            deprecated_at = deprecated_at
                .and(Some(given.span))
                .filter(|_| self.blueprint.modules[call.parent].reports_deprecations);
        } else if let Some(input) = self.settings.variables.get(&variable.name) {
            given.value = Some(input.value.clone());
            match &input.source {
                VariableSource::File(span) => given.span = span,
                VariableSource::Flag => given.origin = " with -var",
                VariableSource::Environment => given.origin = " in the environment",
                VariableSource::Prompt | VariableSource::Caller => {}
            }
        } else if self.settings.kind.validates() || (self.settings.kind.is_partial() && variable.default.is_none()) {
            return Some(Given { value: Some(any_value_of(variable)), ..given });
        }
        if let Some((deprecated, span)) = variable.deprecated.as_ref().zip(deprecated_at)
            && given.value.as_ref().is_some_and(|value| !value.is_null())
        {
            let config = self.blueprint.modules[module].config;
            let mut warning = Diagnostic::warning(config.module.dialect.deprecated_variable(module == ROOT));
            warning.topic =
                (module != ROOT).then_some(diag::Topic::ModuleDeprecation { is_fetched: config.is_fetched });
            let span =
                if module == ROOT && config.module.dialect.blames_deprecated_block() { &variable.span } else { span };
            diags.push(warning.detail(&*deprecated.message).at(span));
        }
        Some(given)
    }

    fn variable_value(&self, variable: &Variable, given: &Given<'_>) -> Result<Value, Diagnostic> {
        let (name, origin) = (&variable.name, given.origin);
        let error = |summary, detail: String| Diagnostic::error(summary).detail(detail).at(given.span);
        let value = variable.final_value(given.value.as_ref()).map_err(|failure| match failure {
            VariableError::Missing => error(
                "No value for required variable",
                format!("var.{name} has no default. Set it with -var or -var-file."),
            ),
            VariableError::Null => {
                error("Required variable not set", format!("var.{name} cannot be null, and has no default."))
            }
            VariableError::Unsuitable(cause) => {
                let is_secret = variable.sensitive || variable.ephemeral;
                let detail = format!("The value given{origin} does not fit var.{name}, declared at {}", variable.span);
                match given.span == &variable.span || !is_secret {
                    true => error("Invalid value for input variable", format!("{detail}: {}.", cause.with_path())),
                    // A source line would show the secret.
                    false => error(
                        "Invalid value for input variable",
                        format!("{detail}: {} ({}).", cause.with_path(), given.span),
                    )
                    .at(&variable.span),
                }
            }
        })?;
        if !variable.ephemeral && value.contains_mark(&Marks::EPHEMERAL) {
            let detail =
                format!("This value is ephemeral, and var.{name} is not. Declare it with \"ephemeral = true\".");
            return Err(error("Ephemeral value not allowed", detail));
        }
        Ok(self.with_declared(value, &variable.marks()))
    }

    pub(super) fn set_local(
        &self,
        module: ModuleId,
        members: &[ExpandedModule],
        local: &Local,
        diags: &mut Diagnostics,
    ) {
        let slot = self.blueprint.modules[module].locals[&local.name];
        for ExpandedModule { context, .. } in members {
            let scope = self.scope(module, context).of(slot.node);
            if let Some(value) = diags.in_instance(&context.address, |diags| scope.evaluate(&local.expr, diags)) {
                lang::remember_secrets(&value);
                _ = context.locals[slot.index].set(value);
            }
        }
    }

    pub(super) fn set_output(
        &self,
        node: NodeId,
        module: ModuleId,
        members: &[ExpandedModule],
        output: &Output,
        diags: &mut Diagnostics,
    ) {
        let declaring = &self.blueprint.modules[module];
        let index = declaring.outputs[&output.name].index;
        for ExpandedModule { context, .. } in members {
            let scope = self.scope(module, context).of(node);
            let address = || qualified(&context.address, "output", &output.name);
            if self.settings.kind.validates() {
                scope.check_depends_on(&output.depends_on, diags);
            }
            let evaluate = |diags: &mut Diagnostics| {
                // A deprecated output may pass on what is deprecated.
                let mut own = Diagnostics::new();
                let mut value = scope.evaluate_whole(&output.expr, &mut own);
                if self.host.excuses_outputs && own.has_errors() {
                    own.iter_mut().for_each(|it| it.severity = diag::Severity::Warning);
                    value =
                        Some(if module == ROOT || self.settings.kind.applies() { Value::NULL } else { Value::DYNAMIC });
                }
                diags.extend(own.into_iter().filter(|it| it.is_error() || output.deprecated.is_none()));
                diags.report(self.output_value(module, output, value?))
            };
            let value = diags.in_instance(&context.address, |diags| {
                let rule = Rule::OutputPrecondition;
                self.check_conditions(node, &address, rule, &output.preconditions, &scope, diags).then_some(())?;
                self.planned_output(&context.address, output, index).or_else(|| evaluate(diags))
            });
            if let Some(value) = value {
                let value = self.with_declared(value, &output_marks(declaring, output));
                lang::remember_secrets(&value);
                _ = context.outputs[index].set(value);
            }
        }
        self.checks.expanded(node, &output.preconditions);
    }

    /// What the plan knew an output to be. Evaluating it again could give something else, on which no change was
    /// planned: an older provider may alter a value as it applies it, and a variable's default may replace an unknown.
    fn planned_output(&self, module: &ModuleInstance, output: &Output, index: usize) -> Option<Value> {
        let plan = self.settings.planned?;
        if !module.is_root() {
            return plan.module_outputs.get(module)?.get(index)?.clone();
        }
        let change = &plan.outputs[plan.outputs.binary_search_by(|change| change.name.cmp(&output.name)).ok()?];
        Some(change.after.clone()).filter(Value::is_wholly_known)
    }

    fn output_value(&self, module: ModuleId, output: &Output, value: Value) -> Result<Value, Diagnostic> {
        let error = |summary, detail: &str, span| Err(Diagnostic::error(summary).detail(detail).at(span));
        let value = match output.constraint.as_ref().map(|constraint| constraint.convert_for(&value, &output.marks())) {
            Some(Err(cause)) => {
                let detail = format!("The value does not fit the output's type: {}.", cause.with_path());
                return error("Invalid output value", &detail, output.expr.span());
            }
            Some(Ok(converted)) => converted,
            None => value,
        };
        if module == ROOT {
            lang::check_shown(&value, output.expr.span())?;
        }
        let may_deprecate = module != ROOT || self.functions.dialect.allows_deprecated_root_outputs();
        if let Some(deprecated) = output.deprecated.as_ref().filter(|_| !may_deprecate) {
            let detail = "Only a child module can deprecate an output, since only a module has callers to warn.";
            error("Root module output deprecated", detail, &deprecated.span)
        } else if module == ROOT && output.ephemeral && self.host.stand_ins.is_none() {
            let detail = "The root module's outputs are stored in state, so they cannot be ephemeral.";
            error("Ephemeral output not allowed", detail, &output.span)
        } else if !output.ephemeral && value.contains_mark(&Marks::EPHEMERAL) {
            let detail = "Only an output with \"ephemeral = true\", in a child module, can give an ephemeral value.";
            error("Ephemeral value not allowed", detail, output.expr.span())
        } else if module == ROOT
            && !output.sensitive
            && value.contains_mark(&Marks::SENSITIVE)
            && !self.settings.kind.is_partial()
        {
            let detail = "To export a sensitive value from the root module, add \"sensitive = true\" to this output.";
            error("Output refers to sensitive values", detail, &output.span)
        } else {
            Ok(value)
        }
    }
}

impl Scope<'_> {
    /// Reports the references to nothing, for those that are never evaluated.
    pub(crate) fn check_declared<'r>(
        &self,
        references: impl IntoIterator<Item = &'r lang::Reference>,
        diags: &mut Diagnostics,
    ) {
        for reference in references {
            diags.report(lang::Scope::resolve(self, &lang::Reference { remaining: Vec::new(), ..reference.clone() }));
        }
    }

    /// As in Terraform, only the first mistake in the list is reported.
    pub(crate) fn check_depends_on(&self, references: &[lang::Reference], diags: &mut Diagnostics) {
        let start = diags.len();
        self.check_declared(references, diags);
        diags.truncate(start + 1);
    }
}

fn any_value_of(variable: &Variable) -> Value {
    Value::unknown(variable.constraint.ty.without_optional()).with_marks(&variable.marks())
}

fn output_marks(module: &Module<'_>, output: &Output) -> Marks {
    let deprecation = output.deprecated.as_ref().filter(|_| !module.config.path.is_root()).map(|deprecated| {
        let origin = format!("{}.{}", module.config.path, output.name).into();
        Marks::deprecated(Deprecation {
            message: deprecated.message.clone(),
            origin,
            is_fetched: Some(module.config.is_fetched),
        })
    });
    output.marks() | deprecation.unwrap_or(Marks::NONE)
}

/// What validation knows of a call: the names of its outputs, their types and which are deprecated.
pub(super) fn placeholder_outputs(module: &Module<'_>) -> Value {
    let outputs = module.config.module.outputs.values();
    let instance = Value::object(outputs.map(|output| {
        let ty = output.constraint.as_ref().map_or(Type::Dynamic, |constraint| constraint.ty.without_optional());
        (output.name.clone(), Value::unknown(ty).with_marks(&output_marks(module, output).without(&Marks::SECRET)))
    }));
    match module.call.as_ref().map(|call| &call.config.repetition) {
        Some(Repetition::Count(_)) => Value::unknown(Type::list(instance.ty().clone())),
        Some(Repetition::ForEach(_)) => Value::unknown(Type::map(instance.ty().clone())),
        Some(Repetition::Enabled(_)) => Value::unknown(instance.ty().clone()),
        _ => instance,
    }
}
