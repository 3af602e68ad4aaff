//! Copying to the host with the protocol that `scp -t` speaks, as Terraform does.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use russh::client::Msg;
use russh::{Channel, ChannelMsg};

use super::session::{Session, broken, refused_command};
use crate::Failure;

/// As in Terraform, local modes are not carried over.
pub(crate) const FILE_MODE: u32 = 0o644;
const DIRECTORY_MODE: u32 = 0o755;
const CHUNK_BYTES: u64 = 256 << 10;
const MAX_COMPLAINT_BYTES: usize = 4 << 10;

pub(crate) enum Upload<'a> {
    Bytes {
        name: &'a str,
        content: &'a [u8],
        mode: u32,
    },
    /// A file or a directory. It keeps its name if the destination is a directory that exists.
    Path(PathBuf),
    /// What a directory holds.
    Contents(PathBuf),
}

impl Session<'_> {
    pub(crate) async fn upload(&self, upload: &Upload<'_>, destination: &str) -> Result<(), Failure> {
        // Quoting keeps the shell from expanding `~`, but relative paths start from the home directory anyway.
        let relative = destination.strip_prefix("~/").map(|rest| format!("./{rest}"));
        let word = self.connection.quote(relative.as_deref().unwrap_or(destination))?;
        let flags = match upload {
            Upload::Bytes { .. } => "-t",
            Upload::Path(_) => "-rt",
            // Without -d, a missing directory would be made a file, and each entry would overwrite it.
            Upload::Contents(_) => "-drt",
        };
        let channel = self.channel().await?;
        channel.exec(true, format!("scp {flags} {word}")).await.map_err(broken)?;
        let mut sink = Sink { channel, unread: VecDeque::new(), errors: Vec::new() };
        sink.acknowledgement().await?;
        match upload {
            Upload::Bytes { name, content, mode } => {
                sink.file(Path::new(name), *mode, content.len() as u64, *content).await?;
            }
            Upload::Path(path) => sink.path(path).await?,
            Upload::Contents(path) => sink.contents(path).await?,
        }
        sink.channel.eof().await.map_err(broken)?;
        // A script can only be run once scp has let go of it.
        while sink.channel.wait().await.is_some() {}
        Ok(())
    }
}

struct Sink {
    channel: Channel<Msg>,
    unread: VecDeque<u8>,
    errors: Vec<u8>,
}

impl Sink {
    async fn path(&mut self, path: &Path) -> Result<(), Failure> {
        let unreadable = |error| Failure::unreadable(path, &error);
        let metadata = path.metadata().map_err(unreadable)?;
        if metadata.is_file() {
            return self.file(path, FILE_MODE, metadata.len(), File::open(path).map_err(unreadable)?).await;
        }
        if !metadata.is_dir() {
            return Err(unreadable(std::io::Error::other("it is neither a regular file nor a directory")));
        }
        self.header('D', DIRECTORY_MODE, 0, path).await?;
        // The system's limits on the links in a path, and on its length, bound this recursion.
        Box::pin(self.contents(path)).await?;
        self.send(b"E\n").await?;
        self.acknowledgement().await
    }

    async fn contents(&mut self, directory: &Path) -> Result<(), Failure> {
        let entries = fs::read_dir(directory).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = entries.map_err(|error| Failure::unreadable(directory, &error))?;
        entries.sort();
        for entry in entries {
            self.path(&entry).await?;
        }
        Ok(())
    }

    async fn file(&mut self, path: &Path, mode: u32, size: u64, mut content: impl Read) -> Result<(), Failure> {
        self.header('C', mode, size, path).await?;
        let mut left = size;
        while left > 0 {
            let length = left.min(CHUNK_BYTES);
            let mut chunk = vec![0; length as usize];
            content.read_exact(&mut chunk).map_err(|error| Failure::unreadable(path, &error))?;
            self.send(&chunk).await?;
            left -= length;
        }
        self.send(&[0]).await?;
        self.acknowledgement().await
    }

    async fn header(&mut self, kind: char, mode: u32, size: u64, path: &Path) -> Result<(), Failure> {
        let name = path.file_name().map(OsStr::as_encoded_bytes).unwrap_or_default();
        if name.contains(&b'\n') {
            return Err(
                Failure::new("scp cannot copy a file with a line break in its name.").with(format!("Rename {path:?}."))
            );
        }
        self.send(&[format!("{kind}{mode:04o} {size} ").as_bytes(), name, b"\n"].concat()).await?;
        self.acknowledgement().await
    }

    async fn send(&self, bytes: &[u8]) -> Result<(), Failure> {
        self.channel.data(bytes).await.map_err(broken)
    }

    /// A zero byte means yes; anything else starts a line that says why not.
    async fn acknowledgement(&mut self) -> Result<(), Failure> {
        let mut complaint = Vec::new();
        while complaint.len() < MAX_COMPLAINT_BYTES {
            match self.next_byte().await? {
                Some(0) if complaint.is_empty() => return Ok(()),
                Some(b'\n') | None => break,
                Some(byte) => complaint.push(byte),
            }
        }
        let said = String::from_utf8_lossy(if complaint.is_empty() { &self.errors } else { &complaint });
        let cause = match complaint.first() {
            Some(1 | 2) => "The upload failed. Check that the destination's directory exists and may be written.",
            Some(_) => "The upload failed, because the user's shell prints something when it starts.",
            None => "The upload failed, because scp on the host ended. Check that it is installed.",
        };
        Err(Failure::new(cause).with(format!("The host said: {}", said.trim_matches(char::is_control))))
    }

    async fn next_byte(&mut self) -> Result<Option<u8>, Failure> {
        while self.unread.is_empty() {
            match self.channel.wait().await {
                Some(ChannelMsg::Data { data }) => self.unread.extend(&data[..]),
                Some(ChannelMsg::ExtendedData { data, .. }) if self.errors.len() < MAX_COMPLAINT_BYTES => {
                    self.errors.extend(&data[..]);
                }
                Some(ChannelMsg::Failure) => return Err(refused_command()),
                Some(_) => {}
                None => break,
            }
        }
        Ok(self.unread.pop_front())
    }
}
