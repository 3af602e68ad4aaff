//! Making values.

use std::sync::Arc;

use crate::types::sort_entries;
use crate::value::Repr;
use crate::{Number, ObjectType, Str, Type, Value, set, text};

impl Value {
    pub fn null(ty: Type) -> Value {
        Value(Repr::Null(concrete(ty)))
    }

    pub fn unknown(ty: Type) -> Value {
        Value(Repr::Unknown(concrete(ty)))
    }

    pub fn bool(value: bool) -> Value {
        Value(Repr::Bool(value))
    }

    pub fn number(number: impl Into<Number>) -> Value {
        Value(Repr::Number(number.into()))
    }

    /// A string, normalised to NFC. Takes `&str`, `String` or [`Str`].
    pub fn string(text: impl Into<Str>) -> Value {
        Value(Repr::String(text::normalize_shared(text.into())))
    }

    /// A list of items that all have one type. `element` decides the type only if the items cannot.
    pub fn list(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        let items: Vec<Value> = items.into_iter().collect();
        Value::container(Type::list(element_type(element, &items)), None, items)
    }

    /// A set of items that all have one type: sorted, without duplicates, and bearing all their marks.
    pub fn set(element: Type, items: impl IntoIterator<Item = Value>) -> Value {
        let items: Vec<Value> = items.into_iter().collect();
        set::build(Type::set(element_type(element, &items)), items)
    }

    /// A map of values that all have one type. Keys come in any order; of two alike the later wins.
    pub fn map<K: Into<Str>>(element: Type, entries: impl IntoIterator<Item = (K, Value)>) -> Value {
        let (keys, items) = sort_entries(entries);
        Value::map_from_sorted(element, keys, items)
    }

    pub(crate) fn map_from_sorted(element: Type, keys: Arc<[Str]>, items: Vec<Value>) -> Value {
        Value::container(Type::map(element_type(element, &items)), Some(keys), items)
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        let items: Vec<Value> = items.into_iter().collect();
        Value::container(Type::tuple(types_of(&items)), None, items)
    }

    /// An object. Names come in any order; of two alike the later wins.
    pub fn object<K: Into<Str>>(attributes: impl IntoIterator<Item = (K, Value)>) -> Value {
        let (names, items) = sort_entries(attributes);
        Value::object_from_sorted(names, items)
    }

    pub(crate) fn object_from_sorted(names: Arc<[Str]>, items: Vec<Value>) -> Value {
        Value::container(Type::Object(ObjectType::from_sorted(names, types_of(&items).collect())), None, items)
    }

    /// The cheap way to make an object: `values` are in the order of `ty.names()`, and missing ones are null.
    ///
    /// The object shares `ty` if the values have exactly its attribute types, and otherwise only its names.
    pub fn object_of(ty: &ObjectType, mut values: Vec<Value>) -> Value {
        values.truncate(ty.len());
        values.extend(ty.types()[values.len()..].iter().cloned().map(Value::null));
        let whole = Type::Object(ty.clone());
        if !whole.has_optional() && values.iter().map(Value::ty).eq(ty.types()) {
            Value::container(whole, None, values)
        } else {
            Value::object_from_sorted(ty.shared_names(), values)
        }
    }

    pub fn empty_object() -> Value {
        Value::object::<Str>([])
    }

    pub fn empty_tuple() -> Value {
        Value::tuple([])
    }

    pub fn empty_map(element: Type) -> Value {
        Value::map::<Str>(element, [])
    }

    /// A list of strings.
    pub fn string_list<S: Into<Str>>(items: impl IntoIterator<Item = S>) -> Value {
        Value::list(Type::String, items.into_iter().map(Value::string))
    }

    /// Whether the items can be the elements of one list, set or map.
    pub fn have_one_type(items: &[Value]) -> bool {
        let mut types = items.iter().map(Value::ty).filter(|ty| !ty.is_dynamic());
        types.next().is_none_or(|first| types.all(|ty| ty == first))
    }

    /// A container of the same kind, keys and marks, holding `items` in place of its [`Value::values`].
    ///
    /// Only a list, set or tuple can change its length. Anything but a container is returned as it is.
    #[must_use]
    pub fn with_values(&self, mut items: Vec<Value>) -> Value {
        let Some(container) = self.as_container() else { return self.clone() };
        let same_elements = |element: &Type, items: &[Value]| {
            items.first().is_none_or(|first| first.ty() == element && !element.is_dynamic())
        };
        let rebuilt = match &container.ty {
            Type::Object(object) => Value::object_of(object, items),
            Type::Tuple(types) if items.iter().map(Value::ty).eq(types.iter()) => {
                Value::container(container.ty.clone(), None, items)
            }
            Type::List(element) if same_elements(element, &items) => {
                Value::container(container.ty.clone(), None, items)
            }
            Type::List(element) => Value::list(Type::clone(element), items),
            Type::Set(element) => Value::set(Type::clone(element), items),
            Type::Map(element) => {
                items.resize_with(container.items.len(), || Value::null(Type::clone(element)));
                Value::map_from_sorted(Type::clone(element), container.keys.clone().unwrap_or_default(), items)
            }
            _ => Value::tuple(items),
        };
        rebuilt.with_marks(self.marks())
    }

    /// The object or map with one entry replaced or added. Anything else is returned as it is.
    #[must_use]
    pub fn with_attr(&self, name: &str, value: Value) -> Value {
        if let Some(index) = crate::types::position(self.keys(), name) {
            let mut items = self.values().to_vec();
            items[index] = value;
            return self.with_values(items);
        }
        let entries = self.entries().map(|(key, item)| (key.clone(), item.clone())).chain([(name.into(), value)]);
        match self.as_container().map(|container| &container.ty) {
            Some(Type::Object(_)) => Value::object(entries).with_marks(self.marks()),
            Some(Type::Map(element)) => Value::map(Type::clone(element), entries).with_marks(self.marks()),
            _ => self.clone(),
        }
    }
}

fn concrete(ty: Type) -> Type {
    if ty.has_optional() { ty.without_optional() } else { ty }
}

fn types_of(items: &[Value]) -> impl Iterator<Item = Type> {
    items.iter().map(|item| item.ty().clone())
}

fn element_type(declared: Type, items: &[Value]) -> Type {
    match items.iter().map(Value::ty).find(|ty| !ty.is_dynamic()) {
        Some(actual) => actual.clone(),
        None => concrete(declared),
    }
}

macro_rules! convert_with {
    ($constructor:path: $($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Value {
                $constructor(source)
            }
        }
    )*};
}

convert_with!(Value::bool: bool);
convert_with!(Value::number: Number, i32, i64, u32, u64, usize);
convert_with!(Value::string: &str, String, Str);
