//! The `encryption` block. Its expressions are evaluated when a state or a plan is first read or written.

use std::collections::BTreeMap;

use addrs::Name;
use diag::{Diagnostic, Span};
use lang::{Body, Expr};

#[derive(Clone, Debug)]
pub struct Encryption {
    pub key_providers: Vec<EncryptionPart>,
    pub methods: Vec<EncryptionPart>,
    pub state: Option<EncryptionTarget>,
    pub plan: Option<EncryptionTarget>,
    /// For each `terraform_remote_state` that `remote_states` does not name.
    pub remote_default: Option<EncryptionTarget>,
    pub remote_states: BTreeMap<Name, EncryptionTarget>,
    pub span: Span,
}

/// A `key_provider` or a `method`.
#[derive(Clone, Debug)]
pub struct EncryptionPart {
    pub keyword: Name,
    pub kind: Name,
    pub name: Name,
    pub body: Body,
    pub span: Span,
}

/// Something that is stored, with its methods.
#[derive(Clone, Debug)]
pub struct EncryptionTarget {
    /// It may be left to `TF_ENCRYPTION`.
    pub method: Option<Expr>,
    /// The outermost first.
    pub fallbacks: Vec<Expr>,
    pub enforced: bool,
    pub span: Span,
}

impl Encryption {
    /// As an override file or `TF_ENCRYPTION` changes it: argument by argument.
    #[must_use]
    pub fn overridden_by(mut self, overrides: Self) -> Self {
        override_parts(&mut self.key_providers, overrides.key_providers);
        override_parts(&mut self.methods, overrides.methods);
        for (name, target) in overrides.remote_states {
            let base = self.remote_states.remove(&name);
            self.remote_states.extend(override_target(base, Some(target)).map(|target| (name, target)));
        }
        Self {
            state: override_target(self.state, overrides.state),
            plan: override_target(self.plan, overrides.plan),
            remote_default: override_target(self.remote_default, overrides.remote_default),
            ..self
        }
    }
}

impl EncryptionPart {
    pub fn address(&self) -> String {
        format!("{}.{}.{}", self.keyword, self.kind, self.name)
    }
}

impl EncryptionTarget {
    /// The error for a block that names none.
    pub fn no_method(span: &Span) -> Diagnostic {
        let detail = "This block names no method. Set method = method.TYPE.NAME, here or in TF_ENCRYPTION.";
        Diagnostic::error("Invalid expression").detail(detail).at(span)
    }
}

fn override_parts(parts: &mut Vec<EncryptionPart>, overrides: Vec<EncryptionPart>) {
    for part in overrides {
        match parts.iter_mut().find(|base| base.address() == part.address()) {
            Some(base) => base.body = base.body.overridden_by(&part.body),
            None => parts.push(part),
        }
    }
}

/// Nothing undoes `enforced`.
fn override_target(base: Option<EncryptionTarget>, overrides: Option<EncryptionTarget>) -> Option<EncryptionTarget> {
    match (base, overrides) {
        (Some(base), Some(overrides)) => Some(EncryptionTarget {
            method: overrides.method.or(base.method),
            fallbacks: if overrides.fallbacks.is_empty() { base.fallbacks } else { overrides.fallbacks },
            enforced: base.enforced || overrides.enforced,
            span: base.span,
        }),
        (base, overrides) => base.or(overrides),
    }
}
