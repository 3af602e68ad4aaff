//! What holds for all input, tried on generated input.

use std::ops::Range;

use diag::{Diagnostics, SourceFile};
use hcl_edit::expr::Expression;
use hcl_edit::visit::{Visit, visit_expr};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use syntax::ExprKind;

use crate::outline::outline;

const FRAGMENTS: &[&str] = &[
    "a", "for", "in", "if", "1", ".", "...", "*", "=", "=>", ":", "::", ",", "?", "-", "{", "}", "[", "]", "(", ")",
    "\"", "${", "%{", "~}", "endif", "else", "<<E\n", "<<-E\n", "\nE\n", "\n", "\r", " ", "\\", "\\u", "#", "/*", "é",
    "v = ",
];

fn expression() -> impl Strategy<Value = String> {
    let leaves =
        ["1", "2.50", "null", "true", "a", "a.b[0]", "a[*].b", "a.*.b", "é", "\"\"", r#""x\n$${y}""#, "[]", "{}"];
    select(leaves.to_vec()).prop_map(String::from).prop_recursive(4, 24, 3, |inner| {
        let forms = [
            "@+ #",
            "@ *#",
            "@ - #",
            "@ ==#",
            "@ < #",
            "@&&#",
            "@ || #",
            "@ ? # : $",
            "(-@)",
            "(!@)",
            "( @ )",
            "[@,#,\n$]",
            "{ k=@\nlonger = #, ($):1 }",
            "f( @,\n#)",
            "p::q::f(@ ...)",
            "a[@]",
            "[for k,v in @ : # if $]",
            "{for v in @ : #=>$ ...}",
            "\"x^{ @ }y\"",
            "\"%{ if @ }x%{ else }^{#}%{ endif }\"",
            "f(<<E\n x ^{@}\nE\n)",
        ];
        (select(forms.to_vec()), [inner.clone(), inner.clone(), inner]).prop_map(|(form, operands)| {
            let fill = |c| match "@#$".find(c) {
                Some(position) => operands[position].clone(),
                None => String::from(if c == '^' { '$' } else { c }),
            };
            form.chars().map(fill).collect()
        })
    })
}

fn file() -> impl Strategy<Value = String> {
    [expression(), expression(), expression()].prop_map(|[a, b, c]| {
        format!("a={a} # one\n  block label \"two\" {{\nname= \"${{{b}}}\"\n inner {{ c = {c} }}\n}}\n")
    })
}

/// Where hcl-edit sees each operation.
struct Operations(Vec<Range<usize>>);

impl Visit for Operations {
    fn visit_expr(&mut self, node: &Expression) {
        if matches!(node, Expression::BinaryOp(_) | Expression::Conditional(_) | Expression::FuncCall(_)) {
            self.0.extend(hcl_edit::Span::span(node));
        }
        visit_expr(self, node);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(256) })]

    #[test]
    fn printing_and_parsing_again_gives_the_same_tree(source in file()) {
        let printed = outline(source).unwrap();
        prop_assert_eq!(outline(&printed), Ok(printed));
    }

    #[test]
    fn formatting_keeps_the_tree_and_settles(source in file()) {
        let formatted = syntax::format("f", source.as_bytes()).unwrap();
        prop_assert_eq!(outline(&formatted), outline(&source));
        prop_assert_eq!(syntax::format("f", &formatted).unwrap(), formatted);
    }

    #[test]
    fn hcl_edit_groups_operations_the_same_way(source in file()) {
        let mut operations = Operations(Vec::new());
        operations.visit_body(&hcl_edit::parser::parse_body(&source).unwrap());
        let whole = outline(&source).unwrap();
        for range in operations.0 {
            let part = outline(format!("v = ({})", &source[range])).unwrap();
            prop_assert!(whole.contains(part["v = ".len()..].trim_end()), "{part} is no part of {whole}");
        }
    }

    #[test]
    fn quoted_text_reads_back(text in r#"[a$%{}~\\"\n\r\t\x00\u{85}\u{feff}é😀]{0,12}"#) {
        let parsed = syntax::parse_expression(&SourceFile::new("f", syntax::quote(&text)), &mut Diagnostics::new());
        prop_assert_eq!(parsed.kind, ExprKind::String(text));
    }

    #[test]
    fn any_text_is_parsed_or_reported(fragments in prop::collection::vec(select(FRAGMENTS), 0..24)) {
        let source = format!("v = {}", fragments.concat());
        prop_assert_eq!(outline(&source).is_ok(), syntax::format("f", source.as_bytes()).is_ok());
        let mut diags = Diagnostics::new();
        syntax::parse_template(&SourceFile::new("f", fragments.concat()), &mut diags);
        syntax::parse_json("f", format!("[{}", fragments.concat()).as_bytes(), &mut diags);
        prop_assert!(diags.iter().all(|diagnostic| diagnostic.subject.is_some()));
    }
}
