//! Lists of things to wait for, which stay short however many those are.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Flattener;
use crate::form::Form;

/// A longer list is written once, as a local value that each `depends_on` names. Otherwise N blocks that wait for M
/// would take N times M entries.
const MAX_LISTED: usize = 100;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Entry {
    Address(Rc<str>),
    /// A shared list. Its first address and its size, with those of the lists in it, give it a place in the order.
    Joined {
        first: Rc<str>,
        size: usize,
        token: u32,
    },
}

/// In order, once each, and at most [`MAX_LISTED`].
pub(super) type Awaited = Rc<[Entry]>;

#[derive(Default)]
pub(super) struct Joins {
    by_members: FxHashMap<Rc<[Entry]>, Entry>,
    by_token: FxHashMap<u32, Rc<[Entry]>>,
}

impl Entry {
    pub(super) fn form(&self) -> Form {
        match self {
            Self::Address(address) => Form::name(address),
            Self::Joined { token, .. } => Form::Shared(*token),
        }
    }

    fn first(&self) -> &Rc<str> {
        let (Self::Address(first) | Self::Joined { first, .. }) = self;
        first
    }

    fn size(&self) -> usize {
        if let Self::Joined { size, .. } = self { *size } else { 1 }
    }
}

impl Flattener<'_, '_> {
    pub(super) fn awaited(&self, mut entries: Vec<Entry>) -> Awaited {
        entries.sort();
        entries.dedup();
        if entries.len() <= MAX_LISTED { entries.into() } else { Rc::new([self.join(entries.into())]) }
    }

    /// One entry for all these, of which there is at least one.
    pub(super) fn join(&self, members: Rc<[Entry]>) -> Entry {
        let Joins { by_members, by_token } = &mut *self.joins.borrow_mut();
        let join = || {
            let token = self.share(Form::Tuple(members.iter().map(Entry::form).collect()));
            by_token.insert(token, members.clone());
            let size = members.iter().fold(0_usize, |size, member| size.saturating_add(member.size()));
            Entry::Joined { first: members[0].first().clone(), size, token }
        };
        by_members.entry(members.clone()).or_insert_with(join).clone()
    }

    /// Those of `wanted` that are not among `present`. A list too long to go through counts as missing as a whole.
    pub(super) fn missing(&self, wanted: &[Entry], present: &FxHashSet<Entry>) -> Vec<Entry> {
        let mut missing = Vec::new();
        for entry in wanted.iter().filter(|entry| !present.contains(entry)) {
            match entry {
                Entry::Joined { size, token, .. } if *size <= present.len() + MAX_LISTED => {
                    let members = self.joins.borrow().by_token[token].clone();
                    missing.extend(self.missing(&members, present));
                }
                _ => missing.push(entry.clone()),
            }
        }
        missing
    }
}
