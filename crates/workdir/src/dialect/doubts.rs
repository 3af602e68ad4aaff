//! Stopping a plan that destroys something only because the dialect was guessed.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use addrs::{Dialect, InstanceKey};
use config::{Config, RemovedTarget, Repetition};
use diag::{Diagnostic, Diagnostics};
use install::LockFile;
use plan::{Action, Change, Mode, Plan, Reason};
use state::State;

use super::{Basis, DialectChoice, is_opentofus};

impl DialectChoice {
    /// An error for each thing that leaves the fate of some object to a dialect that is in doubt.
    pub(crate) fn doubts(self, config: &Config, lock: &LockFile, stored: &State, plan: &Plan) -> Diagnostics {
        let mut doubts = Diagnostics::new();
        if self.basis == Basis::Sure || plan.mode != Mode::Normal {
            return doubts;
        }
        let sign = LazyCell::new(|| match self.basis {
            Basis::MixedLockFile => Some("the lock file names both registries".into()),
            _ => sign_of_opentofu(config, lock, stored),
        });
        let twin = config.walk().find_map(|config| config.module.passed_over.first());
        let recounted = self.is_guess().then(|| recounted_module(config, plan)).flatten();
        for doubt in removals(config, plan).into_iter().chain(recounted) {
            let sign = sign.clone().or_else(|| twin.map(|path| format!("{path} is for OpenTofu")));
            doubts.extend(sign.map(|sign| doubt.given(&sign)));
        }
        // Modules for both engines have twins, so beside a lock file of Terraform's alone they tell nothing.
        if let Some(doubt) = twin.filter(|_| doubts.is_empty()).and_then(|path| unread_twin(path, plan)) {
            let unlocked = || lock.providers.is_empty().then(|| "no lock file names a registry".into());
            doubts.extend(sign.clone().or_else(unlocked).map(|sign| doubt.given(&sign)));
        }
        doubts
    }
}

struct Doubt<'a> {
    conflict: String,
    /// Another way out than `TUFF_DIALECT`, as the start of a sentence.
    remedy: &'static str,
    span: Option<&'a diag::Span>,
}

impl Doubt<'_> {
    fn given(&self, sign: &str) -> Diagnostic {
        let Self { conflict, remedy, span } = self;
        Diagnostic::error("Cannot tell the dialect").at(*span).detail(format!(
            "{conflict}. The signs do not settle it: {sign}. {remedy}, or set TUFF_DIALECT to terraform or opentofu."
        ))
    }
}

/// The `removed` blocks that do not say what is to become of an object.
fn removals<'a>(config: &'a Config, plan: &Plan) -> Vec<Doubt<'a>> {
    let leaving = LazyCell::new(|| {
        let leaving = plan.changes.iter().filter(|change| matches!(change.action, Action::Delete | Action::Forget));
        leaving.map(|change| (change.address.config(), &change.address)).collect::<BTreeMap<_, _>>()
    });
    let blocks = config.walk().flat_map(|config| config.module.removed.iter().map(|it| (&config.path, it)));
    let doubts = blocks.filter(|(_, removed)| removed.is_implied).filter_map(|(path, removed)| {
        let (_, instance) = leaving.iter().find(|(address, _)| {
            address.module.names().strip_prefix(path.names()).is_some_and(|inner| match &removed.from {
                RemovedTarget::Module(module) => inner.starts_with(module.names()),
                RemovedTarget::Resource(it) => inner == it.module.names() && address.resource == it.resource,
            })
        })?;
        Some(Doubt {
            conflict: format!("Terraform would destroy {instance}, and OpenTofu would only forget it"),
            remedy: "Say which is meant, as in lifecycle { destroy = false }",
            span: Some(&removed.span),
        })
    });
    doubts.collect()
}

/// A module call that has gained or lost `count`, and whose objects OpenTofu would take along.
fn recounted_module<'a>(config: &'a Config, plan: &Plan) -> Option<Doubt<'a>> {
    let is_orphan = |it: &&Change| it.action.destroys() && it.reason == Some(Reason::DeleteBecauseNoModule);
    plan.changes.iter().filter(is_orphan).find_map(|Change { address, .. }| {
        let mut parent = config;
        for step in address.module.steps() {
            let call = parent.module.calls.get(&step.name)?;
            if let (Repetition::Count(_), InstanceKey::None) | (Repetition::Single, InstanceKey::Int(0)) =
                (&call.repetition, &step.key)
            {
                let conflict = format!("Terraform would destroy {address}, and OpenTofu would move it with its module");
                return Some(Doubt { conflict, remedy: "Write a moved block to keep it", span: Some(&call.span) });
            }
            parent = parent.children.get(&step.name)?;
        }
        None
    })
}

fn unread_twin(path: &str, plan: &Plan) -> Option<Doubt<'static>> {
    let Change { address, .. } = plan.changes.iter().find(|change| change.action.destroys())?;
    let conflict = format!("Terraform would destroy {address}, and does not read {path}, which may say otherwise");
    Some(Doubt { conflict, remedy: "Remove the file that is not meant", span: None })
}

/// Other than a `.tofu` file.
fn sign_of_opentofu(config: &Config, lock: &LockFile, state: &State) -> Option<String> {
    let hosted = crate::needed_providers(config, state).into_iter().find(is_opentofus);
    let in_module = || config.walk().find_map(|config| config.module.sign_of_opentofu());
    let in_text = || config.walk().flat_map(|config| &config.module.files).find_map(|(path, text)| word_in(path, text));
    let in_heading = || (lock.maintainer == Dialect::OpenTofu).then(|| "OpenTofu wrote the lock file".into());
    let in_state = || {
        let (address, ..) = state.instances().find(|(.., instance)| instance.has_provider_key())?;
        Some(format!("{address} is stored with an instance of its provider"))
    };
    let in_environment = || sys::env::text("TF_ENCRYPTION").map(|_| "TF_ENCRYPTION is set".into());
    let hosted = hosted.map(|provider| format!("{provider} is in use"));
    hosted.or_else(in_module).or_else(in_heading).or_else(in_state).or_else(in_environment).or_else(in_text)
}

/// A symbol or a function that only OpenTofu has. Most bodies cannot be searched without a schema, so the text is.
fn word_in(path: &str, text: &[u8]) -> Option<String> {
    let text = sys::disk::decode_text(text).ok()?;
    let calls = functions::all().iter().filter(|it| it.is_opentofus).map(|it| format!("{}(", it.name));
    let continues = |letter: char| letter.is_alphanumeric() || "_-.:".contains(letter);
    let is_used = |word: &String| text.match_indices(word).any(|(at, _)| !text[..at].ends_with(continues));
    let word = calls.chain(["tofu.workspace".into(), "tofu.applying".into()]).find(is_used)?;
    Some(format!("{path} uses OpenTofu's {}", word.trim_end_matches('(')))
}
