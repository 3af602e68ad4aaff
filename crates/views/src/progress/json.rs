//! Events of progress for programs.

use addrs::AbsResourceInstance;
use engine::{EphemeralStep, Event};
use plan::Action;

use super::step::{Label, Moment, Step, duration_text, whole_seconds};
use super::text::output_lines;
use crate::plan_events::{action_name, write_address};
use crate::{EventStream, Json};

fn hook(stream: &EventStream, kind: &str, address: &AbsResourceInstance, news: &str, fields: impl FnOnce(&mut Json)) {
    stream.emit(kind, &format!("{address}: {news}"), |json| {
        json.key("hook").object(|json| {
            write_address(json.key("resource"), address);
            fields(json);
        });
    });
}

fn write_label(json: &mut Json, label: Option<&Label>) {
    if let Some(label) = label {
        json.key("id_key").string(label.key);
        json.key("id_value").string(&label.value);
    }
}

pub(super) fn step(
    stream: &EventStream,
    address: &AbsResourceInstance,
    step: Step,
    moment: Moment,
    label: Option<&Label>,
) {
    if matches!(step, Step::Ephemeral(_)) && stream.dialect.reports_ephemeral_actions() {
        return ephemeral_action(stream, address, step, moment);
    }
    let (family, action) = match step {
        Step::Apply(action) => ("apply", action_name(action)),
        Step::Ephemeral(EphemeralStep::Open) => ("ephemeral_op", "open"),
        Step::Ephemeral(EphemeralStep::Renew) => ("ephemeral_op", "renew"),
        Step::Ephemeral(EphemeralStep::Close) => ("ephemeral_op", "close"),
    };
    let (doing, deed) = if step == Step::Apply(Action::Read) { ("Refreshing", "Refresh") } else { step.words() };
    let label = label.filter(|_| !matches!(moment, Moment::Still(_)));
    let suffix = Label::suffix(label);
    let (stage, news, elapsed) = match moment {
        Moment::Start => ("start", format!("{doing}...{suffix}"), None),
        Moment::Still(time) => {
            ("progress", format!("Still {}... [{} elapsed]", doing.to_lowercase(), duration_text(time)), Some(time))
        }
        Moment::Complete(time) => {
            ("complete", format!("{deed} complete after {}{suffix}", duration_text(time)), Some(time))
        }
        // Terraform's stream has no event for a read that fails, only its diagnostic.
        Moment::Errored(_) if step == Step::Apply(Action::Read) => return,
        Moment::Errored(time) => ("errored", format!("{deed} errored after {}", duration_text(time)), Some(time)),
    };
    hook(stream, &format!("{family}_{stage}"), address, &news, |json| {
        json.key("action").string(action);
        write_label(json, label);
        if let Some(elapsed) = elapsed {
            json.key("elapsed_seconds").literal(whole_seconds(elapsed));
        }
    });
}

/// OpenTofu's form, which tells only of a start and an end.
fn ephemeral_action(stream: &EventStream, address: &AbsResourceInstance, step: Step, moment: Moment) {
    let verb = match step {
        Step::Ephemeral(EphemeralStep::Renew) => "Renew",
        Step::Ephemeral(EphemeralStep::Close) => "Close",
        _ => "Open",
    };
    let (kind, news) = match moment {
        Moment::Start => ("ephemeral_action_started", format!("{}...", step.words().0)),
        Moment::Complete(_) => ("ephemeral_action_complete", format!("{verb} complete")),
        Moment::Still(_) | Moment::Errored(_) => return,
    };
    hook(stream, kind, address, &news, |json| json.key("Msg").string(&news));
}

/// Emits an event that is no part of a step, if the format has one for it.
pub(super) fn event(stream: &EventStream, address: &AbsResourceInstance, event: Event) {
    let refresh = |kind, news, value| {
        let label = Label::of(value);
        let news = format!("{news}{}", Label::suffix(label.as_ref()));
        hook(stream, kind, address, &news, |json| write_label(json, label.as_ref()));
    };
    let provision = |kind, provisioner, news: String, output: &str| {
        hook(stream, kind, address, &news, |json| {
            json.key("provisioner").string(provisioner);
            json.text("output", output);
        });
    };
    match event {
        Event::RefreshStart { value } => refresh("refresh_start", "Refreshing state...", value),
        Event::RefreshComplete { value } => refresh("refresh_complete", "Refresh complete", value),
        Event::ProvisionStart { provisioner } => {
            provision("provision_start", provisioner, format!("Provisioning with '{provisioner}'..."), "");
        }
        Event::ProvisionOutput { provisioner, line } => output_lines(line)
            .for_each(|line| provision("provision_progress", provisioner, format!("({provisioner}): {line}"), &line)),
        Event::ProvisionComplete { provisioner } => {
            provision("provision_complete", provisioner, format!("({provisioner}) Provisioning complete"), "");
        }
        Event::ProvisionErrored { provisioner } => {
            provision("provision_errored", provisioner, format!("({provisioner}) Provisioning errored"), "");
        }
        _ => {}
    }
}
