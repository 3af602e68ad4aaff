//! `provider` and `mock_provider` blocks, and files of mock data.

use std::collections::BTreeMap;

use addrs::{LocalProviderConfig, Name, ResourceMode};
use config::decode::{self, constant_string, duplicate, error};
use config::{Files, Module, ProviderConfig, clean_path};
use diag::{Diagnostics, Span};
use lang::{Block, Body, BodySchema, Content, Expr};
use rustc_hash::FxHashMap;

use super::overrides::{self, override_during};
use super::{Override, StandIn, read_body};

const MOCK_DATA: BodySchema = BodySchema {
    required: &[],
    optional: &[],
    blocks: &[
        ("mock_resource", &["type"]),
        ("mock_data", &["type"]),
        ("override_resource", &[]),
        ("override_data", &[]),
    ],
};

#[derive(Clone, Debug)]
pub(crate) struct TestProvider {
    pub(crate) address: LocalProviderConfig,
    /// Empty for a mock.
    pub(crate) body: Body,
    /// Only a mock has this.
    pub(crate) for_each: Option<Expr>,
    pub(crate) mock: Option<MockData>,
    pub(crate) span: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MockData {
    /// By resource type.
    pub(crate) defaults: BTreeMap<(ResourceMode, Name), StandIn>,
    pub(crate) overrides: Vec<Override>,
}

pub(super) fn decode(content: &Content, files: &Files, directory: &str, diags: &mut Diagnostics) -> Vec<TestProvider> {
    let (mut providers, mut seen) = (Vec::new(), FxHashMap::default());
    for block in content.blocks.iter().filter(|block| block.kind.text.ends_with("provider")) {
        let Some(ProviderConfig { address, body, for_each, span, .. }) =
            decode::provider_config(&own_part(block), &Module::default(), diags)
        else {
            continue;
        };
        if let Some(expr) = for_each.as_ref().filter(|_| !is_mock(block)) {
            let detail =
                "In a test file only a mock_provider can have for_each. Without it, this block serves for every key.";
            diags.push(error("Reserved argument name in provider block", detail, expr.span()));
        }
        let mock = is_mock(block).then(|| mock(block, files, directory, diags));
        match seen.insert(address.clone(), span.clone()) {
            Some(first) => diags.push(duplicate("Duplicate provider block", &span, &first)),
            None => providers.push(TestProvider { address, body, for_each, mock, span }),
        }
    }
    providers
}

fn is_mock(block: &Block) -> bool {
    &*block.kind.text == "mock_provider"
}

/// The block without what only a mock has.
fn own_part(block: &Block) -> Block {
    if !is_mock(block) {
        return block.clone();
    }
    let schema = BodySchema { optional: &["alias", "for_each"], ..BodySchema::default() };
    let (content, _) = block.body.partial_content(&schema, &mut Diagnostics::new());
    Block { body: Body::from_attributes(content.attributes, block.header.clone()), ..block.clone() }
}

fn mock(block: &Block, files: &Files, directory: &str, diags: &mut Diagnostics) -> MockData {
    let content = block
        .body
        .content(&BodySchema { optional: &["alias", "for_each", "source", "override_during"], ..MOCK_DATA }, diags);
    let during_plan = override_during(&content, diags).unwrap_or(false);
    let mut data = MockData::decode(&content, during_plan, diags);
    let Some((source, expr)) = constant_string(&content, "source", diags).zip(content.expr("source")) else {
        return data;
    };
    let source = if source.starts_with('/') { source } else { clean_path(&format!("{directory}/{source}")) };
    let paths = files.list(&source, &[".tfmock.hcl", ".tfmock.json"]).map_err(|cause| {
        error("Failed to read mock data directory", format!("{source} cannot be read: {cause}."), expr.span())
    });
    let mut shared = Content::default();
    for path in diags.report(paths).unwrap_or_default() {
        shared.blocks.extend(
            read_body(files, &path, diags).map(|body| body.content(&MOCK_DATA, diags).blocks).unwrap_or_default(),
        );
    }
    // What the block says itself comes first.
    let shared = MockData::decode(&shared, during_plan, diags);
    data.defaults = shared.defaults.into_iter().chain(data.defaults).collect();
    data.overrides.extend(shared.overrides);
    data
}

impl MockData {
    fn decode(content: &Content, during_plan: bool, diags: &mut Diagnostics) -> Self {
        let mut defaults = BTreeMap::new();
        for (kind, mode) in [("mock_resource", ResourceMode::Managed), ("mock_data", ResourceMode::Data)] {
            for (block, label) in content.blocks_of(kind).filter_map(|block| Some((block, block.labels.first()?))) {
                let schema = BodySchema { optional: &["defaults", "override_during"], ..BodySchema::default() };
                let stand_in =
                    StandIn::decode(block, &block.body.content(&schema, diags), "defaults", during_plan, diags);
                if let Some(first) = defaults.insert((mode, label.text.clone()), stand_in) {
                    diags.push(duplicate(format!("Duplicate {kind} block"), &block.header, &first.span));
                }
            }
        }
        Self { defaults, overrides: overrides::decode(content, during_plan, diags) }
    }
}
