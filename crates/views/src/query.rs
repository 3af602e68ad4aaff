//! What a query finds: as lines, as events and as a file of generated blocks.
//!
//! Lists run side by side, so each gathers a batch of results before it prints. A short list then stands together, in
//! even columns, and a long one takes no more memory than a batch.

use std::sync::atomic::{AtomicBool, Ordering};

use addrs::AbsResourceInstance;
use cty::{Marks, Value};
use diag::secrets::{self, Voice};
use engine::{Found, Generated, QuerySink, Results};
use parking_lot::Mutex;

use crate::text::GENERATED_HEADING;
use crate::{EventStream, Json, Paint, Printer, Style};

const BATCH: usize = 1000;

#[derive(Default)]
pub struct QueryView {
    /// For people.
    text: Option<Printer>,
    /// For programs.
    events: Option<EventStream>,
    generated: Option<Printer>,
    has_generated: AtomicBool,
    /// The lists that found nothing.
    empty: Mutex<Vec<AbsResourceInstance>>,
}

struct List<'v> {
    view: &'v QueryView,
    address: AbsResourceInstance,
    name: String,
    /// The identity and the display name of each result in the batch.
    rows: Vec<(String, String)>,
    /// Of the widest identity so far.
    width: usize,
    blocks: String,
    count: usize,
}

impl QueryView {
    pub fn new(text: Option<Printer>, events: Option<EventStream>, generated: Option<Printer>) -> Self {
        generated.iter().for_each(|file| file.print(GENERATED_HEADING));
        Self { text, events, generated, ..Self::default() }
    }

    /// Names the lists that found nothing, and says whether any blocks were generated.
    pub fn finish(self, style: Style) -> bool {
        let mut empty = self.empty.into_inner();
        empty.sort();
        if let Some(text) = self.text.filter(|_| !empty.is_empty()) {
            let names: Vec<_> = empty.iter().map(ToString::to_string).collect();
            let warning = format!("Warning: list block(s) [{}] returned 0 results.", names.join(", "));
            text.print(&format!("{}\n", style.paint(Paint::BoldYellow, &style.wrap(&warning))));
        }
        self.has_generated.into_inner()
    }
}

impl QuerySink for QueryView {
    fn wants_config(&self) -> bool {
        self.generated.is_some()
    }

    fn begin<'s>(&'s self, address: &AbsResourceInstance, config: Option<&Value>) -> Box<dyn Results + 's> {
        let (name, (rows, blocks)) = (address.to_string(), Default::default());
        let list = List { view: self, address: address.clone(), name, rows, width: 0, blocks, count: 0 };
        list.emit("list_start", "Starting query...", |json| {
            let Some(config) = config else { return };
            json.key("input_config").value(&without_secrets(config));
            let paths = config.paths_with_mark(&Marks::SENSITIVE);
            json.array_if_any("sensitive_attribute_paths", paths, |json, path| json.string(&path.to_string()));
        });
        Box::new(list)
    }
}

impl List<'_> {
    fn emit(&self, kind: &str, news: &str, fields: impl FnOnce(&mut Json)) {
        let Some(events) = &self.view.events else { return };
        events.emit(kind, &format!("{}: {news}", self.name), |json| {
            json.key(kind).object(|json| {
                json.key("address").string(&self.name);
                json.key("resource_type").string(&self.address.resource.type_name);
                fields(json);
            });
        });
        events.printer.send();
    }

    fn flush(&mut self) {
        if let Some(text) = &self.view.text {
            let (name, width) = (diag::printable_line(&self.name), self.width);
            let lines = self.rows.drain(..).map(|(identity, shown)| format!("{name}   {identity:width$}   {shown}\n"));
            text.print(&lines.collect::<String>());
            text.send();
        }
        if let Some(file) = self.view.generated.as_ref().filter(|_| !self.blocks.is_empty()) {
            file.print(&std::mem::take(&mut self.blocks));
            self.view.has_generated.store(true, Ordering::Relaxed);
        }
    }
}

impl Results for List<'_> {
    fn add(&mut self, Found { display_name, identity, identity_version, object, generated }: &Found) {
        let display_name = secrets::hide(display_name, Voice::Own);
        self.emit("list_resource_found", "Result found", |json| {
            json.key("display_name").string(&display_name);
            json.key("identity").value(&without_secrets(identity));
            json.key("identity_version").literal(identity_version);
            object.iter().for_each(|object| json.key("resource_object").value(&without_secrets(object)));
            if let Some(Generated { resource, import }) = generated {
                json.key("config").string(&secrets::hide(resource, Voice::Own));
                json.key("import_config").string(&secrets::hide(import, Voice::Own));
            }
        });
        if self.view.text.is_some() {
            let parts: Vec<_> = identity.entries().map(|(name, value)| format!("{name}={}", plain(value))).collect();
            let identity = diag::printable_line(&secrets::hide(&parts.join(","), Voice::Own)).into_owned();
            self.width = self.width.max(identity.chars().count());
            self.rows.push((identity, diag::printable_line(&display_name).into_owned()));
        }
        self.blocks.extend(generated.iter().flat_map(|it| ["\n", &it.resource, "\n\n", &it.import, "\n"]));
        self.count += 1;
        if self.count.is_multiple_of(BATCH) {
            self.flush();
        }
    }

    fn complete(&mut self, total: usize) {
        self.emit("list_complete", "List complete", |json| json.key("total").literal(total));
        if total == 0 {
            self.view.empty.lock().push(self.address.clone());
        }
    }
}

/// What a list has found is shown even if it then fails.
impl Drop for List<'_> {
    fn drop(&mut self) {
        self.flush();
        if let Some(text) = self.view.text.as_ref().filter(|_| self.count > 0) {
            text.print("\n");
            text.send();
        }
    }
}

/// A part of an identity, without quotes.
fn plain(value: &Value) -> String {
    match value.view() {
        cty::View::Null => "<null>".into(),
        cty::View::String(text) => text.to_string(),
        cty::View::List(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(",")),
        _ => crate::format_value(value),
    }
}

/// Events go to logs, so they have null in place of a secret.
fn without_secrets(value: &Value) -> Value {
    match value.as_str() {
        _ if value.marks().has(&Marks::SECRET) => Value::null(value.ty().clone()),
        // A provider may hand back what it was given.
        Some(text) => Value::string(&*secrets::hide(text, Voice::Own)),
        None if value.is_container() => value.with_values(value.values().iter().map(without_secrets).collect()),
        None => value.clone(),
    }
}
