//! Choosing the dialect, and stopping where that was a guess and the guess would destroy.

use std::collections::BTreeMap;
use std::path::Path;

use addrs::{Dialect, Provider};
use config::{Config, Files, Loader, RemovedTarget};
use diag::{Diagnostic, Diagnostics};
use install::LockFile;
use plan::{Action, Mode, Plan};
use state::State;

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
    pub fn make(program: Option<&str>, directory: &Path) -> Result<Self, Diagnostic> {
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
            let mut loader = Loader::new(Files::Disk(Path::new(".").join(directory)), Dialect::Terraform);
            let required = &loader.module(".", &mut Diagnostics::new()).required_providers;
            lock.providers.retain(|it, _| !is_opentofus(it) || required.values().all(|named| named.provider != *it));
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

    /// An error for each `removed` block that leaves the fate of some object to a dialect that is in doubt.
    pub(crate) fn check_removals(self, config: &Config, lock: &LockFile, stored: &State, plan: &Plan) -> Diagnostics {
        let blocks = config.walk().flat_map(|config| config.module.removed.iter().map(|it| (&config.path, it)));
        let mut blocks = blocks.filter(|(_, removed)| removed.is_implied && plan.mode == Mode::Normal).peekable();
        let sign = blocks.peek().and_then(|_| match self.basis {
            Basis::Sure => None,
            Basis::MixedLockFile => Some("the lock file names both registries".into()),
            Basis::NoSign => sign_of_opentofu(config, lock, stored),
        });
        let Some(sign) = sign else { return Diagnostics::new() };
        let leaving = plan.changes.iter().filter(|change| matches!(change.action, Action::Delete | Action::Forget));
        let leaving: BTreeMap<_, _> = leaving.map(|change| (change.address.config(), &change.address)).collect();
        let doubts = blocks.filter_map(|(path, removed)| {
            let (_, instance) = leaving.iter().find(|(address, _)| {
                address.module.names().strip_prefix(path.names()).is_some_and(|inner| match &removed.from {
                    RemovedTarget::Module(module) => inner.starts_with(module.names()),
                    RemovedTarget::Resource(it) => inner == it.module.names() && address.resource == it.resource,
                })
            })?;
            Some(Diagnostic::error("Cannot tell the dialect").at(&removed.span).detail(format!(
                "Terraform would destroy {instance}, and OpenTofu would only forget it. The signs are mixed: {sign}. \
                 Say which is meant, as in lifecycle {{ destroy = false }}, or set TUFF_DIALECT to terraform or opentofu."
            )))
        });
        doubts.collect()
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

fn sign_of_opentofu(config: &Config, lock: &LockFile, state: &State) -> Option<String> {
    let hosted = crate::needed_providers(config, state).into_iter().find(is_opentofus);
    let in_module = || config.walk().find_map(|config| config.module.sign_of_opentofu());
    let in_heading = || (lock.maintainer == Dialect::OpenTofu).then(|| "OpenTofu wrote the lock file".into());
    let in_state = || {
        let (address, ..) = state.instances().find(|(.., instance)| instance.has_provider_key())?;
        Some(format!("{address} is stored with an instance of its provider"))
    };
    let in_environment = || sys::env::text("TF_ENCRYPTION").map(|_| "TF_ENCRYPTION is set".into());
    let hosted = hosted.map(|provider| format!("{provider} is in use"));
    hosted.or_else(in_module).or_else(in_heading).or_else(in_state).or_else(in_environment)
}
