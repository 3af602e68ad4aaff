//! An output stream that threads share, and that remembers a failure instead of raising it.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use parking_lot::Mutex;

/// A buffered stream. Clones write to the same one, and each write lands whole.
///
/// A reader that goes away must not stop an apply half way, so writing always succeeds: after the first failure the
/// rest is discarded, and [`Printer::finish`] reports it.
#[derive(Clone)]
pub struct Printer(Arc<Mutex<Stream>>);

struct Stream {
    writer: BufWriter<Box<dyn Write + Send>>,
    failure: Option<io::Error>,
}

impl Printer {
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        let writer = BufWriter::with_capacity(1 << 16, Box::new(writer) as Box<dyn Write + Send>);
        Self(Arc::new(Mutex::new(Stream { writer, failure: None })))
    }

    /// Adds the text to the buffer.
    pub fn print(&self, text: &str) {
        self.attempt(|writer| writer.write_all(text.as_bytes()));
    }

    /// Sends what is buffered.
    pub fn send(&self) {
        self.attempt(Write::flush);
    }

    /// Sends what is buffered, and returns the first failure that the stream has had.
    pub fn finish(&self) -> io::Result<()> {
        self.send();
        self.0.lock().failure.as_ref().map_or(Ok(()), |error| Err(io::Error::new(error.kind(), error.to_string())))
    }

    fn attempt(&self, operation: impl FnOnce(&mut BufWriter<Box<dyn Write + Send>>) -> io::Result<()>) {
        let mut stream = self.0.lock();
        if stream.failure.is_none() {
            stream.failure = operation(&mut stream.writer).err();
        }
    }
}

impl Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|writer| writer.write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.send();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_is_reported_at_the_end() {
        let printer = Printer::new(io::Cursor::new([0; 4]));
        printer.print("four");
        assert!(printer.finish().is_ok());
        printer.print("more");
        printer.send();
        printer.print("and more");
        assert_eq!(printer.finish().unwrap_err().kind(), io::ErrorKind::WriteZero);
    }
}
