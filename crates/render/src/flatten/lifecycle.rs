//! A resource's `lifecycle` block.

use config::{Ignored, ReplaceTrigger, Resource};
use cty::{Type, Value};
use diag::Diagnostic;
use lang::{Expr, Step, step_text};

use super::Flattener;
use super::forms::{Setting, Typing};
use crate::document::Block;
use crate::evaluate::{FlatResource, Scope};
use crate::form::Form;
use crate::output::one_line;

/// How many entries all `replace_triggered_by` lists may have together. Unlike `depends_on`, they cannot share a list.
const MAX_TRIGGERS: usize = 500_000;

impl<'t, 'a> Flattener<'t, 'a> {
    pub(super) fn lifecycle(&self, resource: &FlatResource<'a>, scope: &Scope<'_, 'a>, setting: Setting) -> Block {
        let (config, lifecycle) = (resource.config, &resource.config.lifecycle);
        let mut block = Block::new("lifecycle", &[]);
        block.set_switch("create_before_destroy", lifecycle.create_before_destroy);
        lifecycle.destroy.into_iter().for_each(|destroy| block.set_constant("destroy", Form::word(destroy)));
        if lifecycle.ignore_all_changes {
            block.set_static("ignore_changes", Form::name("all"));
        } else {
            self.set_ignored(&mut block, config, scope, setting);
        }
        if let Some(expr) = &lifecycle.prevent_destroy {
            let value = scope.concealed(expr);
            match cty::convert(&value, &Type::Bool).ok().and_then(|switch| switch.as_bool()) {
                Some(is_on) => block.set_switch("prevent_destroy", is_on),
                None => block.set("prevent_destroy", self.spell(&value, Typing::Loose, setting, expr.span())),
            }
        }
        let triggers = lifecycle.replace_triggered_by.iter().flat_map(|trigger| self.trigger(trigger, scope));
        block.set_addresses("replace_triggered_by", canonical(triggers));
        block.blocks.extend(lifecycle.action_triggers.iter().filter_map(|it| self.action_trigger(it, scope, setting)));
        block.blocks.extend(self.conditions("precondition", &config.preconditions, scope, setting));
        block.blocks.extend(self.conditions(
            "postcondition",
            &config.postconditions,
            &Scope { has_self: true, ..*scope },
            setting,
        ));
        block
    }

    /// Paths that are known are written out, as every engine takes them.
    fn set_ignored(&self, block: &mut Block, config: &Resource, scope: &Scope<'_, 'a>, setting: Setting) {
        let entries = &config.lifecycle.ignore_changes;
        let has_doubt = entries.iter().any(|entry| matches!(entry, Ignored::Either(..)));
        let schema = has_doubt.then(|| self.schema(&config.provider, Some(&config.address))).flatten();
        let (mut paths, mut open) = (Vec::new(), Vec::new());
        for entry in entries {
            paths.extend(entry.path(schema.as_deref()).map(relative_path));
            let Some(expr) = entry.expr(schema.as_deref()) else { continue };
            let value = scope.concealed(expr);
            let spelt = || self.spell(&value, Typing::Loose, setting, expr.span());
            match entry {
                Ignored::List(_) if !value.is_wholly_known() => return block.set("ignore_changes", spelt()),
                Ignored::List(_) => paths.extend(self.paths_in(&value, expr)),
                _ if !value.is_wholly_known() => open.push(spelt()),
                _ => paths.extend(self.paths_in(&Value::tuple([value.clone()]), expr)),
            }
        }
        let paths = canonical(paths.into_iter());
        if open.is_empty() {
            return block.set_addresses("ignore_changes", paths);
        }
        // In JSON, only a call keeps the strings from being read as bare paths.
        let texts = paths.iter().map(|path| Form::Text(one_line(path))).chain(open).collect();
        block.set("ignore_changes", Form::call("tolist", [Form::Tuple(texts)]));
    }

    fn paths_in(&self, list: &Value, expr: &Expr) -> Vec<Form> {
        let path = |text: &Value| Some(relative_path(&Ignored::parse_path(text.as_str()?)?));
        let list =
            cty::convert(list, &Type::list(Type::String)).ok().filter(|it| !it.contains_mark(&cty::Marks::SECRET));
        list.and_then(|list| list.values().iter().map(path).collect()).unwrap_or_else(|| {
            let detail = "This must be a list of paths as strings, and not sensitive.";
            self.tree.report(Diagnostic::error("Invalid ignore_changes argument").detail(detail).at(expr.span()));
            Vec::new()
        })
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
        if !forms.iter().all(Form::is_address) {
            self.tree.report(Diagnostic::error("Cannot render replace_triggered_by").at(span).detail(format!(
                "The instances of {} become separate blocks, but this resource's own instances are not known, so \
                 nothing can pair them. Give the value that its count or for_each needs.",
                trigger.resource
            )));
        }
        forms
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
