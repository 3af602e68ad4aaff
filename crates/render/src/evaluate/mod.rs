//! The module instances, with their values worked out on demand.
//!
//! There is no graph here: a reference evaluates what it names, once. A resource's value is only a symbol, so nothing
//! waits for a resource's arguments.

mod named;
mod scope;
mod secrets;
mod traits;
mod values;
mod variables;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use addrs::{AbsResourceInstance, InstanceKey, ModuleInstance, Name};
use config::{Config, Resource};
use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics, Span};
use evalctx::Repetition;
use lang::residual::{Residuals, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Options;
use crate::providers::Providers;
use named::AlwaysVeiled;
pub(crate) use named::{Mode, Named};
pub(crate) use scope::Scope;
pub(crate) use secrets::Secrecy;
pub(crate) use traits::ByContainer;
pub(crate) use values::{Call, Instances};
pub(crate) use variables::{Hoisted, is_blank};

/// How long a chain of values may be, each of which needs the next.
const MAX_CHAIN: usize = 4_000;

/// How many values and operations may be written, with long text counting as several.
pub(crate) const MAX_WRITTEN: usize = 10_000_000;

pub(crate) struct Tree<'a> {
    pub options: &'a Options<'a>,
    pub root: Rc<Module<'a>>,
    pub providers: Providers,
    pub residuals: Residuals,
    symbols: RefCell<Vec<Symbol>>,
    /// Every resource block of the flat configuration, in the order in which they were found.
    pub resources: RefCell<Vec<Rc<FlatResource<'a>>>>,
    pub hoisted: RefCell<Vec<Hoisted<'a>>>,
    /// The root module's variables that are passed to a sensitive or ephemeral one.
    secrets: FxHashSet<Name>,
    /// What was the value of a local, a variable or an output, or part of one.
    named_residuals: RefCell<FxHashSet<u32>>,
    named_containers: RefCell<ByContainer<()>>,
    /// What each container has become as the value of a variable, by the address of that variable.
    converted: RefCell<FxHashMap<usize, ByContainer<Value>>>,
    survey: RefCell<traits::Survey>,
    always_veiled: AlwaysVeiled,
    /// The values that should have been among `always_veiled`.
    pub called_twice: RefCell<AlwaysVeiled>,
    instance_count: Cell<usize>,
    written: Cell<usize>,
    chain: Cell<usize>,
    diags: RefCell<Diagnostics>,
}

/// One instance of a module.
pub(crate) struct Module<'a> {
    pub config: &'a Config,
    pub address: ModuleInstance,
    pub caller: Option<Caller<'a>>,
    values: Slots<(Named, Mode), Value>,
    resources: Slots<addrs::Resource, Rc<Instances>>,
    calls: Slots<Name, Option<Rc<Call<'a>>>>,
    memos: [lang::Memo; Mode::COUNT],
}

pub(crate) struct Caller<'a> {
    pub module: Rc<Module<'a>>,
    pub call: &'a config::ModuleCall,
    pub arguments: Rc<FxHashMap<Name, lang::Expr>>,
    pub repetition: Repetition,
}

/// `None` stands for a value that is being worked out.
pub(crate) type Slots<K, T> = RefCell<FxHashMap<K, Option<T>>>;

/// One block of the flat configuration: an instance, or all of a resource whose instances are not known.
pub(crate) struct FlatResource<'a> {
    pub module: Rc<Module<'a>>,
    pub config: &'a Resource,
    pub key: InstanceKey,
    pub repetition: Repetition,
    /// Whether the block keeps its `count`, `for_each` or `enabled`.
    pub is_repeated: bool,
}

#[derive(Clone)]
pub(crate) enum Symbol {
    /// A position in [`Tree::resources`].
    Resource(usize),
    /// One of the root module's variables that stays declared.
    Variable { name: Name, sensitive: bool },
    /// One that was given a value, which must not be written here.
    Veiled(Name),
    /// The `path.temp` or the `path.plan` of a module instance, and where it is used.
    Directory(&'static str, ModuleInstance, Span),
    /// A position in [`Tree::hoisted`].
    Hoisted(usize),
    /// Something that is spelt as it was, like `self` or `count.index`.
    Plain(String),
}

impl<'a> Module<'a> {
    pub(crate) fn new(config: &'a Config, address: ModuleInstance, caller: Option<Caller<'a>>) -> Rc<Self> {
        let (values, resources, calls, memos) = Default::default();
        Rc::new(Self { config, address, caller, values, resources, calls, memos })
    }
}

impl FlatResource<'_> {
    pub(crate) fn original(&self) -> AbsResourceInstance {
        AbsResourceInstance {
            module: self.module.address.clone(),
            resource: self.config.address.clone(),
            key: self.key.clone(),
        }
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn new(config: &'a Config, options: &'a Options<'a>, always_veiled: AlwaysVeiled) -> Self {
        Self {
            options,
            root: Module::new(config, ModuleInstance::root(), None),
            providers: Providers::assign(config),
            residuals: Residuals::default(),
            symbols: RefCell::default(),
            resources: RefCell::default(),
            hoisted: RefCell::default(),
            secrets: variables::passed_as_secrets(config),
            named_residuals: RefCell::default(),
            named_containers: RefCell::default(),
            converted: RefCell::default(),
            survey: RefCell::default(),
            always_veiled,
            called_twice: RefCell::default(),
            written: Cell::new(0),
            instance_count: Cell::new(0),
            chain: Cell::new(0),
            diags: RefCell::default(),
        }
    }

    /// Every module instance, each before its children, with all its resources expanded and its values worked out.
    pub(crate) fn expand(&self) -> Vec<Rc<Module<'a>>> {
        let (mut waiting, mut found) = (vec![self.root.clone()], Vec::new());
        while let Some(module) = waiting.pop() {
            let declared = &module.config.module;
            declared.variables.values().for_each(|variable| drop(self.variable(&module, variable, Mode::Shown)));
            declared.locals.values().for_each(|local| drop(self.local(&module, local, Mode::Shown)));
            declared.resources.values().for_each(|resource| drop(self.instances(&module, resource)));
            declared.outputs.values().for_each(|output| drop(self.output(&module, output, Mode::Shown)));
            for call in declared.calls.values().rev().filter_map(|call| self.call(&module, call)) {
                waiting.extend(call.instances.iter().rev().cloned());
            }
            found.push(module);
        }
        found
    }

    pub(crate) fn report(&self, diags: impl Into<Diagnostics>) {
        self.diags.borrow_mut().extend(diags.into());
    }

    /// Keeps the diagnostics of a step that adds them to a list.
    pub(crate) fn reporting<T>(&self, step: impl FnOnce(&mut Diagnostics) -> T) -> T {
        let mut diags = Diagnostics::new();
        let result = step(&mut diags);
        self.report(diags);
        result
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.diags.borrow().has_errors()
    }

    /// Each instance finds the mistakes of its block again, so repeats are left out.
    pub(crate) fn take_diagnostics(&self) -> Diagnostics {
        let mut seen = FxHashSet::default();
        let is_new = |found: &Diagnostic| {
            let place = found.subject.as_ref().map(|span| (span.file().name().to_owned(), span.start()));
            seen.insert((found.summary.clone(), place, (!found.is_error()).then(|| found.detail.clone())))
        };
        self.diags.take().into_iter().filter(is_new).collect()
    }

    pub(crate) fn add_symbol(&self, ty: Type, symbol: Symbol) -> Value {
        let mut symbols = self.symbols.borrow_mut();
        symbols.push(symbol);
        self.residuals.add(ty, Term::Symbol(symbols.len() - 1))
    }

    pub(crate) fn plain_symbol(&self, ty: Type, text: impl ToString) -> Value {
        self.add_symbol(ty, Symbol::Plain(text.to_string()))
    }

    pub(crate) fn symbol(&self, number: usize) -> Symbol {
        self.symbols.borrow()[number].clone()
    }

    /// The symbols that a value is made of, with the impure and provider functions that it calls.
    pub(crate) fn unknowns_in(&self, value: &Value) -> Vec<Symbol> {
        let (mut waiting, mut seen, mut found) = (vec![value.clone()], FxHashSet::default(), Vec::new());
        let mut containers = ByContainer::default();
        while let Some(value) = waiting.pop() {
            if !value.is_wholly_known() && containers.get(&value).is_none() {
                containers.insert(&value, ());
                waiting.extend(value.values().iter().rev().cloned());
            }
            let Some(term) = self.residuals.term(&value).filter(|_| seen.insert(value.token())) else { continue };
            let operands = term.operands();
            match &*term {
                Term::Symbol(number) => found.push(self.symbol(*number)),
                Term::Call { name, .. } if operands.iter().all(|operand| operand.is_wholly_known()) => {
                    found.push(Symbol::Plain(format!("{name}()")));
                }
                _ => waiting.extend(operands.into_iter().rev().cloned()),
            }
        }
        found
    }

    /// Works a value out once. `None` comes with an error, since it depends on itself.
    pub(crate) fn demand<K: Clone + Eq + std::hash::Hash, T: Clone>(
        &self,
        slots: &Slots<K, T>,
        key: K,
        span: &Span,
        compute: impl FnOnce() -> T,
    ) -> Option<T> {
        let refusal = match slots.borrow().get(&key) {
            Some(Some(value)) => return Some(value.clone()),
            Some(None) => Some(Diagnostic::error("Cycle").detail("This value depends on itself. Break the circle.")),
            None if self.chain.get() >= MAX_CHAIN => Some(
                Diagnostic::error("Chain of values too long")
                    .detail(format!("At most {MAX_CHAIN} values may each depend on the next.")),
            ),
            None => None,
        };
        if let Some(refusal) = refusal {
            self.report(refusal.at(span));
            return None;
        }
        slots.borrow_mut().insert(key.clone(), None);
        self.chain.set(self.chain.get() + 1);
        let value = compute();
        self.chain.set(self.chain.get() - 1);
        slots.borrow_mut().insert(key, Some(value.clone()));
        Some(value)
    }

    /// Counts what is about to be written, and says whether that is still within [`MAX_WRITTEN`].
    pub(crate) fn has_room_for(&self, size: usize) -> bool {
        self.written.set(self.written.get() + size);
        self.written.get() <= MAX_WRITTEN
    }

    /// Counts the instances of one more block, and says whether there is room for them.
    pub(crate) fn admit(&self, count: usize, span: &Span) -> bool {
        self.instance_count.set(self.instance_count.get() + count);
        let has_room = self.instance_count.get() <= evalctx::MAX_INSTANCES;
        if !has_room {
            let detail =
                format!("At most {} resources, modules and generated blocks can be rendered.", evalctx::MAX_INSTANCES);
            self.report(Diagnostic::error("Too many instances").detail(detail).at(span));
        }
        has_room
    }
}

/// A module and its children point at each other.
impl Drop for Tree<'_> {
    fn drop(&mut self) {
        let mut waiting = vec![self.root.clone()];
        while let Some(module) = waiting.pop() {
            waiting
                .extend(module.calls.take().into_values().flatten().flatten().flat_map(|call| call.instances.clone()));
        }
    }
}
