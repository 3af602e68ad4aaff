//! Errors and warnings for users, and lists of them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::Span;
use crate::secrets::{self, Voice};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Warning,
    Error,
}

/// What an expression under a diagnostic referred to: `var.size` `is 3`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueNote {
    pub traversal: String,
    pub statement: String,
}

/// The few kinds of problem that other code treats apart. It never goes by a summary, which is for people and clients.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// A `required_version` that this release does not meet.
    UnmetVersion,
    /// A `required_version` that no release could meet.
    InvalidVersion,
    /// A reference that stops short, or has an index where a name belongs.
    IncompleteReference,
    /// An assertion of a `check` block, or its data source.
    CheckBlock,
    /// An expression that is sound, and fails for the values that it is given.
    FailedOnValues,
    /// The use of a variable or an output that a child module has deprecated.
    ModuleDeprecation { is_fetched: bool },
}

/// Boxed, so that a `Result` that may hold one stays small.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic(Box<DiagnosticData>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiagnosticData {
    pub severity: Severity,
    /// Terraform's fixed headline for this kind of problem.
    pub summary: String,
    pub topic: Option<Topic>,
    /// The cause and the remedy.
    pub detail: String,
    /// Whose words the summary and the detail are.
    pub voice: Voice,
    pub subject: Option<Span>,
    /// A wider range to show around the subject.
    pub context: Option<Span>,
    /// The object that was being worked on, shown as `with ADDRESS`.
    pub address: Option<String>,
    /// Without an address, the instances of a module or a resource that have the problem.
    pub instances: Vec<String>,
    pub values: Vec<ValueNote>,
    /// The signature of the function that failed, shown as `while calling SIGNATURE`.
    pub call: Option<String>,
    /// The address of the object whose condition failed, which a test may expect.
    pub failed_check: Option<String>,
    /// What was declared deprecated, in a warning about the use of its value.
    pub deprecation_origin: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, summary: impl Into<String>) -> Self {
        Self(Box::new(DiagnosticData {
            severity,
            summary: summary.into(),
            topic: None,
            detail: String::new(),
            voice: Voice::Own,
            subject: None,
            context: None,
            address: None,
            instances: Vec::new(),
            values: Vec::new(),
            call: None,
            failed_check: None,
            deprecation_origin: None,
        }))
    }

    pub fn error(summary: impl Into<String>) -> Self {
        Self::new(Severity::Error, summary)
    }

    pub fn warning(summary: impl Into<String>) -> Self {
        Self::new(Severity::Warning, summary)
    }

    #[must_use]
    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.0.detail = detail.into();
        self
    }

    #[must_use]
    pub fn topic(mut self, topic: Topic) -> Self {
        self.0.topic = Some(topic);
        self
    }

    /// Sets the subject, from a span or an optional one.
    #[must_use]
    pub fn at<'a>(mut self, subject: impl Into<Option<&'a Span>>) -> Self {
        self.0.subject = subject.into().cloned();
        self
    }

    #[must_use]
    pub fn context(mut self, context: &Span) -> Self {
        self.0.context = Some(context.clone());
        self
    }

    #[must_use]
    pub fn address(mut self, address: impl ToString) -> Self {
        self.0.address = Some(address.to_string());
        self
    }

    #[must_use]
    pub fn voice(mut self, voice: Voice) -> Self {
        self.0.voice = voice;
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The diagnostic as it may be shown. Whatever draws one starts from this.
    #[must_use]
    pub fn without_secrets(&self) -> Self {
        let hide = |text: &mut String, voice| {
            if let Cow::Owned(hidden) = secrets::hide(text, voice) {
                *text = hidden;
            }
        };
        let mut shown = self.clone();
        // Tuff's own summaries are fixed, and programs match them.
        if self.voice == Voice::Relayed {
            hide(&mut shown.summary, self.voice);
        }
        if let Some(subject) = self.subject.as_ref().filter(|subject| !subject.concealed_parts().is_empty()) {
            shown.detail = self.detail.replace(&format!("{:?}", subject.text().trim_matches('"')), secrets::REDACTED);
        }
        hide(&mut shown.detail, self.voice);
        shown.values.iter_mut().for_each(|note| hide(&mut note.statement, Voice::Own));
        shown
    }
}

impl Deref for Diagnostic {
    type Target = DiagnosticData;

    fn deref(&self) -> &DiagnosticData {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut DiagnosticData {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let DiagnosticData { subject, summary, detail, .. } = *self.without_secrets().0;
        let place = subject.map(|subject| format!("{subject}: ")).unwrap_or_default();
        let separator = if detail.is_empty() { "" } else { "; " };
        f.write_str(&crate::printable(&format!("{place}{summary}{separator}{detail}")))
    }
}

impl std::error::Error for Diagnostic {}

/// Collected, so that one run reports every problem that it can.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors_since(0)
    }

    /// Whether an error was added after the list had this length.
    pub fn has_errors_since(&self, length: usize) -> bool {
        self.0.iter().skip(length).any(Diagnostic::is_error)
    }

    /// Does work for one instance, and names that in each error and failed check that it adds. The root module's name is
    /// empty.
    pub fn in_instance<T>(&mut self, instance: &dyn fmt::Display, work: impl FnOnce(&mut Self) -> T) -> T {
        let (before, result) = (self.len(), work(self));
        for diagnostic in self.0.iter_mut().skip(before).filter(|it| it.is_error() || it.failed_check.is_some()) {
            if diagnostic.address.is_none() && diagnostic.instances.is_empty() {
                diagnostic.instances.extend(Some(instance.to_string()).filter(|name| !name.is_empty()));
            }
        }
        result
    }

    /// Each of them once, with all the instances that have it.
    #[must_use]
    pub fn without_repeats(self) -> Self {
        #[expect(clippy::mutable_key_type, reason = "a source file only caches where its lines start")]
        let mut positions = HashMap::new();
        let mut kept = Self::new();
        for mut diagnostic in self {
            let instances = std::mem::take(&mut diagnostic.instances);
            let position = *positions.entry(diagnostic).or_insert_with_key(|new: &Diagnostic| {
                kept.push(new.clone());
                kept.len() - 1
            });
            kept[position].instances.extend(instances);
        }
        kept
    }

    /// Keeps the diagnostics of a failure, and returns the value of a success.
    pub fn report<T>(&mut self, result: Result<T, impl Into<Diagnostics>>) -> Option<T> {
        result.map_err(|failure| self.0.extend(failure.into())).ok()
    }
}

impl Deref for Diagnostics {
    type Target = Vec<Diagnostic>;

    fn deref(&self) -> &Vec<Diagnostic> {
        &self.0
    }
}

impl DerefMut for Diagnostics {
    fn deref_mut(&mut self) -> &mut Vec<Diagnostic> {
        &mut self.0
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        Self(diagnostics.into_iter().collect())
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Diagnostics {}
