//! What a query tells of the objects that it finds. Each is handed over as it arrives, and none is kept.

use addrs::AbsResourceInstance;
use cty::Value;

/// Called from many threads at once.
pub trait QuerySink: Sync {
    /// Whether each object is to come with blocks that would import it.
    fn wants_config(&self) -> bool;

    /// One instance of a `list` block starts. `config` is absent where the block has none, and has its marks.
    fn begin<'s>(&'s self, list: &AbsResourceInstance, config: Option<&Value>) -> Box<dyn Results + 's>;
}

/// Takes what one instance of a `list` block finds. It is dropped without `complete` after a failure.
pub trait Results {
    fn add(&mut self, found: &Found);

    fn complete(&mut self, total: usize);
}

pub struct Found {
    pub display_name: String,
    pub identity: Value,
    pub identity_version: u64,
    /// With its sensitive marks.
    pub object: Option<Value>,
    pub generated: Option<Generated>,
}

/// Two blocks, each with no line break after it.
pub struct Generated {
    pub resource: String,
    pub import: String,
}
