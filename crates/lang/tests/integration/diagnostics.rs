//! What errors say, and what they keep to themselves.

use crate::scope::{TestScope, parse};

#[test]
fn an_error_names_the_call_and_the_values_in_the_faulty_argument() {
    let errors = TestScope::new(r#"{ a = { b = "x" }, c = 1 }"#).run(&parse("max(var.c, var.a.b)")).unwrap_err();
    assert_eq!(errors[0].call.as_deref(), Some("max(numbers...)"));
    let notes: Vec<_> = errors[0].values.iter().map(|note| format!("{} {}", note.traversal, note.statement)).collect();
    assert_eq!(notes, [r#"var.a.b is "x""#]);
}

#[test]
fn no_error_shows_a_secret() {
    let scope = TestScope::new(
        r#"{ s = sensitive("hunter2"), l = sensitive(["hunter2", "hunter2"]), m = sensitive({ hunter2 = 1 }),
             t = "$${tonumber(v)}", u = sensitive("$${hunter2}") }"#,
    );
    for text in [
        "var.s + 1",
        "{ a = 1 }[var.s]",
        "var.m.hunter",
        "var.m[\"hunter\"]",
        "[for x in var.l : tonumber(x)]",
        "[for x in var.l : { a = 1 }[x]]",
        "[for x in var.l : convert({ (x) = [] }, map(string))]",
        "{ for x in var.l : x => 1 }",
        "try(tonumber(var.s), var.m.hunter)",
        "true ? var.m : { a = [] }",
        "templatestring(var.t, { v = var.s })",
        "templatestring(var.u, {})",
        "templatefile(var.s, {})",
        "convert(var.m, map(bool))",
    ] {
        let shown = format!("{:?}", scope.run(&parse(text)).unwrap_err());
        assert!(!shown.contains("hunter2"), "{text}: {shown}");
    }
}

#[test]
fn a_limit_is_not_caught_by_try() {
    let scope = TestScope::new(r#"{ mib = format("%1000000s", "") }"#);
    let errors = scope.run(&parse(r#"try("%{ for i in range(300) }${var.mib}%{ endfor }", "")"#)).unwrap_err();
    assert_eq!(errors[0].summary, "Template result too long");
}
