//! The runner as a user has it: unpacked somewhere beside a corpus, with an engine that is only a script.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use chrono::{TimeDelta, Utc};
use serde_json::Value;
use tempfile::TempDir;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

struct Archive(TempDir);

impl Archive {
    /// Its engine gives this version, evaluates an expression to itself, and prints its other arguments.
    fn new(version: &str) -> Self {
        let archive = Self(tempfile::tempdir().unwrap());
        let engine = format!("#!/bin/sh\ncase $1 in version) echo {version};; console) cat;; *) echo \"$@\";; esac\n");
        archive.write("bin/terraform", &engine);
        fs::set_permissions(archive.path("bin/terraform"), fs::Permissions::from_mode(0o755)).unwrap();
        // Copied by this process, it would be open for writing in a child that another test is starting.
        let copied = Command::new("cp").arg(env!("CARGO_BIN_EXE_tuff-corpus")).arg(archive.path("bin")).status();
        assert!(copied.unwrap().success());
        let steps = fs::read_to_string(repository().join("testdata/support/steps.sh")).unwrap();
        archive.write("testdata/support/steps.sh", &steps);
        archive.write("testdata/support/console/main.tf", "");
        archive
    }

    fn with_each_kind_of_case() -> Self {
        let archive = Self::new("Pretend v1");
        archive.case("recorded", "tf_text a\n-- expected --\n$ terraform a\na\nexit 0\n");
        archive.case("own", "# oracle: none\ncheck 'it holds' true\n");
        archive.case("wrong", "# oracle: none\ncheck 'it holds' false\n");
        archive.case("needy", "# oracle: none\n# needs: sh no-such-program\n");
        let table = "{\"expr\": \"1\", \"value\": \"1\"}\n{\"expr\": \"2\", \"value\": \"3\"}\n";
        archive.write("testdata/expressions/table.jsonl", table);
        archive
    }

    fn path(&self, name: &str) -> PathBuf {
        fs::canonicalize(self.0.path()).unwrap().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn case(&self, name: &str, text: &str) {
        self.write(&format!("testdata/cases/area/{name}.txtar"), text);
    }

    /// The exit status, and all that was printed.
    fn run(&self, arguments: &str) -> (i32, String) {
        let mut command = Command::new(self.path("bin/tuff-corpus"));
        command.env_remove("TUFF_TEST_ENGINE").env_remove("TUFF_TEST_NO_SKIP");
        let output = command.args(arguments.split_whitespace()).current_dir(self.path("bin")).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }
}

#[test]
fn the_report_has_each_outcome() {
    let archive = Archive::with_each_kind_of_case();
    archive.write("bin/known", "# A comment.\narea/own\n\nexpressions/table: \"2\"\n");
    let (status, printed) = archive.run("--expected-failures known --report report.json");
    assert_eq!(status, 1);
    assert!(printed.contains("UNEXPECTED PASS area/own") && !printed.contains("FAIL expressions"), "{printed}");
    let read = |path| serde_json::from_str::<Value>(&fs::read_to_string(path).unwrap()).unwrap();
    let mut expected = read(repository().join("testdata/formats/corpus-report-1.json"));
    expected["engine"]["path"] = archive.path("bin/terraform").to_str().into();
    assert_eq!(read(archive.path("bin/report.json")), expected);
}

#[test]
fn the_exit_status_says_whether_all_went_as_expected() {
    let archive = Archive::with_each_kind_of_case();
    archive.write("bin/right", "area/wrong\n");
    archive.write("bin/passing", "area/own\n");
    archive.write("bin/stale", "area/gone\n");
    for (arguments, status) in [
        ("area --skip */wrong --nocapture --test-threads=1 --color never", 0),
        ("area", 1),
        ("area --expected-failures right", 0),
        ("area --expected-failures right --no-skip", 1),
        ("area/own --expected-failures passing", 1),
        ("area --expected-failures stale", 2),
        ("no-such-area", 2),
        ("--engine ./absent", 2),
        ("--testdata .", 2),
    ] {
        let (actual, printed) = archive.run(arguments);
        assert_eq!(actual, status, "{arguments}: {printed}");
    }
}

#[test]
fn a_selection_lists_its_cases() {
    let archive = Archive::with_each_kind_of_case();
    assert_eq!(archive.run("--list --select recorded").1, "area/recorded: test\nexpressions/table: test\n");
    archive.write("RFC.md", "| # | Rule | Cases |\n| 1 | A `b` | `area/own` |\n| 2 | *Optional.* C | `area/wrong` |\n");
    assert_eq!(archive.run("--list --select rfc").1, "area/own: test\n");
    archive.write("RFC.md", "| 1 | A | `area/own`, `area/gone` |\n");
    assert_eq!(archive.run("--list --select rfc").0, 2);
}

#[test]
fn only_the_present_is_masked() {
    let archive = Archive::new("Pretend v1");
    let times = [-3, 3].map(|days| (Utc::now() + TimeDelta::days(days)).format("%FT%TZ").to_string()).join(" ");
    archive.case("times", &format!("date -u +%FT%T.%NZ\necho {times}\n-- expected --\n<now>\n{times}\n"));
    let (status, printed) = archive.run("");
    assert_eq!(status, 0, "{printed}");
}

#[test]
fn only_opentofu_may_have_its_spellings() {
    let case = r#"terraform registry.terraform.io | grep -c opentofu
echo '. = {"a": [1], "from": "registry.opentofu.org"}'
-- expected --
1
.a = [1]
.applyable = true
.from = "registry.terraform.io"
"#;
    for (version, case, status) in
        [("OpenTofu v1", case, 0), ("Terraform v1", case, 1), ("OpenTofu v1", &case.replace("= [1]", "= [2]"), 1)]
    {
        let archive = Archive::new(version);
        archive.case("plan", case);
        let (actual, printed) = archive.run("");
        assert_eq!(actual, status, "{version}: {printed}");
    }
}
