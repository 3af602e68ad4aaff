//! Saved plans. One is read and written wholly in memory, so that it can pass through a pipe and touch no disk.
//!
//! A plan is a zip archive whose comment is a checksum of every byte before it. It has these entries:
//!
//! | Entry | Holds |
//! | --- | --- |
//! | `tuff-plan.json` | The version and the [`Origin`]; always first |
//! | `plan` | The changes, variables and the rest of the [`Plan`], as `records` lays them out |
//! | `prior.tfstate` | The prior state, as a state file |
//! | `attachments` | The [`Attachments`] |
//! | `function-results.json` | Since version 2: the [`FunctionResults`], if there are any |
//! | `causes.json` | Since version 2: the [`crate::Causes`], if there are any |
//! | `deferred.json` | Since version 2: each [`crate::Deferral`], if there are any |
//! | `invocations` | Since version 2: the [`crate::Invocation`]s, if there are any |
//! | `files.json`, `files` | Since version 2: the listing of the [`PlanFiles`], and their contents, uncompressed |
//! | `dialect.json` | Since version 2: the dialect and the ephemeral resources that it reports, unless it is Terraform's |
//! | `options.json` | Since version 2: the order, the providers' limits, the exclusions and the count of unread objects, if any is unusual |
//!
//! Each version adds entries, so one reader takes them all, and an earlier release refuses a plan that it would misread.

mod archive;
mod codec;
mod dialect;
mod error;
mod invocations;
mod options;
mod records;

use std::collections::BTreeMap;
use std::io::Read;

use serde::{Deserialize, Serialize};
use state::{Document, StateFile};

use self::archive::{Packer, Unpacker};
use self::codec::{Decoder, Encoder};
pub use self::error::FileError;
use self::options::Options;
use crate::{FunctionResults, Plan, PlanFiles, ProviderLimits};

const VERSION: u64 = 2;
const HEADER: &str = "tuff-plan.json";
const PLAN: &str = "plan";
const PRIOR_STATE: &str = "prior.tfstate";
const ATTACHMENTS: &str = "attachments";
const FILE_LIST: &str = "files.json";
const FILES: &str = "files";
const FUNCTION_RESULTS: &str = "function-results.json";
const CAUSES: &str = "causes.json";
const DIALECT: &str = "dialect.json";
const DEFERRED: &str = "deferred.json";
const INVOCATIONS: &str = "invocations";
const OPTIONS: &str = "options.json";

/// Everything that showing or applying a plan needs, apart from the providers themselves.
#[derive(Clone, Debug)]
pub struct SavedPlan {
    pub plan: Plan,
    pub origin: Origin,
    pub attachments: Attachments,
    pub provider_limits: ProviderLimits,
}

/// The stored state that a plan was made from, and so the only one that it may be applied to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub backend: String,
    /// A JSON object, as text.
    pub backend_config: String,
    pub workspace: String,
    /// Empty if there was no state.
    pub lineage: String,
    pub serial: u64,
    /// The options, such as `state`, that named other files than the workspace's, each with its file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub state_options: BTreeMap<String, String>,
}

/// What other crates have encoded for the plan to carry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attachments {
    /// The files of every module, by path.
    pub configuration: BTreeMap<String, Vec<u8>>,
    /// The text of the dependency lock file.
    pub lock_file: String,
    /// The schemas of the types in use, by provider address.
    pub schemas: BTreeMap<String, Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct Header<T> {
    format_version: u64,
    written_by: String,
    origin: T,
}

impl SavedPlan {
    pub fn to_bytes(&self) -> Result<Vec<u8>, FileError> {
        let Self { plan, origin, attachments, .. } = self;
        let header = Header { format_version: VERSION, written_by: env!("CARGO_PKG_VERSION").into(), origin };
        let mut packer = Packer::new(plan.files.size());
        packer.entry(HEADER, |out| serde_json::to_writer(out, &header).map_err(FileError::unwritable))?;
        let (cut, salted) = plan.function_results.stored();
        packer.entry(PLAN, |out| records::write_plan(&mut Encoder::new(out), plan, &cut))?;
        if let Some(salted) = salted {
            packer.entry(FUNCTION_RESULTS, |out| serde_json::to_writer(out, &salted).map_err(FileError::unwritable))?;
        }
        if let Some(options) = Options::of(self) {
            packer.entry(OPTIONS, |out| serde_json::to_writer(out, &options).map_err(FileError::unwritable))?;
        }
        if let Some(entry) = dialect::Entry::of(plan) {
            packer.entry(DIALECT, |out| serde_json::to_writer(out, &entry).map_err(FileError::unwritable))?;
        }
        if !plan.causes.is_empty() {
            packer.entry(CAUSES, |out| serde_json::to_writer(out, &plan.causes).map_err(FileError::unwritable))?;
        }
        if !plan.deferred.is_empty() {
            packer.entry(DEFERRED, |out| serde_json::to_writer(out, &plan.deferred).map_err(FileError::unwritable))?;
        }
        if !plan.invocations.is_empty() {
            packer.entry(INVOCATIONS, |out| Encoder::new(out).list(&plan.invocations, invocations::write))?;
        }
        packer.entry(PRIOR_STATE, |out| {
            let file = StateFile::new(plan.prior_state.clone());
            Document::new(&file).write(out).map_err(FileError::unwritable)
        })?;
        packer.entry(ATTACHMENTS, |out| records::write_attachments(&mut Encoder::new(out), attachments))?;
        if !plan.files.directories.is_empty() {
            packer.entry(FILE_LIST, |out| {
                serde_json::to_writer(out, &plan.files.directories).map_err(FileError::unwritable)
            })?;
            packer.entry(FILES, |out| plan.files.write_contents(out).map_err(FileError::unwritable))?;
        }
        packer.finish()
    }

    /// Reads to the end of the stream, unless its first bytes show that it is no plan.
    pub fn read(stream: impl Read) -> Result<Self, FileError> {
        let mut archive = Unpacker::read(stream)?;
        let header = archive.entry(HEADER)?;
        let versioned: Header<serde::de::IgnoredAny> = serde_json::from_slice(&header).map_err(FileError::malformed)?;
        if !(1..=VERSION).contains(&versioned.format_version) {
            return Err(FileError::Version { version: versioned.format_version, written_by: versioned.written_by });
        }
        let Header { origin, .. } = serde_json::from_slice(&header).map_err(FileError::malformed)?;
        let prior = StateFile::parse(&archive.entry(PRIOR_STATE)?).map_err(FileError::malformed)?;
        let mut plan = records::read_plan(&mut Decoder::new(&archive.entry(PLAN)?), prior.state)?;
        if archive.has(FUNCTION_RESULTS) {
            let salted = serde_json::from_slice(&archive.entry(FUNCTION_RESULTS)?).map_err(FileError::malformed)?;
            plan.function_results = FunctionResults::from_salted(salted).ok_or_else(codec::out_of_range)?;
        }
        if archive.has(DIALECT) {
            dialect::read(&archive.entry(DIALECT)?, &mut plan)?;
        }
        if archive.has(CAUSES) {
            plan.causes = serde_json::from_slice(&archive.entry(CAUSES)?).map_err(FileError::malformed)?;
        }
        if archive.has(DEFERRED) {
            plan.deferred = serde_json::from_slice(&archive.entry(DEFERRED)?).map_err(FileError::malformed)?;
        }
        if archive.has(INVOCATIONS) {
            plan.invocations = Decoder::new(&archive.entry(INVOCATIONS)?).list(invocations::read)?;
        }
        let attachments = records::read_attachments(&mut Decoder::new(&archive.entry(ATTACHMENTS)?))?;
        let provider_limits = match archive.has(OPTIONS) {
            true => options::read(&archive.entry(OPTIONS)?, &mut plan)?,
            false => ProviderLimits::new(),
        };
        if archive.has(FILE_LIST) {
            let directories = serde_json::from_slice(&archive.entry(FILE_LIST)?).map_err(FileError::malformed)?;
            let (bytes, part) = archive.into_stored_entry(FILES)?;
            plan.files = PlanFiles::packed(directories, bytes.into(), part).map_err(FileError::Malformed)?;
        }
        Ok(Self { plan, origin, attachments, provider_limits })
    }
}
