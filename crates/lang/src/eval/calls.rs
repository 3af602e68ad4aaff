//! Function calls: their arguments, and the errors of calling wrongly.

use cty::{Marks, Type, Value};
use diag::{Diagnostic, Span, did_you_mean};
use functions::{Error, Function, Parameter, Purity, Signature};

use super::{Evaluator, Place};
use crate::expr::program::{Call, Callee, Node};
use crate::residual::{Residuals, Term, certain_type, is_expressible};
use crate::{MissingFunction, Reading, Scope, Source, TypeConstraint, secrets};

/// The functions that only move elements about, so that the residuals in their results still mean what they did.
const REARRANGING: &[&str] = &[
    "chunklist",
    "coalescelist",
    "concat",
    "element",
    "flatten",
    "lookup",
    "merge",
    "one",
    "reverse",
    "setproduct",
    "slice",
    "values",
    "zipmap",
];

/// A call that is being evaluated.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub call: &'a Call,
    pub span: &'a Span,
    pub scope: &'a dyn Scope,
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &Call, span: &Span) -> Value {
        let Some(scope) = self.surroundings.scope else {
            let detail = "This value must be a constant, so it cannot call a function.";
            return self.fail(span, || Diagnostic::error("Function calls not allowed").detail(detail).at(span));
        };
        let site = Site { call, span, scope };
        match &call.callee {
            Callee::BuiltIn(function) => self.call_built_in(site, function),
            Callee::Try => self.call_try(site),
            Callee::Can => self.call_can(site),
            Callee::Convert(constraint) => self.call_convert(site, constraint),
            Callee::Type if self.surroundings.place == Place::Console => self.call_type(site),
            Callee::TemplateFile => self.call_template_file(site),
            Callee::TemplateString { by_reference } => self.call_template_string(site, *by_reference),
            Callee::Provider { provider, name } => self.call_provider(site, provider, name),
            Callee::Type | Callee::Unknown => {
                self.fail(&call.name.span, || unknown_function(&call.name.text).at(&call.name.span).context(span));
                self.residual_call(call)
            }
        }
    }

    fn call_built_in(&mut self, site: Site, function: &Function) -> Value {
        let signature = function.signature();
        let files_unread = self.files_unread;
        self.files_unread |= self.residuals.is_some() && function.name == "sensitive";
        let arguments = self.arguments(site, signature);
        self.files_unread = files_unread;
        let Some(arguments) = arguments else { return self.residual_call(site.call) };
        let context = site.scope.functions();
        let is_confined = self.surroundings.place == Place::TemplateString && !context.dialect.nests_templates();
        if is_confined && function.purity == Purity::ReadsFiles {
            let error = Error::new("a template from a string cannot read files, so pass their content as a variable");
            return self.fail_call(site, signature, &error);
        }
        let Some(residuals) = self.residuals else {
            let result = match function.purity == Purity::ReadsFiles {
                true => {
                    let source = if signature.return_type == Type::String { Source::File } else { Source::Listing };
                    self.witnessed(site, signature, source, &arguments.clone(), function.call(arguments, &context))
                }
                false => function.call(arguments, &context),
            };
            match (function.name, &result) {
                ("sensitive", Ok(result)) => secrets::remember_secrets(result),
                ("nonsensitive", Ok(result)) => secrets::disclose(result),
                _ => {}
            }
            return result.unwrap_or_else(|error| self.fail_call(site, signature, &error));
        };
        if files_unread && function.purity.is_local() {
            return residuals.add(signature.return_type.clone(), Term::call(function.name, arguments));
        }
        let result = match function.call(arguments.clone(), &context) {
            Ok(result) if is_settled(function, &arguments, &result) => return result,
            Ok(result) => result,
            Err(error) => self.fail_call(site, signature, &error),
        };
        residual_result(residuals, function, arguments, result)
    }

    fn call_provider(&mut self, site: Site, provider: &str, name: &str) -> Value {
        if self.residuals.is_some() {
            return self.residual_call(site.call);
        }
        let span = &site.call.name.span;
        let function = match site.scope.provider_function(provider, name) {
            Ok(function) => function,
            Err(MissingFunction::Failed(error)) => return self.refuse(|| error.at(span)),
            Err(missing) => {
                let detail = match missing {
                    MissingFunction::Function(names) => {
                        format!("The provider {provider:?} has no function {name:?}.{}", did_you_mean(name, names))
                    }
                    _ => format!("To call the functions of {provider:?}, list it in this module's required_providers."),
                };
                let error =
                    || Diagnostic::error("Unknown provider function").detail(detail).at(span).context(site.span);
                return self.fail(span, error);
            }
        };
        let signature = function.signature();
        let Some(arguments) = self.arguments(site, signature) else { return Value::DYNAMIC };
        arguments.iter().for_each(secrets::remember_secrets);
        let outcome = signature.call(arguments.clone(), |arguments| function.call(arguments));
        let result = self.witnessed(site, signature, Source::Provider, &arguments, outcome);
        result.unwrap_or_else(|error| self.fail_call(site, signature, &error))
    }

    /// The outcome, or an unknown if the scope refuses it.
    pub(super) fn witnessed(
        &mut self,
        site: Site,
        signature: &Signature,
        source: Source,
        arguments: &[Value],
        outcome: Result<Value, Error>,
    ) -> Result<Value, Error> {
        let reading = Reading { function: &site.call.name.text, source, arguments, outcome: &outcome };
        self.has_read = true;
        let Err(error) = site.scope.witness(&reading) else {
            return outcome.map(|result| result.with_marks(&marks_of_reading(arguments)));
        };
        let is_hidden = self.secret;
        Ok(self.refuse(|| call_error(site, signature, &error, is_hidden)))
    }

    /// The call as it is written, where it cannot be made.
    pub(super) fn residual_call(&mut self, call: &Call) -> Value {
        let Some(residuals) = self.residuals else { return Value::DYNAMIC };
        let is_provider = matches!(call.callee, Callee::Provider { .. });
        let arguments = call
            .arguments
            .iter()
            .map(|node| if is_provider { self.eval(node) } else { self.attempt(node).0 })
            .collect();
        let name = match (&call.callee, self.surroundings.scope) {
            (Callee::Provider { provider, name }, Some(scope)) => {
                format!("provider::{}::{name}", scope.renamed_provider(provider).unwrap_or(provider)).into()
            }
            _ => call.name.text.trim_start_matches("core::").into(),
        };
        residuals.add(Type::Dynamic, Term::Call { name, arguments, expand_last: call.expand_last })
    }

    /// The arguments, with the last one expanded; nothing after an error, or if their number is not known.
    pub(super) fn arguments(&mut self, site: Site, signature: &Signature) -> Option<Vec<Value>> {
        let start = self.checkpoint();
        let nodes = site.call.arguments.as_slice();
        let (nodes, expanded) = match nodes.split_last().filter(|_| site.call.expand_last) {
            Some((_, nodes)) => (nodes, self.expansion(site)?),
            None => (nodes, Vec::new()),
        };
        self.check_count(site, signature, nodes.len() + expanded.len())?;
        let mut arguments = Vec::with_capacity(nodes.len() + expanded.len());
        arguments.extend(nodes.iter().map(|node| self.eval(node)));
        arguments.extend(expanded);
        (!self.failed_since(start)).then_some(arguments)
    }

    pub(super) fn expansion(&mut self, site: Site) -> Option<Vec<Value>> {
        let (start, node) = (self.checkpoint(), site.call.arguments.last()?);
        let value = self.eval(node);
        if self.failed_since(start) {
            return None;
        }
        if value.is_null() || !(value.ty().is_sequence() || value.ty().is_dynamic()) {
            let detail = "The argument before ... must be a list, a set or a tuple, and not null.";
            let error = || Diagnostic::error("Invalid expanding argument value").detail(detail);
            self.fail(&node.span, || error().at(&node.span).context(site.span));
            return None;
        }
        Some(value.as_sequence()?.iter().map(|element| element.clone().with_marks(value.marks())).collect())
    }

    pub(super) fn check_count(&mut self, site: Site, signature: &Signature, count: usize) -> Option<()> {
        let (call, wanted) = (site.call, signature.parameters.len());
        let (summary, span) = if count < wanted {
            ("Not enough function arguments", call.close.clone())
        } else if count > wanted && signature.variadic.is_none() {
            ("Too many function arguments", call.arguments.get(wanted).or(call.arguments.last())?.start_span())
        } else {
            return Some(());
        };
        self.fail(site.span, || {
            let least = if signature.variadic.is_some() { "at least " } else { "" };
            let plural = if wanted == 1 { "" } else { "s" };
            let detail = format!("{} takes {least}{wanted} argument{plural}, and was given {count}.", call.name.text);
            while_calling(Diagnostic::error(summary).detail(detail).at(&span), site, signature)
        });
        None
    }

    pub(super) fn fail_call(&mut self, site: Site, signature: &Signature, error: &Error) -> Value {
        let (about, is_hidden) =
            (culprit(site, signature, error).map_or(site.span, |(_, node)| &node.span), self.secret);
        self.fail(about, || call_error(site, signature, error, is_hidden))
    }
}

fn culprit<'a>(site: Site<'a>, signature: &'a Signature, error: &Error) -> Option<(&'a Parameter, &'a Node)> {
    let (call, index) = (site.call, error.argument?);
    let node = call.arguments.get(index).or(call.arguments.last().filter(|_| call.expand_last))?;
    Some((signature.parameter(index)?, node))
}

fn call_error(site: Site, signature: &Signature, error: &Error, is_hidden: bool) -> Diagnostic {
    let call = site.call;
    let message = if is_hidden { "the reason is hidden, since the loop is over a secret" } else { &error.message };
    let message = message.trim_end_matches('.');
    let error = match culprit(site, signature, error) {
        Some((parameter, node)) => super::failed_on_values("Invalid function argument")
            .detail(format!("The argument {:?} is not valid: {message}.", parameter.name))
            .at(&node.start_span()),
        None => super::failed_on_values("Error in function call")
            .detail(format!("The function {:?} failed: {message}.", call.name.text))
            .at(&call.name.span.to(&call.open)),
    };
    while_calling(error, site, signature)
}

/// A temporary file's path is no secret, but whatever is found by following it may be.
pub(super) fn marks_of_reading(arguments: &[Value]) -> Marks {
    let is_ephemeral = arguments.iter().any(|argument| argument.contains_mark(&Marks::EPHEMERAL));
    if is_ephemeral { Marks::EPHEMERAL } else { Marks::NONE }
}

fn while_calling(mut error: Diagnostic, site: Site, signature: &Signature) -> Diagnostic {
    let fixed = signature.parameters.iter().map(|parameter| parameter.name.to_string());
    let names: Vec<_> =
        fixed.chain(signature.variadic.iter().map(|parameter| format!("{}...", parameter.name))).collect();
    error.call = Some(format!("{}({})", site.call.name.text, names.join(", ")));
    error.context(site.span)
}

fn unknown_function(name: &str) -> Diagnostic {
    let bare = name.rsplit("::").next().unwrap_or(name);
    let suggestion =
        did_you_mean(bare, functions::all().iter().map(|function| function.name).filter(|name| *name != "type"));
    if let "list" | "map" = name {
        let example = if name == "list" { "tolist([a, b])" } else { "tomap({ a = b })" };
        let detail = format!("The function {name:?} was withdrawn in Terraform 0.15. Write {example} instead.");
        return Diagnostic::error("Error in function call").detail(detail);
    }
    if bare == name {
        let advice = if name == "type" { " It exists only in the console." } else { &suggestion };
        return Diagnostic::error("Call to unknown function").detail(format!("There is no function {name:?}.{advice}"));
    }
    Diagnostic::error("Unknown provider function").detail(format!(
        "There is no function {name:?}. A provider's functions are named provider::PROVIDER::NAME.{suggestion}"
    ))
}

/// Whether a result can stand in for its call in a residual expression.
fn is_settled(function: &Function, arguments: &[Value], result: &Value) -> bool {
    let is_of_this_machine = match function.name {
        "pathexpand" => arguments.first().and_then(Value::as_str).is_none_or(|path| path.starts_with('~')),
        name => name == "abspath",
    };
    if function.purity == Purity::Impure || is_of_this_machine {
        return false;
    }
    // What a secret file holds must not be written out.
    let reads_secret = function.purity.is_local() && result.contains_mark(&Marks::SECRET);
    // A residual may stand for a secret without bearing the mark.
    let reads_marks = matches!(function.name, "issensitive" | "ephemeralasnull" | "nonsensitive");
    if reads_secret || (reads_marks && !arguments.iter().all(Value::is_wholly_known)) {
        return false;
    }
    // An argument that is passed over still helps to decide the type.
    if function.name == "coalesce" && certain_type(result.ty(), arguments).is_dynamic() {
        return false;
    }
    let is_argument = result.token().is_some() && arguments.iter().any(|argument| argument.token() == result.token());
    let rearranges = REARRANGING.contains(&function.name) && (!is_argument || function.name == "lookup");
    result.is_wholly_known() || ((rearranges || function.name == "sensitive") && is_expressible(result))
}

fn residual_result(residuals: &Residuals, function: &Function, arguments: Vec<Value>, result: Value) -> Value {
    let target = match function.name {
        "tolist" => Type::list(Type::Dynamic),
        "tomap" => Type::map(Type::Dynamic),
        _ => Type::Dynamic,
    };
    match arguments.as_slice() {
        [original] if !target.is_dynamic() && result.is_container() => {
            let whole = || Term::call(function.name, arguments.clone());
            residuals.converted(original, result, Some(&TypeConstraint::of(target)), whole)
        }
        _ => {
            let declared = &function.signature().return_type;
            let ty = if declared.has_dynamic() { certain_type(result.ty(), &arguments) } else { declared.clone() };
            residuals.add(ty, Term::call(function.name, arguments))
        }
    }
}
