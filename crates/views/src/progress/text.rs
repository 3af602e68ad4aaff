//! Lines of progress for people.

use std::borrow::Cow;

use addrs::{AbsResourceInstance, DeposedKey};
use diag::secrets::{self, Voice};
use engine::{ActionProgress, Event};
use plan::{Importing, Invocation};

use super::step::{Label, Moment, Step, duration_text, whole_seconds};
use crate::{Paint, Style, format_value};

fn line(address: &AbsResourceInstance, deposed: Option<&DeposedKey>, news: &str, style: Style) -> String {
    let deposed = deposed.map(|key| format!(" (deposed object {key})")).unwrap_or_default();
    style.paint(Paint::Bold, &diag::printable_line(&format!("{address}{deposed}: {news}"))) + "\n"
}

pub(super) fn step(
    address: &AbsResourceInstance,
    deposed: Option<&DeposedKey>,
    step: Step,
    moment: Moment,
    label: Option<&Label>,
    style: Style,
) -> String {
    let (doing, deed) = step.words();
    let news = match moment {
        Moment::Start => format!("{doing}...{}", Label::suffix(label)),
        Moment::Still(elapsed) => {
            let label = label.map(|label| format!("{label}, ")).unwrap_or_default();
            let seconds = whole_seconds(elapsed);
            format!("Still {}... [{label}{:02}m{:02}s elapsed]", doing.to_lowercase(), seconds / 60, seconds % 60)
        }
        Moment::Complete(elapsed) => {
            format!("{deed} complete after {}{}", duration_text(elapsed), Label::suffix(label))
        }
        // The diagnostic says it all.
        Moment::Errored(_) => return String::new(),
    };
    line(address, deposed, &news, style)
}

/// The lines, if any, for an event that is no part of a step.
pub(super) fn event(address: &AbsResourceInstance, deposed: Option<&DeposedKey>, event: Event, style: Style) -> String {
    let line = |news: &str| line(address, deposed, news, style);
    match event {
        Event::RefreshStart { value } => {
            line(&format!("Refreshing state...{}", Label::suffix(Label::of(value).as_ref())))
        }
        Event::ImportStart { importing } => line(&format!("Preparing import... [{}]", source(importing))),
        Event::Imported { importing } => {
            let source = source(importing);
            line(&format!("Importing... [{source}]")) + &line(&format!("Import complete [{source}]"))
        }
        Event::ProvisionStart { provisioner } => line(&format!("Provisioning with '{provisioner}'...")),
        Event::ProvisionOutput { provisioner, line } => {
            let prefix = style.paint(Paint::Bold, &format!("{address} ({provisioner}):"));
            // Colours go first, since one may start inside a secret.
            output_lines(&diag::without_escapes(line))
                .map(|line| format!("{prefix} {}\n", diag::printable(&line)))
                .collect()
        }
        Event::EphemeralDeferred => line("Not opened, because its configuration is not known yet"),
        _ => String::new(),
    }
}

pub(super) fn action_news(invocation: &Invocation, progress: ActionProgress<'_>) -> String {
    match progress {
        ActionProgress::Start => format!("Action started: {invocation}"),
        ActionProgress::Message(message) => format!("Action {invocation}: {message}"),
        ActionProgress::Complete => format!("Action complete: {invocation}"),
        // The diagnostic has the rest.
        ActionProgress::Errored(error) => {
            format!("Action failed: {invocation} - {}", error.lines().next().unwrap_or_default())
        }
    }
}

pub(super) fn action(news: &str, progress: ActionProgress<'_>, style: Style) -> String {
    let shown = match progress {
        ActionProgress::Message(_) => diag::printable(&diag::without_escapes(news)).into_owned(),
        _ => style.paint(Paint::Bold, &diag::printable_line(news)),
    };
    shown + "\n"
}

/// A provisioner's output, without secrets, blank lines or the carriage returns that would overwrite a line's prefix.
pub(super) fn output_lines(output: &str) -> impl Iterator<Item = Cow<'_, str>> {
    output
        .split(['\r', '\n'])
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .map(|line| secrets::hide(line, Voice::Own))
}

fn source(importing: &Importing) -> String {
    match importing {
        Importing::Id(id) => format!("id={}", secrets::hide(id, Voice::Relayed)),
        Importing::Identity(identity) => {
            let given = identity.entries().filter(|(_, value)| !value.is_null());
            let parts: Vec<_> = given.map(|(name, value)| format!("{name}={}", format_value(value))).collect();
            format!("identity={}", secrets::hide(&parts.join(","), Voice::Relayed))
        }
    }
}
