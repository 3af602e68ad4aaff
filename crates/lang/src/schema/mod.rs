//! The shape of a configuration block, as a provider, provisioner or backend declares it.

mod coerce;
mod paths;
mod traversal;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use cty::{ObjectType, Type, Value};

/// Both maps are in the order of an object's attributes. Derived facts are cached on first use, so change a block only
/// while building it; a clone starts afresh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub attributes: Attributes,
    pub blocks: BTreeMap<Arc<str>, NestedBlock>,
    pub description: Description,
    /// The message, which may be empty, if the block is deprecated.
    pub deprecated: Option<String>,
    cache: Cache,
}

pub type Attributes = BTreeMap<Arc<str>, Attribute>;

#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// For a nested attribute, the type that `nested` implies.
    pub ty: Type,
    pub nested: Option<NestedType>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    /// The message, which may be empty, if the attribute is deprecated.
    pub deprecated: Option<String>,
    pub description: Description,
}

/// The objects in an attribute, where each of their attributes has flags of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct NestedType {
    pub nesting: Nesting,
    /// Has no nested blocks.
    pub object: Arc<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NestedBlock {
    pub nesting: Nesting,
    pub block: Arc<Block>,
    pub min_items: u64,
    /// Zero for no limit.
    pub max_items: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// One object, or null.
    Single,
    /// One object, which is never null: where the block is absent, its attributes are.
    Group,
    List,
    Set,
    Map,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    pub text: String,
    pub markdown: bool,
}

#[derive(Debug, Default)]
struct Cache {
    implied_type: OnceLock<Type>,
    constraint: OnceLock<Type>,
    empty_value: OnceLock<Value>,
    flags: OnceLock<Flags>,
}

impl Clone for Cache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for Cache {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What is found somewhere in a block, at any depth.
#[derive(Clone, Copy, Debug, Default)]
struct Flags {
    sensitive: bool,
    write_only: bool,
    deprecated: bool,
    nested_types: bool,
}

impl Block {
    pub fn new() -> Self {
        Self::default()
    }

    #[must_use]
    pub fn attribute(mut self, name: impl Into<Arc<str>>, attribute: Attribute) -> Self {
        self.attributes.insert(name.into(), attribute);
        self.cache = Cache::default();
        self
    }

    #[must_use]
    pub fn block(mut self, name: impl Into<Arc<str>>, block: NestedBlock) -> Self {
        self.blocks.insert(name.into(), block);
        self.cache = Cache::default();
        self
    }

    #[must_use]
    pub fn described(mut self, text: impl Into<String>) -> Self {
        self.description.text = text.into();
        self
    }

    /// The type of the block's values.
    pub fn implied_type(&self) -> &Type {
        self.cache.implied_type.get_or_init(|| {
            let attributes = self.attributes.iter().map(|(name, attribute)| (name.clone(), attribute.ty.clone()));
            let blocks = self.blocks.iter().map(|(name, nested)| (name.clone(), nested.implied_type()));
            Type::object(attributes.chain(blocks))
        })
    }

    /// The value of a block with nothing in it.
    pub fn empty_value(&self) -> Value {
        let build = || {
            let attributes = self.attributes.iter().map(|(name, a)| (name.clone(), Value::null(a.ty.clone())));
            let blocks = self.blocks.iter().map(|(name, nested)| (name.clone(), nested.empty_value()));
            Value::object(attributes.chain(blocks))
        };
        self.cache.empty_value.get_or_init(build).clone()
    }

    pub fn has_sensitive(&self) -> bool {
        self.flags().sensitive
    }

    pub fn has_write_only(&self) -> bool {
        self.flags().write_only
    }

    pub fn has_deprecated(&self) -> bool {
        self.flags().deprecated
    }

    pub(crate) fn has_nested_types(&self) -> bool {
        self.flags().nested_types
    }

    fn flags(&self) -> Flags {
        *self.cache.flags.get_or_init(|| {
            let attributes = || self.attributes.values();
            let objects = || attributes().filter_map(|attribute| Some(&attribute.nested.as_ref()?.object));
            let children = || objects().chain(self.blocks.values().map(|nested| &nested.block));
            Flags {
                sensitive: attributes().any(|a| a.sensitive) || children().any(|child| child.has_sensitive()),
                write_only: attributes().any(|a| a.write_only) || children().any(|child| child.has_write_only()),
                deprecated: attributes().any(|a| a.deprecated.is_some())
                    || children().any(|child| child.deprecated.is_some() || child.has_deprecated()),
                nested_types: objects().next().is_some() || children().any(|child| child.has_nested_types()),
            }
        })
    }
}

impl Attribute {
    /// An attribute with no flag set.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            nested: None,
            required: false,
            optional: false,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecated: None,
            description: Description::default(),
        }
    }

    /// An attribute of nested type, with no flag set.
    pub fn nested(nesting: Nesting, object: Block) -> Self {
        let ty = nesting.collect(object.implied_type().clone());
        Self { nested: Some(NestedType { nesting, object: Arc::new(object) }), ..Self::new(ty) }
    }

    /// What a configured value is converted to: the type, less the demand for nested attributes that may be left out.
    pub fn constraint(&self) -> Type {
        let Some(NestedType { nesting, object }) = &self.nested else { return self.ty.clone() };
        let build = || {
            let attributes = object.attributes.iter();
            Type::Object(ObjectType::with_optional(
                attributes.map(|(name, a)| (name.clone(), a.constraint(), !a.required)),
            ))
        };
        nesting.collect(object.cache.constraint.get_or_init(build).clone())
    }

    pub fn required(ty: Type) -> Self {
        Self { required: true, ..Self::new(ty) }
    }

    pub fn optional(ty: Type) -> Self {
        Self { optional: true, ..Self::new(ty) }
    }

    pub fn computed(ty: Type) -> Self {
        Self { computed: true, ..Self::new(ty) }
    }

    pub fn optional_computed(ty: Type) -> Self {
        Self { optional: true, computed: true, ..Self::new(ty) }
    }

    #[must_use]
    pub fn sensitive(self) -> Self {
        Self { sensitive: true, ..self }
    }

    #[must_use]
    pub fn write_only(self) -> Self {
        Self { write_only: true, ..self }
    }

    #[must_use]
    pub fn deprecated(self, message: impl Into<String>) -> Self {
        Self { deprecated: Some(message.into()), ..self }
    }

    #[must_use]
    pub fn described(mut self, text: impl Into<String>) -> Self {
        self.description.text = text.into();
        self
    }
}

impl NestedBlock {
    pub fn new(nesting: Nesting, block: Block) -> Self {
        Self { nesting, block: Arc::new(block), min_items: 0, max_items: 0 }
    }

    #[must_use]
    pub fn items(self, min_items: u64, max_items: u64) -> Self {
        Self { min_items, max_items, ..self }
    }

    /// The type of all the blocks together. That of a list or map is dynamic where the blocks can differ in type, and
    /// its values are then tuples or objects.
    pub fn implied_type(&self) -> Type {
        if self.is_heterogeneous() { Type::Dynamic } else { self.nesting.collect(self.block.implied_type().clone()) }
    }

    /// The value where no such block is written.
    pub fn empty_value(&self) -> Value {
        match self.nesting {
            Nesting::Single => Value::null(self.block.implied_type().clone()),
            Nesting::Group => self.block.empty_value(),
            Nesting::List | Nesting::Set => self.sequence(Vec::new()),
            Nesting::Map => self.mapping(Vec::new()),
        }
    }

    fn is_heterogeneous(&self) -> bool {
        matches!(self.nesting, Nesting::List | Nesting::Map) && self.block.implied_type().has_dynamic()
    }

    /// The value of these blocks, which nest as a list or a set.
    pub fn sequence(&self, blocks: Vec<Value>) -> Value {
        let element = self.block.implied_type().clone();
        match self.nesting {
            _ if self.is_heterogeneous() || !Value::have_one_type(&blocks) => Value::tuple(blocks),
            Nesting::Set => Value::set(element, blocks),
            _ => Value::list(element, blocks),
        }
    }

    /// The value of these blocks, which nest as a map.
    pub fn mapping(&self, blocks: Vec<(Arc<str>, Value)>) -> Value {
        if self.is_heterogeneous() {
            Value::object(blocks)
        } else {
            Value::map(self.block.implied_type().clone(), blocks)
        }
    }
}

impl Nesting {
    fn collect(self, object: Type) -> Type {
        match self {
            Self::Single | Self::Group => object,
            Self::List => Type::list(object),
            Self::Set => Type::set(object),
            Self::Map => Type::map(object),
        }
    }
}
