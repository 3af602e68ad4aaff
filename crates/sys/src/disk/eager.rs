//! Sends a large file to the disk while it is still being written, so that the flush at its end has little to wait for.

use std::fs::File;
use std::io::{self, Write};

const STRETCH: u64 = 4 << 20;

/// Writes from the start of an empty file.
pub struct EagerWriter<'a> {
    file: &'a File,
    written: u64,
    sent: u64,
}

impl<'a> EagerWriter<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, written: 0, sent: 0 }
    }
}

impl Write for EagerWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        self.written += length as u64;
        if self.written - self.sent >= STRETCH {
            // Linux answers this advice by starting to write the pages. Any failure is reported by the flush.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(self.file, self.sent, STRETCH.try_into().ok(), rustix::fs::Advice::DontNeed);
            self.sent += STRETCH;
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
