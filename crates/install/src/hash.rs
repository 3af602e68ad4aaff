//! The two hashes of a provider package: `h1:` over its files, and `zh:` over its zip file.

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

/// `h1:` is the SHA-256 of what `sha256sum` prints for the files.
pub(crate) fn of_files(package: &Path, files: &[PackageFile]) -> io::Result<String> {
    let mut summary = Sha256::new();
    for file in files {
        summary.update(hex::encode(of_file::<Sha256>(&package.join(&file.name))?));
        summary.update(b"  ");
        summary.update(file.name.as_os_str().as_encoded_bytes());
        summary.update(b"\n");
    }
    Ok(format!("h1:{}", STANDARD.encode(summary.finalize())))
}

pub(crate) fn of_directory(package: &Path) -> Result<String> {
    list(package).and_then(|files| of_files(package, &files)).context(|| format!("cannot read {}", package.display()))
}

pub(crate) fn of_zip(archive: &Path) -> Result<String> {
    let sum = of_file::<Sha256>(archive).context(|| format!("cannot read {}", archive.display()))?;
    Ok(format!("zh:{}", hex::encode(sum)))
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
