//! Random expressions that are well typed, though they may fail.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The values that the expressions refer to.
pub(crate) const VARIABLES: &str = r#"{
    s = "a", t = "web-1", n = 1, z = 0, b = true, f = false,
    l = tolist(["a", "b", "a"]), e = slice(tolist(["a"]), 0, 0), m = tomap({ a = "x", b = "a" }),
    o = tolist([{ id = "a", port = 80 }, { id = "c", port = 0 }]),
}"#;

/// Each kind's leaves, and its forms, in which `$` and a letter stand for an expression of that kind.
///
/// The string arm of the mixed conditional cannot fail: a failed arm has no type, so in Terraform too the result would
/// be a string only while that arm is unknown.
const GRAMMAR: [(char, &[&str], &[&str]); 5] = [
    (
        'S',
        &["var.s", "var.t", "\"a\"", "\"web-\"", "var.m.a", "var.o[1].id"],
        &[
            "\"web-${$S}\"",
            "\"${$S}-${$N}\"",
            "\"%{ if $B }y%{ else }${$S}%{ endif }\"",
            "\"%{ for i, x in $L }${i}${x}${$S}%{ endfor }\"",
            "($B ? $S : $S)",
            "($B ? var.s : $N)",
            "upper($S)",
            "join($S, $L)",
            "$L[$N]",
            "$M[$S]",
            "try($L[$N], $S)",
            "lookup($M, $S, $S)",
            "element($L, $N)",
            "coalesce($S, $S)",
            "format(\"%s/%d\", $S, $N)",
            "jsonencode([$S, $M])",
            "{ a = $S, b = $N }.a",
        ],
    ),
    (
        'N',
        &["var.n", "var.z", "0", "2", "count.index", "var.o[0].port"],
        &[
            "($N + $N)",
            "($N * $N)",
            "($N - $N)",
            "(-$N)",
            "($B ? $N : $N)",
            "length($L)",
            "length($M)",
            "length($S)",
            "length(toset($L))",
            "max($N, $N)",
            "length([$S, $B])",
        ],
    ),
    (
        'B',
        &["var.b", "var.f", "true", "false"],
        &[
            "($B && $B)",
            "($B || $B)",
            "(!$B)",
            "($N < $N)",
            "($N >= $N)",
            "($N == $N)",
            "($S == $S)",
            "($S != null)",
            "($L == $L)",
            "([$S, $N] != [$S, $N])",
            "contains($L, $S)",
            "startswith($S, $S)",
            "can($M[$S])",
            "alltrue([$B, $B])",
            "anytrue([$B, $B])",
        ],
    ),
    (
        'L',
        &["var.l", "var.e", "var.o[*].id"],
        &[
            "tolist([$S, $S])",
            "($B ? $L : $L)",
            "concat($L, $L)",
            "sort($L)",
            "distinct($L)",
            "keys($M)",
            "values($M)",
            "split(\"-\", $S)",
            "convert([for x in $L : \"${x}${$S}\" if x != $S], list(string))",
            "tolist(toset($L))",
            "reverse($L)",
            "compact($L)",
        ],
    ),
    (
        'M',
        &["var.m"],
        &[
            "tomap({ a = $S, ($S) = $S })",
            "($B ? $M : $M)",
            "merge($M, $M)",
            "zipmap($L, $L)",
            "convert({ for k, v in $M : \"${k}${$S}\" => v if $B }, map(string))",
        ],
    ),
];

pub(crate) fn settings() -> ProptestConfig {
    ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

pub(crate) fn expression() -> impl Strategy<Value = String> {
    let choices = prop::collection::vec(0..1000usize, 1..40);
    (0..GRAMMAR.len(), choices).prop_map(|(kind, choices)| expand(GRAMMAR[kind].0, 4, &mut choices.into_iter()))
}

fn expand(kind: char, depth: usize, choices: &mut impl Iterator<Item = usize>) -> String {
    let (_, leaves, forms) = GRAMMAR.iter().find(|(name, ..)| *name == kind).unwrap();
    let choice = choices.next().unwrap_or_default();
    if depth == 0 || choice.is_multiple_of(4) {
        return leaves[choice / 4 % leaves.len()].to_owned();
    }
    let mut pieces = forms[choice / 4 % forms.len()].split('$');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        match piece.chars().next().filter(char::is_ascii_uppercase) {
            Some(kind) => text.extend([&expand(kind, depth - 1, choices), &piece[1..]]),
            None => text.extend(["$", piece]),
        }
    }
    text
}
