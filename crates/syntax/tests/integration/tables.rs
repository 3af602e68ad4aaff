//! Input on which other HCL parsers disagree with Terraform.

use std::thread;

use diag::{Diagnostics, SourceFile};
use syntax::{ExprKind, MAX_DEPTH};

use crate::outline::outline;

fn check(rows: &[(&str, &str)]) {
    for (source, expected) in rows {
        assert_eq!(outline(format!("v = {source}\n")), Ok(format!("v = {expected}\n")), "{source:?}");
    }
}

/// Runs with the stack that commands have.
fn with_large_stack(test: fn()) {
    thread::Builder::new().stack_size(64 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn objects_may_repeat_a_key_and_use_keywords() {
    check(&[
        ("{a=1,a=2}", "{a = 1, a = 2}"),
        ("{(uuid())=1,(uuid())=2}", "{uuid() = 1, uuid() = 2}"),
        ("{null=1,true=2}", "{null = 1, true = 2}"),
        ("{ͺ=1}", "{ͺ = 1}"),
    ]);
}

#[test]
fn line_breaks_count_only_in_bodies_and_objects() {
    check(&[
        ("{for x in [\"a\"]:x=>true\n?1:2}", "{for x in [\"a\"] : x => (true ? 1 : 2)}"),
        ("{for x in a\n.b:x\n+1=>x\n&&y}", "{for x in a.b : (x + 1) => (x && y)}"),
        ("\"%{if a\n&&b}c%{endif}\"", "\"%{if (a && b)}c%{else}%{endif}\""),
        ("{a=max(1)\n-1=2}", "{a = max(1), (-1) = 2}"),
        ("(-\n1)", "(-1)"),
        ("(!\ntrue)", "(!true)"),
        ("[for\r\nx in y:x]", "[for x in y : x]"),
        ("[1 # a\r, 2]", "[1, 2]"),
    ]);
}

#[test]
fn only_a_line_with_just_the_marker_ends_a_heredoc() {
    check(&[("<<E\na\nE x\nE", r#""a\nE x\n""#), ("<<E\na\nE.\nE", r#""a\nE.\n""#)]);
    assert_eq!(outline("a=<<E\nE\nb=<<E\nx\nE\n").unwrap(), "a = \"\"\nb = \"x\\n\"\n");
}

#[test]
fn numbers_are_kept_as_written() {
    for number in ["1e400", "123456789012345678901234567890", "0.1", "1e-400", "1.e3"] {
        check(&[(number, number)]);
    }
    check(&[("-0", "(-0)"), ("- 1.50", "(-1.50)"), ("[1,2].01", "[1, 2][01]")]);
}

#[test]
fn heredocs_are_stripped_and_then_dedented() {
    check(&[
        ("<<-E\n  %{if true}\n  a\n  %{endif}\n  E", r#""%{if true}\na\n%{else}%{endif}\n""#),
        ("<<-E\n    a\n  \n    b\n  E", r#""a\n  \nb\n""#),
        ("<<-E\r\n  a\r\n  E", r#""a\r\n""#),
        ("<<E\na\n\n  ${~1~}  \n\n  b\nE", r#""a\n\n${1}\n  b\n""#),
        ("<<-E\n  %{for x in [1,2]~}\n  a${x}\n  %{endfor~}\nE", r#""%{for x in [1, 2]}  a${x}\n%{endfor}""#),
        ("<<-E\n\ta\n\u{a0}b\n\u{3000} c\nE", r#""a\nb\n c\n""#),
        ("<<-E\n  a\n${1}\nE", r#""  a\n${1}\n""#),
    ]);
}

#[test]
fn quoted_templates_decode_and_strip_everywhere() {
    check(&[
        (r#""%{for x in l}${x}\n%{endfor}""#, r#""%{for x in l}${x}\n%{endfor}""#),
        (r#""a \n ${~1~} \n b""#, r#""a${1}b""#),
        (r#""\u00e9\U0001F600$${a}%%{b}$$${c}""#, r#""é😀$${a}%%{b}$$${c}""#),
    ]);
}

#[test]
fn the_two_splats_take_in_different_steps() {
    check(&[("x[*].a[0]", "(x[*].a[0])"), ("x.*.a.0", "(x[*].a[0])"), ("x.*.a[0]", "(x[*].a)[0]")]);
}

#[test]
fn operators_bind_by_precedence_and_to_the_left() {
    check(&[
        ("1 - 2 - 3 * -4 % 5", "((1 - 2) - ((3 * (-4)) % 5))"),
        ("!a == b < c || d && e", "(((!a) == (b < c)) || (d && e))"),
        ("a ? b ? 1 : 2 : c ? 3 : 4", "(a ? (b ? 1 : 2) : (c ? 3 : 4))"),
    ]);
}

#[test]
fn near_misses_are_refused() {
    for (source, summary) in [
        ("a.0.1", "Invalid legacy index syntax"),
        ("1.2.3", "Invalid number literal"),
        ("a.*.b.*.c", "Nested splat expression not allowed"),
        ("\"a\nb\"", "Invalid multi-line string"),
        ("\"%{if true}a\"b%{endif}\"", "Invalid multi-line string"),
        ("{for=1}", "Invalid 'for' expression"),
        ("[for x in y:x iftrue]", "Invalid 'for' expression"),
        ("[for x intrue?a:b:x]", "Invalid 'for' expression"),
        ("\"%{iftrue}a%{endif}\"", "Invalid template control keyword"),
        ("[<<E\nx\nE]", "Unterminated template string"),
        ("<<E\n%{if true}\nE\n%{endif}\nE", "Unexpected end of template"),
        ("a.\nb", "Invalid attribute name"),
        ("a[\n*\n]", "Invalid expression"),
        ("f(1)\n+1", "Argument or block definition required"),
        ("f(1)+\n1", "Invalid expression"),
        ("[1]\n[0]", "Argument or block definition required"),
    ] {
        assert_eq!(outline(format!("v = {source}\n")), Err(summary.into()), "{source:?}");
    }
}

#[test]
fn encodings() {
    assert_eq!(outline("\u{feff}v = 1").unwrap(), "v = 1\n");
    assert_eq!(outline(b"\xff\xfev\0=\x001\0").unwrap(), "v = 1\n");
    assert_eq!(outline(b"v = 1 # caf\xe9\n/* \xe9 */").unwrap(), "v = 1\n");
    for refused in [&b"v = \"caf\xe9\""[..], b"\xff\xfev\0=\x001", b"v\0=\x001\0"] {
        assert_eq!(outline(refused), Err("Invalid character encoding".into()));
    }
    let template = syntax::parse_template(&SourceFile::new("t", "\u{feff}a\\n"), &mut Diagnostics::new());
    assert_eq!(template.kind, ExprKind::String("a\\n".into()));
}

#[test]
fn one_run_reports_several_mistakes_with_their_ranges() {
    let mut diags = Diagnostics::new();
    let body = syntax::parse_native("f", b"a = \"\\q\"\nb = 1.2.3\nc = [1 2]\nd = 4\nd = 5\n", &mut diags);
    let ranges: Vec<_> = diags.iter().map(|diagnostic| diagnostic.subject.as_ref().unwrap().to_string()).collect();
    assert_eq!(ranges, ["f:1,6-8", "f:2,5-10", "f:3,8-9", "f:5,1-2"]);
    assert_eq!(body.attributes.len(), 4);
}

fn nested_shapes(depth: usize) -> Vec<String> {
    let around = |open: &str, close: &str| format!("v = {}1{}", open.repeat(depth), close.repeat(depth));
    let pairs =
        [("[", "]"), ("{a=", "}"), ("f(", ")"), ("(1+", ")"), ("a?1:", ""), ("a==1||", ""), ("-", ""), ("\"${", "}\"")];
    let mut shapes: Vec<_> = pairs.iter().map(|(open, close)| around(open, close)).collect();
    shapes.push(format!("v = a{}", "[*]".repeat(depth)));
    shapes.push(format!("v = a{}", "[b]".repeat(depth)));
    shapes.push(format!("v = \"{}{}\"", "%{if a}".repeat(depth), "%{endif}".repeat(depth)));
    shapes.push("a {\n".repeat(depth) + &"}\n".repeat(depth));
    shapes
}

#[test]
fn a_thousand_levels_parse() {
    with_large_stack(|| {
        nested_shapes(1_000).iter().for_each(|shape| assert_eq!(outline(shape).err(), None, "{shape:.20}"))
    });
}

#[test]
fn deeper_nesting_is_refused() {
    with_large_stack(|| {
        // Each chain is short, but each is the first operand of the next.
        let stacked = format!("v = {}1{}", "(".repeat(100), format!("{})", "+1".repeat(100)).repeat(100));
        for shape in nested_shapes(MAX_DEPTH * 20).iter().chain([&stacked]) {
            assert_eq!(outline(shape), Err("Nesting too deep".into()), "{shape:.20}");
        }
        let mut diags = Diagnostics::new();
        syntax::parse_json("f", "[".repeat(100_000).as_bytes(), &mut diags);
        assert_eq!(diags[0].summary, "Nesting too deep");
    });
}

#[test]
fn a_large_object_parses() {
    let items: Vec<_> = (0..30_000).map(|index| format!("k{index} = {index}")).collect();
    let object = format!("{{{}}}", items.join(", "));
    check(&[(&object, &object)]);
}

#[test]
fn json_keeps_repeated_names_and_decodes_escapes() {
    let mut diags = Diagnostics::new();
    let value = syntax::parse_json("f", br#"{"a": "\ud83d\ude00\ud83d\/\n", "a": -1.5e3}"#, &mut diags);
    let syntax::json::Kind::Object(members) = value.kind else { panic!("{diags}") };
    assert_eq!(members[0].value.kind, syntax::json::Kind::String("😀\u{fffd}/\n".into()));
    assert_eq!((&*members[1].name.text, members[1].value.span.text()), ("a", "-1.5e3"));
}
