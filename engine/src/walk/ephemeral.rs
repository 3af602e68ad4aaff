//! Opens, renews and closes ephemeral resources.

use std::io::{self, Write};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use addrs::AbsResourceInstance;
use cty::{Marks, Value};
use diag::{Diagnostic, Diagnostics};
use evalctx::EvalContext;
use parking_lot::Mutex;
use provider::builtin::TempFile;
use provider::{Lease, Provider, ProviderDiagnostics};
use rustc_hash::FxHashMap;
use sys::process::Descriptors;

use super::providers::locate;
use super::{ExpandedModule, Job, Walk, temp_file};
use crate::blueprint::{Resource, ResourceId, ResourceKind};
use crate::instance::Instance;
use crate::{EphemeralStep, Event, EventSink};

#[derive(Default)]
pub(super) struct Leases(Mutex<FxHashMap<ResourceId, Vec<Held>>>);

enum Held {
    Plain(Open),
    /// A thread renews it until the sender is dropped.
    Renewing(mpsc::Sender<()>, JoinHandle<Open>),
}

struct Open {
    address: AbsResourceInstance,
    provider: Arc<dyn Provider>,
    events: Arc<dyn EventSink>,
    lease: Lease,
    reported: ProviderDiagnostics,
}

impl Open {
    fn step(&mut self, step: EphemeralStep, call: impl FnOnce(&mut Self)) {
        self.events.emit(&self.address, None, Event::EphemeralStart { step });
        let before = self.reported.len();
        call(self);
        let event = match self.reported[before..].iter().any(|reported| reported.diagnostic.is_error()) {
            true => Event::EphemeralErrored { step },
            false => Event::EphemeralComplete { step },
        };
        self.events.emit(&self.address, None, event);
    }

    /// The thread is handed the lease once it runs, so that without a thread the lease can still be closed.
    fn renewing(self, diags: &mut Diagnostics) -> Held {
        let start = || {
            let ((hand_over, handed), (sender, closing)) = (mpsc::channel::<Self>(), mpsc::channel());
            let renew = move || handed.recv().expect("it is sent at once").renew_until(&closing);
            thread::Builder::new().spawn(renew).map(|thread| (hand_over, Held::Renewing(sender, thread)))
        };
        match sys::process::patiently(start, || false) {
            Ok((hand_over, held)) => {
                _ = hand_over.send(self);
                held
            }
            Err(error) => {
                let detail = format!("No thread can be started for it: {error}. Raise the limit on processes.");
                diags.push(Diagnostic::error("Cannot renew ephemeral resource").detail(detail).address(&self.address));
                Held::Plain(self)
            }
        }
    }

    fn renew_until(mut self, closing: &mpsc::Receiver<()>) -> Self {
        while let Some(due) = self.lease.renew_at.take() {
            let wait = due.duration_since(SystemTime::now()).unwrap_or_default();
            if closing.recv_timeout(wait) != Err(mpsc::RecvTimeoutError::Timeout) {
                break;
            }
            self.step(EphemeralStep::Renew, |open| {
                let renewed = open.provider.renew_ephemeral(
                    &open.address.resource.type_name,
                    &open.lease.private,
                    &mut open.reported,
                );
                open.lease = renewed.unwrap_or_else(|| open.lease.clone());
            });
        }
        self
    }
}

impl Walk<'_> {
    /// `must_wait` says whether, in a module instance, it has to wait for changes that are still to be made.
    pub(crate) fn open_ephemeral<'w>(
        &'w self,
        resource: &'w Resource<'w>,
        members: &'w [ExpandedModule],
        must_wait: &dyn Fn(&EvalContext) -> bool,
        jobs: &mut Vec<Job<'w>>,
        diags: &mut Diagnostics,
    ) {
        for place in self.expand_resource_in(resource, members, diags) {
            let must_wait = must_wait(place.0);
            jobs.extend(place.1.expansion().positions().map(|position| -> Job<'w> {
                Box::new(move |diags| {
                    let instance = Instance::declared(self, resource, place, position);
                    instance.attribute(diags, |diags| instance.open(must_wait, diags))
                })
            }));
        }
    }

    /// Closes what is still open, in the order that a walk would.
    pub(crate) fn close_all(&self, diags: &mut Diagnostics) {
        let opened = self.blueprint.closers().into_iter().filter_map(|(node, _)| self.blueprint.resource_of(node));
        diags.extend(opened.flat_map(|resource| self.close_ephemeral(resource)));
    }

    pub(super) fn close_ephemeral(&self, resource: &Resource<'_>) -> Diagnostics {
        let held = self.leases.0.lock().remove(&resource.id).unwrap_or_default();
        let mut diags = Diagnostics::new();
        for held in held {
            let mut open = match held {
                Held::Plain(open) => open,
                Held::Renewing(closing, thread) => {
                    drop(closing);
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                }
            };
            open.step(EphemeralStep::Close, |open| {
                open.provider.close_ephemeral(resource.type_name(), &open.lease.private, &mut open.reported);
            });
            diags.extend(locate(open.reported, resource.body.as_ref(), None).map(|it| it.address(&open.address)));
        }
        diags
    }
}

impl Instance<'_> {
    pub(crate) fn open(&self, must_wait: bool, diags: &mut Diagnostics) -> Option<()> {
        self.walk.checks.expect(self.resource, &self.address);
        if self.walk.functions.dialect.reports_ephemeral_actions() {
            self.walk.opened.lock().insert(self.address.clone(), self.provider_address().provider.clone());
        }
        self.check_preconditions(diags)?;
        let config = self.evaluate(diags)?;
        if must_wait || !config.is_wholly_known() {
            self.emit(Event::EphemeralDeferred);
            let provenance = config.deep_marks().without(&Marks::SENSITIVE);
            self.publish(&self.unread(&config).with_marks(&(provenance | Marks::EPHEMERAL)));
            return Some(());
        }
        let value = self.obtain(&config, diags)?;
        let value = match self.resource.kind {
            ResourceKind::TempFile => temp_file::marked(&value, &config),
            _ => {
                // The rest of the result repeats the arguments, which are no more secret than they were.
                let obtained = value.entries().filter(|(name, part)| !config.member(name).eq_ignoring_marks(part));
                obtained.for_each(|(_, part)| lang::remember_secrets(&part.clone().with_marks(&Marks::EPHEMERAL)));
                value.with_marks(&Marks::EPHEMERAL)
            }
        };
        self.publish(&value);
        self.check_postconditions(&value, diags)
    }

    fn obtain(&self, config: &Value, diags: &mut Diagnostics) -> Option<Value> {
        self.validate(config, diags)?;
        let step = EphemeralStep::Open;
        self.emit(Event::EphemeralStart { step });
        let value = match self.resource.kind {
            ResourceKind::EphemeralData => self.ask_data_source(config, diags).map(|object| object.value),
            ResourceKind::TempFile => self.write_temp_file(config, diags),
            _ => self.take_lease(config, diags),
        };
        self.emit(if value.is_some() { Event::EphemeralComplete { step } } else { Event::EphemeralErrored { step } });
        value
    }

    fn take_lease(&self, config: &Value, diags: &mut Diagnostics) -> Option<Value> {
        let provider = diags.report(self.provider())?;
        let opened =
            self.call(diags, |provider, type_name, reported| provider.open_ephemeral(type_name, config, reported))?;
        let (address, events) = (self.address.clone(), self.walk.host.events.clone());
        let open = Open { address, provider, events, lease: opened.lease, reported: ProviderDiagnostics::new() };
        let held = if open.lease.renew_at.is_some() { open.renewing(diags) } else { Held::Plain(open) };
        self.walk.leases.0.lock().entry(self.resource.id).or_default().push(held);
        self.accept_result(&opened.value, config, diags)
    }

    fn write_temp_file(&self, config: &Value, diags: &mut Diagnostics) -> Option<Value> {
        let file = self.call(diags, |_, _, reported| reported.report(TempFile::from_config(config)))?;
        let block = self.resource.config.map(|config| &config.span);
        let path = diags.report(self.walk.temp.place_for_file(&file.name).map_err(|error| error.at(block)))?;
        temp_file::remember_content(&file.content, config);
        diags.report(write_new(&path, &file).map_err(|error| {
            Diagnostic::error("Failed to write temporary file").detail(format!("{path}: {error}.")).at(block)
        }))?;
        self.accept_result(&file.value(&config.unmarked_deep(), &path), config, diags)
    }
}

fn write_new(path: &str, file: &TempFile) -> io::Result<()> {
    let _descriptor = Descriptors::passing(1);
    let mut handle = sys::disk::private_file().create_new(true).open(path)?;
    handle.write_all(&file.content)?;
    sys::disk::set_mode(&handle, file.mode)
}
