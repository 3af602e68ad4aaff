//! Ending an operation early.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use provider::{Provider, ProvisionerPlugin};
use provision::Cancellation;

/// A handle that any thread may use. Once it is requested, it stays so.
#[derive(Clone, Default)]
pub struct Stop(Arc<Shared>);

#[derive(Default)]
struct Shared {
    requested: AtomicBool,
    providers: Mutex<Vec<Weak<dyn Provider>>>,
    provisioners: Cancellation,
    provisioner_plugins: Mutex<Vec<Weak<ProvisionerPlugin>>>,
}

impl Stop {
    /// Starts nothing more, and asks providers and provisioners to end what they are doing. The operation then
    /// returns in the ordinary way, with an error and with all that was finished.
    pub fn request(&self) {
        self.0.requested.store(true, Ordering::SeqCst);
        self.0.provisioners.cancel();
        self.0.provisioner_plugins.lock().iter().filter_map(Weak::upgrade).for_each(|plugin| plugin.stop());
        self.0.providers.lock().iter().filter_map(Weak::upgrade).for_each(|provider| provider.stop());
    }

    pub fn is_requested(&self) -> bool {
        self.0.requested.load(Ordering::SeqCst)
    }

    pub(crate) fn watch(&self, provider: &Arc<dyn Provider>) {
        self.0.providers.lock().push(Arc::downgrade(provider));
    }

    pub(crate) fn watch_provisioner(&self, plugin: &Arc<ProvisionerPlugin>) {
        let (mut watched, plugin) = (self.0.provisioner_plugins.lock(), Arc::downgrade(plugin));
        if !watched.iter().any(|other| other.ptr_eq(&plugin)) {
            watched.push(plugin);
        }
    }

    pub(crate) fn provisioners(&self) -> &Cancellation {
        &self.0.provisioners
    }
}
