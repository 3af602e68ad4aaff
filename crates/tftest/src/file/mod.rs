//! Test files.

mod overrides;
mod providers;
mod run;

use std::collections::BTreeMap;

use addrs::{Dialect, Name};
use config::decode::{self, at_most_one, constant_bool, duplicate};
use config::{Files, Variable};
use diag::Diagnostics;
use lang::{Attribute, Body, BodySchema, Content};
use rustc_hash::FxHashMap;

pub(crate) use self::overrides::{Override, StandIn};
pub(crate) use self::providers::{MockData, TestProvider};
pub use self::run::Run;
pub(crate) use self::run::{Command, RunModule};

const FILE: BodySchema = BodySchema {
    required: &[],
    optional: &[],
    blocks: &[
        ("test", &[]),
        ("run", &["name"]),
        ("provider", &["name"]),
        ("mock_provider", &["name"]),
        ("variable", &["name"]),
        ("variables", &[]),
        ("override_resource", &[]),
        ("override_data", &[]),
        ("override_module", &[]),
    ],
};

#[derive(Clone, Debug)]
pub struct TestFile {
    pub path: String,
    pub runs: Vec<Run>,
    /// The `variable` blocks.
    pub(crate) declared: BTreeMap<Name, Variable>,
    /// The `variables` block.
    pub(crate) variables: BTreeMap<Name, Attribute>,
    pub(crate) providers: Vec<TestProvider>,
    pub(crate) overrides: Vec<Override>,
}

impl TestFile {
    pub(crate) fn read(
        files: &Files,
        directory: &str,
        path: String,
        dialect: Dialect,
        diags: &mut Diagnostics,
    ) -> Option<Self> {
        let content = read_body(files, &path, diags)?.content(&FILE, diags);
        let parallel = at_most_one(content.blocks_of("test"), "Multiple \"test\" blocks", diags).and_then(|block| {
            let settings = block
                .body
                .content(&BodySchema { optional: &["parallel", "skip_cleanup"], ..BodySchema::default() }, diags);
            run::refuse_experiments(&settings, diags);
            constant_bool(&settings, "parallel", diags)
        });
        let mut declared = BTreeMap::new();
        for block in content.blocks_of("variable") {
            let variable = decode::variable(block, diags);
            if let Some(first) = declared.insert(variable.name.clone(), variable) {
                diags.push(duplicate("Duplicate \"variable\" block names", &block.header, &first.span));
            }
        }
        let (mut runs, mut seen) = (Vec::new(), FxHashMap::default());
        for run in content
            .blocks_of("run")
            .filter_map(|block| Run::decode(block, parallel == Some(true), dialect, diags))
            .collect::<Vec<_>>()
        {
            match seen.insert(run.name.clone(), run.span.clone()) {
                Some(first) => diags.push(duplicate("Duplicate \"run\" block names", &run.span, &first)),
                None => runs.push(run),
            }
        }
        Some(Self {
            path,
            runs,
            declared,
            variables: variables(&content, diags),
            providers: providers::decode(&content, files, directory, diags),
            overrides: overrides::decode(&content, false, diags),
        })
    }

    /// What the keys of its modules start with in the manifest.
    pub fn key(&self) -> String {
        format!("test.{}", self.path.strip_suffix(".tftest.hcl").unwrap_or(&self.path).replace('/', "."))
    }
}

fn read_body(files: &Files, path: &str, diags: &mut Diagnostics) -> Option<Body> {
    let bytes = diags.report(files.read(path))?;
    Some(syntax::parse_file(path, &bytes, diags).into())
}

fn variables(content: &Content, diags: &mut Diagnostics) -> BTreeMap<Name, Attribute> {
    let block = at_most_one(content.blocks_of("variables"), "Multiple \"variables\" blocks", diags);
    let attributes = block.map(|block| block.body.just_attributes(diags)).unwrap_or_default();
    attributes.into_iter().map(|attribute| (attribute.name.text.clone(), attribute)).collect()
}
