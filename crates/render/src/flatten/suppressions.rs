//! The comments that silence TFLint, Checkov and Trivy, carried to where each of them looks.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use diag::{SourceFile, Span};
use rustc_hash::FxHashMap;

use crate::evaluate::Module;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Linter {
    /// On the line above, one comment for all rules.
    TfLint,
    /// At the top of a file. In a flat one that would cover other files' blocks, so it is repeated for each line.
    TfLintFile,
    /// On the lines above. Above a module call, it covers all that is in the module.
    Trivy,
    /// Anywhere in a block, and in a module call too.
    Checkov,
}

const MARKERS: [(&str, Linter); 6] = [
    ("tflint-ignore:", Linter::TfLint),
    ("tflint-ignore-file:", Linter::TfLintFile),
    ("trivy:ignore:", Linter::Trivy),
    ("tfsec:ignore:", Linter::Trivy),
    ("checkov:skip=", Linter::Checkov),
    ("bridgecrew:skip=", Linter::Checkov),
];

#[derive(Clone)]
struct Suppression {
    linter: Linter,
    /// For TFLint, only the rules.
    text: String,
    start: usize,
    subject: usize,
}

/// By file name, found when first asked for.
#[derive(Default)]
pub(super) struct Suppressions(RefCell<FxHashMap<String, Rc<[Suppression]>>>);

impl Suppressions {
    /// The comments for the lines above a block's header, or above a whole argument.
    pub(super) fn above(&self, span: &Span, callers: Option<&Module<'_>>) -> Vec<String> {
        let mut found = self.select(span, |it| it.linter == Linter::TfLintFile || range(span).contains(&it.subject));
        for call in calls(callers) {
            found.extend(self.select(&call.span, |it| it.linter == Linter::Trivy && it.subject == call.span.start()));
        }
        let texts = |wanted: &[Linter]| {
            found.iter().filter(|it| wanted.contains(&it.linter)).map(|it| it.text.clone()).collect()
        };
        let (mut lines, rules): (Vec<_>, Vec<_>) =
            (texts(&[Linter::Trivy]), texts(&[Linter::TfLint, Linter::TfLintFile]));
        if !rules.is_empty() {
            // Both want to be on the very last line, and both find their part of one.
            let last = lines.pop().map(|trivy| format!("{trivy} ")).unwrap_or_default();
            lines.push(format!("{last}tflint-ignore: {}", rules.join(", ")));
        }
        lines
    }

    /// The comments for the inside of a block with this body.
    pub(super) fn inside(&self, body: &lang::Body, module: &Module<'_>) -> Vec<String> {
        let bodies = [body].into_iter().chain(calls(Some(module)).map(|call| &call.body)).map(lang::Body::span);
        let found = bodies
            .flat_map(|span| self.select(span, |it| it.linter == Linter::Checkov && range(span).contains(&it.start)));
        found.map(|it| it.text).collect()
    }

    fn select(&self, span: &Span, is_wanted: impl Fn(&Suppression) -> bool) -> Vec<Suppression> {
        let mut files = self.0.borrow_mut();
        let all = files.entry(span.file().name().to_owned()).or_insert_with(|| find(span.file()));
        all.iter().filter(|it| is_wanted(it)).cloned().collect()
    }
}

fn range(span: &Span) -> Range<usize> {
    span.start()..span.end()
}

fn calls<'m, 'a>(module: Option<&'m Module<'a>>) -> impl Iterator<Item = &'m config::ModuleCall> {
    let callers = std::iter::successors(module.and_then(|it| it.caller.as_ref()), |it| it.module.caller.as_ref());
    callers.map(|caller| caller.call)
}

fn find(file: &SourceFile) -> Rc<[Suppression]> {
    let comments = if file.name().ends_with(".json") { Vec::new() } else { syntax::comments(file.text()) };
    let read = |comment: syntax::Comment<'_>| {
        let (linter, rest) =
            MARKERS.iter().find_map(|&(marker, linter)| Some((linter, comment.text.split_once(marker)?.1)))?;
        let text = match linter {
            // A reason may follow the rules.
            Linter::TfLint | Linter::TfLintFile => rest.split(['#', '/', '*', '\n']).next()?.trim(),
            Linter::Trivy | Linter::Checkov => comment.text,
        };
        Some(Suppression { linter, text: text.to_owned(), start: comment.start, subject: comment.subject })
    };
    comments.into_iter().filter_map(read).collect()
}
