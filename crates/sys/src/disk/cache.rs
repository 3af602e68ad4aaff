//! Keeping a cache from growing for good.

use std::fs::{self, DirEntry};
use std::path::Path;
use std::time::Duration;

const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Removes all but the `most` files that were modified last, and any that is 30 days old. A failure costs only space.
pub fn prune(cache: &Path, most: usize) {
    let age = |entry: &DirEntry| Some(entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default());
    let entries = fs::read_dir(cache).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.filter_map(|entry| Some((age(&entry)?, entry.path()))).collect();
    files.sort();
    for (rank, (age, file)) in files.into_iter().enumerate() {
        if rank >= most || age > MAX_AGE {
            _ = fs::remove_file(file);
        }
    }
}
