//! Finding one type that several can convert to.

use std::cmp::Ordering;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Mode;
use crate::Type;

impl Mode {
    pub(super) fn unify<'a>(self, types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
        let types = distinct(types);
        let first = *types.first()?;
        if types.len() == 1 && !first.has_optional() {
            return Some(first.clone());
        }
        let typed = || types.iter().filter(|ty| !ty.is_dynamic());
        let kind = typed().next().unwrap_or(&first).keyword();
        if typed().all(|ty| ty.keyword() == kind && !ty.is_primitive()) {
            return if types.iter().any(|ty| ty.is_dynamic()) { Some(Type::Dynamic) } else { self.unify_alike(&types) };
        }
        if typed().all(|ty| ty.is_mapping()) || typed().all(|ty| ty.is_list() || ty.is_tuple()) {
            let (structures, collections): (Vec<&Type>, Vec<&Type>) =
                types.iter().partition(|ty| ty.is_tuple() || ty.is_object());
            let unified = self
                .flatten(&structures)
                .and_then(|flat| self.unify(collections.into_iter().chain([&flat]).collect::<Vec<_>>()));
            if let Some(collection) = unified.filter(Type::is_collection) {
                return Some(collection);
            }
        } else if typed().any(|ty| ty.is_object()) && typed().any(|ty| ty.is_tuple()) {
            return None;
        }
        by_preference(&types).into_iter().find(|candidate| self.allows_all(&types, candidate)).cloned()
    }

    fn allows_all(self, types: &[&Type], to: &Type) -> bool {
        types.iter().all(|from| self.allows(from, to))
    }

    /// Unifies lists with lists, objects with objects and so on: member by member, if their shapes agree.
    fn unify_alike(self, types: &[&Type]) -> Option<Type> {
        let first = types.first()?;
        if !types.iter().all(|ty| ty.has_shape_of(first)) {
            return self.flatten(types);
        }
        let column = |index: usize| self.unify(types.iter().map(|ty| &ty.members()[index]).collect::<Vec<_>>());
        let unified = first.with_members((0..first.members().len()).map(column).collect::<Option<Vec<_>>>()?);
        if self.allows_all(types, &unified) { Some(unified) } else { self.flatten(types) }
    }

    /// The list that holds the members of all these tuples, or the map that holds those of these objects.
    fn flatten(self, structures: &[&Type]) -> Option<Type> {
        let element = || self.unify(structures.iter().flat_map(|ty| ty.members()).collect::<Vec<_>>());
        let collection = match structures.first()? {
            Type::Tuple(_) => Type::list(element()?),
            Type::Object(_) => Type::map(element()?),
            _ => return None,
        };
        self.allows_all(structures, &collection).then_some(collection)
    }
}

fn distinct<'a>(types: impl IntoIterator<Item = &'a Type>) -> Vec<&'a Type> {
    let mut types: Vec<&Type> = types.into_iter().collect();
    types.dedup();
    if types.len() > 2 {
        let mut seen = FxHashSet::default();
        types.retain(|ty| seen.insert(*ty));
    }
    types
}

/// The types, with each after all that are preferred to it.
fn by_preference<'a>(types: &[&'a Type]) -> Vec<&'a Type> {
    let better_than = |ty: &Type| types.iter().filter(|other| preference(other, ty).is_lt()).count();
    let mut waiting_for: Vec<usize> = types.iter().map(|ty| better_than(ty)).collect();
    let mut ready: VecDeque<usize> = (0..types.len()).filter(|&index| waiting_for[index] == 0).collect();
    let mut order = Vec::with_capacity(types.len());
    while let Some(next) = ready.pop_front() {
        order.push(types[next]);
        for index in (0..types.len()).filter(|&index| preference(types[next], types[index]).is_lt()) {
            waiting_for[index] -= 1;
            if waiting_for[index] == 0 {
                ready.push_back(index);
            }
        }
    }
    order
}

/// `Less` if `a` is the more general, and so the better, target; `Equal` if neither is.
fn preference(a: &Type, b: &Type) -> Ordering {
    let wins = |a: &Type, b: &Type| match (a, b) {
        (Type::Dynamic, _) => false,
        (_, Type::Dynamic)
        | (Type::String, Type::Number | Type::Bool)
        | (Type::List(_), Type::Tuple(_) | Type::Set(_))
        | (Type::Tuple(_), Type::Set(_))
        | (Type::Map(_), Type::Object(_)) => true,
        _ => false,
    };
    if !a.has_shape_of(b) {
        return wins(b, a).cmp(&wins(a, b));
    }
    let members: Vec<Ordering> = a.members().iter().zip(b.members()).map(|(a, b)| preference(a, b)).collect();
    members.contains(&Ordering::Greater).cmp(&members.contains(&Ordering::Less))
}
