//! A built-in function, and finding one by name.

use std::path::Path;
use std::time::SystemTime;

use cty::Value;

use crate::{Error, Signature};

/// What a function's result depends on besides its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purity {
    Pure,
    /// Files, or the working or home directory.
    ReadsFiles,
    /// The clock or chance: `timestamp`, `plantimestamp`, `uuid`, `bcrypt`.
    Impure,
}

/// The surroundings of a call.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// What relative paths start from.
    pub base_directory: &'a Path,
    /// What `~` stands for.
    pub home: Option<&'a Path>,
    /// Whether `timestamp`, `uuid` and `bcrypt` give unknowns, as in validate and plan.
    pub impure_unknown: bool,
    /// The result of `plantimestamp`, which is unknown without it.
    pub plan_timestamp: Option<SystemTime>,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Context { base_directory: Path::new("."), home: None, impure_unknown: false, plan_timestamp: None }
    }
}

impl Context<'_> {
    /// Reads a UTF-8 file as `file` does; an error blames argument 0.
    pub fn read_text(&self, _path: &str) -> Result<String, Error> {
        todo!()
    }
}

/// A built-in function.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    pub purity: Purity,
}

impl Function {
    pub fn signature(&self) -> &Signature {
        todo!()
    }

    /// True for `try`, `can`, `templatefile`, `templatestring`, `convert` and `type`, which only the evaluator can run.
    pub fn needs_evaluator(&self) -> bool {
        todo!()
    }

    /// Converts the arguments and calls the function; see [`Signature::call`].
    pub fn call(&self, _arguments: Vec<Value>, _context: &Context<'_>) -> Result<Value, Error> {
        todo!()
    }
}

/// The function of that name, with or without `core::`. It finds `type` too, which only the console may offer.
pub fn lookup(_name: &str) -> Option<&'static Function> {
    todo!()
}

/// Every function, sorted by name.
pub fn all() -> &'static [&'static Function] {
    todo!()
}
