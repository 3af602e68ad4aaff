//! The lines above a resource's diff, which say what happens to it and why.

use addrs::{Dialect, InstanceKey, Resource};
use diag::secrets::{self, Voice};
use plan::{Action, Change, Importing, Reason};

use crate::diff::Canvas;
use crate::{Paint, Style};

/// Whether a change is planned, or was found to have happened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Planned,
    Drift,
}

const LEFT_OVER: &str = "left over from a partially-failed replacement of this instance";

/// Three columns that stand for the action.
pub(super) fn action_symbol(action: Action, style: Style) -> String {
    let (plus, minus) = (|| style.paint(Paint::Green, "+"), || style.paint(Paint::Red, "-"));
    match action {
        Action::NoOp => "   ".into(),
        Action::Create => format!("  {}", plus()),
        Action::Read => format!(" {}", style.paint(Paint::Cyan, "<=")),
        Action::Update => format!("  {}", style.paint(Paint::Yellow, "~")),
        Action::DeleteThenCreate => format!("{}/{}", minus(), plus()),
        Action::CreateThenDelete => format!("{}/{}", plus(), minus()),
        Action::CreateThenDepose => format!("{}/ ", plus()),
        Action::CreateThenForget => format!("{}/{}", plus(), style.paint(Paint::Red, ".")),
        Action::Delete => format!("  {}", minus()),
        Action::Forget => format!(" {}", style.paint(Paint::Red, ".")),
    }
}

/// `resource "type" "name" `.
pub(super) fn push_block_header(canvas: &mut Canvas, resource: &Resource) {
    canvas.text.extend([resource.mode.keyword(), " \"", &resource.type_name, "\" \"", &resource.name, "\" "]);
}

pub(super) fn push_comments(canvas: &mut Canvas, change: &Change, cause: Cause) {
    let hash = if change.action == Action::Forget { " # " } else { "  # " };
    let address = object_name(change);
    let only_moved = change.previous_address.as_ref().filter(|_| change.action == Action::NoOp);
    if let Some(previous) = only_moved {
        canvas.paint(Paint::Bold, &format!("{hash}{previous}"));
        canvas.push(" has moved to ");
        canvas.paint(Paint::Bold, &address);
    } else {
        let (plain, stressed, rest) = verdict(change, cause);
        canvas.paint(Paint::Bold, &format!("{hash}{address}"));
        canvas.push(plain);
        canvas.paint(Paint::BoldRed, stressed);
        canvas.push(rest);
    }
    canvas.push("\n");
    for note in notes(change).into_iter().flatten() {
        canvas.text.extend([hash, "(", &note, ")\n"]);
    }
    // Terraform indents these two alike under every action.
    for note in origins(change).into_iter().flatten() {
        canvas.text.extend(["  # (", &note, ")\n"]);
    }
    if change.importing.is_some() && change.action.destroys() {
        canvas.push(hash);
        canvas.paint(Paint::Yellow, "Warning: this will destroy the imported resource");
        canvas.push("\n");
    }
}

/// All that stands before the attributes of a forgotten object, where it is drawn as it is stored.
pub(super) fn push_forgetting(canvas: &mut Canvas, change: &Change, dialect: Dialect, style: Style) {
    canvas.paint(Paint::Bold, &format!("  # {}", object_name(change)));
    canvas.push(&format!(" will be removed from the {} state ", dialect.product()));
    canvas.paint(Paint::BoldRed, "but will not be destroyed");
    canvas.push("\n");
    for note in origins(change).into_iter().flatten() {
        canvas.text.extend(["  # (", &note, ")\n"]);
    }
    canvas.text.extend([" ", &action_symbol(change.action, style), " "]);
    push_block_header(canvas, &change.address.resource);
}

fn object_name(change: &Change) -> String {
    let deposed = change.deposed.as_ref().map(|key| format!(" (deposed object {key})"));
    format!("{}{}", change.address, deposed.unwrap_or_default())
}

/// The rest of the first line, in three parts of which the second is stressed.
fn verdict(change: &Change, cause: Cause) -> (&'static str, &'static str, &'static str) {
    match change.action {
        Action::NoOp => (" will be imported", "", ""),
        Action::Create => (" will be created", "", ""),
        Action::Read => (" will be read during apply", "", ""),
        Action::Update if cause == Cause::Drift => (" has changed", "", ""),
        Action::Update => (" will be updated in-place", "", ""),
        Action::Delete if cause == Cause::Drift => (" has been deleted", "", ""),
        Action::Delete => (" will be ", "destroyed", ""),
        Action::Forget if change.deposed.is_some() => {
            (" will be removed from Terraform state, but ", "will not be destroyed", "")
        }
        Action::Forget => (" will no longer be managed by Terraform, but ", "will not be destroyed", ""),
        Action::DeleteThenCreate | Action::CreateThenDelete | Action::CreateThenDepose | Action::CreateThenForget => {
            match change.reason {
                Some(Reason::ReplaceBecauseTainted) => (" is tainted, so must be ", "replaced", ""),
                Some(Reason::ReplaceByRequest) => (" will be ", "replaced", ", as requested"),
                Some(Reason::ReplaceByTriggers) => (" will be ", "replaced", " due to changes in replace_triggered_by"),
                _ => (" must be ", "replaced", ""),
            }
        }
    }
}

fn notes(change: &Change) -> [Option<String>; 5] {
    let when = |condition: bool, note: &str| condition.then(|| note.to_owned());
    [
        change.reason.filter(|_| change.action != Action::Forget).and_then(|reason| explanation(change, reason)),
        when(change.deposed.is_some() && matches!(change.action, Action::Delete | Action::Forget), LEFT_OVER),
        when(change.action == Action::Forget, "destroy = false is set in the configuration"),
        old_object(change.action).map(str::to_owned),
        when(change.action == Action::NoOp && change.generated_config.is_some(), "config will be generated"),
    ]
}

/// What becomes of the old object of a replacement that does not destroy it.
pub(super) fn old_object(action: Action) -> Option<&'static str> {
    match action {
        Action::CreateThenDepose => Some("the old object is destroyed in a later round"),
        Action::CreateThenForget => Some("destroy = false is set, so the old object is forgotten and not destroyed"),
        _ => None,
    }
}

fn origins(change: &Change) -> [Option<String>; 2] {
    let acts = change.action != Action::NoOp;
    let imported = change.importing.as_deref().filter(|_| acts || change.previous_address.is_some());
    [
        change.previous_address.as_ref().filter(|_| acts).map(|previous| format!("moved from {previous}")),
        imported.map(|importing| match importing {
            Importing::Id(id) => {
                format!("imported from \"{}\"", diag::printable_line(&secrets::hide(id, Voice::Relayed)))
            }
            Importing::Identity(_) => "will be imported first".into(),
        }),
    ]
}

fn explanation(change: &Change, reason: Reason) -> Option<String> {
    let address = &change.address;
    Some(match reason {
        Reason::ReadBecauseConfigUnknown => "config refers to values not yet known".into(),
        Reason::ReadBecauseDependencyPending => "depends on a resource or a module with changes pending".into(),
        Reason::ReadBecauseCheckNested => "config will be reloaded to verify a check block".into(),
        Reason::DeleteBecauseNoResourceConfig => format!("because {} is not in configuration", address.resource),
        Reason::DeleteBecauseEnabledFalse => "because enabled is false".into(),
        Reason::DeleteBecauseNoModule => format!("because {} is not in configuration", address.module),
        Reason::DeleteBecauseNoMoveTarget => {
            format!(
                "because {} was moved to {address}, which is not in configuration",
                change.previous_address.as_ref()?
            )
        }
        Reason::DeleteBecauseWrongRepetition => match address.key {
            InstanceKey::None => "because resource uses count or for_each".into(),
            InstanceKey::Int(_) => "because resource does not use count".into(),
            InstanceKey::Str(_) => "because resource does not use for_each".into(),
        },
        Reason::DeleteBecauseCountIndex => format!("because index {} is out of range for count", address.key),
        Reason::DeleteBecauseEachKey => {
            let key = crate::Json::line(|json| json.instance_key(&address.key));
            format!("because key [{}] is not in for_each map", key.trim_end())
        }
        Reason::ReplaceBecauseTainted
        | Reason::ReplaceBecauseCannotUpdate
        | Reason::ReplaceByRequest
        | Reason::ReplaceByTriggers => return None,
    })
}
