//! `-target` and `-exclude`, and the files that list addresses for them.

use addrs::{ParseError, Target, Targeting};
use diag::{Diagnostic, Diagnostics, SourceFile};

use crate::flags::Args;

pub(super) fn parse(args: &Args, diags: &mut Diagnostics) -> Targeting {
    let targets = addresses(args, ["target", "target-file"], diags);
    let excluded = addresses(args, ["exclude", "exclude-file"], diags);
    if excluded.is_empty() {
        return Targeting::only(targets);
    }
    if !targets.is_empty() {
        let detail = "Name either what to plan, with -target and -target-file, or what to leave out, with -exclude and \
                      -exclude-file.";
        diags.push(Diagnostic::error("Invalid combination of arguments").detail(detail));
    }
    Targeting::AllBut(excluded)
}

fn addresses(args: &Args, [option, file_option]: [&str; 2], diags: &mut Diagnostics) -> Vec<Target> {
    let invalid =
        |text, error: ParseError| Diagnostic::error(format!("Invalid {option} {text:?}")).detail(error.detail);
    let given = args.all(option).filter_map(|text| diags.report(text.parse().map_err(|error| invalid(text, error))));
    let mut addresses: Vec<_> = given.collect();
    for path in args.all(file_option) {
        let unreadable =
            |error| Diagnostic::error(format!("Failed to read {option} file")).detail(format!("{path}: {error}."));
        if let Some(text) = diags.report(sys::disk::read_text(path).map_err(unreadable)) {
            addresses.extend(listed(path, text, diags));
        }
    }
    addresses
}

/// One address on a line, with `#` before a comment.
fn listed(path: &str, text: String, diags: &mut Diagnostics) -> Vec<Target> {
    let (file, mut addresses, mut start) = (SourceFile::new(path, text), Vec::new(), 0);
    for line in file.text().split_inclusive(['\n', '\r']) {
        // A key may hold a `#` too, so each is tried in turn as the start of the comment.
        let ends = line.match_indices('#').map(|(at, _)| at).chain([line.len()]);
        let mut readings =
            ends.map(|end| line[..end].trim()).take_while(|text| !text.is_empty()).map(str::parse::<Target>);
        if let Some(first) = readings.next() {
            let span = file.span(start, start + line.trim_end().len());
            let address = first.or_else(|error| readings.find_map(Result::ok).ok_or(error));
            addresses.extend(
                diags.report(address.map_err(|error| Diagnostic::error(error.summary).detail(error.detail).at(&span))),
            );
        }
        start += line.len();
    }
    addresses
}
