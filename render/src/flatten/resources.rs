//! `resource`, `data` and `ephemeral` blocks.

use std::cell::RefCell;

use addrs::ResourceMode;
use config::{Connection, OnFailure, Provisioner, ReplaceTrigger, When};
use diag::Diagnostic;
use lang::{Step, step_text};

use super::Flattener;
use super::body::BodyWriter;
use super::dependencies::Awaited;
use super::forms::{Setting, Typing};
use crate::document::Block;
use crate::evaluate::{FlatResource, Scope};
use crate::form::Form;
use crate::output::one_line;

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
    "var",
];

/// How many entries all `replace_triggered_by` lists may have together. Unlike `depends_on`, they cannot share a list.
const MAX_TRIGGERS: usize = 500_000;

/// A resource's block, with its `depends_on` yet to be written.
pub(super) struct Draft {
    pub position: usize,
    pub block: Block,
    pub awaited: Vec<Awaited>,
}

pub(super) fn reference(address: &addrs::Resource) -> Form {
    let is_ambiguous = address.mode == ResourceMode::Managed && KEYWORDS.contains(&&*address.type_name);
    Form::Name(format!("{}{address}", if is_ambiguous { "resource." } else { "" }))
}

impl<'t, 'a> Flattener<'t, 'a> {
    /// The blocks of all resources but those within checks.
    pub(super) fn top_level_resources(&self) -> Vec<Block> {
        let at_top_level = |position: usize| self.resources[position].config.check.is_none();
        let mut drafts: Vec<_> =
            (0..self.resources.len()).map(|position| at_top_level(position).then(|| self.draft(position))).collect();
        self.restore_order(&mut drafts);
        drafts.into_iter().flatten().map(|draft| self.finish(draft)).collect()
    }

    pub(super) fn resource(&self, position: usize) -> Block {
        self.finish(self.draft(position))
    }

    fn finish(&self, Draft { position, mut block, awaited }: Draft) -> Block {
        block.set_addresses("depends_on", self.depends_on(&awaited, Some(position)));
        block
    }

    fn draft(&self, position: usize) -> Draft {
        let (resource, address) = (&*self.resources[position], &self.names.resources[position]);
        let config = resource.config;
        let mut block = Block::new(address.mode.keyword(), &[&address.type_name, &address.name]);
        let original = resource.original().to_string();
        self.describe(&mut block, (original != address.to_string()).then_some(original), &config.span);

        if let Some((value, expr)) = resource.kept.as_ref().zip(config.repetition.expr()) {
            let name = if matches!(config.repetition, config::Repetition::Count(_)) { "count" } else { "for_each" };
            block.set(name, self.spell(value, Typing::Exact, Setting::default(), expr.span()));
        }
        if let Some(provider) = self.provider_argument(resource) {
            block.set_static("provider", provider);
        }
        block.end_leading();

        let references = RefCell::new(
            config.repetition.expr().iter().flat_map(|it| it.references()).map(|it| it.subject.clone()).collect(),
        );
        let scope = Scope {
            repetition: &resource.repetition,
            references: Some(&references),
            ..self.tree.scope(&resource.module)
        };
        let setting = Setting { repeated: resource.kept.is_some(), direct: false };
        let mut writer = BodyWriter::new(self, &scope, setting);
        if config.provider.is_built_in() {
            // Its arguments take any type, and keep it.
            writer.typing = Typing::Exact;
        }
        writer.fill(&mut block, &config.body, &|| self.schema(&config.provider, Some(&config.address)));
        escape(&mut block, META_NAMES);

        block.blocks.extend(Some(self.lifecycle(resource, &scope, setting)).filter(|lifecycle| !lifecycle.is_empty()));
        self.add_provisioning(&mut block, config.connection.as_ref(), &config.provisioners, &scope, setting);
        Draft { position, block, awaited: self.dependencies(&resource.module, &config.depends_on, references.take()) }
    }

    fn lifecycle(&self, resource: &FlatResource<'a>, scope: &Scope<'_, 'a>, setting: Setting) -> Block {
        let (config, lifecycle) = (resource.config, &resource.config.lifecycle);
        let mut block = Block::new("lifecycle", &[]);
        block.set_switch("create_before_destroy", lifecycle.create_before_destroy);
        if lifecycle.ignore_all_changes {
            block.set_static("ignore_changes", Form::name("all"));
        } else {
            block.set_addresses(
                "ignore_changes",
                canonical(lifecycle.ignore_changes.iter().map(|path| relative_path(path))),
            );
        }
        block.set_switch("prevent_destroy", lifecycle.prevent_destroy);
        let triggers = lifecycle.replace_triggered_by.iter().flat_map(|trigger| self.trigger(trigger, scope));
        block.set_addresses("replace_triggered_by", canonical(triggers));
        block.blocks.extend(self.conditions("precondition", &config.preconditions, scope, setting));
        block.blocks.extend(self.conditions(
            "postcondition",
            &config.postconditions,
            &Scope { has_self: true, ..*scope },
            setting,
        ));
        block
    }

    /// What an entry of `replace_triggered_by` now stands for.
    fn trigger(&self, trigger: &ReplaceTrigger, scope: &Scope<'_, 'a>) -> Vec<Form> {
        let (value, span) = (scope.evaluate(&trigger.expr), trigger.expr.span());
        let targets = if value.is_known() { value.values() } else { std::slice::from_ref(&value) };
        let before = self.trigger_count.replace(self.trigger_count.get() + targets.len());
        if self.trigger_count.get() > MAX_TRIGGERS {
            if before <= MAX_TRIGGERS {
                self.tree.report(Diagnostic::error("Cannot render replace_triggered_by").at(span).detail(format!(
                    "Each instance would have to name every instance of {}, and at most {MAX_TRIGGERS} entries can be \
                     rendered. Name one instance, or one terraform_data whose input refers to them all.",
                    trigger.resource
                )));
            }
            return Vec::new();
        }
        let direct = Setting { direct: true, ..Setting::default() };
        let forms: Vec<_> = targets.iter().map(|target| self.spell(target, Typing::Exact, direct, span)).collect();
        if !forms.iter().all(is_address) {
            self.tree.report(Diagnostic::error("Cannot render replace_triggered_by").at(span).detail(format!(
                "The instances of {} become separate blocks, but this resource's own instances are not known, so \
                 nothing can pair them. Give the value that its count or for_each needs.",
                trigger.resource
            )));
        }
        forms
    }

    pub(super) fn add_provisioning(
        &self,
        block: &mut Block,
        connection: Option<&Connection>,
        provisioners: &[Provisioner],
        scope: &Scope<'_, 'a>,
        setting: Setting,
    ) {
        let scope = Scope { has_self: true, ..*scope };
        let fill = |block: &mut Block, body: &lang::Body, hides_files| {
            let scope = Scope { hides_files, ..scope };
            let mut writer = BodyWriter::new(self, &scope, setting);
            writer.deferred = true;
            writer.fill(block, body, &|| Some(Default::default()));
        };
        let connect = |connection: &Connection| {
            let mut block = Block::new("connection", &[]);
            fill(&mut block, &connection.body, true);
            block
        };
        block.blocks.extend(connection.map(connect));
        for provisioner in provisioners {
            let mut inner = Block::new("provisioner", &[&provisioner.type_name]);
            if provisioner.on_failure == OnFailure::Continue {
                inner.set_static("on_failure", Form::name("continue"));
            }
            if provisioner.when == When::Destroy {
                inner.set_static("when", Form::name("destroy"));
            }
            inner.end_leading();
            fill(&mut inner, &provisioner.body, false);
            inner.blocks.extend(provisioner.connection.as_ref().map(connect));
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

fn is_address(form: &Form) -> bool {
    match form {
        Form::Attribute(source, _) => is_address(source),
        Form::Index(forms) => is_address(&forms[0]),
        form => matches!(form, Form::Name(_)),
    }
}

fn relative_path(steps: &[Step]) -> Form {
    Form::name(steps.iter().map(step_text).collect::<String>().trim_start_matches('.'))
}

/// The addresses in order, and once each.
fn canonical(addresses: impl Iterator<Item = Form>) -> Vec<Form> {
    let texts: std::collections::BTreeSet<_> = addresses.map(|address| one_line(&address)).collect();
    texts.into_iter().map(Form::Name).collect()
}
