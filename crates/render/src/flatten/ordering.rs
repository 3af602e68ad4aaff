//! Gives each flat block the order that its original had, where its references no longer do.
//!
//! Evaluation removes references, as in `true ? "known" : a.id`, narrows them to one instance, and takes them out of local
//! values. A managed resource gets what is missing in `depends_on`. A data source cannot: it is read only in the apply
//! if a resource that it names directly has a change, so it must name directly just what its original did.

use std::cell::RefCell;
use std::rc::Rc;

use addrs::ResourceMode;
use diag::Span;
use lang::Reference;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Flattener;
use super::awaited::{Awaited, Entry};
use super::dependencies::references_of;
use crate::document::Block;
use crate::evaluate::{Module, Slots};
use crate::form::Form;
use crate::output::one_line;

pub(super) struct Ordering<'f, 't, 'a> {
    flattener: &'f Flattener<'t, 'a>,
    positions: FxHashMap<&'f str, usize>,
    /// What each resource's block names, by position.
    mentions: Vec<Vec<Mention>>,
    implied: Slots<Mention, Awaited>,
    /// The tokens of the local values that data sources name resources through, by their text.
    detours: RefCell<FxHashMap<String, u32>>,
}

/// What an expression names, as it is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mention {
    Resource(usize),
    Shared(u32),
}

impl<'f, 't, 'a> Ordering<'f, 't, 'a> {
    /// Orders the blocks of all resources, which are by position.
    pub(super) fn restore(flattener: &'f Flattener<'t, 'a>, blocks: &mut [Block]) -> Self {
        let positions = flattener.addresses.iter().enumerate().map(|(position, it)| (&**it, position)).collect();
        let (mentions, implied, detours) = Default::default();
        let mut ordering = Self { flattener, positions, mentions, implied, detours };
        ordering.mentions = blocks.iter_mut().map(|block| ordering.mentions_in(block)).collect();
        blocks.iter_mut().enumerate().for_each(|(position, block)| ordering.restore_resource(position, block));
        ordering
    }

    /// For the body of a provider or an action, whose original has these references.
    pub(super) fn restore_references(
        &self,
        module: &Rc<Module<'a>>,
        references: &[Reference],
        span: &Span,
        block: &mut Block,
    ) {
        let mut inputs = self.flattener.reached(module, references);
        inputs.extend_from_slice(&self.flattener.surroundings(module));
        let present = self.present(&self.mentions_in(block), span);
        self.wait_quietly(block, self.flattener.missing(&inputs, &present));
    }

    fn restore_resource(&self, position: usize, block: &mut Block) {
        let flattener = self.flattener;
        let (module, config) = (&flattener.resources[position].module, flattener.resources[position].config);
        let is_managed = config.address.mode == ResourceMode::Managed;
        let mut named = flattener.named(module, &config.depends_on);
        if !is_managed {
            named.extend(self.keep_directness(position, block));
        }
        let mut present = self.present(&self.mentions[position], &config.span);
        present.extend(named.iter().cloned());
        let missing = flattener.missing(&flattener.inputs(module, config), &present);
        if is_managed {
            named.extend(missing);
        } else if !(present.is_empty() && config.preconditions.is_empty() && config.postconditions.is_empty()) {
            // Any other is read while planning, when there is nothing to wait for.
            self.wait_quietly(block, missing);
        }
        let own = Entry::Address(flattener.addresses[position].clone());
        named.retain(|entry| *entry != own);
        block.set_addresses("depends_on", flattener.awaited(named).iter().map(Entry::form).collect());
    }

    /// Leads the references that were not direct through local values. Returns the direct ones that are gone.
    fn keep_directness(&self, position: usize, block: &mut Block) -> Vec<Entry> {
        let (flattener, resource) = (self.flattener, &self.flattener.resources[position]);
        let references = references_of(resource.config);
        let direct = references.iter().filter_map(|reference| flattener.resource_named(&resource.module, reference));
        let direct: FxHashMap<_, _> =
            direct.filter(|it| it.address.mode == ResourceMode::Managed).map(|it| (&it.address, it)).collect();
        let needs_detour = |position: usize| {
            let other = &flattener.resources[position];
            let is_direct = Rc::ptr_eq(&other.module, &resource.module) && direct.contains_key(&other.config.address);
            other.config.address.mode == ResourceMode::Managed && !is_direct
        };
        block.each_form(&mut |form| self.add_detours(form, &needs_detour));
        let present = self.mentions[position].iter().filter_map(|mention| match mention {
            Mention::Resource(position) => Some(Entry::Address(flattener.addresses[*position].clone())),
            Mention::Shared(_) => None,
        });
        let present = present.collect();
        direct.values().flat_map(|it| flattener.missing(&flattener.blocks(&resource.module, it), &present)).collect()
    }

    fn add_detours(&self, form: &mut Form, needs_detour: &dyn Fn(usize) -> bool) {
        let start = if let Form::Attribute(source, _) = &*form { &**source } else { &*form };
        match (start, &*form) {
            (Form::Name(name), _) if self.positions.get(&**name).is_some_and(|&position| needs_detour(position)) => {
                let mut detours = self.detours.borrow_mut();
                let token = *detours.entry(one_line(form)).or_insert_with(|| self.flattener.share(form.clone()));
                *form = Form::Shared(token);
            }
            (_, Form::Shared(token)) => self.flattener.sharing.borrow_mut().keep_local(*token),
            _ => form.operands().into_iter().for_each(|inner| self.add_detours(inner, needs_detour)),
        }
    }

    /// Makes a block that cannot use `depends_on` refer to these, through a local value and without using it.
    fn wait_quietly(&self, block: &mut Block, missing: Vec<Entry>) {
        let mut missing = Some(self.flattener.awaited(missing)).filter(|missing| !missing.is_empty());
        let mut refer = |form: &mut Form| {
            if let Some(missing) = missing.take() {
                let pair = Form::Tuple(vec![form.clone(), self.flattener.join(missing).form()]);
                *form = Form::Index(Box::new([pair, Form::word(0)]));
            }
        };
        block.arguments.iter_mut().for_each(|argument| refer(&mut argument.form));
        block.blocks.iter_mut().filter(|inner| inner.foreign).for_each(|inner| inner.each_form(&mut refer));
    }

    fn mentions_in(&self, block: &mut Block) -> Vec<Mention> {
        let mut found = Vec::new();
        block.each_form(&mut |form| self.scan(form, &mut found));
        found
    }

    fn scan(&self, form: &mut Form, found: &mut Vec<Mention>) {
        match form {
            Form::Name(name) => found.extend(self.positions.get(&**name).copied().map(Mention::Resource)),
            Form::Shared(token) => found.push(Mention::Shared(*token)),
            _ => form.operands().into_iter().for_each(|inner| self.scan(inner, found)),
        }
    }

    /// What a block waits for by naming these, also by way of data sources and shared values.
    fn present(&self, mentions: &[Mention], span: &diag::Span) -> FxHashSet<Entry> {
        let flattener = self.flattener;
        let mut present = FxHashSet::default();
        for &mention in mentions {
            let inner = || match mention {
                Mention::Resource(position) => self.mentions[position].clone(),
                Mention::Shared(token) => {
                    let mut found = Vec::new();
                    flattener.sharing.borrow_mut().form_of(token).into_iter().for_each(|it| self.scan(it, &mut found));
                    found
                }
            };
            if let Mention::Resource(position) = mention {
                present.insert(Entry::Address(flattener.addresses[position].clone()));
                if flattener.resources[position].config.address.mode == ResourceMode::Managed {
                    continue;
                }
            }
            let others = || inner().into_iter().filter(|&other| other != mention).collect::<Vec<_>>();
            let implied = || flattener.awaited(self.present(&others(), span).into_iter().collect());
            present.extend(
                flattener.tree.demand(&self.implied, mention, span, implied).iter().flat_map(|it| it.iter()).cloned(),
            );
        }
        present
    }
}
