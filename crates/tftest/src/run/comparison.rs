//! Says where the two sides of a failed `==` differ.

use cty::{Marks, Path, Value, View};
use diag::{Diagnostics, ValueNote};
use lang::{Expr, Scope};

const MAX_DIFFERENCES: usize = 20;
/// How many characters of a string are shown.
const MAX_SHOWN: usize = 200;

/// Notes for the assertion's error; none unless the condition is such a comparison.
pub(super) fn differences(condition: &Expr, scope: &dyn Scope) -> Vec<ValueNote> {
    let mut notes = Vec::new();
    if let Some((left, right)) = condition.as_equality() {
        let [left, right] = [left, right].map(|side| side.evaluate(scope, &mut Diagnostics::new()));
        compare(&Path::new(), Some(&left), Some(&right), &mut notes);
    }
    notes
}

fn compare(path: &Path, left: Option<&Value>, right: Option<&Value>, notes: &mut Vec<ValueNote>) {
    let both = left.zip(right);
    if notes.len() >= MAX_DIFFERENCES || both.is_some_and(|(left, right)| left.eq_ignoring_marks(right)) {
        return;
    }
    let before = notes.len();
    if let Some((left, right)) = both.filter(|(left, right)| is_open(left) && is_open(right) && are_alike(left, right))
    {
        let added = right.children().filter(|(step, _)| step.apply(left).is_none());
        for (step, _) in left.children().chain(added) {
            let (left, right) = (step.apply(left), step.apply(right));
            compare(&path.iter().cloned().chain([step]).collect(), left, right, notes);
        }
    }
    // Containers whose parts are all equal differ in their types.
    if notes.len() == before {
        let traversal = if path.is_empty() { "the two sides".to_owned() } else { format!("the two sides at {path}") };
        notes.push(ValueNote { traversal, statement: format!("are {} and {}", describe(left), describe(right)) });
    }
}

fn is_secret(value: &Value) -> bool {
    value.marks().has(&Marks::SECRET)
}

fn is_open(value: &Value) -> bool {
    value.is_container() && !is_secret(value) && !value.ty().is_set()
}

fn are_alike(left: &Value, right: &Value) -> bool {
    left.ty().is_mapping() == right.ty().is_mapping()
}

fn describe(value: Option<&Value>) -> String {
    let Some(value) = value else { return "absent".to_owned() };
    match value.view() {
        _ if is_secret(value) => "secret".to_owned(),
        View::Null => "null".to_owned(),
        View::Unknown => "unknown".to_owned(),
        View::Bool(value) => value.to_string(),
        View::Number(number) => number.to_string(),
        View::String(text) => match text.char_indices().nth(MAX_SHOWN) {
            Some((end, _)) => format!("{}...", cty::text::quote(&text[..end])),
            None => cty::text::quote(text),
        },
        _ => format!("{} of length {}", value.ty().friendly_name(), value.len()),
    }
}
