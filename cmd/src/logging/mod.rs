//! `TF_LOG` and its relatives, through `tracing`.

mod held;

use std::fmt;
use std::sync::Arc;

use chrono::{DateTime, SecondsFormat, Utc};
use diag::secrets::{self, Voice};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Metadata, Subscriber, span};

use crate::overwrite::Input;
use crate::streams::Stream;

pub(crate) use held::flush;

/// The target under which the lines that providers log are passed on.
const PROVIDER_TARGET: &str = "provider";

/// Libraries that would log requests, credentials included, or every frame of a connection.
const MUTED: &[&str] = &["aws_", "h2", "hyper", "reqwest", "russh", "rustls", "tokio", "tonic", "tower"];

struct Log {
    core: LevelFilter,
    provider: LevelFilter,
    writer: Arc<Writer>,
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
    if tracing::subscriber::set_global_default(Log { core, provider, writer }).is_ok() {
        tracing::info!("Tuff {}, as Terraform {}", crate::TUFF_VERSION, crate::TERRAFORM_VERSION);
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

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let target = metadata.target();
        let most = if target == PROVIDER_TARGET { self.provider } else { self.core };
        !metadata.is_span() && *metadata.level() <= most && !MUTED.iter().any(|prefix| target.starts_with(prefix))
    }

    fn event(&self, event: &Event<'_>) {
        let mut message = Message::default();
        event.record(&mut message);
        let (metadata, time, text) = (event.metadata(), Utc::now(), message.text + &message.fields);
        if metadata.target() == PROVIDER_TARGET {
            let writer = self.writer.clone();
            held::hold(move || writer.write(metadata, time, &text, Voice::Relayed));
        } else {
            self.writer.write(metadata, time, &text, Voice::Own);
        }
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

impl Writer {
    /// Terragrunt recognises a log line by its form: `TIMESTAMP [LEVEL] text`, with milliseconds.
    fn write(&self, metadata: &Metadata<'_>, time: DateTime<Utc>, text: &str, voice: Voice) {
        let (level, target) = (metadata.level().as_str(), metadata.target());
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
