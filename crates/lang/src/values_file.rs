//! Files of `name = value` lines, where people keep secrets.

use diag::Diagnostics;
use rustc_hash::FxHashSet;

use crate::Body;

/// Parses a file of variables or of backend settings. Diagnostics show only the names in it, until whoever knows that
/// a value is no secret discloses its span.
pub fn parse_values_file(name: &str, bytes: &[u8], diags: &mut Diagnostics) -> Body {
    let before = diags.len();
    let file = syntax::parse_file(name, bytes, diags);
    let (span, names): (_, Vec<_>) = match &file {
        syntax::File::Native(body) => (&body.span, body.attributes.iter().map(|attribute| &attribute.name).collect()),
        syntax::File::Json(syntax::json::Value { kind: syntax::json::Kind::Object(members), span }) => {
            (span, members.iter().map(|member| &member.name).collect())
        }
        syntax::File::Json(value) => (&value.span, Vec::new()),
    };
    let mistakes = || diags[before..].iter().filter_map(|mistake| mistake.subject.as_ref());
    mistakes().chain([span]).for_each(|span| span.file().conceal());
    // After a mistake, the rest of a value may have been taken for names. A name that is set twice is none of those.
    let first = mistakes().map(|span| span.start()).min().unwrap_or(usize::MAX);
    let sure = || names.iter().filter(|name| name.span.start() < first);
    let known: FxHashSet<&str> = sure().map(|name| &*name.text).collect();
    let again = mistakes().filter(|span| known.contains(span.text()));
    sure().map(|name| &name.span).chain(again).for_each(|span| span.disclose());
    file.into()
}
