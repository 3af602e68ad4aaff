//! The names of configuration files, and which of them take another's place.

use std::path::{Path, PathBuf};

use addrs::Dialect;

/// Of the files with one stem and one syntax, only the one whose extension comes first here is read. So a module can
/// hold a file that Terraform passes over, beside the one that Terraform reads in its place.
const EXTENSIONS: [&str; 3] = [".tuff", TOFU, ".tf"];
const TOFU: &str = ".tofu";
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

    pub fn is_tofu(self) -> bool {
        EXTENSIONS[self.rank] == TOFU
    }

    /// What it has in common with its twins.
    pub(super) fn place(self) -> String {
        self.with_extension(".tf")
    }

    /// The file on disk that is read in place of this one, in either dialect.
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

/// Those of a directory's files that are read, and those that only another dialect reads. Overrides apply in order, so a
/// `.tuff` file stands where Terraform has its twin, and a `.tofu` file where OpenTofu has it.
pub(super) fn in_reading_order(mut paths: Vec<String>, dialect: Dialect) -> (Vec<String>, Vec<String>) {
    let is_foreign =
        |path: &mut String| !dialect.reads_tofu_files() && FileName::parse(path).is_some_and(FileName::is_tofu);
    let passed_over = paths.extract_if(.., is_foreign).collect();
    paths.sort_by_cached_key(|path| FileName::parse(path).map(|name| (name.place(), name.rank)));
    paths.dedup_by_key(|path| FileName::parse(path).map(FileName::place));
    paths.sort_by_cached_key(|path| {
        FileName::parse(path).filter(|it| !it.is_tofu()).map_or(path.clone(), FileName::place)
    });
    (paths, passed_over)
}
