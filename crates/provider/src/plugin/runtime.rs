//! The one thread that talks to plugins. It starts when first needed and never ends, so it also spawns them: a plugin
//! is killed by the kernel when the thread that spawned it goes.

use std::future::{Future, pending};
use std::io;
use std::sync::{OnceLock, mpsc};

use tokio::runtime::{Builder, Handle};

#[derive(Clone, Copy)]
pub(super) struct Runtime(&'static Handle);

impl Runtime {
    pub(super) fn get() -> Result<Self, String> {
        static HANDLE: OnceLock<io::Result<Handle>> = OnceLock::new();
        let handle = HANDLE.get_or_init(|| {
            let runtime = Builder::new_current_thread().enable_all().build()?;
            let handle = runtime.handle().clone();
            std::thread::Builder::new().name("plugins".into()).spawn(move || runtime.block_on(pending::<()>()))?;
            Ok(handle)
        });
        handle.as_ref().map(Self).map_err(|error| format!("no thread could be started for plugins: {error}"))
    }

    pub(super) fn spawn(self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.spawn(task);
    }

    /// Begins a task whose result is waited for later. The whole task runs over there, so the caller wakes only once.
    pub(super) fn begin<T: Send + 'static>(self, task: impl Future<Output = T> + Send + 'static) -> Pending<T> {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.spawn(async move {
            let _ = sender.send(task.await);
        });
        Pending(receiver)
    }
}

pub(super) struct Pending<T>(mpsc::Receiver<T>);

impl<T> Pending<T> {
    pub(super) fn wait(self) -> T {
        self.0.recv().expect("tasks are never cancelled, since the runtime never ends")
    }
}
