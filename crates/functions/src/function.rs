//! A built-in function, and finding one by name.

use std::path::Path;
use std::sync::LazyLock;
use std::time::SystemTime;

use addrs::Dialect;
use cty::{Type, Value};
use rustc_hash::FxHashMap;

use crate::call::{Call, Outcome};
use crate::{
    Error, Parameter, Signature, assume, collection, conversion, crypto, encoding, file, format, limits, network,
    number, pattern, string, time, yaml,
};

/// What a function's result depends on besides its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purity {
    Pure,
    ReadsFiles,
    /// The working or the home directory: `abspath`, `pathexpand`.
    ReadsFolders,
    /// The clock or chance: `timestamp`, `plantimestamp`, `uuid`, `bcrypt`.
    Impure,
}

impl Purity {
    /// Whether the result is particular to the machine, and to the moment at which its disk is looked at.
    pub fn is_local(self) -> bool {
        matches!(self, Self::ReadsFiles | Self::ReadsFolders)
    }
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
    pub dialect: Dialect,
    /// How deeply templates may nest where they can, if not as deeply as usual.
    pub template_depth: Option<usize>,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Context {
            base_directory: Path::new("."),
            home: None,
            impure_unknown: false,
            plan_timestamp: None,
            dialect: Dialect::default(),
            template_depth: None,
        }
    }
}

type Body = fn(&Call<'_>) -> Outcome;
type Prediction = fn(&Call<'_>) -> Result<Type, Error>;

/// A built-in function.
#[derive(Debug)]
pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    pub purity: Purity,
    /// Terraform does not have it.
    pub is_opentofus: bool,
    signature: Signature,
    /// `None` for those that only the evaluator can run, such as `try` and `templatefile`.
    body: Option<Body>,
    prediction: Option<Prediction>,
    may_be_null: bool,
}

/// Starts the declaration of a pure function.
pub(crate) fn define(name: &'static str, parameters: impl Into<Vec<Parameter>>, return_type: Type) -> Function {
    let signature = Signature { parameters: parameters.into(), variadic: None, return_type };
    Function {
        name,
        description: "",
        purity: Purity::Pure,
        is_opentofus: false,
        signature,
        body: None,
        prediction: None,
        may_be_null: false,
    }
}

impl Function {
    pub(crate) fn variadic(mut self, parameter: Parameter) -> Function {
        self.signature.variadic = Some(parameter);
        self
    }

    pub(crate) fn about(self, description: &'static str) -> Function {
        Function { description, ..self }
    }

    pub(crate) fn purity(self, purity: Purity) -> Function {
        Function { purity, ..self }
    }

    pub(crate) fn of_opentofu(self) -> Function {
        Function { is_opentofus: true, ..self }
    }

    pub(crate) fn body(self, body: Body) -> Function {
        Function { body: Some(body), ..self }
    }

    /// Gives the type of the result, or an early error, when unknowns keep the body from running.
    pub(crate) fn predict(self, prediction: Prediction) -> Function {
        Function { prediction: Some(prediction), ..self }
    }

    /// Says that an unknown result is not to be refined as not null. Plans show the difference, so this follows
    /// Terraform even for functions that never return null.
    pub(crate) fn unrefined(self) -> Function {
        Function { may_be_null: true, ..self }
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Converts the arguments and calls the function; see [`Signature::call`].
    pub fn call(&self, arguments: Vec<Value>, context: &Context<'_>) -> Result<Value, Error> {
        let body = self.body.ok_or_else(|| Error::new(format!("{} cannot be called here", self.name)))?;
        let result = self.signature.call_or_predict(
            arguments,
            |arguments| body(&Call { arguments, context }),
            |arguments| match self.prediction {
                Some(predict) => predict(&Call { arguments, context }),
                None => Ok(self.signature.return_type.clone()),
            },
        )?;
        limits::check_bytes(result.as_str().map_or(0, str::len))?;
        Ok(if self.may_be_null { result } else { result.refine_not_null() })
    }
}

static BY_NAME: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
    let tables = [
        assume::functions(),
        collection::functions(),
        conversion::functions(),
        crypto::functions(),
        encoding::functions(),
        file::functions(),
        format::functions(),
        network::functions(),
        number::functions(),
        pattern::functions(),
        string::functions(),
        time::functions(),
        yaml::functions(),
    ];
    tables.into_iter().flatten().map(|function| (function.name, function)).collect()
});

/// The function of that name, with or without `core::`. It finds `type` too, which only the console may offer.
pub fn lookup(name: &str) -> Option<&'static Function> {
    BY_NAME.get(name.strip_prefix("core::").unwrap_or(name))
}

/// Every function, sorted by name.
pub fn all() -> &'static [&'static Function] {
    static SORTED: LazyLock<Vec<&Function>> = LazyLock::new(|| {
        let mut functions: Vec<_> = BY_NAME.values().collect();
        functions.sort_by_key(|function| function.name);
        functions
    });
    &SORTED
}
