//! Works on several providers side by side, and reports on them one after another, as if it did not.

use std::sync::mpsc;
use std::thread;

use parking_lot::Mutex;

/// More would only share the same network and disk.
const AT_ONCE: usize = 8;

/// Does `work` for each item, and returns the results in order. What it tells is passed to `hear` on this thread: at
/// once for the first item that is unfinished, and for the others when their turn comes.
pub(super) fn each<I: Sync, M: Send, T: Send>(
    items: &[I],
    work: impl Fn(&I, &dyn Fn(M)) -> T + Sync,
    hear: impl Fn(&I, M),
) -> Vec<T> {
    let (senders, receivers): (Vec<_>, Vec<_>) = items.iter().map(|_| mpsc::channel()).unzip();
    let results: Vec<_> = items.iter().map(|_| Mutex::new(None)).collect();
    let pending = Mutex::new(items.iter().zip(senders).zip(&results));
    let next = || pending.lock().next();
    let serve = || {
        while let Some(((item, sender), result)) = next() {
            *result.lock() = Some(work(item, &|message| _ = sender.send(message)));
        }
    };
    thread::scope(|scope| {
        let started =
            (0..items.len().min(AT_ONCE)).filter(|_| thread::Builder::new().spawn_scoped(scope, serve).is_ok());
        if started.count() == 0 {
            serve();
        }
        for (item, messages) in items.iter().zip(receivers) {
            messages.into_iter().for_each(|message| hear(item, message));
        }
    });
    drop(pending);
    results.into_iter().filter_map(Mutex::into_inner).collect()
}
