//! No input may crash the parsers, and formatting must settle on text that still parses.

#![no_main]

use diag::{Diagnostics, SourceFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut diags = Diagnostics::new();
    syntax::parse_native("main.tf", bytes, &mut diags);
    syntax::parse_file("main.tf.json", bytes, &mut diags);
    let source = SourceFile::new("input", String::from_utf8_lossy(bytes));
    syntax::parse_expression(&source, &mut diags);
    syntax::parse_template(&source, &mut diags);
    // Showing a diagnostic slices the source by its span.
    for span in diags.iter().filter_map(|diagnostic| diagnostic.subject.as_ref()) {
        std::hint::black_box((span.text(), span.start_position(), span.end_position()));
    }
    if let Ok(formatted) = syntax::format("main.tf", bytes) {
        assert!(syntax::format("main.tf", &formatted).is_ok(), "formatting broke the file");
    }
});
