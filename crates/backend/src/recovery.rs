//! What to do, and to say, about the journal of an earlier run.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use addrs::AbsResourceInstance;
use diag::{Diagnostic, Diagnostics};
use state::{Document, Outcome, Recovery, Stage, StateFile};

use crate::options::OpenOptions;
use crate::place::{Place, Stored};
use crate::store::UNSAVED;

/// Gives the state to work from. If it may write, it stores what a dead run's journal adds and removes the journal.
pub(crate) fn settle(
    place: &Place,
    path: &Path,
    mut stored: Stored,
    options: &OpenOptions<'_>,
    diags: &mut Diagnostics,
) -> Result<Stored, Diagnostic> {
    let Some(recovery) = find(place, path, &stored)? else { return Ok(stored) };
    let notice = notice(&recovery);
    match recovery.outcome {
        Outcome::Complete => {}
        // The rescued state has the same objects, and does not stand in the way of importing them.
        Outcome::Diverged(missing) if recovery.was_rescued && place.rescues.holds(&missing, &stored) => {}
        Outcome::Diverged(missing) => return Err(divergence(path, &missing, recovery.ids)),
        Outcome::Restored { file, .. } if options.may_write() => {
            let fingerprint = place.put_file(&file).map_err(|error| {
                Diagnostic::error(UNSAVED).detail(format!(
                    "{error}\n\nAn earlier run left results in {} that the state lacks. They are safe there, and the \
                     next run will try again to store them.",
                    path.display(),
                ))
            })?;
            stored = Some((file, fingerprint));
        }
        Outcome::Restored { file, .. } => stored = unstored(file),
    }
    diags.extend(notice);
    if options.may_write() {
        fs::remove_file(path).map_err(|error| unusable(path, error))?;
    }
    Ok(stored)
}

/// Gives the state as [`settle`] would leave it. Nothing stops a command that only reads, so problems are warnings.
pub(crate) fn preview(
    place: &Place,
    journals: &[PathBuf],
    mut stored: Stored,
    diags: &mut Diagnostics,
) -> Option<StateFile> {
    for path in journals {
        let mut problem = match find(place, path, &stored) {
            Ok(None | Some(Recovery { outcome: Outcome::Complete, .. })) => continue,
            Ok(Some(Recovery { outcome: Outcome::Restored { file, .. }, .. })) => {
                stored = unstored(file);
                continue;
            }
            Ok(Some(Recovery { outcome: Outcome::Diverged(missing), ids, .. })) => divergence(path, &missing, ids),
            Err(problem) => problem,
        };
        problem.severity = diag::Severity::Warning;
        diags.push(problem);
    }
    stored.map(|(file, _)| file)
}

/// Fails where [`preview`] would have to pass over a journal.
pub(crate) fn check_usable(place: &Place, journals: &[PathBuf]) -> Result<(), Diagnostic> {
    journals.iter().try_for_each(|path| find(place, path, &place.load()?).map(drop))
}

fn unstored(file: StateFile) -> Stored {
    let fingerprint = Document::new(&file).fingerprint();
    Some((file, fingerprint))
}

fn find(place: &Place, path: &Path, stored: &Stored) -> Result<Option<Recovery>, Diagnostic> {
    let unwrap = |wrapped: Option<&[u8]>| place.cipher.journal_key(wrapped).map_err(|error| error.to_string());
    let found = state::recover(path, stored.as_ref().map(|(file, fingerprint)| (file, fingerprint)), &unwrap);
    let Some(mut recovery) = found.map_err(|error| unusable(path, error))? else { return Ok(None) };
    // There is no state, as when the run began. But it stored one, so someone has deleted that, perhaps after a destroy.
    // A run whose last write failed has promised that the next will store its state, and no destroy knew of that.
    let was_deleted = stored.is_none() && recovery.had_stored && !recovery.was_rescued && !place.slot.is_redirected();
    if was_deleted && let Outcome::Restored { file, .. } = &recovery.outcome {
        recovery.outcome = Outcome::Diverged(file.state.instances().map(|(address, ..)| address).collect());
    }
    Ok(Some(recovery))
}

const MAY_REPEAT: &str = "A plan that lists one will invoke it again. Any other runs only with -invoke=ADDRESS.";

/// What there is to say of the invocations at each stage.
const INVOCATIONS: [(Stage, &str, &str); 4] = [
    (Stage::Started, "were under way when an earlier run ended, and may have run", MAY_REPEAT),
    (Stage::Failed, "failed in an earlier run that did not finish", MAY_REPEAT),
    (
        Stage::Ran,
        "have run already, in an earlier run that did not finish",
        "A plan that lists one will invoke it again.",
    ),
    (
        Stage::Due,
        "were to follow changes of an earlier run, and never started",
        "Once a change is made, no plan triggers its actions. Run any that the next plan lacks with -invoke=ADDRESS.",
    ),
];

fn notice(recovery: &Recovery) -> Option<Diagnostic> {
    let mut paragraphs = Vec::new();
    if let Outcome::Restored { results, .. } = recovery.outcome {
        paragraphs.push(format!(
            "An earlier run ended before its state was saved. Its journal had {results} result(s) that the state \
             lacked, and they have been restored."
        ));
    }
    if !recovery.in_flight.is_empty() {
        paragraphs.push(format!(
            "These changes were under way when an earlier run ended, and their outcome is unknown:\n{}\n\nAn object \
             that was being created may exist without being in the state. Look for it, and import or delete it \
             before it is created again.",
            list(&recovery.in_flight),
        ));
    }
    for (stage, account, advice) in INVOCATIONS {
        let names: Vec<_> = recovery.invocations.iter().filter(|it| it.1 == stage).map(|it| &it.0).collect();
        paragraphs
            .extend((!names.is_empty()).then(|| format!("These actions {account}:\n{}\n\n{advice}", list(&names))));
    }
    if recovery.damaged > 0 {
        paragraphs.push(format!(
            "{} line(s) of the journal were damaged, so other objects may be missing from the state.",
            recovery.damaged
        ));
    }
    (!paragraphs.is_empty())
        .then(|| Diagnostic::warning("Recovered from an unfinished run").detail(paragraphs.join("\n\n")))
}

fn divergence(
    path: &Path,
    missing: &[AbsResourceInstance],
    ids: Option<BTreeMap<AbsResourceInstance, String>>,
) -> Diagnostic {
    let id = |address| ids.as_ref()?.get(address).map(|id| format!(" (id {id:?})"));
    let objects: Vec<_> =
        missing.iter().map(|address| format!("{address}{}", id(address).unwrap_or_default())).collect();
    let contents = if ids.is_some() { "is encrypted" } else { "has each object's attributes, one object to a line" };
    Diagnostic::error("The state has changed since an unfinished run").detail(format!(
        "An earlier run in this folder ended before it had saved these objects, and someone else has written or \
         deleted the state since:\n{}\n\nThe two cannot be merged safely. The journal {} {contents}. Move it out of this \
         folder, and then import or delete any object that exists and is not in the state.",
        list(&objects),
        path.display(),
    ))
}

fn unusable(path: &Path, error: impl Display) -> Diagnostic {
    Diagnostic::error("Failed to recover from an unfinished run").detail(format!(
        "The journal {} cannot be used: {}.\n\nIt may name objects that the state lacks. Remove the cause, or move the \
         journal away to go on without it.",
        path.display(),
        error.to_string().trim_end_matches('.'),
    ))
}

pub(crate) fn list(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("  - {item}")).collect::<Vec<_>>().join("\n")
}
