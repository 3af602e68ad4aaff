//! One module instance.

use std::sync::{Arc, OnceLock};

use addrs::ModuleInstance;
use cty::Value;
use diag::Diagnostic;
use lang::Memo;

use crate::{Expansion, PlanRoot, ResourceValues, TempRoot};

/// How many objects of each kind a module declares. An object's slot is its position among those of its kind.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    pub variables: usize,
    pub locals: usize,
    pub outputs: usize,
    pub resources: usize,
    pub calls: usize,
}

type Slots<T> = Box<[OnceLock<T>]>;

pub struct EvalContext {
    pub address: ModuleInstance,
    pub variables: Slots<Value>,
    pub locals: Slots<Value>,
    pub outputs: Slots<Value>,
    pub resources: Slots<ResourceValues>,
    pub calls: Slots<CallValues>,
    pub memo: Memo,
    temp: OnceLock<Value>,
    plan: OnceLock<Value>,
}

/// The instances of one module call in one module instance.
pub struct CallValues {
    pub expansion: Expansion,
    pub instances: Vec<Arc<EvalContext>>,
    /// The outputs of all instances, built on first use.
    pub whole: OnceLock<Value>,
}

impl EvalContext {
    pub fn new(address: ModuleInstance, shape: Shape) -> Self {
        fn slots<T>(count: usize) -> Slots<T> {
            (0..count).map(|_| OnceLock::new()).collect()
        }
        Self {
            address,
            variables: slots(shape.variables),
            locals: slots(shape.locals),
            outputs: slots(shape.outputs),
            resources: slots(shape.resources),
            calls: slots(shape.calls),
            memo: Memo::default(),
            temp: OnceLock::new(),
            plan: OnceLock::new(),
        }
    }

    /// `path.temp` during apply. The first call makes the directory.
    pub fn temp(&self, root: &TempRoot) -> Result<Value, Diagnostic> {
        directory(&self.temp, || root.directory_of(&self.address))
    }

    /// `path.plan` during a plan or an apply. The first call makes the directory.
    pub fn plan(&self, root: &PlanRoot) -> Result<Value, Diagnostic> {
        directory(&self.plan, || root.directory_of(&self.address))
    }
}

fn directory(slot: &OnceLock<Value>, make: impl FnOnce() -> Result<String, Diagnostic>) -> Result<Value, Diagnostic> {
    if let Some(path) = slot.get() {
        return Ok(path.clone());
    }
    let path = make()?;
    Ok(slot.get_or_init(|| Value::string(path)).clone())
}
