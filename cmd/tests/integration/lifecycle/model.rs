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

pub(super) fn label(number: usize, moves: usize) -> String {
    format!("r{number}{}", "_moved".repeat(moves))
}

#[derive(Clone, Debug)]
pub(super) struct Resource {
    pub(super) number: usize,
    /// How often its block has been renamed.
    pub(super) moves: usize,
    pub(super) home: Home,
    pub(super) expansion: Expansion,
    pub(super) value: usize,
    pub(super) trigger: usize,
    pub(super) create_before_destroy: bool,
    pub(super) ignores_value: bool,
    pub(super) links: Vec<(usize, Link)>,
}

impl Resource {
    pub(super) fn label(&self) -> String {
        label(self.number, self.moves)
    }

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
        Some(format!("{module}test_object.{}{key}", self.label()))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Configuration {
    pub(super) resources: Vec<Resource>,
    /// By number, for a resource that comes back while its objects are still there.
    moves: [usize; RESOURCES],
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
            moves: self.moves[number],
            home: home(random),
            expansion: expansion(self.moves[number], random),
            value: 0,
            trigger: 0,
            create_before_destroy: random.random_bool(0.2),
            ignores_value: random.random_bool(0.1),
            links: self.links(self.resources.len(), random),
        };
        self.resources.push(resource);
    }

    fn links(&self, position: usize, random: &mut StdRng) -> Vec<(usize, Link)> {
        let kinds =
            [Link::Value, Link::Value, Link::Trigger, Link::DependsOn, Link::DependsOn, Link::ReplaceTriggeredBy];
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
        match random.random_range(0..17) {
            0 | 1 => resource.value += 1,
            2..=4 => resource.trigger += 1,
            5 => resource.create_before_destroy ^= true,
            6 => resource.expansion = expansion(resource.moves, random),
            7 => resource.home = home(random),
            8 | 13 => resource.links = links,
            9 => self.resources.swap(position, position / 2),
            10 | 14 => drop(self.resources.remove(position)),
            15 | 16 if matches!(resource.expansion, Expansion::ForEach(..)) => {
                resource.moves += 1;
                self.moves[resource.number] = resource.moves;
            }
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
        let Some(resource) = self.get(number) else { return BTreeSet::new() };
        let mut targets: Vec<_> = resource.links.iter().map(|(target, _)| *target).collect();
        if resource.links.iter().any(|&link| self.waits_for_shared(resource, link)) {
            targets.extend(self.resources.iter().filter(|it| it.home == Home::Shared).map(|it| it.number));
        }
        targets.into_iter().flat_map(|target| self.dependencies(target).into_iter().chain([target])).collect()
    }

    /// Whether the link is written as `depends_on = [module.shared]`, which needs all of that module to come earlier.
    pub(super) fn waits_for_shared(&self, resource: &Resource, (target, link): (usize, Link)) -> bool {
        let mut later = self.resources.iter().skip_while(|it| it.number != resource.number);
        link == Link::DependsOn
            && self.get(target).unwrap().home == Home::Shared
            && later.all(|it| it.home != Home::Shared)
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

/// What has moved keeps `for_each`, since the engines differ where such a resource gains or loses `count`.
fn expansion(moves: usize, random: &mut StdRng) -> Expansion {
    match if moves > 0 { 1 } else { random.random_range(0..4) } {
        0 => Expansion::Count(random.random_range(0..4)),
        1 => Expansion::ForEach(random.random_range(0..2), random.random_range(1..4)),
        _ => Expansion::Single,
    }
}
