//! `TF_LOG` and its relatives, through `tracing`.

mod held;

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use chrono::{DateTime, SecondsFormat, Utc};
use diag::secrets::{self, Voice};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, span};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer};

use crate::overwrite::Input;
use crate::streams::Stream;

pub(crate) use held::flush;

/// The target under which the lines that providers log are passed on.
const PROVIDER_TARGET: &str = "provider";

/// Libraries that would log requests, credentials included, or every frame of a connection.
const MUTED: &[&str] = &["aws_", "h2", "hyper", "russh", "rustls", "tokio", "tonic", "tower"];

/// The crates whose spans are logged. A library's might hold a value.
const TIMED: &[&str] = &["engine::", "provider::"];

struct Log {
    core: LevelFilter,
    provider: LevelFilter,
    writer: Arc<Writer>,
}

/// What is kept of a span.
struct Work {
    /// Its name and its fields, after those of the spans that it is in.
    path: String,
    started: Instant,
}

struct Writer {
    json: bool,
    file: Option<std::fs::File>,
}

/// Installs nothing unless a level is set, so that logging costs nothing by default.
pub(crate) fn start() {
    let general = sys::env::text("TF_LOG");
    let json = general.as_ref().is_some_and(|level| level.eq_ignore_ascii_case("json"));
    let general = general.map_or(LevelFilter::OFF, |text| level(&text));
    let specific = |name| sys::env::text(name).map_or(general, |text| level(&text));
    let (core, provider) = (specific("TF_LOG_CORE"), specific("TF_LOG_PROVIDER"));
    if core.max(provider) == LevelFilter::OFF {
        return;
    }
    let file = sys::env::path("TF_LOG_PATH").and_then(|path| {
        let opened = match Input::at(&path) {
            Some(input) => Err(std::io::Error::other(format!("it {}", input.description()))),
            None => sys::disk::private_file().create(true).append(true).open(&path),
        };
        opened.map_err(|error| Stream::stderr().line(format_args!("Error opening log file {path:?}: {error}"))).ok()
    });
    if provider > LevelFilter::OFF {
        held::start();
    }
    let writer = Arc::new(Writer { json, file });
    if tracing::subscriber::set_global_default(Log { core, provider, writer }.with_subscriber(Registry::default()))
        .is_ok()
    {
        tracing::info!("Tuff {}, as Terraform {}", crate::TUFF_VERSION, addrs::TERRAFORM_VERSION);
    }
}

fn level(text: &str) -> LevelFilter {
    match text.to_ascii_uppercase().as_str() {
        "OFF" => LevelFilter::OFF,
        "ERROR" => LevelFilter::ERROR,
        "WARN" => LevelFilter::WARN,
        "INFO" => LevelFilter::INFO,
        "DEBUG" => LevelFilter::DEBUG,
        "TRACE" | "JSON" => LevelFilter::TRACE,
        _ => {
            Stream::stderr().line(format_args!(
                "[WARN] Invalid log level: {text:?}. Logging at TRACE; the others are DEBUG, INFO, WARN, ERROR and OFF."
            ));
            LevelFilter::TRACE
        }
    }
}

/// The `fmt` layer would not do: it escapes text before secrets are looked for in it, and cannot hold a line back.
impl Layer<Registry> for Log {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, Registry>) -> bool {
        let target = metadata.target();
        let is_in = |prefixes: &[&str]| prefixes.iter().any(|prefix| target.starts_with(prefix));
        let most = if target == PROVIDER_TARGET { self.provider } else { self.core };
        *metadata.level() <= most && if metadata.is_span() { is_in(TIMED) } else { !is_in(MUTED) }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, Registry>) {
        let mut message = Message::default();
        event.record(&mut message);
        let (metadata, time, text) = (event.metadata(), Utc::now(), message.text + &message.fields);
        if metadata.target() == PROVIDER_TARGET {
            let writer = self.writer.clone();
            held::hold(move || writer.write(metadata.level(), metadata.target(), time, &text, Voice::Relayed));
        } else {
            self.writer.write(metadata.level(), metadata.target(), time, &text, Voice::Own);
        }
    }

    fn on_new_span(&self, attributes: &span::Attributes<'_>, id: &span::Id, context: Context<'_, Registry>) {
        let Some(span) = context.span(id) else { return };
        let outer = span.parent().and_then(|parent| Some(format!("{} > ", parent.extensions().get::<Work>()?.path)));
        let mut path = outer.unwrap_or_default() + span.name();
        attributes.record(&mut |_: &Field, value: &dyn fmt::Debug| path += &format!(" {value:?}"));
        if self.core == LevelFilter::TRACE {
            self.writer.write(
                &Level::TRACE,
                span.metadata().target(),
                Utc::now(),
                &format!("{path}: started"),
                Voice::Own,
            );
        }
        span.extensions_mut().insert(Work { path, started: Instant::now() });
    }

    fn on_close(&self, id: span::Id, context: Context<'_, Registry>) {
        let Some(span) = context.span(&id) else { return };
        if let Some(Work { path, started }) = span.extensions().get() {
            let text = format!("{path}: took {:.1?}", started.elapsed());
            self.writer.write(span.metadata().level(), span.metadata().target(), Utc::now(), &text, Voice::Own);
        }
    }
}

impl Writer {
    /// Terragrunt recognises a log line by its form: `TIMESTAMP [LEVEL] text`, with milliseconds.
    fn write(&self, level: &Level, target: &str, time: DateTime<Utc>, text: &str, voice: Voice) {
        let level = level.as_str();
        let time = time.to_rfc3339_opts(SecondsFormat::Millis, true);
        let text = secrets::hide(text, voice);
        let line = if self.json {
            let level = level.to_ascii_lowercase();
            format!(
                "{}\n",
                serde_json::json!({"@level": level, "@message": text, "@module": target, "@timestamp": time})
            )
        } else {
            format!("{time} {:<7} {target}: {text}\n", format!("[{level}]"))
        };
        let line = diag::printable(&line);
        match &self.file {
            // A full disk under the log is no reason to stop an apply.
            Some(file) => drop(std::io::Write::write_all(&mut &*file, line.as_bytes())),
            None => Stream::stderr().bytes(line.as_bytes()),
        }
    }
}

#[derive(Default)]
struct Message {
    text: String,
    fields: String,
}

impl Visit for Message {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        match field.name() {
            "message" => self.text = format!("{value:?}"),
            name => self.fields += &format!(" {name}={value:?}"),
        }
    }
}
