//! `moved`, `removed` and `import` blocks. Their addresses are relative to the module that holds them.

use addrs::{ConfigResource, ModulePath, Provider, Target};
use diag::Span;
use lang::Expr;

use super::{Connection, ProviderReference, Provisioner};

/// Both ends are modules, or both are resources, whole or by instance.
#[derive(Clone, Debug)]
pub struct Moved {
    pub from: Target,
    pub to: Target,
    pub from_span: Span,
    pub to_span: Span,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Removed {
    pub from: RemovedTarget,
    /// False where the objects are to be forgotten instead.
    pub destroy: bool,
    /// The block does not say, so `destroy` is the dialect's choice.
    pub is_implied: bool,
    pub provisioners: Vec<Provisioner>,
    pub connection: Option<Connection>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RemovedTarget {
    Module(ModulePath),
    Resource(ConfigResource),
}

#[derive(Clone, Debug)]
pub struct Import {
    pub to: ImportTarget,
    pub identifier: ImportIdentifier,
    pub for_each: Option<Expr>,
    pub provider_reference: Option<ProviderReference>,
    /// From the `provider` argument or the resource's type. It counts only where the target has no block of its own.
    pub provider: Provider,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ImportIdentifier {
    Id(Expr),
    Identity(Expr),
}

/// An instance address whose keys are still to be evaluated.
#[derive(Clone, Debug)]
pub struct ImportTarget {
    pub resource: ConfigResource,
    /// One for each name in `resource.module`.
    pub module_keys: Vec<Option<Expr>>,
    pub key: Option<Expr>,
    pub span: Span,
}

impl ImportTarget {
    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.module_keys.iter().chain([&self.key]).flatten()
    }
}

impl ImportIdentifier {
    pub fn expr(&self) -> &Expr {
        let (Self::Id(expr) | Self::Identity(expr)) = self;
        expr
    }
}
