//! What is shown while the engine works.
//!
//! A line is sent at once, since what it announces may ask something at the terminal. Lines that come faster than
//! anyone reads gather in the printer's buffer. A timer, started by the first event, sends those on many times a second
//! and reports the steps that are taking long.

mod json;
mod live;
mod step;
mod text;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use addrs::{AbsResourceInstance, DeposedKey, ResourceMode};
use engine::{ActionProgress, Activity, Event, EventSink, Report, Timings, Unfinished};
use parking_lot::{Condvar, Mutex};
use plan::Invocation;
use rustc_hash::FxHashMap;

use crate::{Counts, EventStream, Printer, Style};
pub use live::LiveLine;
use live::Tally;
use step::{Label, Moment, Step};

const SEND_EVERY: Duration = Duration::from_millis(25);
/// How many events in each such period are sent at once.
const PROMPT_EVENTS: usize = 32;
const REMIND_EVERY: Duration = Duration::from_secs(10);
/// An apply that takes longer says where its time went, unasked.
const LONG_APPLY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct ProgressOptions {
    /// For people.
    pub text: Option<(Printer, Style)>,
    /// For programs.
    pub events: Option<EventStream>,
    pub live_line: Option<LiveLine>,
    /// The text leaves out the reads of a plan.
    pub plans_quietly: bool,
    /// Every plan and apply is timed.
    pub timings: bool,
}

/// Shows the engine's events, and counts the changes that it makes.
pub struct Progress {
    shared: Arc<Shared>,
    timer: OnceLock<Option<JoinHandle<()>>>,
}

enum Form {
    Text(Printer, Style),
    Json(EventStream),
}

struct Shared {
    forms: Vec<Form>,
    live_line: Option<LiveLine>,
    plans_quietly: bool,
    times_all: bool,
    is_quiet: AtomicBool,
    ledger: Mutex<Ledger>,
    finished: Condvar,
    recent_events: AtomicUsize,
}

#[derive(Default)]
struct Ledger {
    running: FxHashMap<(AbsResourceInstance, Option<DeposedKey>), Running>,
    counts: Counts,
    /// Only for the live line, and during a walk.
    tally: Option<Tally>,
    timings: Vec<Timings>,
    unfinished: Unfinished,
    finished: bool,
}

struct Running {
    step: Step,
    label: Option<Label>,
    started: Instant,
    next_reminder: Duration,
}

impl Progress {
    pub fn new(ProgressOptions { text, events, live_line, plans_quietly, timings }: ProgressOptions) -> Self {
        let forms = text.map(|(printer, style)| Form::Text(printer, style)).into_iter().chain(events.map(Form::Json));
        Self {
            shared: Arc::new(Shared {
                forms: forms.collect(),
                live_line,
                plans_quietly,
                times_all: timings,
                is_quiet: false.into(),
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
        let mut ledger = self.shared.ledger.lock();
        ledger.tally = None;
        self.shared.show_tally(&ledger);
        ledger.counts
    }

    /// Those of the walks that have ended since the last call.
    pub fn take_timings(&self) -> Vec<Timings> {
        std::mem::take(&mut self.shared.ledger.lock().timings)
    }

    /// The steps of an apply that has failed or was stopped.
    pub fn take_unfinished(&self) -> Unfinished {
        std::mem::take(&mut self.shared.ledger.lock().unfinished)
    }

    /// `None` if no thread could be started.
    fn timer(&self) -> &Option<JoinHandle<()>> {
        self.timer.get_or_init(|| {
            let shared = self.shared.clone();
            thread::Builder::new().name("progress".into()).spawn(move || shared.keep_time()).ok()
        })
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
        if self.timer().is_none() || self.shared.recent_events.fetch_add(1, Ordering::Relaxed) < PROMPT_EVENTS {
            self.shared.send();
        }
    }

    fn emit_action(&self, invocation: &Invocation, progress: ActionProgress<'_>) {
        if let ActionProgress::Complete = progress {
            self.shared.ledger.lock().counts.invoked += 1;
        }
        let news = text::action_news(invocation, progress);
        for form in self.shared.heard() {
            match form {
                Form::Text(printer, style) => printer.print(&text::action(&news, progress, *style)),
                Form::Json(stream) => stream.action_progress(invocation, progress, &news),
            }
        }
        self.shared.send();
    }

    fn report(&self, report: Report) {
        let shared = &self.shared;
        match report {
            Report::Begun(activity, expected) => {
                shared.is_quiet.store(shared.plans_quietly && activity == Activity::Planning, Ordering::Relaxed);
                if shared.live_line.is_some() && self.timer().is_some() {
                    shared.ledger.lock().tally = Some(Tally::new(activity, expected));
                }
            }
            Report::Started | Report::Ended if shared.live_line.is_none() => {}
            Report::Started => shared.ledger.lock().tally.iter_mut().for_each(Tally::start),
            Report::Ended => shared.ledger.lock().tally.iter_mut().for_each(Tally::end),
            Report::Timed(timings) => shared.ledger.lock().timings.push(timings),
            Report::Unfinished(steps) => shared.ledger.lock().unfinished = steps,
        }
    }

    fn wants_timings(&self, activity: Activity, elapsed: Duration) -> bool {
        self.shared.times_all || (activity == Activity::Applying && elapsed > LONG_APPLY)
    }
}

impl Shared {
    fn heard(&self) -> impl Iterator<Item = &Form> {
        self.forms.iter().filter(|form| matches!(form, Form::Json(_)) || !self.is_quiet.load(Ordering::Relaxed))
    }

    /// It takes the ledger, so that no line is drawn after the last is taken away.
    fn show_tally(&self, ledger: &Ledger) {
        if let Some(show) = &self.live_line {
            show(&ledger.tally.as_ref().and_then(Tally::line).unwrap_or_default());
        }
    }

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
                for form in self.heard() {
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
            if self.live_line.is_some() {
                self.show_tally(&self.ledger.lock());
            }
        }
    }

    fn send(&self) {
        for form in &self.forms {
            let (Form::Text(printer, _) | Form::Json(EventStream { printer, .. })) = form;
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
        for form in self.heard() {
            match form {
                Form::Text(printer, style) => printer.print(&text::step(address, deposed, step, moment, label, *style)),
                Form::Json(stream) => json::step(stream, address, step, moment, label),
            }
        }
    }
}
