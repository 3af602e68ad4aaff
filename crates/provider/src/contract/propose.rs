//! The proposed new state: the starting point that a provider is given for its plan.

use cty::{Type, Value};
use lang::schema::{Attribute, Block, Nesting};

use super::candidates::Candidates;
use super::{NULL, spread};

/// The configuration, with the prior values of the computed attributes that it leaves out, and no write-only value.
pub fn proposed_new_state(block: &Block, prior: &Value, config: &Value) -> Value {
    object(block, prior, config)
}

/// What is known of a data source, or an ephemeral resource, that cannot be read yet.
pub fn planned_data_source(block: &Block, config: &Value) -> Value {
    object(block, &Value::DYNAMIC, config)
}

/// An unknown `prior` makes unknown whatever would have been taken from it.
fn object(block: &Block, prior: &Value, config: &Value) -> Value {
    if !config.is_container() {
        return config.clone();
    }
    let values = config.entries().map(|(name, configured)| {
        let previous = if prior.is_unknown() { prior } else { prior.member(name) };
        match (block.attributes.get(name), block.blocks.get(name)) {
            (Some(schema), _) => attribute_value(schema, previous, configured),
            (_, Some(schema)) => nested(schema.nesting, &schema.block, previous, configured),
            _ => configured.clone(),
        }
    });
    config.with_values(values.collect())
}

fn attribute_value(schema: &Attribute, prior: &Value, config: &Value) -> Value {
    let ty = || -> Type { if config.ty().is_dynamic() { schema.ty.clone() } else { config.ty().clone() } };
    if schema.write_only {
        Value::null(ty())
    } else if schema.computed && config.is_null() {
        match prior {
            _ if prior.is_unknown() && prior.ty().is_dynamic() => Value::unknown(schema.ty.clone()),
            _ if prior.is_null() && prior.ty().is_dynamic() => Value::null(schema.ty.clone()),
            _ if schema.optional && was_configured(schema, prior) => config.clone(),
            _ => prior.clone(),
        }
    } else if let Some(inner) = &schema.nested {
        nested(inner.nesting, &inner.object, prior, config)
    } else {
        config.clone()
    }
}

/// Whether a nested attribute holds something that only a configuration can have set. Its removal is then a change.
fn was_configured(schema: &Attribute, value: &Value) -> bool {
    let Some(nested) = &schema.nested else { return false };
    let objects = match nested.nesting {
        Nesting::Single | Nesting::Group => std::slice::from_ref(value),
        _ => value.values(),
    };
    objects.iter().any(|object| {
        nested.object.attributes.iter().any(|(name, schema)| {
            let value = object.member(name);
            !value.is_null() && (!schema.computed || was_configured(schema, value))
        })
    })
}

fn nested(nesting: Nesting, block: &Block, prior: &Value, config: &Value) -> Value {
    match nesting {
        Nesting::Single | Nesting::Group => object(block, prior, config),
        _ if config.is_empty() => config.clone(),
        Nesting::Set => set(block, prior, config),
        Nesting::List | Nesting::Map => {
            let values = config.children().map(|(step, configured)| {
                match if prior.is_unknown() { Some(prior) } else { step.apply(prior) } {
                    // An unknown that is new to a list stays whole.
                    None if nesting == Nesting::List => object(block, &NULL, configured),
                    previous => element(block, previous.unwrap_or(&NULL), configured),
                }
            });
            config.with_values(values.collect())
        }
    }
}

fn element(block: &Block, prior: &Value, config: &Value) -> Value {
    object(block, prior, spread(config).as_ref().unwrap_or(config))
}

/// Elements have no key, so each takes the first unclaimed prior element that it could have led to.
fn set(block: &Block, prior: &Value, config: &Value) -> Value {
    let prior = prior.values();
    let candidates = Candidates::new(prior);
    let mut claimed = vec![false; prior.len()];
    let values = config.values().iter().map(|configured| {
        let mut like = candidates.like(configured).iter().copied();
        let found = like.find(|&index| !claimed[index] && could_lead_to(block, configured, &prior[index]));
        found.inspect(|&index| claimed[index] = true);
        element(block, found.map_or(&NULL, |index| &prior[index]), configured)
    });
    config.with_values(values.collect())
}

/// Whether `prior` differs from `config` only in what a provider may fill in. Sets inside must be equal.
fn could_lead_to(block: &Block, config: &Value, prior: &Value) -> bool {
    prior.entries().all(|(name, previous)| {
        let Some(configured) = config.get_key(name) else { return false };
        if configured == previous || configured.ty().is_set() {
            return configured == previous;
        }
        let (nesting, inner) = match (block.attributes.get(name), block.blocks.get(name)) {
            (Some(Attribute { nested: Some(nested), .. }), _) if !configured.is_null() => {
                (nested.nesting, &nested.object)
            }
            (Some(schema), _) => return schema.computed && configured.is_null(),
            (_, Some(nested)) => (nested.nesting, &nested.block),
            _ => return false,
        };
        match nesting {
            Nesting::Single | Nesting::Group => could_lead_to(inner, configured, previous),
            _ => previous.children().all(|(step, previous)| {
                step.apply(configured).is_some_and(|configured| could_lead_to(inner, configured, previous))
            }),
        }
    })
}
