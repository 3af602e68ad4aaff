//! Remembers the hash of each provider package, so that a large one is read once and not by every command.
//!
//! An entry holds only while every file keeps its name and its [`sys::disk::stamp`].

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use crate::error::{Context, Result};
use crate::files;
use crate::hash::{self, PackageFile, Sums};

const HEADER: &str = "tuff-digest 1";
const MAX_ENTRIES: usize = 4096;
/// Long enough for a file to settle where clocks are fine. Hashing this many bytes takes about as long.
const PAUSE: Duration = Duration::from_millis(110);
const WORTH_A_PAUSE: u64 = 64 << 20;

/// The `h1:` hash of the package in a folder.
pub(crate) fn digest(package: &Path) -> Result<String> {
    digest_at(package, cache().as_deref(), SystemTime::now()).context(|| format!("cannot read {}", package.display()))
}

fn cache() -> Option<PathBuf> {
    files::cache_directory().map(|directory| directory.join("digests"))
}

fn digest_at(package: &Path, cache: Option<&Path>, now: SystemTime) -> io::Result<String> {
    let package = fs::canonicalize(package)?;
    let files = hash::list(&package)?;
    let Some(cache) = cache else { return hash::of_files(&package, &files, &Sums::new()) };
    let stamp = fingerprint(&files);
    if let Some(digest) = read(&entry_path(cache, &package)).and_then(|text| unseal(&text, &stamp)) {
        return Ok(digest);
    }
    tracing::debug!("hashing {}", package.display());
    let digest = hash::of_files(&package, &files, &Sums::new())?;
    if are_settled(&files, now) && fingerprint(&hash::list(&package)?) == stamp {
        store(cache, &package, &seal(&digest, &stamp));
    }
    Ok(digest)
}

/// The fingerprint of a package that was hashed as it was written, so that the next command need not read it.
pub(crate) struct Unpacked(Vec<u8>);

impl Unpacked {
    /// For a package that nothing else can know of yet. This waits until a change to it could no longer keep its stamps.
    pub(crate) fn settle(staged: &Path) -> Option<Self> {
        let files = hash::list(staged).ok()?;
        (files.iter().map(|file| file.metadata.len()).sum::<u64>() >= WORTH_A_PAUSE).then_some(())?;
        thread::sleep(PAUSE);
        are_settled(&files, SystemTime::now()).then(|| Self(fingerprint(&files)))
    }

    /// `package` is where its folder has been moved, which changes no file's stamp.
    pub(crate) fn remember(&self, package: &Path, digest: &str) {
        if let Some((cache, package)) = cache().zip(fs::canonicalize(package).ok()) {
            store(&cache, &package, &seal(digest, &self.0));
        }
    }
}

fn are_settled(files: &[PackageFile], now: SystemTime) -> bool {
    files.iter().all(|file| sys::disk::is_settled(&file.metadata, now))
}

fn store(cache: &Path, package: &Path, text: &str) {
    let entry = entry_path(cache, package);
    let stored = sys::disk::create_private_folders(cache)
        .and_then(|()| sys::disk::replace(&entry, text.as_bytes(), sys::disk::PRIVATE));
    if let Err(error) = stored {
        tracing::debug!("cannot write {}: {error}", entry.display());
    }
    sys::disk::prune(cache, MAX_ENTRIES);
}

fn entry_path(cache: &Path, package: &Path) -> PathBuf {
    cache.join(hex::encode(Sha256::digest(package.as_os_str().as_encoded_bytes())))
}

fn fingerprint(files: &[PackageFile]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for PackageFile { name, metadata } in files {
        bytes.extend(name.as_os_str().as_encoded_bytes());
        bytes.push(0);
        bytes.extend(sys::disk::stamp(metadata));
    }
    bytes
}

/// An entry that another user could have written vouches for nothing.
fn read(entry: &Path) -> Option<String> {
    let file = File::open(entry).ok()?;
    if !sys::disk::only_we_can_write(&file.metadata().ok()?) {
        return None;
    }
    io::read_to_string(file.take(1024)).ok()
}

/// The last line ties the digest to the fingerprint, so a stale entry and a damaged one fail the same check.
fn seal(digest: &str, fingerprint: &[u8]) -> String {
    let seal = Sha256::new().chain_update(digest).chain_update(fingerprint).finalize();
    format!("{HEADER}\n{digest}\n{}\n", hex::encode(seal))
}

fn unseal(text: &str, fingerprint: &[u8]) -> Option<String> {
    let digest = text.lines().nth(1)?;
    (seal(digest, fingerprint) == text).then(|| digest.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fixture {
        _folder: tempfile::TempDir,
        package: PathBuf,
        cache: PathBuf,
    }

    impl Fixture {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            let root = fs::canonicalize(folder.path()).unwrap();
            let fixture = Self { package: root.join("package"), cache: root.join("cache"), _folder: folder };
            fs::create_dir(&fixture.package).unwrap();
            fs::write(fixture.package.join("plugin"), "one").unwrap();
            fixture
        }

        fn digest(&self) -> String {
            digest_at(&self.package, Some(&self.cache), SystemTime::now() + Duration::from_secs(60)).unwrap()
        }

        fn entry(&self) -> PathBuf {
            entry_path(&self.cache, &self.package)
        }

        fn remember(&self, digest: &str) {
            fs::write(self.entry(), seal(digest, &fingerprint(&hash::list(&self.package).unwrap()))).unwrap();
        }
    }

    #[test]
    fn an_entry_is_used_until_a_file_changes_however_quietly() {
        let fixture = Fixture::new();
        let original = fixture.digest();
        fixture.remember("h1:remembered");
        assert_eq!(fixture.digest(), "h1:remembered");

        let plugin = fixture.package.join("plugin");
        let before = fs::metadata(&plugin).unwrap();
        while sys::disk::stamp(&fs::metadata(&plugin).unwrap()).eq(sys::disk::stamp(&before)) {
            fs::write(&plugin, "two").unwrap();
            File::open(&plugin).unwrap().set_modified(before.modified().unwrap()).unwrap();
        }
        assert_eq!(fixture.digest(), hash::of_unpacked(&fixture.package, Sums::new()).unwrap());
        assert_ne!(fixture.digest(), original);
    }

    #[test]
    fn a_damaged_entry_is_rebuilt() {
        let fixture = Fixture::new();
        let digest = fixture.digest();
        let text = fs::read_to_string(fixture.entry()).unwrap();
        fs::write(fixture.entry(), text.replace("h1:", "h1:x")).unwrap();
        assert_eq!(fixture.digest(), digest);
        assert_eq!(fs::read_to_string(fixture.entry()).unwrap(), text);
    }

    #[test]
    fn a_package_that_has_just_changed_is_not_remembered() {
        let fixture = Fixture::new();
        let written = fs::metadata(fixture.package.join("plugin")).unwrap().modified().unwrap();
        digest_at(&fixture.package, Some(&fixture.cache), written).unwrap();
        assert!(!fixture.entry().exists());
    }
}
