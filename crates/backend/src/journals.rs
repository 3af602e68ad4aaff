//! Where the journal of a workspace is written, and where a dead run's is looked for.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use sys::disk::{folder_of, is_read_only};

use crate::driver::Slot;
use crate::local;

#[derive(Default)]
pub(crate) struct Journals {
    /// This run's, unless there is nowhere to put one.
    pub own: Option<PathBuf>,
    pub existing: Vec<PathBuf>,
}

impl Journals {
    /// A remote state's goes in the data folder, or in the working one if that is read-only, as in a built image.
    pub(crate) fn of(slot: &dyn Slot, kind: &str, data_dir: Option<&Path>, working_dir: &Path) -> Self {
        let (own, mut known) = match (slot.file(), data_dir) {
            (Some(file), _) => {
                let known = local::journals(file);
                (Some(known[0].clone()), known.to_vec())
            }
            (None, Some(data_dir)) => {
                let digest = Sha256::digest(format!("{kind} {}", slot.location()));
                let stem = format!("{kind}-{}", hex::encode(&digest[..8]));
                let name = format!("{stem}.tfstate.journal");
                let places = [data_dir.join(&name), working_dir.join(&name)];
                let own = places.iter().find(|path| !is_read_only(folder_of(path))).cloned();
                // Version 0.1.0 left out the part of the name that `.gitignore` knows.
                (own, places.into_iter().chain([data_dir.join(stem + ".journal")]).collect())
            }
            (None, None) => return Self::default(),
        };
        known.dedup();
        known.retain(|path| path.exists());
        Self { own, existing: known }
    }
}
