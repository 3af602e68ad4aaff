//! Putting a saved plan's files back. Anyone can write a plan, so nothing that it says about them is trusted.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::{Contents, Directory, MAX_BYTES, MAX_ENTRIES, PERMISSIONS, PlanFiles, at};

impl PlanFiles {
    /// The error says what is wrong with the listing.
    pub(crate) fn packed(directories: Vec<Directory>, bytes: Arc<Vec<u8>>, part: Range<usize>) -> Result<Self, String> {
        let length = part.len() as u64;
        let files = Self { directories, contents: Contents::Packed(bytes, part) };
        let count: usize = files.directories.iter().map(|directory| directory.entries.len()).sum();
        if files.size() != length || length > MAX_BYTES || count > MAX_ENTRIES {
            return Err("its files do not have the sizes that it lists, or are past the limit".into());
        }
        let mut names = BTreeSet::new();
        for Directory { name, entries, .. } in &files.directories {
            if !is_name(name) || !names.insert(name) {
                return Err(format!("it has a directory named {name:?}"));
            }
            let (mut paths, mut folders) = (BTreeSet::new(), BTreeSet::new());
            for entry in entries {
                let is_inside = match entry.path.rsplit_once('/') {
                    Some((folder, name)) => folders.contains(folder) && is_name(name),
                    None => is_name(&entry.path),
                };
                if !is_inside || entry.mode > PERMISSIONS || !paths.insert(&entry.path) {
                    return Err(format!("it has a file {:?}, whose place or mode no plan can have", entry.path));
                }
                folders.extend(entry.size.is_none().then_some(entry.path.as_str()));
            }
        }
        Ok(files)
    }

    /// Writes packed files into an empty root, and lets go of the saved plan that held them.
    pub fn restore(&mut self, root: &Path) -> io::Result<()> {
        let Contents::Packed(bytes, part) = std::mem::take(&mut self.contents) else { return Ok(()) };
        let mut rest = &bytes[part];
        for directory in &self.directories {
            let top = root.join(&directory.name);
            sys::scratch::create_private(&top).map_err(|error| at(&top, &error))?;
            for entry in &directory.entries {
                let path = top.join(&entry.path);
                let written = match entry.size.and_then(|size| rest.split_off(..size as usize)) {
                    Some(content) => write_new(&path, content, entry.mode),
                    None => sys::scratch::create_private(&path),
                };
                written.map_err(|error| at(&path, &error))?;
            }
            // Last, and the innermost first, since a folder may be read-only.
            for folder in directory.entries.iter().rev().filter(|entry| entry.size.is_none()) {
                let path = top.join(&folder.path);
                File::open(&path)
                    .and_then(|it| sys::disk::set_mode(&it, folder.mode))
                    .map_err(|error| at(&path, &error))?;
            }
        }
        self.contents = Contents::InPlace(root.into());
        Ok(())
    }
}

fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\0'])
}

fn write_new(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let mut file = sys::disk::private_file().create_new(true).open(path)?;
    file.write_all(content)?;
    sys::disk::set_mode(&file, mode)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::super::Entry;
    use super::*;

    fn packed(name: &str, entries: &[(&str, u32, Option<u64>)], length: usize) -> Result<PlanFiles, String> {
        let entries = entries.iter().map(|&(path, mode, size)| Entry { path: path.into(), mode, size }).collect();
        let directory = Directory { name: name.into(), module: String::new(), entries };
        PlanFiles::packed(vec![directory], Arc::new(vec![7; length]), 0..length)
    }

    #[test]
    fn a_listing_that_no_scan_could_give_is_refused() {
        assert!(packed("a", &[("bin", 0o555, None), ("bin/run", 0o755, Some(2))], 2).is_ok());
        for name in ["", "..", "/tmp", "a/b"] {
            assert!(packed(name, &[], 0).is_err(), "{name}");
        }
        for path in ["", "..", "../x", "/etc/x", "bin/../../x", "bin//x", "bin/", "missing/x", "bin", "a\0"] {
            assert!(packed("a", &[("bin", 0o700, None), (path, 0o600, Some(0))], 0).is_err(), "{path}");
        }
        assert!(packed("a", &[("file", 0o600, Some(0)), ("file/x", 0o600, Some(0))], 0).is_err());
        assert!(packed("a", &[("setuid", 0o4755, Some(0))], 0).is_err());
        assert!(packed("a", &[("short", 0o600, Some(3))], 2).is_err());
        assert!(packed("a", &[("x", 0o600, Some(u64::MAX)), ("y", 0o600, Some(3))], 2).is_err());
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn whatever_is_accepted_comes_back_from_the_disk_and_stays_inside(
            listed in prop::collection::vec(("(a|b|\\.\\.)(/(a|b|\\.\\.|)){0,1}", 0..0o100_u32, prop::option::of(0..4_u64)), 0..4),
        ) {
            let entries: Vec<_> = listed.iter().map(|(path, mode, size)| (path.as_str(), 0o700 | mode, *size)).collect();
            let length = entries.iter().filter_map(|entry| entry.2).sum::<u64>() as usize;
            if let Ok(mut files) = packed("top", &entries, length) {
                let root = tempfile::tempdir().unwrap();
                files.restore(root.path()).unwrap();
                let found = PlanFiles::scan(root.path(), &[("top".into(), String::new())].into()).unwrap();
                files.directories[0].entries.sort_by(|a, b| a.path.cmp(&b.path));
                prop_assert_eq!(&found.directories, &files.directories);
                let mut contents = Vec::new();
                found.write_contents(&mut contents).unwrap();
                prop_assert_eq!(contents, vec![7; length]);
            }
        }
    }
}
