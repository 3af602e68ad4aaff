//! The engine under test, and the few spellings in which OpenTofu may differ from what was recorded.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;

use crate::Result;
use crate::json::Json;
use crate::sandbox::Sandbox;
use crate::setup::Setup;

const TERRAFORM_REGISTRY: &str = "registry.terraform.io";
const OPENTOFU_REGISTRY: &str = "registry.opentofu.org";

/// Members of every plan or state, which OpenTofu lacks. Compared, they would fail most cases, and hide what else differs.
const NOT_IN_OPENTOFU: [&str; 3] = ["applyable", "complete", "identity_schema_version"];

/// The default one is allowed no difference.
#[derive(Default, Serialize)]
pub(crate) struct Engine {
    path: PathBuf,
    /// The first line of `terraform version`.
    version: String,
}

impl Engine {
    pub(crate) fn ask(setup: &Setup) -> Result<Self> {
        let path = setup.engine.clone();
        let unusable = |why: &dyn std::fmt::Display| {
            format!("{} cannot be run: {}\nName a binary with --engine", path.display(), why.to_string().trim_end())
        };
        fs::metadata(&path).map_err(|error| unusable(&error))?;
        let (status, output) = Sandbox::new(setup, false)?.execute(&["terraform".as_ref(), "version".as_ref()], "")?;
        if !status.success() {
            return Err(unusable(&format!("`version` ended with {status}\n{output}")).into());
        }
        Ok(Self { version: output.lines().next().unwrap_or_default().into(), path })
    }

    fn is_opentofu(&self) -> bool {
        self.version.starts_with("OpenTofu ")
    }

    /// A case's script or one of its files, such as a state or a lock file, for this engine.
    pub(crate) fn input(&self, text: &str) -> String {
        if self.is_opentofu() { text.replace(TERRAFORM_REGISTRY, OPENTOFU_REGISTRY) } else { text.into() }
    }

    /// What is expected or what was printed, in the form in which the two are compared.
    pub(crate) fn comparable(&self, text: &str) -> String {
        if !self.is_opentofu() {
            return text.into();
        }
        let text = text.replace(OPENTOFU_REGISTRY, TERRAFORM_REGISTRY).replace("OpenTofu", "Terraform");
        text.lines().flat_map(shared_parts).map(|line| line + "\n").collect()
    }
}

/// A line `.PATH = JSON` is taken apart to its leaves, since how much of a document shares a line depends on its size.
fn shared_parts(line: &str) -> Vec<String> {
    let part = line.split_once(" = ").filter(|(path, _)| path.starts_with('.'));
    let Some((path, Ok(json))) = part.map(|(path, text)| (path, Json::parse(text))) else { return vec![line.into()] };
    let mut leaves = json.leaves(path.trim_end_matches('.'));
    leaves.retain(|(path, _)| path.rsplit('.').next().is_none_or(|key| !NOT_IN_OPENTOFU.contains(&key)));
    leaves.into_iter().map(|(path, leaf)| format!("{path} = {leaf}")).collect()
}
