//! Choosing the dialect.

mod doubts;

use std::path::Path;

use addrs::{Dialect, Provider};
use config::{Constants, Files, Loader, Manifest, ModuleRequest, Requirements};
use diag::{Diagnostic, Diagnostics};
use install::LockFile;

/// A dialect, and how sure it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct DialectChoice {
    pub dialect: Dialect,
    basis: Basis,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Basis {
    /// It was asked for, or the lock file leaves no doubt.
    Sure,
    /// The lock file names both registries.
    MixedLockFile,
    #[default]
    NoSign,
}

impl DialectChoice {
    /// `TUFF_DIALECT` comes first, then the name that the program was called by, and then the folder's lock file.
    pub fn make(program: Option<&str>, directory: &Path, data_dir: &Path) -> Result<Self, Diagnostic> {
        if let Some(name) = sys::env::path("TUFF_DIALECT") {
            let invalid = |cause| Diagnostic::error("Invalid TUFF_DIALECT").detail(format!("{cause}."));
            return name.to_string_lossy().parse::<Dialect>().map(Self::from).map_err(invalid);
        }
        if program == Some(Dialect::OpenTofu.program()) {
            return Ok(Dialect::OpenTofu.into());
        }
        // A mistake in it is reported by the work that needs its providers.
        let mut lock = LockFile::read_in(directory, &mut Diagnostics::new());
        // Terraform too takes a provider from there, if its source says so.
        if lock.maintainer != Dialect::OpenTofu && lock.providers.keys().any(is_opentofus) {
            let required = required_by_terraform(directory, data_dir);
            lock.providers.retain(|it, _| !is_opentofus(it) || !required.contains_key(it));
        }
        let names_terraforms = lock.providers.keys().any(|it| &*it.hostname == Dialect::Terraform.registry());
        Ok(match (lock.providers.keys().any(is_opentofus), names_terraforms) {
            (true, false) => Dialect::OpenTofu.into(),
            (true, true) => Self { dialect: Dialect::OpenTofu, basis: Basis::MixedLockFile },
            (false, _) => Self::default(),
        })
    }

    /// Whether it is Terraform's only for want of a sign.
    pub fn is_guess(self) -> bool {
        self.basis == Basis::NoSign
    }

    /// Whom the heading of a lock file is to name when it is written again. A guess must not wipe out a sign.
    pub fn maintainer_of(self, previous: &LockFile) -> Dialect {
        if self.is_guess() { previous.maintainer } else { self.dialect }
    }
}

/// One that was asked for.
impl From<Dialect> for DialectChoice {
    fn from(dialect: Dialect) -> Self {
        Self { dialect, basis: Basis::Sure }
    }
}

fn is_opentofus(provider: &Provider) -> bool {
    &*provider.hostname == Dialect::OpenTofu.registry()
}

/// The providers that the installed configuration asks for, as Terraform reads it. Its mistakes are reported later.
fn required_by_terraform(directory: &Path, data_dir: &Path) -> Requirements {
    let manifest = Manifest::read(&directory.join(data_dir)).unwrap_or_default();
    let mut resolve =
        |request: &ModuleRequest, diags: &mut Diagnostics| request.local().or_else(|| manifest.resolve(request, diags));
    let mut loader = Loader::new(Files::Disk(Path::new(".").join(directory)), Dialect::Terraform);
    loader.load(".", &Constants::default(), &mut resolve, &mut Diagnostics::new()).requirements()
}
