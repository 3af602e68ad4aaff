//! `resource`, `data` and `ephemeral` blocks.

use std::rc::Rc;

use addrs::ResourceMode;
use config::{Connection, OnFailure, Provisioner, When};

use super::Flattener;
use super::body::BodyWriter;
use super::forms::{Setting, Typing};
use crate::document::Block;
use crate::evaluate::{Mode, Module, Scope, Secrecy};
use crate::form::Form;

/// The names that the language takes for itself in these blocks. A provider's own go into the escaping block `_`.
const META_NAMES: &[&str] =
    &["connection", "count", "depends_on", "for_each", "lifecycle", "locals", "provider", "provisioner"];

/// Words that would be read as something else at the start of a reference.
const KEYWORDS: &[&str] = &[
    "action",
    "arg",
    "count",
    "data",
    "each",
    "ephemeral",
    "lazy",
    "list",
    "local",
    "module",
    "path",
    "resource",
    "self",
    "template",
    "terraform",
    "tofu",
    "var",
];

pub(super) fn reference(address: &addrs::Resource) -> Form {
    let is_ambiguous = address.mode == ResourceMode::Managed && KEYWORDS.contains(&&*address.type_name);
    Form::Name(format!("{}{address}", if is_ambiguous { "resource." } else { "" }))
}

impl<'t, 'a> Flattener<'t, 'a> {
    /// The block, without its `depends_on`.
    pub(super) fn resource(&self, position: usize) -> Block {
        let (resource, address) = (&*self.resources[position], &self.names.resources[position]);
        let config = resource.config;
        let mut block = Block::new(address.mode.keyword(), &[&address.type_name, &address.name]);
        let original = resource.original().to_string();
        self.describe(&mut block, (original != address.to_string()).then_some(original), &config.span);
        if let Some(suppressions) = &self.suppressions {
            block.suppressions.above = suppressions.above(&config.span, Some(&resource.module));
            block.suppressions.inside = suppressions.inside(&config.body, &resource.module);
        }

        let (tree, module, repeated_by) = (self.tree, &resource.module, config.repetition.expr());
        // A plan shows nothing of an ephemeral resource.
        let mode = if address.mode == ResourceMode::Ephemeral { Mode::Veiled } else { Mode::Shown };
        let scope = Scope { mode, repetition: &resource.repetition, repeated_by, ..tree.scope(module) };
        let setting = Setting { repeated: resource.is_repeated, direct: false };
        let mut writer = BodyWriter::new(self, &scope, setting);
        writer.resource = Some(&config.address);
        writer.fill(&mut block, &config.body, &|| self.schema(&config.provider, Some(&config.address)));
        escape(&mut block, META_NAMES);

        let (mut leading, mut lifecycle) = (Block::default(), self.lifecycle(resource, &scope, setting));
        if resource.is_repeated {
            let place = if config.repetition.has_keys() { &mut leading } else { &mut lifecycle };
            self.keep_repetition(place, module, &config.repetition);
        }
        block.blocks.extend(Some(lifecycle).filter(|lifecycle| !lifecycle.is_empty()));
        self.add_provisioning(&mut block, config.connection.as_ref(), &config.provisioners, &scope, setting);
        let provider = (&config.provider, config.provider_reference.as_ref());
        if let Some(provider) = self.provider_argument(provider, address.implied_provider(), &scope, setting) {
            leading.set_static("provider", provider);
        }
        Block { leading: leading.arguments, ..block }
    }

    /// Sets `count`, `for_each` or `enabled`, for a block whose instances are not known.
    pub(super) fn keep_repetition(&self, block: &mut Block, module: &Rc<Module<'a>>, repetition: &config::Repetition) {
        let (tree, Some(expr)) = (self.tree, repetition.expr()) else { return };
        let secrecy = if tree.has_veiled_repetition(module, expr) { Secrecy::All } else { Secrecy::None };
        let value_in = |mode| tree.repetition(module, expr, mode);
        let value = tree.conceal(&value_in(Mode::Shown), secrecy, || value_in(Mode::Veiled));
        block.set(repetition.keyword(), self.spell(&value, Typing::Exact, Setting::default(), expr.span()));
    }

    pub(super) fn add_provisioning(
        &self,
        block: &mut Block,
        connection: Option<&Connection>,
        provisioners: &[Provisioner],
        scope: &Scope<'_, 'a>,
        setting: Setting,
    ) {
        // A plan shows none of this. It is also evaluated only in the apply, when a file may hold something else.
        let scope = Scope { has_self: true, mode: Mode::Veiled, ..*scope };
        let fill = |block: &mut Block, body: &lang::Body, is_for_delete| {
            // What is evaluated for a delete cannot refer to a local value.
            let setting = Setting { direct: is_for_delete, ..setting };
            BodyWriter::new(self, &scope, setting).fill(block, body, &|| Some(Default::default()));
        };
        let connect = |connection: &Connection, is_for_delete| {
            let mut block = Block::new("connection", &[]);
            fill(&mut block, &connection.body, is_for_delete);
            block
        };
        let is_for_delete = |provisioner: &Provisioner| provisioner.when == When::Destroy;
        block.blocks.extend(connection.map(|it| connect(it, provisioners.iter().any(is_for_delete))));
        for provisioner in provisioners {
            let mut inner = Block::new("provisioner", &[&provisioner.type_name]);
            if provisioner.on_failure == OnFailure::Continue {
                inner.set_static("on_failure", Form::name("continue"));
            }
            if is_for_delete(provisioner) {
                inner.set_static("when", Form::name("destroy"));
            }
            inner.end_leading();
            fill(&mut inner, &provisioner.body, is_for_delete(provisioner));
            inner.blocks.extend(provisioner.connection.as_ref().map(|it| connect(it, is_for_delete(provisioner))));
            block.blocks.push(inner);
        }
    }
}

/// Moves the arguments and blocks with these names into the block `_`.
pub(super) fn escape(block: &mut Block, names: &[&str]) {
    let mut escaped = Block::new("_", &[]);
    escaped.arguments = block.arguments.extract_if(.., |argument| names.contains(&&*argument.name)).collect();
    escaped.blocks = block.blocks.extract_if(.., |inner| names.contains(&&*inner.kind)).collect();
    block.blocks.extend(Some(escaped).filter(|escaped| !escaped.is_empty()));
}
