//! Unpacks archives so that nothing lands, or points, outside the chosen folder.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};

use crate::error::{Context, Result};
use crate::hash::{Hashing, Sums};

pub(crate) const MAX_BYTES: u64 = 16 << 30;
const MAX_ENTRIES: u64 = 1_000_000;
/// An archive says how much memory it takes to unpack. `xz -9` asks for 65 MiB.
const MAX_XZ_KIB: u32 = 2 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Zip,
    Tar,
    TarGzip,
    TarBzip2,
    TarXz,
}

impl Format {
    pub(crate) const EXTENSIONS: [(&str, Format); 8] = [
        ("zip", Self::Zip),
        ("tar", Self::Tar),
        ("tar.gz", Self::TarGzip),
        ("tgz", Self::TarGzip),
        ("tar.bz2", Self::TarBzip2),
        ("tbz2", Self::TarBzip2),
        ("tar.xz", Self::TarXz),
        ("txz", Self::TarXz),
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::EXTENSIONS.iter().find(|(extension, _)| *extension == name).map(|&(_, format)| format)
    }

    pub(crate) fn of_path(path: &str) -> Option<Self> {
        let ends_with = |extension| path.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
        Self::EXTENSIONS.iter().find(|(extension, _)| ends_with(*extension)).map(|&(_, format)| format)
    }
}

/// Unpacks into a folder that does not exist yet.
pub(crate) fn unpack(archive: &Path, format: Format, into: &Path) -> Result<()> {
    unpack_with_sums(archive, format, into).map(drop)
}

/// The same, with the sum of each file as it was written.
pub(crate) fn unpack_with_sums(archive: &Path, format: Format, into: &Path) -> Result<Sums> {
    let unpack = || {
        let mut file = BufReader::new(File::open(archive)?);
        fs::create_dir(into)?;
        let mut tree =
            Tree { root: fs::canonicalize(into)?, bytes: MAX_BYTES, entries: 0, links: Vec::new(), sums: Sums::new() };
        match format {
            Format::Zip => tree.add_zip(file),
            Format::Tar => tree.add_tar(file),
            // A server that called the gzip its encoding has had it inflated already.
            Format::TarGzip if !file.fill_buf()?.starts_with(b"\x1f\x8b") => tree.add_tar(file),
            Format::TarGzip => tree.add_tar(flate2::bufread::MultiGzDecoder::new(file)),
            Format::TarBzip2 => tree.add_tar(bzip2::bufread::MultiBzDecoder::new(file)),
            Format::TarXz => tree.add_tar(lzma_rust2::XzReader::new_mem_limit(file, true, MAX_XZ_KIB)),
        }?;
        tree.add_links().map(|()| tree.sums)
    };
    unpack().context(|| "cannot unpack the archive".into())
}

/// A file that refuses to grow past a size.
struct Bounded {
    file: File,
    room: u64,
}

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let too_large = || io::Error::other(format!("it holds more than the limit of {} GiB", MAX_BYTES >> 30));
        self.room = self.room.checked_sub(bytes.len() as u64).ok_or_else(too_large)?;
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

struct Tree {
    root: PathBuf,
    bytes: u64,
    entries: u64,
    /// Made last, when every folder exists, so that no entry is written through a link.
    links: Vec<(PathBuf, PathBuf)>,
    sums: Sums,
}

impl Tree {
    /// A link in a zip file becomes a plain file, as in Terraform, whose package hashes depend on it.
    fn add_zip(&mut self, file: impl Read + Seek) -> io::Result<()> {
        let mut zip = zip::ZipArchive::new(file)?;
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index)?;
            let path = self.place(Path::new(&*String::from_utf8_lossy(entry.name_raw())))?;
            if entry.is_dir() {
                fs::create_dir_all(path)?;
            } else {
                let mode = entry.unix_mode().unwrap_or(0);
                self.add_file(&path, mode, &mut entry)?;
            }
        }
        Ok(())
    }

    fn add_tar(&mut self, file: impl Read) -> io::Result<()> {
        for entry in tar::Archive::new(file).entries()? {
            let mut entry = entry?;
            let kind = entry.header().entry_type();
            if kind.is_pax_global_extensions() {
                continue;
            }
            let path = self.place(&entry.path()?)?;
            let mode = entry.header().mode().unwrap_or(0);
            let link = entry.link_name()?.unwrap_or_default().into_owned();
            if kind.is_dir() {
                fs::create_dir_all(path)?;
            } else if kind.is_symlink() {
                self.links.push((path, link));
            } else if kind.is_hard_link() {
                let mut original = File::open(self.place(&link)?)?;
                self.add_file(&path, mode, &mut original)?;
            } else if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
                self.add_file(&path, mode, &mut entry)?;
            } else {
                return Err(io::Error::other(format!("{:?} is not a file, a folder or a link", entry.path()?)));
            }
        }
        Ok(())
    }

    /// Where an entry belongs, with the folders above it made.
    fn place(&mut self, name: &Path) -> io::Result<PathBuf> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(io::Error::other(format!("it has more than the limit of {MAX_ENTRIES} entries")));
        }
        let mut path = self.root.clone();
        for component in name.components() {
            match component {
                Component::Normal(part) => path.push(part),
                Component::CurDir | Component::RootDir => {}
                _ => return Err(io::Error::other(format!("the entry {name:?} lies outside the archive's folder"))),
            }
        }
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(path)
    }

    fn add_file(&mut self, path: &Path, mode: u32, content: &mut impl Read) -> io::Result<()> {
        let file = sys::disk::create_public(path, mode & 0o111 != 0)?;
        let mut output = io::BufWriter::with_capacity(1 << 18, Bounded { file, room: self.bytes });
        let mut content = Hashing::new(content);
        self.bytes = self.bytes.saturating_sub(io::copy(&mut content, &mut output)?);
        self.sums.insert(path.strip_prefix(&self.root).unwrap_or(path).to_owned(), content.sum());
        output.flush()
    }

    fn add_links(&self) -> io::Result<()> {
        for (path, target) in &self.links {
            sys::disk::link(target, path)?;
        }
        for (path, target) in &self.links {
            match fs::canonicalize(path) {
                Ok(resolved) if resolved.starts_with(&self.root) => {}
                Ok(_) => {
                    let name = path.strip_prefix(&self.root).unwrap_or(path);
                    return Err(io::Error::other(format!(
                        "the link {name:?} leads to {target:?}, not into the archive"
                    )));
                }
                // One that leads nowhere might come to lead outside, so it becomes an empty file, as in Terraform.
                Err(_) => fs::remove_file(path).and_then(|()| fs::write(path, ""))?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tar::EntryType::{Fifo, Link, Regular, Symlink};

    use super::*;

    /// Unpacks `(kind, name, content or link target)` entries into `out` in a new folder.
    fn unpack_tar(entries: &[(tar::EntryType, &str, &str)]) -> (tempfile::TempDir, Result<()>) {
        let folder = tempfile::tempdir().unwrap();
        let mut builder = tar::Builder::new(Vec::new());
        for &(kind, name, text) in entries {
            let mut header = tar::Header::new_old();
            let (content, target) = if kind == Regular { (text, "") } else { ("", text) };
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
            header.set_entry_type(kind);
            header.set_size(content.len() as u64);
            header.set_cksum();
            builder.append(&header, content.as_bytes()).unwrap();
        }
        fs::write(folder.path().join("archive"), builder.into_inner().unwrap()).unwrap();
        let result = unpack(&folder.path().join("archive"), Format::Tar, &folder.path().join("out"));
        (folder, result)
    }

    #[test]
    fn links_inside_the_archive_work() {
        let (folder, result) = unpack_tar(&[(Symlink, "a/soft", "../b"), (Regular, "./b", "text"), (Link, "c", "b")]);
        result.unwrap();
        assert_eq!(fs::read_to_string(folder.path().join("out/a/soft")).unwrap(), "text");
        assert_eq!(fs::read_to_string(folder.path().join("out/c")).unwrap(), "text");
    }

    #[test]
    fn nothing_leaves_the_folder() {
        let archives: [&[_]; 7] = [
            &[(Regular, "../escaped", "x")],
            &[(Regular, "a/../../escaped", "x")],
            &[(Symlink, "up", ".."), (Regular, "up/escaped", "x")],
            &[(Symlink, "up", ".."), (Symlink, "up/escaped", "out")],
            &[(Symlink, "here", "."), (Symlink, "up", "here/..")],
            &[(Link, "copy", "../archive")],
            &[(Fifo, "pipe", "")],
        ];
        for entries in archives {
            let (folder, result) = unpack_tar(entries);
            assert!(result.is_err(), "{entries:?}");
            assert_eq!(crate::files::names(folder.path()).unwrap(), ["archive", "out"], "{entries:?}");
        }
    }
}
