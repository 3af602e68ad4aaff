//! What references mean while rendering.

use std::rc::Rc;

use cty::{Type, Value};
use diag::Diagnostic;
use evalctx::Repetition;
use lang::residual::{Residuals, Term};
use lang::{Expr, Memo, PathKind, Reference, Resolved, Subject};

use super::{Mode, Module, Secrecy, Symbol, Tree};

#[derive(Clone, Copy)]
pub(crate) struct Scope<'t, 'a> {
    pub tree: &'t Tree<'a>,
    pub module: &'t Rc<Module<'a>>,
    pub mode: Mode,
    pub repetition: &'t Repetition,
    /// The expression that `repetition` comes from.
    pub repeated_by: Option<&'t Expr>,
    /// Set where `self` has a meaning.
    pub has_self: bool,
    /// Set in a `removed` block, whose instances may have had either kind of key.
    pub any_repetition: bool,
}

impl<'a> Tree<'a> {
    pub(crate) fn scope<'t>(&'t self, module: &'t Rc<Module<'a>>) -> Scope<'t, 'a> {
        Scope {
            tree: self,
            module,
            mode: Mode::Shown,
            repetition: &Repetition::None,
            repeated_by: None,
            has_self: false,
            any_repetition: false,
        }
    }
}

impl Tree<'_> {
    /// What a value decides: itself or, where only a conditional's type keeps it from being known, its outline.
    pub(crate) fn decided(&self, shown: &Value, outline: impl FnOnce() -> Value) -> Value {
        if shown.is_known() {
            return shown.clone();
        }
        let mut outline = outline();
        while let Some(Term::Conditional { condition, if_true, if_false }) = self.residuals.term(&outline).as_deref()
            && let Some(choice) = condition.as_bool()
        {
            outline = if choice { if_true } else { if_false }.clone().with_marks(outline.marks());
        }
        if outline.is_known() { outline } else { shown.clone() }
    }
}

impl Scope<'_, '_> {
    pub(crate) fn in_mode(&self, mode: Mode) -> Self {
        Self { mode, ..*self }
    }

    /// The value, without what must not be written.
    pub(crate) fn concealed(&self, expr: &Expr) -> Value {
        self.tree.conceal(&self.evaluate(expr), Secrecy::None, || self.in_mode(Mode::Veiled).evaluate(expr))
    }

    pub(crate) fn decided(&self, expr: &Expr) -> Value {
        self.tree.decided(&self.evaluate(expr), || self.in_mode(Mode::Outline).evaluate(expr))
    }

    /// The instance's own value came from one mode, and may not suit this one.
    fn each_value(&self) -> Option<Value> {
        let (key, own) = (self.repetition.value(&Subject::EachKey)?, self.repetition.value(&Subject::EachValue)?);
        let Some(expr) = self.repeated_by else { return Some(own.clone()) };
        let collection = self.tree.repetition(self.module, expr, self.mode);
        // A key is part of an address, so it is no secret.
        let Some(name) = key.as_str().filter(|&name| own.as_str() != Some(name)) else { return Some(own.clone()) };
        let open = || self.tree.residuals.add(Type::Dynamic, Term::Index(collection.clone(), key.clone()));
        Some(collection.get_key(name).cloned().unwrap_or_else(open))
    }

    pub(crate) fn evaluate(&self, expr: &Expr) -> Value {
        self.tree.reporting(|diags| expr.evaluate(self, diags))
    }

    fn value(&self, reference: &Reference) -> Option<Resolved> {
        let (tree, module, declared) = (self.tree, self.module, &self.module.config.module);
        let subject = &reference.subject;
        let value = match subject {
            Subject::Variable(name) => tree.variable(module, declared.variables.get(name)?, self.mode),
            Subject::Local(name) => tree.local(module, declared.locals.get(name)?, self.mode),
            Subject::Resource { resource, .. } => tree
                .instances(module, declared.resources.get(resource)?)
                .map_or(Value::DYNAMIC, |all| all.value.clone()),
            Subject::Module { call, key, output } => {
                return Some(tree.call_value(module, declared.calls.get(call)?, (key, output.as_ref()), self.mode));
            }
            Subject::CountIndex | Subject::EachKey if self.any_repetition => tree.plain_symbol(Type::Dynamic, subject),
            Subject::CountIndex | Subject::EachKey => self.repetition.value(subject)?.clone(),
            Subject::EachValue => self.each_value()?,
            Subject::SelfObject if !self.has_self => return None,
            Subject::SelfObject => tree.plain_symbol(Type::Dynamic, subject),
            Subject::Path(PathKind::Module) => Value::string(module.config.directory.as_str()),
            Subject::Path(PathKind::Root) => Value::string(tree.root.config.directory.as_str()),
            Subject::Path(PathKind::Cwd) => tree.plain_symbol(Type::String, subject),
            Subject::Path(kind @ (PathKind::Temp | PathKind::Plan)) => {
                let name = if *kind == PathKind::Temp { "path.temp" } else { "path.plan" };
                tree.add_symbol(Type::String, Symbol::Directory(name, module.address.clone(), reference.span.clone()))
            }
            Subject::Workspace => Value::string(tree.options.workspace),
            Subject::Applying => tree.plain_symbol(Type::Bool, subject),
        };
        Some(Resolved::Whole(value))
    }
}

impl lang::Scope for Scope<'_, '_> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        self.value(reference).ok_or_else(|| self.module.config.module.undefined(&reference.subject).at(&reference.span))
    }

    fn functions(&self) -> functions::Context<'_> {
        self.tree.options.functions
    }

    fn memo(&self) -> Option<&Memo> {
        (!matches!(self.repetition, Repetition::None)).then_some(&self.module.memos[self.mode as usize])
    }

    fn residuals(&self) -> Option<&Residuals> {
        Some(&self.tree.residuals)
    }

    fn renamed_provider(&self, local_name: &str) -> Option<&str> {
        self.tree.providers.names.get(&self.module.config.module.provider(local_name)).map(|name| &**name)
    }

    fn wants_outlines(&self) -> bool {
        self.mode == Mode::Outline
    }

    fn leaves_files_unread(&self) -> bool {
        self.mode == Mode::Veiled || !self.tree.options.read_files
    }
}
