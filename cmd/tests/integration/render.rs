//! Renders each configuration of the corpus that plans by itself, and compares the plans of the two.
//!
//! A configuration qualifies if it is at the top of its case, needs only the built-in provider and local modules, and
//! has a default for every variable.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

/// Text that rules a configuration out: it would reach outside its folder, or plan differently each time.
const UNSUITABLE: &[&str] = &["backend", "cloud {", "terraform_remote_state", "required_providers", "plantimestamp"];

/// Warnings after which the rendered configuration needs more input than the original.
const NEEDS_INPUT: &str = "Secret value left out";
const NO_FLAT_FORM: &str = "Cannot render path.temp of several modules";

struct Folder(tempfile::TempDir);

#[test]
fn rendered_configurations_plan_the_same_values() {
    let compared = cases().iter().filter(|case| compare(case).is_some()).count();
    assert!(compared >= 80, "only {compared} configurations qualified");
    println!("compared {compared} configurations");
}

fn cases() -> Vec<PathBuf> {
    let entries = |directory: PathBuf| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let mut cases: Vec<_> =
        entries(Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/cases")).flat_map(entries).collect();
    cases.retain(|path| path.extension().is_some_and(|extension| extension == "txtar"));
    cases.sort();
    cases
}

/// `None` if the case does not qualify.
fn compare(case: &Path) -> Option<()> {
    let folder = Folder::unpack(case)?;
    let original = folder.plan()?;
    let case = case.display();
    let render = |options: &[&str]| {
        let (text, warnings) = match folder.run(&[&["render"], options].concat()) {
            Err(error) if error.contains(NO_FLAT_FORM) => return None,
            result => result.unwrap_or_else(|error| panic!("{case}: {error}")),
        };
        (!warnings.contains(NEEDS_INPUT)).then_some(text)
    };
    let (native, json) = (render(&[])?, render(&["-json"])?);
    let expected = summary(&original, &BTreeMap::new());
    for (name, text, options) in [("main.tf", &native, &[][..]), ("main.tf.json", &json, &["-json"])] {
        folder.replace_configuration(name, text);
        let plan = folder.plan().unwrap_or_else(|| panic!("{case}: this does not plan:\n{text}"));
        assert_eq!(summary(&plan, &original_addresses(&json)), expected, "{case}:\n{text}");
        assert_eq!(without_comments(&render(options)?), without_comments(text), "{case} is not a fixed point");
        assert!(folder.run(&["fmt", "-check"]).is_ok(), "{case} is not formatted:\n{text}");
    }
    Some(())
}

impl Folder {
    fn unpack(case: &Path) -> Option<Self> {
        let source = fs::read_to_string(case).unwrap();
        let (_, files) = corpus::txtar::unpack(&source);
        let mut configuration = files.iter().filter(|(name, _)| is_configuration(name));
        let is_remote =
            |line: &str| line.trim_start().starts_with("source") && !line.contains("\"./") && !line.contains("\"../");
        let is_unsuitable =
            |text: &str| UNSUITABLE.iter().any(|word| text.contains(word)) || text.lines().any(is_remote);
        if configuration.clone().all(|(name, _)| name.contains('/'))
            || configuration.any(|(_, text)| is_unsuitable(text))
        {
            return None;
        }
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files.iter().filter(|(name, _)| !name.ends_with("tfstate") && !name.contains("..")) {
            let path = folder.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        // Unlike `init`, this installs no provider.
        folder.run(&["get"]).ok().map(|_| folder)
    }

    /// Standard output and standard error; after a failure, the latter.
    fn run(&self, arguments: &[&str]) -> Result<(String, String), String> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_terraform"));
        command.args(arguments).current_dir(&self.0).env_clear().env("HOME", self.0.path()).stdin(Stdio::null());
        let output = command.output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        if output.status.success() { Ok((out, errors)) } else { Err(errors) }
    }

    fn plan(&self) -> Option<Value> {
        self.run(&["plan", "-input=false", "-out=saved"]).ok()?;
        serde_json::from_str(&self.run(&["show", "-json", "saved"]).unwrap().0).ok()
    }

    /// The other files stay, since paths in the configuration lead to them.
    fn replace_configuration(&self, name: &str, text: &str) {
        for path in fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().path()) {
            let old = path.to_str().unwrap();
            if is_configuration(old) || old.contains(".tfvars") || old.contains(".tftest") {
                fs::remove_file(path).unwrap();
            }
        }
        fs::write(self.0.path().join(name), text).unwrap();
    }
}

fn is_configuration(name: &str) -> bool {
    config::FileName::parse(name).is_some()
}

fn without_comments(text: &str) -> String {
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with("# ") && !line.starts_with("\"//\""));
    lines.collect::<String>()
}

/// The comment of each renamed resource, by its new address.
fn original_addresses(rendered: &str) -> BTreeMap<String, String> {
    let document: Value = serde_json::from_str(rendered).unwrap();
    let mut addresses = BTreeMap::new();
    for (kind, resources) in document["resource"].as_object().into_iter().flatten() {
        for (name, body) in resources.as_object().unwrap() {
            addresses.extend(body["//"].as_str().map(|original| (format!("{kind}.{name}"), original.to_owned())));
        }
    }
    addresses
}

/// What a plan would do, by original address.
fn summary(plan: &Value, originals: &BTreeMap<String, String>) -> Value {
    let change = |resource: &Value| {
        let address = resource["address"].as_str().unwrap();
        let (block, key) =
            address.split_at(address.find('[').filter(|_| !originals.is_empty()).unwrap_or(address.len()));
        (format!("{}{key}", originals.get(block).map_or(block, String::as_str)), resource["change"].clone())
    };
    let resources: BTreeMap<_, _> = plan["resource_changes"].as_array().into_iter().flatten().map(change).collect();
    json!({ "resources": resources, "outputs": plan["output_changes"] })
}
