//! A folder's encryption: its root module's block with `TF_ENCRYPTION` over it.
//!
//! It is evaluated when a state or a plan is first read or written, and for each workspace, since a key may depend on
//! `terraform.workspace`. So work that touches neither needs no key.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Read};
use std::sync::Arc;

use addrs::Name;
use config::{Constants, FileName, Module, Variable};
use cty::Value;
use diag::{Diagnostic, Diagnostics};
use encryption::{Cipher, Encryption, OpenError, Stamp};
use plan::{FileError, SavedPlan};
use state::StateFile;

use crate::{Result, Workdir};

/// The largest plan, in base64.
const LARGEST_SEALED_PLAN: u64 = 3 << 29;

/// What the encryption is evaluated from, and what has come of that.
#[derive(Default)]
pub(crate) struct Keyring {
    root: Option<Arc<Module>>,
    /// A saved plan's variables, which go over the folder's inputs.
    planned: BTreeMap<Name, Value>,
    by_workspace: BTreeMap<String, Encryption>,
}

/// Whether a document is a plan that is sealed, or the start of one, and not a state.
pub fn is_sealed_plan(document: &[u8]) -> bool {
    document.starts_with(br#"{"meta""#) || Stamp::on(document) == Some(Stamp::default())
}

impl Workdir<'_> {
    pub fn encryption(&self, workspace: &str) -> Result<Encryption> {
        if let Some(known) = self.keyring.lock().by_workspace.get(workspace) {
            return Ok(known.clone());
        }
        let known = self.keyring.lock().root.clone();
        let root = known.map_or_else(|| self.load_settings(), Ok)?;
        let encryption = self.evaluate_encryption(&root, workspace)?;
        self.keyring.lock().by_workspace.insert(workspace.into(), encryption.clone());
        Ok(encryption)
    }

    fn evaluate_encryption(&self, root: &Module, workspace: &str) -> Result<Encryption> {
        let Some(block) = self.encryption_block(root)? else { return Ok(Encryption::default()) };
        let planned = self.keyring.lock().planned.clone();
        self.with_constants(|usual| {
            let given = |variable: &Variable| match planned.get(&variable.name) {
                Some(value) => self.check_unchanged(variable, value).map(|()| Some(value.clone())),
                None => (usual.given)(variable),
            };
            let constants = Constants { given: &given, workspace: Some(workspace), functions: usual.functions };
            self.attempt(|diags| Encryption::evaluate(&block, &constants.scope(root), &self.directory, diags))
        })
    }

    /// The state would be sealed with the plan's key, while the user takes it to have the new one.
    fn check_unchanged(&self, variable: &Variable, planned: &Value) -> Result<()> {
        let inputs = self.inputs()?;
        let now = self.attempt(|diags| Some(inputs.value(variable, diags)))?;
        let planned = planned.unmarked_deep();
        let is_same =
            |now: &Value| cty::convert(now, planned.ty()).is_ok_and(|it| it.known_equals(&planned) == Some(true));
        if now.is_none_or(|now| is_same(&now.value.unmarked_deep())) {
            return Ok(());
        }
        let detail = format!(
            "The encryption uses var.{}, which had another value when the plan was made. If the key has changed, plan \
             again. Otherwise give the plan's value with -var.",
            variable.name,
        );
        Err(Diagnostic::error("The encryption has changed since the plan").detail(detail).into())
    }

    fn encryption_block(&self, root: &Module) -> Result<Option<config::Encryption>> {
        self.attempt(|diags| Some(encryption::merged(root.encryption.as_ref(), diags)))
    }

    /// Spares [`Workdir::encryption`] reading the root module again.
    pub(crate) fn note_root(&self, root: &Arc<Module>) {
        *self.keyring.lock() = Keyring { root: Some(root.clone()), ..Keyring::default() };
    }

    /// The apply of a saved plan has that plan's variables. It has its block too, unless the folder has one, which may
    /// be newer.
    pub(crate) fn note_plan(&self, root: &Arc<Module>, variables: &BTreeMap<Name, Value>) {
        let mut keyring = self.keyring.lock();
        let root = keyring.root.take().filter(|own| own.encryption.is_some()).unwrap_or_else(|| root.clone());
        *keyring = Keyring { root: Some(root), planned: variables.clone(), ..Keyring::default() };
    }

    /// Reads a state that the user hands over, sealed or not. The inner error is the document's own.
    pub fn parse_state(&self, bytes: &[u8]) -> Result<std::result::Result<StateFile, Diagnostic>> {
        let cipher =
            if Stamp::on(bytes).is_some() { self.encryption(&self.workspace()?)?.state } else { Cipher::default() };
        Ok(backend::parse_state(&cipher, bytes))
    }

    /// Reads a saved plan, sealed or not. `unreadable` makes the error from its cause.
    pub fn read_plan(&self, mut input: impl Read, unreadable: impl Fn(String) -> Diagnostic) -> Result<SavedPlan> {
        let refused = |error: FileError| unreadable(error.to_string());
        let unopened = |error: OpenError| unreadable(error.to_string());
        let mut bytes = Vec::new();
        (&mut input).take(1).read_to_end(&mut bytes).map_err(|error| refused(error.into()))?;
        if !bytes.first().is_some_and(|first| encryption::may_be_json(*first)) {
            let saved = SavedPlan::read(Cursor::new(bytes).chain(input)).map_err(refused)?;
            // Only a plan block forbids a plain one.
            if self.encryption_block(&*self.root_for_plans()?)?.is_some_and(|block| block.plan.is_some()) {
                self.encryption(&saved.origin.workspace)?.plan.admit_plain().map_err(unopened)?;
            }
            return Ok(saved);
        }
        input.take(LARGEST_SEALED_PLAN).read_to_end(&mut bytes).map_err(|error| refused(error.into()))?;
        if bytes.len() as u64 > LARGEST_SEALED_PLAN {
            return Err(refused(FileError::TooLarge).into());
        } else if !is_sealed_plan(&bytes) {
            return Ok(SavedPlan::read(&*bytes).map_err(refused)?);
        }
        self.root_for_plans()?;
        let opened = self.encryption(&self.workspace()?)?.plan.open(&bytes).map_err(unopened)?;
        Ok(SavedPlan::read(&*opened.plain).map_err(refused)?)
    }

    /// A saved plan needs no configuration in the folder. So that is parsed only if it may have an `encryption` block,
    /// and its mistakes count only if it has.
    fn root_for_plans(&self) -> Result<Arc<Module>> {
        let entries = fs::read_dir(self.base()).into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_name().to_str().and_then(FileName::parse).is_some());
        let texts = files.filter_map(|file| sys::disk::read_text(file.path()).ok());
        let texts: Vec<_> = texts.filter(|text| text.contains("encryption")).collect();
        let has_block = !texts.is_empty() && {
            let mut mistakes = Diagnostics::new();
            let root = self.read_root(".", &mut mistakes).module;
            // A mistake may hide the block from the parser.
            let begins_it = |line: &str| line.trim_start().starts_with("encryption") || line.contains("\"encryption\"");
            root.encryption.is_some() || (mistakes.has_errors() && texts.iter().any(|it| it.lines().any(begins_it)))
        };
        let root = if has_block { self.load_settings()? } else { Arc::default() };
        self.note_root(&root);
        Ok(root)
    }
}
