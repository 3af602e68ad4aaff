//! Destroys what the runs of one state have made.

use std::sync::Arc;

use diag::Diagnostics;
use engine::PlanOptions;
use plan::Mode;

use super::Runner;
use super::holdings::Holdings;
use super::prepare::Prepared;
use super::session::Deployment;
use crate::{Event, Record, TestFile};

impl Runner<'_> {
    /// Returns whether all is gone.
    pub(super) fn tear_down(&self, file: &TestFile, deployment: Deployment) -> bool {
        let Deployment { run, settings, mut holdings, record } = deployment;
        if holdings.state.resources.is_empty() && holdings.made.resources.is_empty() {
            return true;
        }
        let (file, run) = (&*file.path, &*run.name);
        (self.report)(Event::DestroyStarted { file, run });
        let mut diags = Diagnostics::new();
        for prepared in settings.iter().rev() {
            holdings = holdings.seen_by(prepared);
            self.destroy(prepared, &mut holdings, &record, &mut diags);
            if holdings.made.resources.is_empty() {
                break;
            }
        }
        let is_gone = holdings.made.resources.is_empty();
        let record = record.path().filter(|_| !is_gone);
        (self.report)(Event::DestroyFinished { file, run, diags: &diags, left: &holdings.left(), record });
        is_gone && !diags.has_errors()
    }

    /// The first interrupt does not stop this, or it would leave behind all that the test has made.
    fn destroy(&self, prepared: &Prepared, holdings: &mut Holdings, record: &Record, diags: &mut Diagnostics) {
        let spared = Arc::new(holdings.spared());
        let stand_ins = Arc::new(prepared.stand_ins.sparing(spared.clone()));
        let engine = self.engine(prepared, stand_ins, self.launcher.clone(), self.abort.clone());
        let options = PlanOptions {
            mode: Mode::Destroy,
            refresh: engine::Refresh::None,
            variables: prepared.variables.clone(),
            apply_follows: true,
            allow_deferral: self.allow_deferral,
            ..PlanOptions::default()
        };
        let mut found = Diagnostics::new();
        // What is spared stays in the state, since a provider's configuration may refer to it.
        if let Some(mut plan) = engine.plan(&holdings.state, options, &mut found).filter(|_| !found.has_errors()) {
            plan.changes.retain(|change| !spared.contains(&change.address));
            let after = self.apply(&engine, plan, prepared, (holdings, record), None, &mut found);
            after.into_iter().for_each(|after| *holdings = after);
        }
        // The run has shown the configuration's warnings already.
        found.retain(|it| it.is_error() || (it.subject.is_none() && it.failed_check.is_none()));
        diags.extend(found);
    }
}
