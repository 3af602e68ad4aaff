//! The errors for references to what a module does not have.

use addrs::{Name, ResourceMode};
use diag::{Diagnostic, did_you_mean};
use lang::Subject;

use crate::{ActionReference, Module};

impl Module {
    /// Says why a subject that has no value here has none: it is not declared, or means nothing in this place.
    pub fn undefined(&self, subject: &Subject) -> Diagnostic {
        let error = |summary, detail| Diagnostic::error(summary).detail(detail);
        match subject {
            Subject::Variable(name) => undeclared("input variable", name, self.variables.keys()),
            Subject::Local(name) => undeclared("local value", name, self.locals.keys()),
            Subject::Module { call, .. } => undeclared("module", call, self.calls.keys()),
            Subject::Resource { resource, .. } => self.undeclared_resource(resource),
            Subject::CountIndex => error(
                "Reference to \"count\" in non-counted context",
                "count.index exists only in a block that sets count.",
            ),
            Subject::EachValue => error(
                "each.value cannot be used in this context",
                "each.value exists only in a block that sets for_each, and not while its object is destroyed.",
            ),
            Subject::EachKey => error(
                "Reference to \"each\" in context without for_each",
                "each exists only in a block that sets for_each.",
            ),
            Subject::SelfObject => {
                error("Invalid \"self\" reference", "self exists only in provisioners, connections and postconditions.")
            }
            Subject::Path(_) | Subject::Workspace | Subject::Applying => {
                Diagnostic::error("Invalid reference").detail(format!("{subject} has no value here."))
            }
        }
    }

    pub fn undeclared_action(&self, entry: &ActionReference) -> Diagnostic {
        let remedy = did_you_mean(&entry.action.to_string(), self.actions.keys().map(ToString::to_string));
        Diagnostic::error("action_trigger actions references non-existent action")
            .detail(format!("This module declares no {}.{remedy}", entry.action))
            .at(&entry.span)
    }

    fn undeclared_resource(&self, address: &addrs::Resource) -> Diagnostic {
        let modes = [ResourceMode::Managed, ResourceMode::Data, ResourceMode::Ephemeral];
        let mut alike = modes.into_iter().map(|mode| addrs::Resource { mode, ..address.clone() });
        let remedy = match alike.find(|other| self.resources.contains_key(other)) {
            Some(other) => format!(" Did you mean {other}?"),
            None => did_you_mean(&address.to_string(), self.resources.keys().map(ToString::to_string)),
        };
        Diagnostic::error("Reference to undeclared resource")
            .detail(format!("This module declares no {address}.{remedy}"))
    }
}

fn undeclared<'a>(kind: &str, name: &str, declared: impl Iterator<Item = &'a Name>) -> Diagnostic {
    Diagnostic::error(format!("Reference to undeclared {kind}"))
        .detail(format!("This module declares no {kind} named {name:?}.{}", did_you_mean(name, declared)))
}
