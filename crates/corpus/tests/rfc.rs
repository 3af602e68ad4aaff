//! RFC.md and the cases that it names keep to each other.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use tuff_corpus::rfc::{Rule, rules};
use tuff_corpus::txtar;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(&path)).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

fn case(name: &str) -> String {
    read(format!("testdata/cases/{name}.txtar"))
}

#[test]
fn every_rule_is_read_and_names_cases_that_exist() {
    let rules = rules(&read("RFC.md"));
    for (number, rule) in (1..).zip(&rules) {
        assert_eq!(rule.number, number);
        assert!(!rule.cases.is_empty(), "rule {number} names no case");
        rule.cases.iter().for_each(|name| drop(case(name)));
    }
    let optional: Vec<_> = rules.iter().filter(|rule| !rule.is_required).map(|rule| rule.number).collect();
    assert_eq!(optional, [10, 11]);
}

#[test]
fn another_engine_could_pass_the_required_cases() {
    let areas = fs::read_dir(root().join("testdata/cases")).unwrap().map(|area| area.unwrap().path());
    let texts = areas.flat_map(|area| fs::read_dir(area).unwrap()).map(|file| read(file.unwrap().path()));
    let recorded: String = texts.filter_map(|text| Some(text.split_once("-- expected --\n")?.1.to_owned())).collect();
    let summary = Regex::new(r#"(?:Error|Warning): [^'"]+"#).unwrap();
    let only_ours = Regex::new(r"(?i)tuff|redacted|\brender\b|-out=-|-keep-temp|changes on every run").unwrap();
    for Rule { cases, .. } in rules(&read("RFC.md")).into_iter().filter(|rule| rule.is_required) {
        for name in cases {
            let (script, _) = txtar::unpack(&case(&name));
            assert_eq!(only_ours.find(&script).map(|found| found.as_str()), None, "in {name}");
            for found in summary.find_iter(&script) {
                assert!(recorded.contains(found.as_str()), "{name} wants {found:?}, which Terraform never said");
            }
        }
    }
}

#[test]
fn the_opening_example_is_one_that_a_case_runs() {
    let document = read("RFC.md");
    let example = document.split("```").nth(1).and_then(|block| block.strip_prefix("hcl\n")).unwrap();
    assert!(read("examples/lambda/main.tf").ends_with(example));
}
