//! What to do, and to say, about the journal or the rescued state of an earlier run.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use diag::{Diagnostic, Diagnostics};
use state::{Document, Fingerprint, Outcome, Recovery, StateFile};

use crate::driver::Slot;
use crate::store::{self, OpenOptions};

/// Where a state goes that its backend would not take.
pub const RESCUE_FILE: &str = "errored.tfstate";

type Stored = Option<(StateFile, Fingerprint)>;

/// Gives the state to work from. If it may write, it stores what a dead run's journal adds and removes the journal.
pub(crate) fn settle(
    slot: &dyn Slot,
    journal: Option<&Path>,
    rescue_path: &Path,
    mut stored: Stored,
    options: &OpenOptions<'_>,
    diags: &mut Diagnostics,
) -> Result<Stored, Diagnostic> {
    let (Some(path), Some(recovery)) = (journal, find(journal, &stored)?) else {
        if matches!(options.operation, "OperationTypePlan" | "OperationTypeApply") {
            diags.extend(unpushed_rescue(rescue_path, stored.as_ref().map(|(file, _)| file)));
        }
        return Ok(stored);
    };
    // A plan without the lock is what people run beside someone else's apply, or with no right to write.
    let may_write = options.lock || options.operation != "OperationTypePlan";
    let notice = notice(&recovery);
    match recovery.outcome {
        Outcome::Complete => {}
        Outcome::Diverged(missing) => return Err(divergence(path, &missing)),
        Outcome::Restored { file, .. } if may_write => {
            let fingerprint = store::put(slot, &file).map_err(|error| {
                Diagnostic::error("Failed to persist state to backend").detail(format!(
                    "{error}\n\nAn earlier run left results in {} that the state lacks. They are safe there, and the \
                     next run will try again to store them.",
                    path.display(),
                ))
            })?;
            stored = Some((file, fingerprint));
        }
        Outcome::Restored { file, .. } => {
            let fingerprint = Document::new(&file).fingerprint();
            stored = Some((file, fingerprint));
        }
    }
    diags.extend(notice);
    if may_write {
        fs::remove_file(path).map_err(|error| unusable(path, error))?;
    }
    Ok(stored)
}

/// Gives the state as [`settle`] would leave it. Nothing stops a command that only reads, so problems are warnings.
pub(crate) fn preview(journal: Option<&Path>, stored: Stored, diags: &mut Diagnostics) -> Option<StateFile> {
    let mut problem = match (journal, find(journal, &stored).map(|found| found.map(|recovery| recovery.outcome))) {
        (_, Ok(Some(Outcome::Restored { file, .. }))) => return Some(file),
        (Some(path), Ok(Some(Outcome::Diverged(missing)))) => divergence(path, &missing),
        (_, Err(problem)) => problem,
        _ => return stored.map(|(file, _)| file),
    };
    problem.severity = diag::Severity::Warning;
    diags.push(problem);
    stored.map(|(file, _)| file)
}

fn find(journal: Option<&Path>, stored: &Stored) -> Result<Option<Recovery>, Diagnostic> {
    let Some(path) = journal else { return Ok(None) };
    let stored = stored.as_ref().map(|(file, fingerprint)| (file, fingerprint));
    state::recover(path, stored).map_err(|error| unusable(path, error))
}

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
    if recovery.damaged > 0 {
        paragraphs.push(format!(
            "{} line(s) of the journal were damaged, so other objects may be missing from the state.",
            recovery.damaged
        ));
    }
    (!paragraphs.is_empty())
        .then(|| Diagnostic::warning("Recovered from an unfinished run").detail(paragraphs.join("\n\n")))
}

fn divergence(path: &Path, missing: &[impl Display]) -> Diagnostic {
    Diagnostic::error("The state has changed since an unfinished run").detail(format!(
        "An earlier run in this folder ended before it had saved these objects, and someone else has written the \
         state since:\n{}\n\nThe two cannot be merged safely. The journal {} has each object's attributes, one object \
         to a line. Move it out of this folder, and then import or delete any object that exists and is not in the \
         state.",
        list(missing),
        path.display(),
    ))
}

fn unusable(path: &Path, error: impl Display) -> Diagnostic {
    Diagnostic::error("Failed to recover from an unfinished run").detail(format!(
        "The journal {} cannot be used: {error}. It may name objects that the state lacks. Remove the cause, or move \
         the journal away to go on without it.",
        path.display(),
    ))
}

/// Nothing ties the file to a workspace but its lineage, which copies share, so it is not stored without being asked.
fn unpushed_rescue(path: &Path, stored: Option<&StateFile>) -> Option<Diagnostic> {
    let rescued = StateFile::parse(&fs::read(path).ok()?).ok()?;
    let is_ahead = stored.is_none_or(|stored| {
        stored.lineage == rescued.lineage && stored.serial < rescued.serial && !stored.state.is_same(&rescued.state)
    });
    is_ahead.then(|| {
        Diagnostic::warning("A rescued state has not been stored").detail(format!(
            "{RESCUE_FILE} is newer than the stored state. If it belongs to this workspace, store it with \
             \"terraform state push {RESCUE_FILE}\" before changing anything. Otherwise remove it."
        ))
    })
}

fn list(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("  - {item}")).collect::<Vec<_>>().join("\n")
}
