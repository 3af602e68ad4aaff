//! What an argument inside the block can refer to.

use addrs::{InstanceKey, ResourceMode};
use config::EncryptionPart;
use cty::{Marks, Value};
use diag::{Diagnostic, Span};
use lang::{Reference, Resolved, Scope, StepKind, Subject};

/// Adds the key providers to the values that exist before a state is read. The value of each is its own address, so an
/// expression can choose among them without a key being fetched.
pub(crate) struct KeyScope<'a> {
    pub outer: &'a dyn Scope,
    pub providers: &'a [EncryptionPart],
}

impl Scope for KeyScope<'_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let (kind, key) = match &reference.subject {
            Subject::Resource { resource, key }
                if resource.mode == ResourceMode::Managed && &*resource.type_name == "key_provider" =>
            {
                (&resource.name, key)
            }
            // Any of them may be a passphrase, which the error of an expression would show.
            _ => {
                return self.outer.resolve(reference).map(|resolved| match resolved {
                    Resolved::Whole(value) => Resolved::Whole(value.with_marks(&Marks::SENSITIVE)),
                    other => other,
                });
            }
        };
        let of_kind = || self.providers.iter().filter(|provider| provider.kind == *kind);
        let name = match (key, reference.remaining.first().map(|step| &step.kind)) {
            (InstanceKey::Str(name), _) | (_, Some(StepKind::Attribute(name))) => Some(name),
            _ => None,
        };
        if !of_kind().any(|provider| name.is_none_or(|name| provider.name == *name)) {
            return Err(undeclared(&reference.to_string(), &reference.span));
        }
        let addresses = of_kind().map(|provider| (provider.name.clone(), Value::string(provider.address())));
        Ok(Resolved::Whole(Value::object(addresses)))
    }

    fn second_mistake(&self, reference: &Reference) -> Option<Diagnostic> {
        self.outer.second_mistake(reference)
    }

    fn functions(&self) -> functions::Context<'_> {
        self.outer.functions()
    }
}

pub(crate) fn undeclared(what: &str, span: &Span) -> Diagnostic {
    Diagnostic::error("Reference to undeclared key provider")
        .detail(format!("{what} names no key_provider block. Declare one, and refer to it as key_provider.TYPE.NAME."))
        .at(span)
}
