//! What references mean while rendering.

use std::cell::RefCell;
use std::rc::Rc;

use cty::{Type, Value};
use diag::Diagnostic;
use evalctx::Repetition;
use lang::residual::Residuals;
use lang::{Expr, Memo, PathKind, Reference, Resolved, Subject};

use super::{Module, Tree};

#[derive(Clone, Copy)]
pub(crate) struct Scope<'t, 'a> {
    pub tree: &'t Tree<'a>,
    pub module: &'t Rc<Module<'a>>,
    pub repetition: &'t Repetition,
    /// Set where `self` has a meaning.
    pub has_self: bool,
    /// Set in a `removed` block, whose instances may have had either kind of key.
    pub any_repetition: bool,
    /// Set where files tend to hold credentials.
    pub hides_files: bool,
    /// Collects what has been referred to, if that is wanted.
    pub references: Option<&'t RefCell<Vec<Subject>>>,
}

impl<'a> Tree<'a> {
    pub(crate) fn scope<'t>(&'t self, module: &'t Rc<Module<'a>>) -> Scope<'t, 'a> {
        Scope {
            tree: self,
            module,
            repetition: &Repetition::None,
            has_self: false,
            any_repetition: false,
            hides_files: false,
            references: None,
        }
    }
}

impl Scope<'_, '_> {
    pub(crate) fn evaluate(&self, expr: &Expr) -> Value {
        self.tree.reporting(|diags| expr.evaluate(self, diags))
    }

    fn value(&self, reference: &Reference) -> Option<Resolved> {
        let (tree, module, declared) = (self.tree, self.module, &self.module.config.module);
        let subject = &reference.subject;
        let value = match subject {
            Subject::Variable(name) => tree.variable(module, declared.variables.get(name)?),
            Subject::Local(name) => tree.local(module, declared.locals.get(name)?),
            Subject::Resource { resource, .. } => tree
                .instances(module, declared.resources.get(resource)?)
                .map_or(Value::DYNAMIC, |all| all.value.clone()),
            Subject::Module { call, key, output } => {
                return Some(tree.call_value(module, declared.calls.get(call)?, key, output.as_ref()));
            }
            Subject::CountIndex | Subject::EachKey if self.any_repetition => tree.plain_symbol(Type::Dynamic, subject),
            Subject::CountIndex | Subject::EachKey | Subject::EachValue => self.repetition.value(subject)?.clone(),
            Subject::SelfObject if !self.has_self => return None,
            Subject::SelfObject => tree.plain_symbol(Type::Dynamic, subject),
            Subject::Path(PathKind::Module) => Value::string(module.config.directory.as_str()),
            Subject::Path(PathKind::Root) => Value::string(tree.root.config.directory.as_str()),
            Subject::Path(PathKind::Cwd) => tree.plain_symbol(Type::String, subject),
            Subject::Path(PathKind::Temp) => {
                tree.temp_users.borrow_mut().entry(module.address.clone()).or_insert_with(|| reference.span.clone());
                tree.plain_symbol(Type::String, subject)
            }
            Subject::Workspace => Value::string(tree.options.workspace),
            Subject::Applying => tree.plain_symbol(Type::Bool, subject),
        };
        Some(Resolved::Whole(value))
    }
}

impl lang::Scope for Scope<'_, '_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        if let Some(references) = self.references {
            references.borrow_mut().push(reference.subject.clone());
        }
        self.value(reference).ok_or_else(|| self.module.config.module.undefined(&reference.subject).at(&reference.span))
    }

    fn functions(&self) -> functions::Context<'_> {
        self.tree.options.functions
    }

    fn memo(&self) -> Option<&Memo> {
        (!matches!(self.repetition, Repetition::None)).then_some(&self.module.memo)
    }

    fn residuals(&self) -> Option<&Residuals> {
        Some(&self.tree.residuals)
    }

    fn renamed_provider(&self, local_name: &str) -> Option<&str> {
        self.tree.providers.names.get(&self.module.config.module.provider(local_name)).map(|name| &**name)
    }

    fn leaves_files_unread(&self) -> bool {
        self.hides_files || !self.tree.options.read_files
    }
}
