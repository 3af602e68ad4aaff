//! What a scenario needs beyond the engine, told from its text so that no case can forget to declare it.

use std::collections::BTreeSet;
use std::env;
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;

use crate::options::Options;

const PROVIDERS: &str = "archive|aws|cloudinit|external|http|local|null|random|time|tls";
const PROGRAMS: &str = "curl|git|gzip|openssl|python3|timeout";

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        format!(r#""(?<provider>{PROVIDERS})_[a-z0-9_]+"(?: "|: *\{{)"#),
        format!(r#"(?:hashicorp/|provider "|data ")(?<named>{PROVIDERS})\b"#),
        r#"\$PEERS"?/(?<peer>[\w/-]+)"#.into(),
        r"(?<reference>\breference (?:tf|step|terraform))".into(),
        r#"\$SCRIPTS/services"? (?<service>\w+)"#.into(),
        r"(?<mounts>\bunshare -rm )".into(),
        r"(?<sshd>\$SCRIPTS/sshd)".into(),
        r"(?<testprovider>use_testprovider|\$TESTPROVIDER)".into(),
        r#"\bholds (?:["$<]|[\w./$-]+\.\w)"#.into(),
        format!(r"\b(?<program>{PROGRAMS}) "),
        // These two are ordinary words as well, so they count only before an option.
        r"\b(?<word>ps|script) -".into(),
        r"(?m:^# needs: (?<declared>[\w.-]+)$)".into(),
    ];
    Regex::new(&format!("(?-u){}", kinds.join("|"))).unwrap()
});

pub(crate) fn missing(source: &str, options: &Options) -> Vec<String> {
    let source = source.split(crate::scenario::EXPECTED).next().unwrap_or_default();
    let in_peers = |path: &str| options.peers.join(path).exists();
    let mut needs = BTreeSet::from([("bash".to_owned(), on_path("bash"))]);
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
        } else if group("mounts").is_some() {
            let check = Command::new("unshare").args(["-rm", "true"]).output();
            ("the right to make a mount namespace".into(), check.is_ok_and(|check| check.status.success()))
        } else if group("sshd").is_some() {
            let check = Command::new(options.scripts.join("sshd")).arg("--check").output();
            ("openssh-server and libnss-wrapper".into(), check.is_ok_and(|check| check.status.success()))
        } else if group("testprovider").is_some() {
            ("testprovider (build with --workspace)".into(), options.testprovider.exists())
        } else {
            let program = group("program").or(group("word")).or(group("declared")).unwrap_or("python3");
            (program.into(), on_path(program))
        });
    }
    needs.into_iter().filter(|(_, present)| !present).map(|(name, _)| name).collect()
}

fn on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}
