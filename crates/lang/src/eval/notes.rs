//! The notes under a diagnostic, which say what the names in an expression came to.

use cty::{Marks, Type, Value, View};
use diag::{Span, ValueNote};

use super::Evaluator;
use crate::expr::program::{Key, Step};

/// How many characters of a string are shown.
const MAX_SHOWN: usize = 200;

impl Evaluator<'_> {
    pub(super) fn notes(&self, about: &Span) -> Vec<ValueNote> {
        let within = |span: &Span| about.start() <= span.start() && span.end() <= about.end();
        let free = self.program.free.iter().zip(&self.resolved).filter(|(free, _)| within(&free.span));
        let free = free.filter_map(|(free, resolved)| {
            let (value, taken) = resolved.as_ref().filter(|(_, taken)| *taken <= free.steps.len())?;
            note(&free.root, &free.steps, *taken, value)
        });
        let bound = self.program.bound.iter().filter(|bound| !self.secret && within(&bound.span));
        let bound = bound.filter_map(|bound| note(&bound.root, &bound.steps, 0, self.stack.get(bound.slot)?));
        let mut notes: Vec<_> = free.chain(bound).collect();
        notes.sort_by(|a, b| a.traversal.cmp(&b.traversal));
        notes.dedup();
        notes
    }
}

/// Describes the value after as many steps as succeed.
fn note(root: &str, steps: &[Step], mut taken: usize, value: &Value) -> Option<ValueNote> {
    let mut value = value.clone();
    while let Some(Ok(next)) = steps.get(taken).map(|step| step.apply(&value)) {
        (value, taken) = (next, taken + 1);
    }
    let written = steps[..taken].iter().map(|step| match &step.key {
        Key::Attribute(name) => format!(".{name}"),
        Key::Index(key) => format!("[{}]", describe(key)),
    });
    let traversal = format!("{root}{}", written.collect::<String>());
    let statement = match (value.marks(), value.ty()) {
        (marks, _) if marks.is_sensitive() && marks.is_ephemeral() => "has an ephemeral, sensitive value".to_owned(),
        (marks, _) if marks.is_sensitive() => "has a sensitive value".to_owned(),
        (marks, _) if marks.has(&Marks::EPHEMERAL) => "has an ephemeral value".to_owned(),
        _ if value.is_known() => format!("is {}", describe(&value)),
        (_, Type::Dynamic) => "will be known only after apply".to_owned(),
        (_, ty) => format!("is a {}, known only after apply", ty.friendly_name()),
    };
    (taken > 0).then_some(ValueNote { traversal, statement })
}

fn describe(value: &Value) -> String {
    let kind = value.ty().friendly_name();
    match (value.view(), value.len()) {
        (View::Null, _) => "null".to_owned(),
        (View::Bool(value), _) => value.to_string(),
        (View::Number(number), _) => number.to_general(Some(10)),
        (View::String(text), _) => match text.char_indices().nth(MAX_SHOWN) {
            Some((end, _)) => format!("{}...", cty::text::quote(&text[..end])),
            None => cty::text::quote(text),
        },
        (View::Object(_), 0) => "object with no attributes".to_owned(),
        (View::Object(_), 1) => format!("object with 1 attribute {}", cty::text::quote(&value.keys()[0])),
        (View::Object(_), count) => format!("object with {count} attributes"),
        (_, 0) => format!("empty {kind}"),
        (_, 1) => format!("{kind} with 1 element"),
        (_, count) => format!("{kind} with {count} elements"),
    }
}
