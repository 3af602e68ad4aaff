//! What a scenario needs beyond the engine, told from its text so that no case can forget to declare it.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

use crate::setup::{Setup, on_path};

const PROVIDERS: &str = "archive|aws|cloudinit|external|http|local|null|random|time|tls";
const PROGRAMS: &str = "curl|git|gzip|jq|openssl|python3|ssh-keygen|timeout";

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        format!(r#""(?<provider>{PROVIDERS})_[a-z0-9_]+"(?: "|: *\{{)"#),
        format!(r#"(?:hashicorp/|provider "|data "|ephemeral ")(?<named>{PROVIDERS})\b"#),
        r#"\$PEERS"?/(?<peer>[\w/-]+)"#.into(),
        r"(?<reference>\breference (?:tf|step|terraform))".into(),
        r"(?<opentofu>\bopentofu (?:tf|step|terraform))".into(),
        r#"\$SCRIPTS/services"? (?<service>\w+)"#.into(),
        r"(?<mounts>\bunshare -rm )".into(),
        r"(?<sshd>\$SCRIPTS/sshd)".into(),
        r"(?<testprovider>use_testprovider|\$TESTPROVIDER)".into(),
        r#"\bholds (?:["$<]|[\w./$-]+\.\w)"#.into(),
        format!(r"\b(?<program>{PROGRAMS}) "),
        // These two are ordinary words as well, so they count only before an option.
        r"\b(?<word>ps|script) -".into(),
    ];
    Regex::new(&format!("(?-u){}", kinds.join("|"))).unwrap()
});

pub(crate) fn missing(source: &str, setup: &Setup) -> Vec<String> {
    let source = source.split(crate::scenario::EXPECTED).next().unwrap_or_default();
    let in_peers = |path: &str| setup.peers.join(path).exists();
    let program = |name: &str| (name.to_owned(), on_path(name).is_some());
    let declared = source.lines().filter_map(|line| line.strip_prefix("# needs: ")).flat_map(str::split_whitespace);
    let mut needs: BTreeSet<_> = declared.chain(["bash"]).map(program).collect();
    for found in MENTION.captures_iter(source) {
        let group = |name| found.name(name).map(|group| group.as_str());
        needs.insert(if let Some(name) = group("provider").or(group("named")) {
            (format!("the {name} provider"), in_peers(&format!("plugins/registry.terraform.io/hashicorp/{name}")))
        } else if let Some(path) = group("peer") {
            (format!("$PEERS/{path}"), in_peers(path))
        } else if let Some(name) = group("service") {
            (format!("the {name} service"), in_peers(&format!("services/{name}.installed")))
        } else if group("reference").is_some() {
            ("Terraform".into(), in_peers("bin/terraform"))
        } else if group("opentofu").is_some() {
            ("OpenTofu".into(), in_peers("bin/tofu"))
        } else if group("mounts").is_some() {
            let check = Command::new("unshare").args(["-rm", "true"]).output();
            ("the right to make a mount namespace".into(), check.is_ok_and(|check| check.status.success()))
        } else if group("sshd").is_some() {
            let check = Command::new(setup.beside("scripts/sshd")).arg("--check").output();
            ("openssh-server and libnss-wrapper".into(), check.is_ok_and(|check| check.status.success()))
        } else if group("testprovider").is_some() {
            ("the test provider".into(), setup.testprovider.exists())
        } else {
            program(group("program").or(group("word")).unwrap_or("python3"))
        });
    }
    needs.into_iter().filter(|(_, present)| !present).map(|(name, _)| name).collect()
}
