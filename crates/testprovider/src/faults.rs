//! Logging a call, and misbehaving in it as the file `faults` asks.

use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::Duration;

use cty::{Path, Value};
use diag::Diagnostic;
use provider::{ProviderDiagnostic, wire};

use crate::world::World;

/// One call about one object.
pub(crate) struct Call {
    pub(crate) diagnostics: Vec<wire::Diagnostic>,
    /// Whether the call must leave its work undone.
    pub(crate) failed: bool,
    /// The words of each effect that was asked for.
    effects: Vec<Vec<String>>,
}

impl Call {
    /// `names` are what a fault may call the object; the first is the one that is logged, before `note`.
    pub(crate) fn begin(world: &World, call: &str, names: &[&str], note: &str) -> Self {
        let mut this = Self { diagnostics: Vec::new(), failed: false, effects: effects(world, call, names) };
        let is_asked = |effect: &str| effects(world, call, names).iter().any(|words| words[0] == effect);
        if this.effect("hang").is_some() {
            world.log(&format!("hang {}", names[0]));
            while is_asked("hang") && !world.stopping.load(Ordering::Relaxed) {
                sleep(Duration::from_millis(10));
            }
        }
        if let Some([milliseconds]) = this.effect("sleep") {
            sleep(Duration::from_millis(milliseconds.parse().expect("a number of milliseconds")));
        }
        if this.effect("say").is_some() {
            eprintln!("[DEBUG] {call} says{}", this.saying());
        }
        if this.effect("crash").is_some() {
            eprintln!("panic: the test provider was told to crash in {call}{}", this.saying());
            std::process::exit(2);
        }
        let was_stopped = this.effect("hang").is_some() && world.stopping.load(Ordering::Relaxed);
        this.failed = was_stopped || this.effect("fail").is_some();
        if this.failed || this.effect("fail-after").is_some() {
            this.report("fail", Diagnostic::error(format!("Failed to {call}")));
        }
        if this.effect("warn").is_some() {
            this.report("warn", Diagnostic::warning(format!("Warned in {call}")));
        }
        world.log(&format!("{}{call} {} {note}", if this.failed { "failed-" } else { "" }, names[0]));
        this
    }

    /// The effect's arguments, if it was asked for.
    pub(crate) fn effect(&self, name: &str) -> Option<&[String]> {
        self.effects.iter().find(|words| words[0] == name).map(|words| &words[1..])
    }

    pub(crate) fn deferred(&self) -> Option<wire::Deferred> {
        let reason = |words: &[String]| words.first().map_or(0, |reason| reason.parse().expect("a reason's number"));
        self.effect("defer").map(|words| wire::Deferred { reason: reason(words) })
    }

    /// What it was asked to say, with a space before each word.
    pub(crate) fn saying(&self) -> String {
        self.effect("say").unwrap_or_default().iter().flat_map(|word| [" ", word]).collect()
    }

    fn report(&mut self, effect: &str, diagnostic: Diagnostic) {
        let diagnostic = diagnostic.detail(self.saying().trim_start());
        let path = self.effect(effect).and_then(<[_]>::first).map(|text| path(text));
        self.diagnostics.push(ProviderDiagnostic::at(path, diagnostic).into());
    }

    /// The answer, spoilt as asked.
    pub(crate) fn spoil(&self, answer: Value) -> Value {
        self.effects.iter().fold(answer, |answer, words| {
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            let (target, json) = match words[..] {
                ["absent"] => return Value::null(answer.ty().clone()),
                ["unknown", target] => (path(target), None),
                ["set", target, json] => (path(target), Some(json)),
                _ => return answer,
            };
            answer.transform(|path, value| match json {
                _ if !same_place(path, &target) => value,
                Some(json) => cty::json::decode(json.as_bytes(), value.ty()).expect("JSON of the attribute's type"),
                None => Value::unknown(value.ty().clone()),
            })
        })
    }
}

fn effects(world: &World, call: &str, names: &[&str]) -> Vec<Vec<String>> {
    let faults = world.faults();
    let is_meant = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => names.iter().any(|name| name.starts_with(start)),
        None => names.contains(&pattern),
    };
    let effect = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [kind, name, ref words @ ..] if kind == call && is_meant(name) && !words.is_empty() => {
            Some(words.iter().map(ToString::to_string).collect())
        }
        _ => None,
    };
    faults.lines().filter_map(effect).collect()
}

/// Reads `list.0.key`.
pub(crate) fn path(text: &str) -> Path {
    text.split('.').map(|step| step.parse().map_or_else(|_| cty::Step::attr(step), cty::Step::Index)).collect()
}

fn same_place(a: &Path, b: &Path) -> bool {
    a.iter().map(cty::Step::to_value).eq(b.iter().map(cty::Step::to_value))
}
