//! Between wire messages and the values, paths, times and diagnostics that they stand for.

use std::time::{Duration, SystemTime};

use cty::{Path, Type, Value};
use diag::Severity;

use super::{AttributePath, Diagnostic, DynamicValue, Identity, RawState, Step, Timestamp};
use crate::ProviderDiagnostic;

impl DynamicValue {
    pub fn from_value(value: &Value, ty: &Type) -> Result<Self, cty::Error> {
        Ok(Self { msgpack: cty::msgpack::encode(value, ty)?, json: Vec::new() })
    }

    /// An absent value is null.
    pub fn to_value(message: Option<&Self>, ty: &Type) -> Result<Value, cty::Error> {
        match message {
            Some(Self { msgpack, .. }) if !msgpack.is_empty() => cty::msgpack::decode(msgpack, ty),
            Some(Self { json, .. }) if !json.is_empty() => cty::json::decode(json, ty),
            _ => Ok(Value::null(ty.clone())),
        }
    }
}

impl From<DynamicValue> for Identity {
    fn from(data: DynamicValue) -> Self {
        Self { data: Some(data) }
    }
}

impl From<crate::RawState<'_>> for RawState {
    fn from(state: crate::RawState<'_>) -> Self {
        match state {
            crate::RawState::Json(json) => Self { json: json.to_vec(), ..Self::default() },
            crate::RawState::Flat(flat) => Self { flat: flat.clone(), ..Self::default() },
        }
    }
}

/// Ends before the first step that makes no sense.
impl From<AttributePath> for Path {
    fn from(path: AttributePath) -> Self {
        let step = |step: Step| {
            let index = step.index.and_then(|index| usize::try_from(index).ok()).map(cty::Step::Index);
            step.attribute.map(cty::Step::attr).or(step.key.map(cty::Step::key)).or(index)
        };
        path.steps.into_iter().map_while(step).collect()
    }
}

/// Ends at a set, whose elements the protocol cannot name.
impl From<&Path> for AttributePath {
    fn from(path: &Path) -> Self {
        let step = |step: &cty::Step| match step {
            cty::Step::Attr(name) => Some(Step { attribute: Some(name.to_string()), ..Step::default() }),
            cty::Step::Key(key) => Some(Step { key: Some(key.to_string()), ..Step::default() }),
            cty::Step::Index(index) => Some(Step { index: i64::try_from(*index).ok(), ..Step::default() }),
            cty::Step::Element(_) => None,
        };
        Self { steps: path.iter().map_while(step).collect() }
    }
}

const ERROR: i32 = 1;
const WARNING: i32 = 2;

impl From<Diagnostic> for ProviderDiagnostic {
    fn from(message: Diagnostic) -> Self {
        let severity = if message.severity == WARNING { Severity::Warning } else { Severity::Error };
        let diagnostic = diag::Diagnostic::new(severity, String::from_utf8_lossy(&message.summary))
            .detail(String::from_utf8_lossy(&message.detail))
            .voice(diag::secrets::Voice::Relayed);
        Self::at(message.path.map(Path::from).filter(|path| !path.is_empty()), diagnostic)
    }
}

impl From<ProviderDiagnostic> for Diagnostic {
    fn from(ProviderDiagnostic { diagnostic, path, .. }: ProviderDiagnostic) -> Self {
        Self {
            severity: if diagnostic.is_error() { ERROR } else { WARNING },
            summary: diagnostic.summary.clone().into(),
            detail: diagnostic.detail.clone().into(),
            path: path.as_ref().map(AttributePath::from),
        }
    }
}

impl Timestamp {
    /// `None` for Go's zero time, which means never.
    pub(crate) fn to_time(&self) -> Option<SystemTime> {
        let since_epoch = Duration::from_secs(u64::try_from(self.seconds).ok()?)
            + Duration::from_nanos(u64::try_from(self.nanoseconds).ok()?);
        SystemTime::UNIX_EPOCH.checked_add(since_epoch)
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { seconds: since_epoch.as_secs().cast_signed(), nanoseconds: since_epoch.subsec_nanos().cast_signed() }
    }
}
