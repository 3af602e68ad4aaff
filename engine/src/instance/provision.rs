//! Runs a resource's provisioners.

use config::{OnFailure, When};
use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics};

use super::Instance;
use crate::Event;
use crate::blueprint::Provisioner;
use crate::walk::Scope;

impl Provisioner<'_> {
    /// The arguments, and the connection if there is one.
    pub(crate) fn evaluate(&self, scope: &Scope<'_>, diags: &mut Diagnostics) -> Option<(Value, Option<Value>)> {
        let arguments = scope.evaluate_body(&self.body, diags);
        let connection = self.connection.as_ref().map(|body| scope.evaluate_body(body, diags));
        Some((arguments?, connection.map_or(Some(None), |connection| connection.map(Some))?))
    }
}

impl Instance<'_> {
    pub(crate) fn provision(
        &self,
        when: When,
        scope: &Scope<'_>,
        object: &Value,
        diags: &mut Diagnostics,
    ) -> Option<()> {
        let scope = scope.with_self(object);
        for provisioner in self.resource.provisioners_at(when) {
            let (arguments, connection) = provisioner.evaluate(&scope, diags)?;
            let Err(error) = self.run(provisioner, &arguments, connection.as_ref()) else { continue };
            // A provisioner that was stopped has not had its chance.
            if provisioner.config.on_failure == OnFailure::Fail || self.walk.host.stop.is_requested() {
                diags.push(error.at(&provisioner.config.body.missing_item_span()).address(&self.address));
                return None;
            }
        }
        Some(())
    }

    fn run(&self, provisioner: &Provisioner<'_>, config: &Value, connection: Option<&Value>) -> Result<(), Diagnostic> {
        if !config.is_wholly_known() || connection.is_some_and(|connection| !connection.is_wholly_known()) {
            let detail = "It refers to something that this apply has not made, perhaps because of -target.";
            return Err(Diagnostic::error("Provisioner depends on unknown values").detail(detail));
        }
        self.walk.reclaim_temp_in(config);
        let (host, name) = (self.walk.host, &*provisioner.config.type_name);
        let substitute = match (config.contains_mark(&Marks::SENSITIVE), config.contains_mark(&Marks::EPHEMERAL)) {
            _ if !config.contains_mark(&Marks::CONFIDENTIAL) => None,
            (true, true) => Some("(output suppressed due to sensitive, ephemeral value in config)"),
            (true, false) => Some("(output suppressed due to sensitive value in config)"),
            (false, _) => Some("(output suppressed due to ephemeral value in config)"),
        };
        self.emit(Event::ProvisionStart { provisioner: name });
        let run = provision::Run {
            config,
            connection,
            working_directory: Some(&host.working_directory),
            cancellation: host.stop.provisioners(),
            output: &mut |line| {
                self.emit(Event::ProvisionOutput { provisioner: name, line: substitute.unwrap_or(line) })
            },
        };
        let outcome = provisioner.kind.run(run, &host.stop);
        self.emit(match outcome {
            Ok(()) => Event::ProvisionComplete { provisioner: name },
            Err(_) => Event::ProvisionErrored { provisioner: name },
        });
        outcome
    }
}
