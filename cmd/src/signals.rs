//! Interrupts. While work is being watched, a signal asks it to stop in good order instead of ending the process.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Once};
use std::time::{Duration, Instant};
use std::{process, thread};

use engine::Stop;
use provider::PluginLauncher;
use sys::interrupt::{self, Interrupt};

use crate::command::FAILURE;
use crate::streams::{self, Stream};

/// A wrapper such as `timeout` passes on a signal that the terminal has delivered already. That is one request.
const ECHO: Duration = Duration::from_millis(250);
/// How long state may take to be saved after a second signal. The journal covers for it after that.
const LAST_CHANCE: Duration = Duration::from_secs(10);

static STOP: LazyLock<Stop> = LazyLock::new(Stop::default);
static ABORT: LazyLock<Stop> = LazyLock::new(Stop::default);
static WATCHES: AtomicUsize = AtomicUsize::new(0);

/// Hold one while there is a lock to release, a provider to stop or a terminal to restore.
#[must_use]
pub(crate) struct Watch(());

/// From now until the result is dropped, SIGINT, SIGTERM, SIGHUP and a failed write of output request [`stop`].
pub(crate) fn watch() -> Watch {
    static LISTENING: Once = Once::new();
    WATCHES.fetch_add(1, Ordering::SeqCst);
    LISTENING.call_once(|| {
        streams::on_failure(request_stop);
        let listener = interrupt::catch().and_then(|interrupts| thread::Builder::new().spawn(|| listen(interrupts)));
        if let Err(error) = listener {
            tracing::error!("signals cannot be handled: {error}");
        }
    });
    Watch(())
}

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHES.fetch_sub(1, Ordering::SeqCst);
    }
}

pub(crate) fn stop() -> Stop {
    STOP.clone()
}

/// The second signal requests this one, which is for work that goes on after the first.
pub(crate) fn abort() -> Stop {
    ABORT.clone()
}

pub(crate) fn interrupted() -> bool {
    STOP.is_requested()
}

fn listen(interrupts: impl Iterator<Item = Interrupt>) {
    let mut requests = 0;
    let mut latest: Option<Instant> = None;
    for interrupt in interrupts {
        if WATCHES.load(Ordering::SeqCst) == 0 {
            PluginLauncher::kill_all();
            interrupt.end_process();
        }
        if latest.is_some_and(|latest| interrupt.is_hangup() || latest.elapsed() < ECHO) {
            continue;
        }
        latest = Some(Instant::now());
        requests += 1;
        match requests {
            1 => {
                request_stop();
                announce("Interrupt received. Stopping the work under way and saving state; this may take a while.");
            }
            2 => {
                in_background(|| ABORT.request());
                // The calls in flight now fail, so the operation ends in the ordinary way: state saved, lock released.
                PluginLauncher::kill_all();
                announce("Interrupted again. Providers are killed, so changes in flight may be missing from state.");
                in_background(|| {
                    thread::sleep(LAST_CHANCE);
                    process::exit(FAILURE.into());
                });
            }
            _ => process::exit(FAILURE.into()),
        }
    }
}

fn request_stop() {
    in_background(|| STOP.request());
}

fn announce(message: &'static str) {
    in_background(move || Stream::stderr().line(format_args!("\n{message}\n")));
}

/// Neither a provider that hangs nor a full pipe may keep the next signal from being heard.
fn in_background(task: impl Fn() + Copy + Send + 'static) {
    if thread::Builder::new().spawn(task).is_err() {
        task();
    }
}
