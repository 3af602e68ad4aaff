//! The functions that take expressions rather than values: `try`, `can`, `convert` and `type`.

use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics};
use functions::{Error, Signature};

use super::Evaluator;
use super::calls::Site;
use crate::TypeConstraint;
use crate::residual::Term;

pub(super) fn signature(name: &str) -> &'static Signature {
    functions::lookup(name).expect("the evaluator's own functions are all declared").signature()
}

impl Evaluator<'_> {
    pub(super) fn call_try(&mut self, site: Site) -> Value {
        let nodes = site.call.arguments.as_slice();
        let (nodes, expanded) = match nodes.split_last().filter(|_| site.call.expand_last) {
            None => (nodes, Vec::new()),
            Some((_, nodes)) => match self.expansion(site) {
                Some(expanded) => (nodes, expanded),
                None => return self.residual_call(site.call),
            },
        };
        // What is not wholly known may yet fail, so it is only a candidate.
        let mut candidates = Vec::new();
        for index in 0..nodes.len() + expanded.len() {
            let (value, failed) = match nodes.get(index) {
                Some(node) => self.attempt(node),
                None => (expanded[index - nodes.len()].clone(), false),
            };
            let settled = value.is_wholly_known();
            if failed {
                continue;
            } else if settled && candidates.is_empty() {
                return value;
            } else if self.residuals.is_none() {
                return Value::DYNAMIC.with_marks(&super::lasting(&value.deep_marks()));
            }
            candidates.push(value);
            if settled {
                break;
            }
        }
        if candidates.is_empty() {
            let error = Error::new(self.failures_of_try(site));
            self.fail_call(site, signature("try"), &error);
            return self.residual_call(site.call);
        }
        self.or_residual(Value::DYNAMIC, || Term::call("try", candidates))
    }

    /// Evaluates the arguments again, this time for what goes wrong.
    fn failures_of_try(&mut self, site: Site) -> String {
        if site.call.arguments.is_empty() || self.quiet {
            return "at least one argument is required".to_owned();
        }
        let start = self.checkpoint();
        for node in &site.call.arguments {
            self.eval(node);
        }
        let failures: String = self.reported[start.reported..].iter().map(|error| format!("\n- {error}")).collect();
        self.forget_since(start);
        format!("every argument failed:{failures}")
    }

    pub(super) fn call_can(&mut self, site: Site) -> Value {
        let (value, failed) = match site.call.arguments.as_slice() {
            [node] if !site.call.expand_last => self.attempt(node),
            _ => match self.arguments(site, signature("can")).and_then(|mut arguments| arguments.pop()) {
                Some(value) => (value, false),
                None => return self.residual_call(site.call),
            },
        };
        if failed || value.is_wholly_known() {
            return Value::bool(!failed);
        }
        let unknown = Value::unknown(Type::Bool).with_marks(&value.deep_marks().only(&cty::Marks::ORIGIN));
        self.or_residual(unknown, || Term::call("can", vec![value]))
    }

    pub(super) fn call_convert(&mut self, site: Site, constraint: &Result<TypeConstraint, Diagnostics>) -> Value {
        let signature = signature("convert");
        let value = self.arguments(site, signature).and_then(|arguments| arguments.into_iter().next());
        let constraint = match constraint {
            Ok(constraint) => constraint,
            Err(errors) => return self.report_all(errors),
        };
        let Some(given) = value else { return self.residual_call(site.call) };
        let (value, marks) = (given.unmarked_deep(), given.deep_marks());
        let converted = match self.residuals {
            Some(residuals) => residuals.convert(&value, constraint),
            // As in Terraform, an unknown is not checked, and nothing that was known about it survives.
            None if value.is_unknown() => Ok(Value::unknown(constraint.ty.clone())),
            None => constraint.convert(&value),
        };
        match converted {
            Ok(converted) => converted.with_marks(&marks),
            Err(error) => {
                let message =
                    if marks.has(&Marks::SECRET) { "it does not fit the type".to_owned() } else { error.with_path() };
                let failure = self.fail_call(site, signature, &Error::argument(0, message));
                self.or_residual(failure, || Term::Convert(given, constraint.clone()))
            }
        }
    }

    /// Gives the argument itself, whose type the console then prints.
    pub(super) fn call_type(&mut self, site: Site) -> Value {
        let value = self.arguments(site, signature("type")).and_then(|mut arguments| arguments.pop());
        match value {
            Some(_) if !self.program.type_call().is_some_and(|whole| std::ptr::eq(whole, site.call)) => {
                self.refuse(|| {
                    Diagnostic::error("Invalid use of type function")
                        .detail("A type is not a value, so the call to type must be the whole of the expression.")
                })
            }
            value => value.unwrap_or(Value::DYNAMIC),
        }
    }
}
