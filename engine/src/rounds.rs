//! Plans that follow each other until nothing is deferred.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use config::Config;
use diag::{Diagnostic, Span};
use plan::{Deferral, DeferralReason, Mode, Plan};

use crate::PlanOptions;

const LISTED_CAUSES: usize = 10;

/// Says what to plan next, and when going on is in vain.
pub struct Rounds {
    next: PlanOptions<'static>,
    /// For each set of blocks that has been deferred, the fewest deferrals that there were in it.
    fewest: BTreeMap<BTreeSet<(String, DeferralReason)>, usize>,
}

impl Rounds {
    pub fn new(options: PlanOptions<'static>) -> Self {
        Self { next: PlanOptions { earlier: Some(Arc::default()), ..options }, fewest: BTreeMap::new() }
    }

    pub fn options<'a>(&self) -> PlanOptions<'a> {
        self.next.without_inspector()
    }

    /// Takes the plan of a round before it is applied, and returns whether another round has to follow.
    ///
    /// Having changes is no progress: an object that is replaced in every plan would keep keys unknown for ever.
    pub fn admit(&mut self, config: &Config, plan: &Plan) -> Result<bool, Diagnostic> {
        if plan.deferred.is_empty() || plan.mode != Mode::Normal {
            return Ok(false);
        }
        let blocks = plan.deferred.iter().map(|deferral| (deferral.block(), deferral.reason)).collect();
        if self.fewest.insert(blocks, plan.deferred.len()).is_some_and(|before| before <= plan.deferred.len()) {
            return Err(no_progress(config, &plan.deferred));
        }
        self.next.replace.retain(|address| {
            !plan.changes.iter().any(|change| change.address == *address && change.deposed.is_none())
        });
        Arc::make_mut(self.next.earlier.get_or_insert_default()).add(config, plan);
        Ok(true)
    }
}

fn no_progress(config: &Config, deferred: &[Deferral]) -> Diagnostic {
    let causes = || deferred.iter().filter(|deferral| deferral.is_cause);
    let list: String =
        causes().take(LISTED_CAUSES).map(|it| format!("\n  - {}: {}", it.address, it.explanation())).collect();
    Diagnostic::error("Deferred work makes no progress").at(causes().find_map(|it| place(config, it))).detail(format!(
        "The last round was applied, and the next plan defers the same again:{list}\n\nWhat the earlier rounds did is \
         kept. No round can know keys that come from path.temp, from a function such as uuid or timestamp, or from an \
         object that changes in every plan. Make them of values that last. Nor can keys come from a resource \
         whose action_trigger uses what has those keys: run that action with -invoke instead."
    ))
}

fn place<'c>(config: &'c Config, deferral: &Deferral) -> Option<&'c Span> {
    let (repetition, block) = match deferral.target.instance() {
        Some(instance) => config.resource(&instance.config()).map(|it| (&it.repetition, &it.span))?,
        None => {
            let path = deferral.target.module().path();
            let call = config.descendant(&path.parent()?)?.module.calls.get(path.names().last()?)?;
            (&call.repetition, &call.span)
        }
    };
    let keys = repetition.expr().filter(|_| deferral.reason == DeferralReason::InstanceCountUnknown);
    Some(keys.map_or(block, lang::Expr::span))
}
