//! The names of configuration files, and which of them take another's place.

use std::path::{Path, PathBuf};

/// Of the files with one stem and one syntax, only the one whose extension comes first here is read. So a module can
/// hold a file that Terraform passes over, beside the one that Terraform reads in its place.
const EXTENSIONS: [&str; 2] = [".tuff", ".tf"];
const JSON: &str = ".json";

/// The name or the path of a configuration file.
#[derive(Clone, Copy)]
pub struct FileName<'a> {
    stem: &'a str,
    /// In `EXTENSIONS`.
    rank: usize,
    pub is_json: bool,
}

impl<'a> FileName<'a> {
    /// `None` for any other kind of file.
    pub fn parse(path: &'a str) -> Option<Self> {
        let (native, is_json) = path.strip_suffix(JSON).map_or((path, false), |native| (native, true));
        let mut extensions = EXTENSIONS.iter().enumerate();
        extensions.find_map(|(rank, extension)| Some(Self { stem: native.strip_suffix(extension)?, rank, is_json }))
    }

    pub(crate) fn is_override(self) -> bool {
        let name = self.stem.rsplit('/').next().unwrap_or(self.stem);
        name == "override" || name.ends_with("_override")
    }

    /// The file on disk that is read in place of this one.
    pub fn hidden_by(self) -> Option<PathBuf> {
        self.first_on_disk(&EXTENSIONS[..self.rank])
    }

    /// The file on disk in whose place this one is read, or would be if it existed.
    pub fn hides(self) -> Option<PathBuf> {
        self.first_on_disk(&EXTENSIONS[self.rank + 1..])
    }

    fn first_on_disk(self, extensions: &[&str]) -> Option<PathBuf> {
        let is_file = |path: &Path| path.symlink_metadata().is_ok_and(|found| !found.is_dir());
        extensions.iter().map(|extension| PathBuf::from(self.with_extension(extension))).find(|path| is_file(path))
    }

    fn with_extension(self, extension: &str) -> String {
        [self.stem, extension, if self.is_json { JSON } else { "" }].concat()
    }
}

/// Those of a directory's files that are read. Each stands where its `.tf` form would, since overrides apply in order.
pub(super) fn in_reading_order(paths: &[String]) -> Vec<String> {
    let place = |path: &String| FileName::parse(path).map(|name| (name.with_extension(".tf"), name.rank, path.clone()));
    let mut places: Vec<_> = paths.iter().filter_map(place).collect();
    places.sort();
    places.dedup_by(|next, kept| next.0 == kept.0);
    places.into_iter().map(|(_, _, path)| path).collect()
}
