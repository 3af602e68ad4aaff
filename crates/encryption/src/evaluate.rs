//! From an `encryption` block to its ciphers. Only the methods and key providers that are in use are evaluated.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use clouds::settings::{Settings, optional};
use config::{EncryptionPart, EncryptionTarget};
use cty::{Type, Value};
use diag::{Diagnostic, Diagnostics, Span};
use lang::schema::{Attribute, Block};
use lang::{BoundBody, Expr, Scope, StepKind};

use crate::envelope::Bytes;
use crate::keys::{self, KeyProvider, Keys, Origin, Remote};
use crate::method::{self, Algorithm, Method};
use crate::program::Program;
use crate::providers::{self, Derivation};
use crate::scope::{KeyScope, undeclared};
use crate::{Cipher, Encryption, secrets};

const ALIAS: &str = "encrypted_metadata_alias";
const UNENCRYPTED: &str = "unencrypted";
const LONGEST_CHAIN: usize = 16;

impl Encryption {
    /// `scope` gives the variables and local values, and relative paths start from `directory`.
    pub fn evaluate(
        block: &config::Encryption,
        scope: &dyn Scope,
        directory: &Path,
        diags: &mut Diagnostics,
    ) -> Option<Self> {
        let scope = KeyScope { outer: scope, providers: &block.key_providers };
        let mut evaluator = Evaluator { block, scope, directory, diags, providers: BTreeMap::new(), chain: Vec::new() };
        let mut cipher =
            |target: &Option<_>| target.as_ref().map_or(Some(Cipher::default()), |it| evaluator.cipher(it));
        let state = cipher(&block.state)?;
        // A plan holds the state that it starts from, and the variables that the key may come from.
        let plan = if block.plan.is_some() { cipher(&block.plan)? } else { state.or_plain() };
        let remote_default = cipher(&block.remote_default)?;
        let remote_states = (block.remote_states.iter())
            .map(|(name, target)| Some((name.clone(), evaluator.cipher(target)?)))
            .collect::<Option<_>>()?;
        Some(Self { state, plan, remote_default, remote_states })
    }
}

/// Stops at the first part that has an error.
struct Evaluator<'a> {
    block: &'a config::Encryption,
    scope: KeyScope<'a>,
    directory: &'a Path,
    diags: &'a mut Diagnostics,
    providers: BTreeMap<String, Keys>,
    /// The key providers that are being evaluated.
    chain: Vec<String>,
}

impl<'a> Evaluator<'a> {
    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.diags.push(error);
        None
    }

    fn cipher(&mut self, target: &EncryptionTarget) -> Option<Cipher> {
        let Some(method) = &target.method else { return self.fail(EncryptionTarget::no_method(&target.span)) };
        let parts: Vec<_> =
            [method].into_iter().chain(&target.fallbacks).map(|it| self.named(it)).collect::<Option<_>>()?;
        if let Some(plain) = parts.iter().find(|part| target.enforced && &*part.kind == UNENCRYPTED) {
            let (address, span) = (plain.address(), &self.block.span);
            let detail =
                format!("{address} lets plain text in. Use it only while a state moves in or out of encryption.");
            self.diags.push(Diagnostic::warning("Unencrypted method configured").detail(detail).at(span));
            let detail = format!("The block at {} is enforced, so it cannot use {address}.", target.span);
            return self.fail(Diagnostic::error("Unencrypted method is forbidden").detail(detail).at(span));
        }
        parts.into_iter().map(|part| self.method(part)).collect::<Option<_>>().map(Cipher::new)
    }

    /// The method that `method.TYPE.NAME` refers to.
    fn named(&mut self, reference: &Expr) -> Option<&'a EncryptionPart> {
        let traversal = self.diags.report(reference.as_traversal())?;
        let steps: Vec<_> = traversal.steps.iter().map(|step| &step.kind).collect();
        let ("method", [StepKind::Attribute(kind), StepKind::Attribute(name)]) = (&*traversal.root.text, &steps[..])
        else {
            let error = Diagnostic::error("Invalid encryption method identifier");
            return self.fail(error.detail("Refer to a method as method.TYPE.NAME.").at(reference.span()));
        };
        self.block.methods.iter().find(|part| part.kind == *kind && part.name == *name).or_else(|| {
            let error = Diagnostic::error("Reference to undeclared encryption method").at(reference.span());
            self.fail(error.detail(format!("There is no block method {kind:?} {name:?}. Declare it, or name another.")))
        })
    }

    /// The inner `None` is `unencrypted`.
    fn method(&mut self, part: &EncryptionPart) -> Option<Option<Arc<Method>>> {
        let (address, span, words) = (part.address(), part.span.clone(), Type::list(Type::String));
        let invalid = |cause: &str| method::invalid(&address, &span, cause);
        let (arguments, algorithm) = match &*part.kind {
            UNENCRYPTED => return self.arguments(part, Block::new()).map(|_| None),
            "aes_gcm" => {
                let schema = Block::new().attribute("keys", Attribute::required(Type::Dynamic));
                let arguments = self.arguments(part, optional(schema, &Type::list(Type::Number), "aad"))?;
                let aad = bytes(arguments.value.member("aad")).map(|aad| Algorithm::AesGcm { aad: aad.0 });
                (arguments, aad.ok_or_else(|| "aad must be a list of numbers from 0 to 255.".to_owned()))
            }
            "external" => {
                let schema = optional(Block::new(), &Type::Dynamic, "keys")
                    .attribute("encrypt_command", Attribute::required(words.clone()))
                    .attribute("decrypt_command", Attribute::required(words));
                let arguments = self.arguments(part, schema)?;
                let program = |name| Program::new(Settings::new(&arguments.value, self.directory), name);
                let algorithm = program("encrypt_command")
                    .and_then(|encrypt| Ok(Algorithm::External { encrypt, decrypt: program("decrypt_command")? }));
                (arguments, algorithm)
            }
            kind => {
                let detail = format!("{address}, at {span}: The types are aes_gcm, external and unencrypted.");
                return self
                    .fail(Diagnostic::error(format!("Error fetching encryption method {kind:?}")).detail(detail));
            }
        };
        let algorithm = self.diags.report(algorithm.map_err(|cause| invalid(&cause)))?;
        let keys = self.keys(&arguments, "keys")?;
        Some(Some(Arc::new(Method { address, span, keys, algorithm })))
    }

    /// The inner `None` is for an argument that is not set.
    fn keys(&mut self, arguments: &Arguments, name: &str) -> Option<Option<Keys>> {
        let (value, span) = (arguments.value.member(name), arguments.body.span_for(&cty::Path::new().attr(name)));
        if value.is_null() {
            return Some(None);
        }
        let given = |name| value.get_attr(name).and_then(bytes);
        if let Some(key) = given("encryption_key") {
            return Some(Some(Keys::Given(key.clone(), given("decryption_key").unwrap_or(key))));
        }
        match self.block.key_providers.iter().find(|part| value.as_str() == Some(&part.address())) {
            Some(part) => self.provider(part, &span).map(Some),
            None => self.fail(undeclared(&format!("The value of {name}"), &span)),
        }
    }

    fn provider(&mut self, part: &EncryptionPart, reference: &Span) -> Option<Keys> {
        let (address, span) = (part.address(), &part.span);
        if let Some(keys) = self.providers.get(&address) {
            return Some(keys.clone());
        } else if self.chain.contains(&address) || self.chain.len() == LONGEST_CHAIN {
            let chain = self.chain.join(", ");
            let detail =
                format!("A chain must end, within {LONGEST_CHAIN} key providers. This one has {chain}, {address}.");
            return self.fail(Diagnostic::error("Circular reference detected").detail(detail).at(reference));
        }
        let service = providers::SERVICES.iter().find(|kind| kind.name == &*part.kind);
        if service.is_none() && &*part.kind != Derivation::KIND {
            let others = providers::SERVICES.iter().map(|kind| kind.name).collect::<Vec<_>>().join(", ");
            let detail = format!("{address}, at {span}: The types are {others} and {}.", Derivation::KIND);
            return self.fail(Diagnostic::error(format!("Error fetching key_provider {:?}", part.kind)).detail(detail));
        }
        let schema = service.map_or_else(Derivation::schema, |kind| (kind.schema)());
        self.diags.report(secrets::check_quoted(&part.body))?;
        let arguments = self.arguments(part, optional(schema, &Type::String, ALIAS))?;
        let settings = Settings::new(&arguments.value, self.directory);
        secrets::remember(settings);
        let origin = match service {
            Some(kind) => Origin::Asked(Remote::new(kind.connect, arguments.value.clone(), self.directory.into())),
            None => {
                self.chain.push(address.clone());
                let derived = Derivation::new(settings, self.keys(&arguments, "chain")?);
                self.chain.pop();
                let (derivation, secret) =
                    self.diags.report(derived.map_err(|it| keys::unusable(&address, span, &it)))?;
                Origin::Derived(derivation, secret)
            }
        };
        let provider = KeyProvider::new(address.clone(), span.clone(), settings.text(ALIAS), origin);
        Some(self.providers.entry(address).or_insert(Keys::Provided(Arc::new(provider))).clone())
    }

    fn arguments(&mut self, part: &EncryptionPart, schema: Block) -> Option<Arguments> {
        let before = self.diags.len();
        let body = part.body.bind(&Arc::new(schema), self.diags);
        let value = (!self.diags.has_errors_since(before)).then(|| body.evaluate(&self.scope, self.diags))?;
        if self.diags.has_errors_since(before) {
            return None;
        } else if !value.is_wholly_known() {
            let detail = "A key is needed before anything is planned, and must be found again by every run. Use only \
                          variables, local values, and functions whose results never change.";
            return self.fail(Diagnostic::error("Unable to compute static value").detail(detail).at(&part.span));
        }
        Some(Arguments { value: value.unmarked_deep(), body })
    }
}

struct Arguments {
    value: Value,
    body: BoundBody,
}

/// A list of byte values, or null for none.
fn bytes(list: &Value) -> Option<Bytes> {
    list.values().iter().map(|number| number.as_i64()?.try_into().ok()).collect::<Option<_>>().map(Bytes)
}
