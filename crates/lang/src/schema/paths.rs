//! Finding the parts of a value that a schema flags.

use cty::{Path, Step, Value};

use super::{Attribute, Block, Nesting};

/// An attribute or a type of nested block.
#[derive(Clone, Copy)]
struct Member<'a> {
    attribute: Option<&'a Attribute>,
    children: Option<(Nesting, &'a Block)>,
}

impl<'a> Member<'a> {
    fn deprecation(self) -> Option<&'a str> {
        match self.attribute {
            Some(attribute) => attribute.deprecated.as_deref(),
            None => self.children?.1.deprecated.as_deref(),
        }
    }
}

/// A search for the members that `pick` chooses, which enters only the blocks that `worth_entering` accepts.
struct Search<'a, T> {
    worth_entering: fn(&Block) -> bool,
    pick: fn(Member<'a>) -> Option<T>,
    path: Path,
    found: Vec<(Path, T)>,
}

impl<'a, T> Search<'a, T> {
    fn visit(&mut self, block: &'a Block, object: &Value) {
        for (name, value) in object.entries() {
            let Some(member) = block.member(name) else { continue };
            self.path.push(Step::Attr(name.clone()));
            if let Some(picked) = (self.pick)(member) {
                self.found.push((self.path.clone(), picked));
            } else if let Some((nesting, child)) = member.children.filter(|(_, child)| (self.worth_entering)(child)) {
                self.visit_each(nesting, child, value);
            }
            self.path.pop();
        }
    }

    fn visit_each(&mut self, nesting: Nesting, block: &'a Block, value: &Value) {
        if matches!(nesting, Nesting::Single | Nesting::Group) {
            return self.visit(block, value);
        }
        for (step, object) in value.children() {
            self.path.push(step);
            self.visit(block, object);
            self.path.pop();
        }
    }
}

impl Block {
    fn member(&self, name: &str) -> Option<Member<'_>> {
        if let Some(attribute) = self.attributes.get(name) {
            let children = attribute.nested.as_ref().map(|nested| (nested.nesting, &*nested.object));
            return Some(Member { attribute: Some(attribute), children });
        }
        self.blocks.get(name).map(|nested| Member { attribute: None, children: Some((nested.nesting, &nested.block)) })
    }

    fn search<'a, T>(
        &'a self,
        value: &Value,
        worth_entering: fn(&Block) -> bool,
        pick: fn(Member<'a>) -> Option<T>,
    ) -> Vec<(Path, T)> {
        let mut search = Search { worth_entering, pick, path: Path::new(), found: Vec::new() };
        if worth_entering(self) {
            search.visit(self, value);
        }
        search.found
    }

    /// The innermost attribute that the path ends at or goes into.
    pub fn attribute_at(&self, path: &[Step]) -> Option<&Attribute> {
        let (Step::Attr(name) | Step::Key(name), rest) = path.split_first()? else { return None };
        let member = self.member(name)?;
        let inner = member.children.and_then(|(nesting, child)| match nesting {
            Nesting::Single | Nesting::Group => child.attribute_at(rest),
            _ => child.attribute_at(rest.get(1..)?),
        });
        inner.or(member.attribute)
    }

    /// The paths of the sensitive attributes that the value has, null ones included.
    pub fn sensitive_paths(&self, value: &Value) -> Vec<Path> {
        let found = self.search(value, Self::has_sensitive, |member| member.attribute?.sensitive.then_some(()));
        found.into_iter().map(|(path, ())| path).collect()
    }

    /// The paths of the write-only attributes that the value has, null ones included.
    pub fn write_only_paths(&self, value: &Value) -> Vec<Path> {
        let found = self.search(value, Self::has_write_only, |member| member.attribute?.write_only.then_some(()));
        found.into_iter().map(|(path, ())| path).collect()
    }

    /// The paths at which the value is ephemeral, outside its write-only attributes.
    pub fn stored_ephemeral_paths(&self, value: &Value) -> Vec<Path> {
        let write_only = self.write_only_paths(value);
        let mut stored = value.paths_with_mark(&cty::Marks::EPHEMERAL);
        stored.retain(|path| !write_only.iter().any(|allowed| path.starts_with(allowed)));
        stored
    }

    /// The paths of the deprecated attributes and blocks that the value has, each with its message.
    pub fn deprecated_paths(&self, value: &Value) -> Vec<(Path, &str)> {
        self.search(value, Self::has_deprecated, Member::deprecation)
    }

    /// The value with each write-only attribute null, and unmarked.
    pub fn without_write_only(&self, value: &Value) -> Value {
        if !self.has_write_only() {
            return value.clone();
        }
        let strip = |(name, value): (&cty::Str, &Value)| match self.member(name) {
            Some(Member { attribute: Some(attribute), .. }) if attribute.write_only => {
                Value::null(attribute.ty.clone())
            }
            Some(Member { children: Some((Nesting::Single | Nesting::Group, child)), .. }) => {
                child.without_write_only(value)
            }
            Some(Member { children: Some((_, child)), .. }) if child.has_write_only() => {
                value.with_values(value.values().iter().map(|object| child.without_write_only(object)).collect())
            }
            _ => value.clone(),
        };
        value.with_values(value.entries().map(strip).collect())
    }
}
