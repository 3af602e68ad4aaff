use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn shown(secrets: &[&str], text: &str, voice: Voice) -> String {
    let mut index = Index::default();
    secrets.iter().for_each(|secret| index.add(secret));
    redact(text, reading::search(&index, text, voice), &mut []).replace(REDACTED, "#")
}

#[test]
fn a_secret_is_found_however_it_is_spelt() {
    for spelling in [
        r#"p"w <7é😀"#,
        r#"P"W <7é😀"#,
        r#"p\"w \u003c7\u00e9\ud83d\ude00"#,
        r#"p\\\"w \\u003c7\xc3\xa9\U0001f600"#,
        "p%22w+%3C7%C3%A9%F0%9F%98%80",
        "p&#34;w &lt;7é&#x1F600;",
        "cCJ3IDw3w6nwn5iA",
        "702277203c37c3a9f09f9880",
    ] {
        assert_eq!(shown(&[r#"p"w <7é😀"#], &format!("at v1/{spelling}."), Voice::Own), "at v1/#.", "{spelling}");
    }
    assert_eq!(shown(&["hunter2"], "Basic Ym9iYnk6aHVudGVyMg==", Voice::Own), "Basic Ym9iYnk6#==");
}

#[test]
fn parts_of_a_secret_are_found() {
    let secrets = ["first line\nsecond line\n}", "pg://bob:k7Tq-zzz@eu-central-1/db", "abcdef-ghijkl"];
    let text = "{second line} k7Tq-zzz in eu-central-1, abcdef-g... abcdef-g";
    assert_eq!(shown(&secrets, text, Voice::Own), "{#} # in eu-central-1, #... abcdef-g");
}

#[test]
fn a_long_secret_is_hidden_whole() {
    for secret in ["z".repeat(10_001), (0..500).map(|number| format!("{number}.")).collect()] {
        assert_eq!(shown(&[&secret], &format!("<{secret}>"), Voice::Own), "<#>");
    }
}

#[test]
fn words_stay_unless_they_are_meant() {
    let secrets = ["a", "true", "key", "admin", "4821"];
    let text = r#"a key is "true" for admin, not "a" or "admin"; keys: administrator, pin4821, 48210, user=a"#;
    let relayed = r##"a # is "true" for #, not "#" or "#"; keys: administrator, pin#, 48210, user=#"##;
    let own = r##"a key is "true" for admin, not "a" or "#"; keys: administrator, pin#, 48210, user=a"##;
    assert_eq!(shown(&secrets, text, Voice::Relayed), relayed);
    assert_eq!(shown(&secrets, text, Voice::Own), own);
}

fn sieved(secrets: &[&str], lines: &[&str]) -> Vec<String> {
    let (mut index, mut sieve) = (Index::default(), Sieve::default());
    secrets.iter().for_each(|secret| index.add(secret));
    let mut shown: Vec<_> = lines.iter().flat_map(|line| sieve.push_with(&index, line)).collect();
    shown.extend(sieve.finish());
    shown.iter().map(|line| line.replace(REDACTED, "#")).collect()
}

#[test]
fn a_secret_is_hidden_wherever_a_line_breaks_it() {
    // The last is the base64 of "::" and the secret, whose first two digits and a half hold none of it.
    for (spelling, lead) in [(r#"p"w <7-zq9"#, 0), (r#"p\"w \u003c7-zq9"#, 0), ("OjpwIncgPDctenE5", 3)] {
        for cut in lead + 1..spelling.len() {
            let (first, second) = (format!("a: {}", &spelling[..cut]), format!("    {}.", &spelling[cut..]));
            let shown = sieved(&[r#"p"w <7-zq9"#], &[&first, &second, "done"]).concat().replace([' ', '#'], "");
            assert_eq!(shown, format!("a:{}.done", &spelling[..lead.saturating_sub(1)]), "{first} {second}");
        }
    }
    assert_eq!(sieved(&["hunter"], &["pwhun\x1b[1mterx", "hun", "gry"]), ["pw#x", "hun", "gry"]);
}

#[test]
fn a_line_waits_only_if_a_secret_may_start_in_it() {
    let (mut index, mut sieve) = (Index::default(), Sieve::default());
    index.add("tk-5521");
    assert_eq!(sieve.push_with(&index, "waiting..."), ["waiting..."]);
    assert!(sieve.push_with(&index, "got tk-").is_empty());
    assert_eq!(sieve.push_with(&index, "no."), ["got tk-", "no."]);
}

#[test]
fn offsets_follow_the_text() {
    let mut offsets = [0, 2, 3, 6, 7];
    assert_eq!(redact("a bcd e", vec![3..5, 2..4], &mut offsets), "a <redacted> e");
    assert_eq!(offsets, [0, 2, 12, 13, 14]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_index_finds_what_a_plain_search_does(
        secrets in prop::collection::btree_set("[01]{1,9}", 1..20),
        text in "[01]{0,60}",
    ) {
        let mut index = Index::default();
        secrets.iter().for_each(|secret| index.add(secret));
        let mut found = Vec::new();
        index.scan(text.as_bytes(), |place| found.push((place.start, place.end)));
        found.sort_unstable();
        let places = (0..text.len()).flat_map(|start| (start..=text.len()).map(move |end| (start, end)));
        prop_assert_eq!(found, places.filter(|&(start, end)| secrets.contains(&text[start..end])).collect::<Vec<_>>());
    }

    #[test]
    fn no_width_of_line_lets_a_secret_through(secret in "[a-z]{4,150}", before in "[0-9]{0,80}", width in 1..90usize) {
        let text = format!("{before}{secret}{before}");
        let lines: Vec<_> = text.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap()).collect();
        let shown = sieved(&[&secret], &lines);
        prop_assert_eq!(shown.len(), lines.len());
        prop_assert!(!shown.concat().contains(char::is_alphabetic), "{:?}", shown);
    }

    #[test]
    fn no_text_around_a_secret_saves_it(before in r"[\\%&#;uxUd0-9é😀 ]{0,30}", after in r"[\\%&#;uxUd0-9é😀 ]{0,30}") {
        let text = format!("{before}tk-5521{after}");
        prop_assert!(!shown(&["tk-5521", "é", "00"], &text, Voice::Relayed).contains("5521"));
    }
}
