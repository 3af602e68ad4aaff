//! Random configurations of test objects, and random edits to them.

use std::collections::BTreeSet;

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

/// Resources are numbered below this, and refer only to those that come earlier in the configuration.
pub(super) const RESOURCES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Home {
    Root,
    /// The module `shared`, which both feeds and is fed by the root.
    Shared,
    /// A module of its own, with this `count`.
    Own(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Expansion {
    Single,
    Count(usize),
    /// Keys from the first number up to the second.
    ForEach(usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Link {
    /// A new id there means an update here.
    Value,
    /// A new id there means a replacement here.
    Trigger,
    DependsOn,
    ReplaceTriggeredBy,
}

#[derive(Clone, Debug)]
pub(super) struct Resource {
    pub(super) number: usize,
    pub(super) home: Home,
    pub(super) expansion: Expansion,
    pub(super) value: usize,
    pub(super) trigger: usize,
    pub(super) create_before_destroy: bool,
    pub(super) ignores_value: bool,
    pub(super) links: Vec<(usize, Link)>,
}

impl Resource {
    pub(super) fn keys(&self) -> Vec<String> {
        match self.expansion {
            Expansion::Single => vec![String::new()],
            Expansion::Count(count) => (0..count).map(|index| index.to_string()).collect(),
            Expansion::ForEach(first, end) => (first..end).map(|key| format!("k{key}")).collect(),
        }
    }

    /// The names of its objects. Each starts `rNUMBER_`, and so does its id.
    pub(super) fn names(&self) -> Vec<String> {
        let modules = match self.home {
            Home::Root => vec!["root".to_owned()],
            Home::Shared => vec!["shared".to_owned()],
            Home::Own(count) => (0..count).map(|index| format!("own{index}")).collect(),
        };
        let names = |module| self.keys().into_iter().map(move |key| format!("r{}_{module}_{key}", self.number));
        modules.into_iter().flat_map(names).collect()
    }

    /// The address of one of its instances, if it has any.
    pub(super) fn instance(&self, random: &mut StdRng) -> Option<String> {
        let key = self.keys().choose(random)?.clone();
        let module = match self.home {
            Home::Root => String::new(),
            Home::Shared => "module.shared.".into(),
            Home::Own(0) => return None,
            Home::Own(count) => format!("module.own{}[{}].", self.number, random.random_range(0..count)),
        };
        let key = match self.expansion {
            Expansion::Single => key,
            Expansion::Count(_) => format!("[{key}]"),
            Expansion::ForEach(..) => format!("[{key:?}]"),
        };
        Some(format!("{module}test_object.r{}{key}", self.number))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Configuration {
    pub(super) resources: Vec<Resource>,
}

impl Configuration {
    pub(super) fn random(random: &mut StdRng) -> Self {
        let mut configuration = Self::default();
        (0..random.random_range(3..=RESOURCES)).for_each(|_| configuration.add(random));
        configuration
    }

    pub(super) fn get(&self, number: usize) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.number == number)
    }

    fn add(&mut self, random: &mut StdRng) {
        let free: Vec<usize> = (0..RESOURCES).filter(|number| self.get(*number).is_none()).collect();
        let Some(&number) = free.choose(random) else { return };
        let resource = Resource {
            number,
            home: home(random),
            expansion: expansion(random),
            value: 0,
            trigger: 0,
            create_before_destroy: random.random_bool(0.2),
            ignores_value: random.random_bool(0.1),
            links: self.links(self.resources.len(), random),
        };
        self.resources.push(resource);
    }

    fn links(&self, position: usize, random: &mut StdRng) -> Vec<(usize, Link)> {
        let kinds = [Link::Value, Link::Value, Link::Trigger, Link::DependsOn, Link::ReplaceTriggeredBy];
        let link = |earlier: &Resource| {
            random.random_bool(0.35).then(|| (earlier.number, kinds[random.random_range(0..kinds.len())]))
        };
        self.resources[..position].iter().filter_map(link).collect()
    }

    pub(super) fn edit(&mut self, random: &mut StdRng) {
        if self.resources.is_empty() {
            return self.add(random);
        }
        let position = random.random_range(0..self.resources.len());
        let links = self.links(position, random);
        let resource = &mut self.resources[position];
        match random.random_range(0..13) {
            0 | 1 => resource.value += 1,
            2..=4 => resource.trigger += 1,
            5 => resource.create_before_destroy ^= true,
            6 => resource.expansion = expansion(random),
            7 => resource.home = home(random),
            8 => resource.links = links,
            9 => self.resources.swap(position, position / 2),
            10 => drop(self.resources.remove(position)),
            _ => self.add(random),
        }
        let mut earlier = BTreeSet::new();
        for resource in &mut self.resources {
            resource.links.retain(|(target, _)| earlier.contains(target));
            earlier.insert(resource.number);
        }
    }

    /// Everything that the resource refers to, directly or not.
    pub(super) fn dependencies(&self, number: usize) -> BTreeSet<usize> {
        let links = self.get(number).into_iter().flat_map(|resource| &resource.links);
        links.flat_map(|(target, _)| self.dependencies(*target).into_iter().chain([*target])).collect()
    }

    /// The flag spreads to all that a flagged resource depends on.
    pub(super) fn creates_before_destroying(&self, number: usize) -> bool {
        let mut flagged = self.resources.iter().filter(|resource| resource.create_before_destroy);
        flagged.any(|resource| resource.number == number || self.dependencies(resource.number).contains(&number))
    }
}

fn home(random: &mut StdRng) -> Home {
    match random.random_range(0..5) {
        0 => Home::Own(random.random_range(0..3)),
        1 => Home::Shared,
        _ => Home::Root,
    }
}

fn expansion(random: &mut StdRng) -> Expansion {
    match random.random_range(0..4) {
        0 => Expansion::Count(random.random_range(0..4)),
        1 => Expansion::ForEach(random.random_range(0..2), random.random_range(1..4)),
        _ => Expansion::Single,
    }
}
