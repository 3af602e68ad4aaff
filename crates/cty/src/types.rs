//! Types and type constraints.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use crate::{Size, Str, text};

/// The type of a value, or a constraint on one. `Display` writes it in Terraform's syntax, on one line.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Type {
    /// `any`: not decided yet. Only null and unknown values have it as their own type.
    Dynamic,
    String,
    Number,
    Bool,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(TupleType),
    Object(ObjectType),
}

/// The element types of a tuple; dereferences to `[Type]`.
#[derive(Clone, PartialEq, Eq)]
pub struct TupleType(Arc<Members>);

/// The attributes of an object, sorted by name.
#[derive(Clone, PartialEq, Eq)]
pub struct ObjectType(Arc<Members>);

/// The hash comes first so that unequal types differ at once.
#[derive(PartialEq, Eq)]
struct Members {
    hash: u64,
    depth: u32,
    size: Size,
    has_dynamic: bool,
    has_optional: bool,
    names: Option<Arc<[Str]>>,
    types: Box<[Type]>,
    /// Empty when no attribute is optional.
    optional: Box<[bool]>,
}

impl Members {
    fn new(names: Option<Arc<[Str]>>, types: Vec<Type>, mut optional: Vec<bool>) -> Arc<Members> {
        if !optional.contains(&true) {
            optional = Vec::new();
        }
        let mut size = Size::of_keys(names.as_deref().unwrap_or_default());
        types.iter().for_each(|ty| size.add(ty.size()));
        Arc::new(Members {
            hash: FxBuildHasher.hash_one((&names, &types, &optional)),
            depth: types.iter().map(Type::depth).max().unwrap_or(0) as u32 + 1,
            size,
            has_dynamic: types.iter().any(Type::has_dynamic),
            has_optional: !optional.is_empty() || types.iter().any(Type::has_optional),
            names,
            types: types.into(),
            optional: optional.into(),
        })
    }
}

impl Hash for TupleType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Hash for ObjectType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Deref for TupleType {
    type Target = [Type];

    fn deref(&self) -> &[Type] {
        &self.0.types
    }
}

impl ObjectType {
    /// Takes attributes in any order; of two with one name the later wins.
    pub fn new<K: Into<Str>>(attributes: impl IntoIterator<Item = (K, Type)>) -> ObjectType {
        let (names, types) = sort_entries(attributes);
        ObjectType::from_sorted(names, types)
    }

    /// Like [`ObjectType::new`]; the flag says that the attribute is optional.
    pub fn with_optional<K: Into<Str>>(attributes: impl IntoIterator<Item = (K, Type, bool)>) -> ObjectType {
        let (names, rest) = sort_entries(attributes.into_iter().map(|(name, ty, optional)| (name, (ty, optional))));
        let (types, optional) = rest.into_iter().unzip();
        ObjectType(Members::new(Some(names), types, optional))
    }

    pub(crate) fn from_sorted(names: Arc<[Str]>, types: Vec<Type>) -> ObjectType {
        ObjectType(Members::new(Some(names), types, Vec::new()))
    }

    pub(crate) fn shared_names(&self) -> Arc<[Str]> {
        self.0.names.clone().unwrap_or_default()
    }

    /// The attribute names, sorted.
    pub fn names(&self) -> &[Str] {
        self.0.names.as_deref().unwrap_or_default()
    }

    /// The attribute types, in the order of [`ObjectType::names`].
    pub fn types(&self) -> &[Type] {
        &self.0.types
    }

    pub fn len(&self) -> usize {
        self.0.types.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.types.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Str, &Type)> + DoubleEndedIterator + Clone {
        self.names().iter().zip(self.types())
    }

    /// Where the attribute stands in [`ObjectType::names`], and in the `values()` of an object of this type.
    pub fn position(&self, name: &str) -> Option<usize> {
        position(self.names(), name)
    }

    pub fn get(&self, name: &str) -> Option<&Type> {
        self.types().get(self.position(name)?)
    }

    pub fn is_optional(&self, name: &str) -> bool {
        self.position(name).is_some_and(|index| self.is_optional_at(index))
    }

    pub(crate) fn is_optional_at(&self, index: usize) -> bool {
        self.0.optional.get(index).copied().unwrap_or(false)
    }
}

pub(crate) fn position(names: &[Str], name: &str) -> Option<usize> {
    // Among a few names, most differ in length, which is quicker to see than their order.
    let search = |name: &str| match names.len() {
        ..=8 => names.iter().position(|probe| **probe == *name),
        _ => names.binary_search_by(|probe| (**probe).cmp(name)).ok(),
    };
    search(name).or_else(|| if name.is_ascii() { None } else { search(&text::normalize(name)) })
}

/// Normalises and sorts keys, keeping the last entry of each.
pub(crate) fn sort_entries<K: Into<Str>, V>(entries: impl IntoIterator<Item = (K, V)>) -> (Arc<[Str]>, Vec<V>) {
    let mut entries: Vec<(Str, V)> =
        entries.into_iter().map(|(key, value)| (text::normalize_shared(key.into()), value)).collect();
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
    }
    let (keys, values): (Vec<Str>, Vec<V>) = entries.into_iter().unzip();
    (keys.into(), values)
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    pub fn tuple(elements: impl IntoIterator<Item = Type>) -> Type {
        Type::Tuple(TupleType(Members::new(None, elements.into_iter().collect(), Vec::new())))
    }

    /// See [`ObjectType::new`]; for optional attributes, [`ObjectType::with_optional`].
    pub fn object<K: Into<Str>>(attributes: impl IntoIterator<Item = (K, Type)>) -> Type {
        Type::Object(ObjectType::new(attributes))
    }

    pub fn empty_object() -> Type {
        Type::object::<Str>([])
    }

    pub fn empty_tuple() -> Type {
        Type::tuple([])
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self, Type::Dynamic)
    }

    /// String, number or bool.
    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::String | Type::Number | Type::Bool)
    }

    /// List, set or map.
    pub fn is_collection(&self) -> bool {
        self.element_type().is_some()
    }

    /// List, set or tuple.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Type::List(_) | Type::Set(_) | Type::Tuple(_))
    }

    /// Map or object.
    pub fn is_mapping(&self) -> bool {
        matches!(self, Type::Map(_) | Type::Object(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Type::List(_))
    }

    pub fn is_set(&self) -> bool {
        matches!(self, Type::Set(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Type::Map(_))
    }

    pub fn is_tuple(&self) -> bool {
        matches!(self, Type::Tuple(_))
    }

    pub fn is_object(&self) -> bool {
        matches!(self, Type::Object(_))
    }

    /// The element type of a list, set or map.
    pub fn element_type(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    pub fn as_tuple(&self) -> Option<&[Type]> {
        if let Type::Tuple(elements) = self { Some(elements) } else { None }
    }

    pub fn as_object(&self) -> Option<&ObjectType> {
        if let Type::Object(object) = self { Some(object) } else { None }
    }

    /// The type of an object's attribute.
    pub fn attribute(&self, name: &str) -> Option<&Type> {
        self.as_object()?.get(name)
    }

    /// The types directly inside this one: a collection's element type, or those of a tuple or object.
    pub fn members(&self) -> &[Type] {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => std::slice::from_ref(element),
            Type::Tuple(TupleType(members)) | Type::Object(ObjectType(members)) => &members.types,
            _ => &[],
        }
    }

    /// A type of the same shape with other [`Type::members`] and, at this level, no optional attribute.
    pub(crate) fn with_members(&self, members: impl IntoIterator<Item = Type>) -> Type {
        let mut members = members.into_iter();
        let mut element = || members.next().unwrap_or(Type::Dynamic);
        match self {
            Type::List(_) => Type::list(element()),
            Type::Set(_) => Type::set(element()),
            Type::Map(_) => Type::map(element()),
            Type::Tuple(_) => Type::tuple(members),
            Type::Object(object) => Type::Object(ObjectType::from_sorted(object.shared_names(), members.collect())),
            _ => self.clone(),
        }
    }

    /// Whether the types differ at most in the types of their members.
    pub(crate) fn has_shape_of(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Object(a), Type::Object(b)) => a.names() == b.names(),
            _ => self.keyword() == other.keyword() && self.members().len() == other.members().len(),
        }
    }

    /// How many containers lie one inside another.
    pub fn depth(&self) -> usize {
        match self {
            Type::Tuple(TupleType(members)) | Type::Object(ObjectType(members)) => members.depth as usize,
            _ => self.element_type().map_or(0, |element| element.depth() + 1),
        }
    }

    /// The size of a value that has one element in each of its collections, and no text but its attributes' names.
    pub fn size(&self) -> Size {
        match self {
            Type::Tuple(TupleType(members)) | Type::Object(ObjectType(members)) => members.size,
            _ => self.element_type().map_or_else(Size::default, Type::size),
        }
    }

    /// Whether `any` occurs at any depth.
    pub fn has_dynamic(&self) -> bool {
        match self {
            Type::Tuple(TupleType(members)) | Type::Object(ObjectType(members)) => members.has_dynamic,
            _ => self.is_dynamic() || self.element_type().is_some_and(Type::has_dynamic),
        }
    }

    /// Whether an optional attribute occurs at any depth.
    pub(crate) fn has_optional(&self) -> bool {
        match self {
            Type::Tuple(TupleType(members)) | Type::Object(ObjectType(members)) => members.has_optional,
            _ => self.element_type().is_some_and(Type::has_optional),
        }
    }

    /// The type with every attribute required, as the type of a value always is.
    #[must_use]
    pub fn without_optional(&self) -> Type {
        if self.has_optional() {
            self.with_members(self.members().iter().map(Type::without_optional))
        } else {
            self.clone()
        }
    }

    /// The name for messages about a value: `list of string`, `object`, `dynamic`.
    pub fn friendly_name(&self) -> String {
        self.describe("dynamic", "dynamic")
    }

    /// The name for messages about a constraint: `any type`, `list of any single type`.
    pub fn friendly_constraint_name(&self) -> String {
        self.describe("any type", "any single type")
    }

    fn describe(&self, dynamic: &str, dynamic_element: &str) -> String {
        match self.element_type() {
            Some(element) => format!("{} of {}", self.keyword(), element.describe(dynamic_element, dynamic_element)),
            None if self.is_dynamic() => dynamic.to_owned(),
            None => self.keyword().to_owned(),
        }
    }

    /// The word that a constraint of this type starts with: `any`, `string`, `list`, `object` and so on.
    pub fn keyword(&self) -> &'static str {
        match self {
            Type::Dynamic => "any",
            Type::String => "string",
            Type::Number => "number",
            Type::Bool => "bool",
            Type::List(_) => "list",
            Type::Set(_) => "set",
            Type::Map(_) => "map",
            Type::Tuple(_) => "tuple",
            Type::Object(_) => "object",
        }
    }

    /// Whether the type equals `constraint` wherever that is not `any`.
    pub fn conforms_to(&self, constraint: &Type) -> bool {
        let members_conform =
            || self.members().iter().zip(constraint.members()).all(|(own, wanted)| own.conforms_to(wanted));
        constraint.is_dynamic() || self == constraint || (self.has_shape_of(constraint) && members_conform())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.keyword())?;
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => write!(f, "({element})"),
            Type::Tuple(elements) => write!(f, "({:?})", &elements[..]),
            Type::Object(object) => {
                f.write_str("({")?;
                for (index, (name, ty)) in object.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    if object.is_optional_at(index) {
                        write!(f, "{name} = optional({ty})")?;
                    } else {
                        write!(f, "{name} = {ty}")?;
                    }
                }
                f.write_str("})")
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for ObjectType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Type::Object(self.clone()).fmt(f)
    }
}
