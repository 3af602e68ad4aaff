//! `for` expressions.

use cty::{Marks, Str, Type, Value};
use diag::Diagnostic;
use rustc_hash::FxHashMap;

use super::Evaluator;
use crate::expr::program::{For, Node};
use crate::residual::{ForTerm, Residuals, Term};

/// The key that a loop sees for one of a container's values.
pub fn key_at(container: &Value, index: usize) -> Value {
    match container.keys().get(index) {
        Some(key) => Value::string(key.clone()),
        None if container.ty().is_set() => container.values()[index].clone(),
        None => Value::number(index),
    }
}

/// What the passes of a loop have produced.
#[derive(Default)]
struct Harvest {
    elements: Vec<Value>,
    /// For an object, the keys in order of first appearance, with their places.
    keys: Vec<Str>,
    places: FxHashMap<Str, usize>,
    groups: Vec<Vec<Value>>,
    marks: Marks,
    size: cty::Size,
    /// Whether a key or a condition was unknown or wrong.
    unsettled: bool,
}

impl Evaluator<'_> {
    pub(super) fn for_expr(&mut self, each: &For) -> Value {
        let collection = self.eval(&each.collection);
        let secret = self.secret;
        self.secret |= collection.marks().has(&Marks::SECRET);
        self.stack.extend([Value::DYNAMIC, Value::DYNAMIC]);
        let start = self.checkpoint();
        let mut result = self.run_loop(each, &collection);
        if let Some(residuals) = self.residuals.filter(|_| result.is_unknown()) {
            if collection.is_unknown() {
                self.forget_since(start);
            }
            result = self.residual_loop(each, collection, residuals);
        }
        self.stack.truncate(self.stack.len() - 2);
        self.secret = secret;
        result
    }

    fn set_variables(&mut self, key: Value, value: Value) {
        if let Some(variables) = self.stack.last_chunk_mut() {
            *variables = [key, value];
        }
    }

    fn run_loop(&mut self, each: &For, collection: &Value) -> Value {
        let (ty, span) = (collection.ty(), &each.collection.span);
        if collection.is_null() {
            let detail = "This value is null. Give an empty collection instead, for example with coalesce.";
            return self.fail(span, || super::failed_on_values("Iteration over null value").detail(detail).at(span));
        } else if ty.is_dynamic() {
            return Value::DYNAMIC.with_marks(&super::lasting(collection.marks()));
        } else if ty.is_primitive() {
            return self.fail(span, || {
                Diagnostic::error("Iteration over non-iterable value")
                    .detail(format!("A loop needs a list, set or map, and this is a {}.", ty.keyword()))
                    .at(span)
            });
        }
        // The condition is tried once with unknown variables, so that it is checked even where there is no pass.
        if let Some(condition) = &each.condition {
            let start = self.checkpoint();
            self.loop_condition(condition, "Condition is null");
            if self.failed_since(start) {
                return Value::DYNAMIC;
            }
        }
        let mut harvest =
            Harvest { marks: collection.marks().clone(), unsettled: collection.is_unknown(), ..Harvest::default() };
        if each.condition.is_none() && !each.group {
            harvest.elements.reserve(collection.len());
        }
        for (index, element) in collection.values().iter().enumerate() {
            if !self.take_pass(span) {
                return Value::DYNAMIC;
            }
            self.set_variables(if each.uses_key { key_at(collection, index) } else { Value::NULL }, element.clone());
            self.pass(each, &mut harvest);
            if let Err(error) = harvest.size.check() {
                return self.refuse(|| super::too_large(&error, &each.value.span));
            }
        }
        let Harvest { elements, keys, groups, marks, unsettled, .. } = harvest;
        let result = match each.key {
            _ if unsettled => Value::DYNAMIC,
            None => Value::tuple(elements),
            Some(_) if each.group => Value::object(keys.into_iter().zip(groups.into_iter().map(Value::tuple))),
            Some(_) => Value::object(keys.into_iter().zip(elements)),
        };
        result.with_marks(&marks)
    }

    fn pass(&mut self, each: &For, harvest: &mut Harvest) {
        if let Some(condition) = &each.condition {
            let include = self.loop_condition(condition, "Invalid 'for' condition");
            harvest.marks |= include.marks();
            if !include.is_true() {
                harvest.unsettled |= include.is_unknown();
                return;
            }
        }
        let Some(key_node) = &each.key else {
            let value = self.loop_value(each, harvest);
            return harvest.elements.push(value);
        };
        let key = self.loop_key(key_node);
        harvest.marks |= key.marks();
        let Some(name) = key.as_shared_str() else {
            harvest.unsettled = true;
            return;
        };
        harvest.size.add(key.size());
        let value = self.loop_value(each, harvest);
        let place = *harvest.places.entry(name.clone()).or_insert(harvest.keys.len());
        if place == harvest.keys.len() {
            harvest.keys.push(name.clone());
            if each.group { harvest.groups.push(vec![value]) } else { harvest.elements.push(value) }
        } else if each.group {
            harvest.groups[place].push(value);
        } else {
            let secret = self.secret || key.marks().has(&Marks::SECRET);
            self.fail(&key_node.span, || duplicate_key((!secret).then_some(name)).at(&key_node.span));
            harvest.unsettled |= self.residuals.is_some();
        }
    }

    fn loop_value(&mut self, each: &For, harvest: &mut Harvest) -> Value {
        let value = self.eval(&each.value);
        harvest.size.add(value.size());
        value
    }

    /// A bool, or an unknown.
    fn loop_condition(&mut self, node: &Node, null_summary: &'static str) -> Value {
        let value = self.eval(node);
        let (summary, detail) = match cty::convert(&value, &Type::Bool) {
            _ if value.is_null() => (null_summary, "The condition is null. It must be true or false."),
            Ok(include) => return include,
            Err(_) => ("Invalid 'for' condition", "The condition must be true or false, and this value is neither."),
        };
        self.fail(&node.span, || Diagnostic::error(summary).detail(detail).at(&node.span))
    }

    /// A string, or an unknown.
    fn loop_key(&mut self, node: &Node) -> Value {
        let value = self.eval(node);
        if value.is_unknown() || value.as_str().is_some() {
            return value;
        }
        let detail = match cty::convert(&value, &Type::String) {
            _ if value.is_null() => "A key cannot be null. Leave this element out with an if clause.",
            Ok(key) => return key,
            Err(_) => "A key must be a string, a number or a bool.",
        };
        self.fail(&node.span, || Diagnostic::error("Invalid object key").detail(detail).at(&node.span))
    }

    /// Evaluates the body once, with symbols for the variables. It may never run, so its errors wait until it does.
    fn residual_loop(&mut self, each: &For, collection: Value, residuals: &Residuals) -> Value {
        let [key_variable, value_variable] = [(); 2].map(|()| residuals.add(Type::Dynamic, Term::Variable));
        self.set_variables(key_variable.clone(), value_variable.clone());
        let key = each.key.as_ref().map(|key| self.attempt(key).0);
        let value = self.attempt(&each.value).0;
        let condition = each.condition.as_ref().map(|condition| self.attempt(condition).0);
        let term = ForTerm { key_variable, value_variable, collection, key, value, condition, group: each.group };
        residuals.add(Type::Dynamic, Term::For(term))
    }
}

fn duplicate_key(name: Option<&Str>) -> Diagnostic {
    let which = name.map_or_else(|| "the same key".to_owned(), |name| format!("the key {name:?}"));
    Diagnostic::error("Duplicate object key")
        .detail(format!("Two elements give {which}. To collect their values in a list, write ... after the value."))
}
