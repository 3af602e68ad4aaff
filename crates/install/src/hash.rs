//! The two hashes of a provider package: `h1:` over its files, and `zh:` over its zip file.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::error::{Context, Result};

/// A file of a package, named relative to the package's folder. A link counts as the file that it leads to.
pub(crate) struct PackageFile {
    pub(crate) name: PathBuf,
    pub(crate) metadata: Metadata,
}

/// The files of a package, in the order that its hash takes them.
pub(crate) fn list(package: &Path) -> io::Result<Vec<PackageFile>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(package).min_depth(1) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            continue;
        }
        let name = entry.path().strip_prefix(package).map_err(io::Error::other)?.to_owned();
        let metadata = fs::metadata(entry.path())?;
        if !metadata.is_file() || name.as_os_str().as_encoded_bytes().contains(&b'\n') {
            return Err(io::Error::other(format!("{name:?} is not a plain file with a one-line name")));
        }
        files.push(PackageFile { name, metadata });
    }
    files.sort_by(|a, b| a.name.as_os_str().cmp(b.name.as_os_str()));
    Ok(files)
}

/// The SHA-256 of each file that was hashed as it was written, by its name in the package.
pub(crate) type Sums = HashMap<PathBuf, Vec<u8>>;

/// Hashes what is read through it.
pub(crate) struct Hashing<R>(R, Sha256);

impl<R> Hashing<R> {
    pub(crate) fn new(source: R) -> Self {
        Self(source, Sha256::new())
    }

    pub(crate) fn sum(self) -> Vec<u8> {
        self.1.finalize().to_vec()
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| self.1.update(&buffer[..length]))
    }
}

/// `h1:` is the SHA-256 of what `sha256sum` prints for the files. Those without a known sum are read.
pub(crate) fn of_files(package: &Path, files: &[PackageFile], known: &Sums) -> io::Result<String> {
    let mut summary = Sha256::new();
    for file in files {
        let sum = known.get(&file.name).cloned().map_or_else(|| of_file::<Sha256>(&package.join(&file.name)), Ok)?;
        summary.update(hex::encode(sum));
        summary.update(b"  ");
        summary.update(file.name.as_os_str().as_encoded_bytes());
        summary.update(b"\n");
    }
    Ok(format!("h1:{}", STANDARD.encode(summary.finalize())))
}

/// The hash of a package that has just been unpacked.
pub(crate) fn of_unpacked(package: &Path, mut sums: Sums) -> Result<String> {
    let hash = list(package).and_then(|files| {
        // Where case does not count, two names may have been written to one file.
        if files.len() != sums.len() {
            sums.clear();
        }
        of_files(package, &files, &sums)
    });
    hash.context(|| format!("cannot read {}", package.display()))
}

pub(crate) fn of_zip(archive: &Path) -> Result<String> {
    of_file::<Sha256>(archive).map(|sum| zip_hash(&sum)).context(|| format!("cannot read {}", archive.display()))
}

pub(crate) fn zip_hash(sum: &[u8]) -> String {
    format!("zh:{}", hex::encode(sum))
}

pub(crate) fn of_file<D: Digest>(path: &Path) -> io::Result<Vec<u8>> {
    of_stream::<D>(File::open(path)?)
}

pub(crate) fn of_stream<D: Digest>(mut stream: impl Read) -> io::Result<Vec<u8>> {
    let (mut hasher, mut buffer) = (D::new(), vec![0; 1 << 18]);
    loop {
        match stream.read(&mut buffer) {
            Ok(0) => return Ok(hasher.finalize().to_vec()),
            Ok(length) => hasher.update(&buffer[..length]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// Whether the hash is of a kind that can be checked. Lock files may hold later kinds, which are kept but not used.
pub(crate) fn is_known(hash: &str) -> bool {
    hash.starts_with("h1:") || hash.starts_with("zh:")
}
