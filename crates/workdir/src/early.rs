//! Evaluating what is needed before a state is read: where the modules and the state are, and how to open that.

use config::{Constants, Module, Variable};
use diag::Diagnostics;
use lang::Scope;

use crate::{Result, Workdir};

impl Workdir<'_> {
    /// Runs a step in the root module's scope of variables, local values, paths and functions. Only the variables that
    /// it uses need values. Those that are secret give marked values, and an impure function gives an unknown.
    pub fn evaluate_early<T>(
        &self,
        root: &Module,
        step: impl FnOnce(&dyn Scope, &mut Diagnostics) -> Option<T>,
    ) -> Result<T> {
        self.attempt(|diags| self.with_constants(|constants| step(&constants.scope(root), diags)))
    }

    /// Lends the folder's inputs in the form that the loader takes. They are read when one is first needed.
    pub fn with_constants<T>(&self, work: impl FnOnce(&Constants<'_>) -> T) -> T {
        let given = |variable: &Variable| {
            let asks = self.options.asks_early && variable.default.is_none() && !variable.constant;
            let inputs = if asks { self.inputs_with(variable)? } else { self.inputs()? };
            self.attempt(|diags| Some(inputs.value(variable, diags).map(|given| given.value)))
        };
        let workspace = self.workspace().ok();
        work(&Constants { given: &given, workspace: workspace.as_deref(), functions: self.early_functions() })
    }

    pub fn early_functions(&self) -> functions::Context<'_> {
        functions::Context {
            base_directory: self.base(),
            home: self.options.home.as_deref(),
            impure_unknown: true,
            plan_timestamp: None,
            dialect: self.dialect(),
            template_depth: self.options.template_depth,
        }
    }
}
