//! The rules of docs/architecture.md about what may use what.

use std::fs;
use std::path::{Path, PathBuf};

/// A crate may use those of its own layer and of the later ones.
const LAYERS: &[&[&str]] = &[
    &["cmd", "library", "concourse", "corpus", "testprovider"],
    &["workdir", "tftest", "render", "views"],
    &["engine", "evalctx"],
    &["provider", "provision", "backend", "install"],
    &["encryption"],
    &["clouds"],
    &["state", "plan"],
    &["cty", "syntax", "addrs", "functions", "lang", "config"],
    &["diag", "graph", "net", "sys"],
];

const PHASES: &[&str] = &["validate", "planning", "applying", "inspect"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The file itself, or those in the folder at any depth.
fn files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() { entries(path).flat_map(|entry| files(&entry)).collect() } else { vec![path.into()] }
}

fn name(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

#[test]
fn no_crate_uses_a_higher_layer() {
    let layer = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    let folders = entries(&root()).chain(entries(&root().join("crates")));
    let crates: Vec<_> = folders.filter(|path| path.join("Cargo.toml").exists() && name(path) != "fuzz").collect();
    assert_eq!(crates.len(), LAYERS.concat().len(), "each crate is in one layer");
    for folder in &crates {
        let own = layer(name(folder)).unwrap_or_else(|| panic!("{} is in no layer", name(folder)));
        for line in fs::read_to_string(folder.join("Cargo.toml")).unwrap().lines() {
            let used = line.split(['.', ' ']).next().unwrap();
            assert!(layer(used).is_none_or(|theirs| theirs >= own), "{} uses {used}", name(folder));
        }
    }
}

#[test]
fn the_corpus_runner_uses_no_other_crate() {
    for line in fs::read_to_string(root().join("crates/corpus/Cargo.toml")).unwrap().lines() {
        assert!(!LAYERS.concat().contains(&line.split(['.', ' ']).next().unwrap()), "{line}");
    }
}

#[test]
fn only_the_engine_itself_names_a_phase() {
    for part in entries(&root().join("engine/src")).filter(|part| !["engine", "lib"].contains(&name(part))) {
        for file in files(&part) {
            let text = fs::read_to_string(&file).unwrap();
            for phase in PHASES.iter().filter(|phase| **phase != name(&part)) {
                assert!(!text.contains(&format!("{phase}::")), "{} uses {phase}", file.display());
            }
        }
    }
}

#[test]
fn only_sys_makes_system_calls() {
    let crates = entries(&root()).chain(entries(&root().join("crates")));
    let products = crates.filter(|path| LAYERS.concat().contains(&name(path)) && path.is_dir());
    let exempt = ["sys", "corpus", "testprovider"];
    let mut pending: Vec<_> =
        products.filter(|path| !exempt.contains(&name(path))).map(|path| path.join("src")).collect();
    assert_eq!(pending.len(), LAYERS.concat().len() - exempt.len());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            for interface in ["rustix::", "libc::", "signal_hook::", "os::unix", "os::linux", "os::fd"] {
                assert!(!text.contains(interface), "{} uses {interface}", path.display());
            }
        }
    }
}
