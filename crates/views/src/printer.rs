//! A buffer of output that threads share.

use std::sync::Arc;

use parking_lot::Mutex;

/// How much text gathers before it is sent unasked.
const CAPACITY: usize = 1 << 16;

/// Clones add to the same buffer, and each piece of text is sent whole.
///
/// Printing cannot fail, because a reader that goes away must not stop an apply half way. It is for the destination to
/// remember a failure, and to report it when the work is done.
#[derive(Clone)]
pub struct Printer(Arc<Shared>);

struct Shared {
    buffer: Mutex<String>,
    destination: Box<dyn Fn(&str) + Send + Sync>,
}

impl Printer {
    pub fn new(destination: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared { buffer: Mutex::default(), destination: Box::new(destination) }))
    }

    /// Adds the text to the buffer.
    pub fn print(&self, text: &str) {
        self.add(text, CAPACITY);
    }

    /// Sends what is buffered.
    pub fn send(&self) {
        self.add("", 0);
    }

    fn add(&self, text: &str, room: usize) {
        let mut buffer = self.0.buffer.lock();
        buffer.push_str(text);
        if buffer.len() > room {
            (self.0.destination)(&buffer);
            buffer.clear();
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        (self.destination)(self.buffer.get_mut());
    }
}
