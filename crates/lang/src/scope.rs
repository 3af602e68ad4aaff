//! What the evaluator asks of its caller.

use std::sync::Arc;

use cty::Value;
use diag::Diagnostic;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::Reference;
use crate::residual::Residuals;

/// Gives references their values.
///
/// As in Terraform, every reference in an expression is resolved before the expression is evaluated, so a failure to
/// resolve one is not caught by `try` or hidden by a condition.
pub trait Scope {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Diagnostic>;

    /// What else is wrong with a reference that did not resolve.
    fn second_mistake(&self, _reference: &Reference) -> Option<Diagnostic> {
        None
    }

    fn functions(&self) -> functions::Context<'_>;

    /// The function `provider::PROVIDER::NAME`, where `provider` is the module's local name for it.
    fn provider_function(&self, _provider: &str, _name: &str) -> Result<Arc<dyn ProviderFunction>, MissingFunction> {
        Err(MissingFunction::Provider)
    }

    /// Where results are kept that all instances of a block share. Offer one when evaluating a block with `count` or
    /// `for_each`; it must be used only with scopes that differ in nothing but `count`, `each` and `self`.
    fn memo(&self) -> Option<&Memo> {
        None
    }

    /// Is shown each call that looks at files or asks a provider, and may refuse it. `try` does not catch a refusal.
    fn witness(&self, _reading: &Reading<'_>) -> Result<(), functions::Error> {
        Ok(())
    }

    /// With this, each unknown in a result is a residual that says how to compute it. Provider functions are not called.
    fn residuals(&self) -> Option<&Residuals> {
        None
    }

    /// What a residual calls the provider that the module knows by this name, if that is something else.
    fn renamed_provider(&self, _local_name: &str) -> Option<&str> {
        None
    }

    /// Whether a conditional gives its chosen arm even where the other may yet change that one's type. Keys, lengths
    /// and strings are then right, and the result cannot be written. It counts only beside [`Scope::residuals`].
    fn wants_outlines(&self) -> bool {
        false
    }

    /// Whether calls that would read files stay residual. It counts only beside [`Scope::residuals`].
    fn leaves_files_unread(&self) -> bool {
        false
    }
}

/// A call whose outcome depends on more than its arguments.
pub struct Reading<'a> {
    pub function: &'a str,
    pub source: Source,
    /// For a file or a listing, the first is a path.
    pub arguments: &'a [Value],
    pub outcome: &'a Result<Value, functions::Error>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// What a file holds.
    File,
    /// Which files there are.
    Listing,
    Provider,
}

/// How much of a reference's subject a scope has applied. The evaluator applies the rest, and the remaining steps.
#[derive(Clone, Debug)]
pub enum Resolved {
    /// The value of a simple subject; or all instances of a resource or module call, whatever key is written.
    Whole(Value),
    /// The instance that the constant key names. For a module call, that is an object of its outputs.
    Instance(Value),
    /// The module output that the subject names.
    Output(Value),
    /// For a reference by the instance's own key: the instance that has that key.
    Indexed(Value),
}

/// Values of subexpressions that are the same for every instance. One serves one module instance for one walk.
#[derive(Debug, Default)]
pub struct Memo(RwLock<FxHashMap<u64, Value>>);

impl Memo {
    pub(crate) fn get(&self, id: u64) -> Option<Value> {
        self.0.read().get(&id).cloned()
    }

    pub(crate) fn insert(&self, id: u64, value: Value) {
        self.0.write().insert(id, value);
    }
}

/// Why [`Scope::provider_function`] found nothing.
#[derive(Clone, Debug)]
pub enum MissingFunction {
    /// The module requires no provider of that name.
    Provider,
    /// The provider has only these functions.
    Function(Vec<String>),
    /// The provider could not be asked.
    Failed(Diagnostic),
}

/// The evaluator checks and converts the arguments, and takes their marks off and puts them on the result.
pub trait ProviderFunction {
    fn signature(&self) -> &functions::Signature;

    fn call(&self, arguments: &[Value]) -> Result<Value, functions::Error>;
}
