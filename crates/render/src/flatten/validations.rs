//! The conditions of variables and of the outputs of child modules, most of which are gone from the flat configuration.

use std::rc::Rc;

use addrs::{InstanceKey, Name};
use config::Condition;
use cty::{Marks, Value};
use diag::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::BinaryOperator;

use super::Flattener;
use super::forms::Setting;
use super::names::Claim;
use crate::document::Block;
use crate::evaluate::{Module, Named, Symbol};
use crate::form::Form;

const DIRECT: Setting = Setting { repeated: false, direct: true };

/// The places that have been found for the conditions that are not yet decided.
#[derive(Default)]
pub(super) struct Validations {
    /// By the variable that takes them.
    pub hosted: FxHashMap<Name, Vec<Block>>,
    /// Variables that exist only to be validated. What used the original variable or output waits for its gate.
    pub gates: Vec<Block>,
    taken: FxHashSet<Name>,
}

impl<'a> Flattener<'_, 'a> {
    pub(super) fn validations(&self) -> Validations {
        let taken = self.tree.root.config.module.variables.keys().chain(&self.names.hoisted).cloned().collect();
        let mut found = Validations { taken, ..Validations::default() };
        for module in &self.modules {
            let declared = &module.config.module;
            for it in declared.variables.values().filter(|it| !it.validations.is_empty()) {
                let owner = (Named::Variable(it.name.clone()), &it.name);
                self.carry(module, owner, &it.validations, "Invalid value for variable", &mut found);
            }
            for it in declared.outputs.values().filter(|it| module.caller.is_some() && !it.preconditions.is_empty()) {
                let owner = (Named::Output(it.name.clone()), &it.name);
                self.carry(module, owner, &it.preconditions, "Module output value precondition failed", &mut found);
            }
        }
        found
    }

    fn carry(
        &self,
        module: &Rc<Module<'a>>,
        (owner, name): (Named, &Name),
        conditions: &[Condition],
        summary: &str,
        found: &mut Validations,
    ) {
        let (scope, mut gated) = (self.tree.scope(module), Vec::new());
        for condition in conditions {
            let outcome = self.outcome(condition, &scope);
            if outcome.is_false() {
                self.tree.report(self.failure(summary, condition, module));
            } else if outcome.is_unknown() {
                let block = self.condition("validation", condition, &outcome, &scope, DIRECT);
                match self.host(&outcome, module.caller.is_none().then_some(name)) {
                    Some(host) => found.hosted.entry(host).or_default().push(block),
                    None => gated.push(block),
                }
            }
        }
        if gated.is_empty() {
            return;
        }
        let claim = Claim { space: (), module: module.address.clone(), name: name.clone(), key: InstanceKey::None };
        let mut name = format!("{}_is_valid", claim.derived());
        while !found.taken.insert(name.as_str().into()) {
            name = format!("{name}_{:08x}", claim.digest());
        }
        let address = format!("var.{name}");
        // A validation has to refer to its own variable.
        for test in gated.iter_mut().filter_map(|block| block.arguments.first_mut()) {
            test.form = Form::binary(BinaryOperator::And, Form::name(&address), test.form.clone());
        }
        let mut gate = Block { blocks: gated, ..Block::new("variable", &[&name]) };
        self.describe(&mut gate, None, &conditions[0].span);
        gate.set_constant("default", Form::word(true));
        found.gates.push(gate);
        self.gates.borrow_mut().insert((module.address.clone(), owner), address.into());
    }

    /// A variable that stays declared keeps its `own` conditions, and takes others that refer to it and to no resource.
    fn host(&self, outcome: &Value, own: Option<&Name>) -> Option<Name> {
        let symbols = self.tree.unknowns_in(outcome);
        let names = symbols.iter().filter_map(|symbol| match symbol {
            Symbol::Variable { name, .. } | Symbol::Veiled(name) => Some(name),
            Symbol::Hoisted(position) => Some(&self.names.hoisted[*position]),
            _ => None,
        });
        let needs_resource = symbols.iter().any(|symbol| matches!(symbol, Symbol::Resource(_)));
        names.clone().find(|name| Some(*name) == own).or(names.min().filter(|_| !needs_resource)).cloned()
    }

    fn failure(&self, summary: &str, condition: &Condition, module: &Rc<Module<'a>>) -> Diagnostic {
        let scope = self.tree.scope(module);
        let message = scope.evaluate(&condition.error_message);
        let message =
            message.as_str().filter(|_| !message.marks().has(&Marks::SECRET)).unwrap_or("The condition is false.");
        let mut error = Diagnostic::error(summary).detail(message).at(condition.condition.span());
        error.values = condition.condition.value_notes(&scope);
        error
    }
}
