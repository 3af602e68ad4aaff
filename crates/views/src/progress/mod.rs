//! What is shown while the engine works.
//!
//! A line is sent at once, since what it announces may ask something at the terminal. Lines that come faster than
//! anyone reads gather in the printer's buffer. A timer, started by the first event, sends those on many times a second
//! and reports the steps that are taking long.

mod json;
mod step;
mod text;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use addrs::{AbsResourceInstance, DeposedKey, ResourceMode};
use engine::{Event, EventSink};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use crate::{Counts, EventStream, Printer, Style};
use step::{Label, Moment, Step};

const SEND_EVERY: Duration = Duration::from_millis(25);
/// How many events in each such period are sent at once.
const PROMPT_EVENTS: usize = 32;
const REMIND_EVERY: Duration = Duration::from_secs(10);

/// Shows the engine's events, and counts the changes that it makes.
pub struct Progress {
    shared: Arc<Shared>,
    /// `None` if no thread could be started.
    timer: OnceLock<Option<JoinHandle<()>>>,
}

enum Form {
    Text(Printer, Style),
    Json(EventStream),
}

struct Shared {
    forms: Vec<Form>,
    ledger: Mutex<Ledger>,
    finished: Condvar,
    recent_events: AtomicUsize,
}

#[derive(Default)]
struct Ledger {
    running: FxHashMap<(AbsResourceInstance, Option<DeposedKey>), Running>,
    counts: Counts,
    finished: bool,
}

struct Running {
    step: Step,
    label: Option<Label>,
    started: Instant,
    next_reminder: Duration,
}

impl Progress {
    /// Shows them as text, as a stream for programs, or both.
    pub fn new(text: Option<(Printer, Style)>, events: Option<EventStream>) -> Self {
        let forms = text.map(|(printer, style)| Form::Text(printer, style)).into_iter().chain(events.map(Form::Json));
        Self {
            shared: Arc::new(Shared {
                forms: forms.collect(),
                ledger: Mutex::default(),
                finished: Condvar::new(),
                recent_events: 0.into(),
            }),
            timer: OnceLock::new(),
        }
    }

    /// Sends the last lines of an operation, and returns the changes that have been completed so far.
    pub fn finish(&self) -> Counts {
        self.shared.send();
        self.shared.ledger.lock().counts
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.shared.ledger.lock().finished = true;
        self.shared.finished.notify_one();
        if let Some(Some(timer)) = self.timer.take() {
            // The timer only prints, and a panic in it has been reported already.
            let _ = timer.join();
        }
        self.shared.send();
    }
}

impl EventSink for Progress {
    fn emit(&self, address: &AbsResourceInstance, deposed: Option<&DeposedKey>, event: Event<'_>) {
        // A command is the likeliest to ask, so its announcement does not wait behind a flood.
        if matches!(event, Event::ProvisionStart { .. }) {
            self.shared.recent_events.store(0, Ordering::Relaxed);
        }
        self.shared.handle(address, deposed, event);
        let timer = self.timer.get_or_init(|| {
            let shared = self.shared.clone();
            thread::Builder::new().name("progress".into()).spawn(move || shared.keep_time()).ok()
        });
        if timer.is_none() || self.shared.recent_events.fetch_add(1, Ordering::Relaxed) < PROMPT_EVENTS {
            self.shared.send();
        }
    }
}

impl Shared {
    fn handle(&self, address: &AbsResourceInstance, deposed: Option<&DeposedKey>, event: Event<'_>) {
        let key = || (address.clone(), deposed.cloned());
        let start = |step, label: Option<Label>| {
            self.step(address, deposed, step, Moment::Start, label.as_ref());
            self.ledger
                .lock()
                .running
                .insert(key(), Running { step, label, started: Instant::now(), next_reminder: REMIND_EVERY });
        };
        let end = |step, moment: fn(Duration) -> Moment, label: Option<Label>| {
            let running = self.ledger.lock().running.remove(&key());
            let elapsed = running.map(|running| running.started.elapsed()).unwrap_or_default();
            self.step(address, deposed, step, moment(elapsed), label.as_ref());
        };
        match event {
            Event::ApplyStart { action, value } => start(Step::Apply(action), Label::of(value)),
            Event::ApplyComplete { action, value } => {
                if address.resource.mode == ResourceMode::Managed {
                    self.ledger.lock().counts.add(action);
                }
                end(Step::Apply(action), Moment::Complete, Label::of(value).filter(|_| action != plan::Action::Delete));
            }
            Event::ApplyErrored { action } => end(Step::Apply(action), Moment::Errored, None),
            Event::EphemeralStart { step } => start(Step::Ephemeral(step), None),
            Event::EphemeralComplete { step } => end(Step::Ephemeral(step), Moment::Complete, None),
            Event::EphemeralErrored { step } => end(Step::Ephemeral(step), Moment::Errored, None),
            _ => {
                if matches!(event, Event::Imported { .. }) {
                    self.ledger.lock().counts.imported += 1;
                }
                for form in &self.forms {
                    match form {
                        Form::Text(printer, style) => printer.print(&text::event(address, deposed, event, *style)),
                        Form::Json(stream) => json::event(stream, address, event),
                    }
                }
            }
        }
    }

    fn keep_time(&self) {
        loop {
            let mut ledger = self.ledger.lock();
            self.finished.wait_while_for(&mut ledger, |ledger| !ledger.finished, SEND_EVERY);
            if ledger.finished {
                return;
            }
            // Under the lock, so that no reminder follows the end of its step.
            for ((address, deposed), running) in &mut ledger.running {
                let elapsed = running.started.elapsed();
                if elapsed >= running.next_reminder {
                    running.next_reminder = Duration::from_secs(elapsed.as_secs()) + REMIND_EVERY;
                    self.step(address, deposed.as_ref(), running.step, Moment::Still(elapsed), running.label.as_ref());
                }
            }
            drop(ledger);
            self.recent_events.store(0, Ordering::Relaxed);
            self.send();
        }
    }

    fn send(&self) {
        for form in &self.forms {
            let (Form::Text(printer, _) | Form::Json(EventStream { printer })) = form;
            printer.send();
        }
    }

    fn step(
        &self,
        address: &AbsResourceInstance,
        deposed: Option<&DeposedKey>,
        step: Step,
        moment: Moment,
        label: Option<&Label>,
    ) {
        for form in &self.forms {
            match form {
                Form::Text(printer, style) => printer.print(&text::step(address, deposed, step, moment, label, *style)),
                Form::Json(stream) => json::step(stream, address, step, moment, label),
            }
        }
    }
}
