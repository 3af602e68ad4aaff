//! Comparing objects by their schema: attributes, nested attributes and nested blocks.

use cty::Type;
use lang::schema::{Attribute, Block, NestedBlock, NestedType, Nesting};

use super::value::{attribute, compare, keyed, mapping, sequence, set_members};
use super::{Diff, Edit, Mapping, NestedDiff, Pair, Shape};

pub(crate) fn compare_block<'a>(pair: Pair<'a>, schema: &'a Block) -> Diff<'a> {
    pair.unless_hidden(true, &|mut pair| {
        pair.legacy = pair.legacy && could_be_legacy(schema);
        let mut attributes = attributes(&pair, schema);
        let mut blocks = Vec::new();
        let mut edit = pair.edit_with(attributes.iter().map(|(_, diff)| diff.edit));
        for (kind, nested) in &schema.blocks {
            edit = edit.including(nested_blocks(&pair.member(kind), kind, nested, &mut blocks));
        }
        // Blocks that are not known yet bear the symbol of the block that holds them.
        for nested in blocks.iter_mut().filter(|nested| matches!(nested.diff.shape, Shape::Unknown(None))) {
            nested.diff.edit = edit;
        }
        add_write_only(&pair, schema, edit, true, &mut attributes);
        // An empty list of blocks draws nothing, yet keeps the braces on separate lines.
        if attributes.is_empty() && schema.blocks.keys().all(|kind| pair.member(kind).is_blank()) {
            return pair.diff(edit, Shape::EmptyBlock);
        }
        pair.diff(edit, Shape::Block { attributes, blocks })
    })
}

/// Whether the block uses nothing that the legacy SDK lacks.
fn could_be_legacy(schema: &Block) -> bool {
    let is_legacy = |ty: &Type| !ty.has_dynamic() && !ty.is_object() && !ty.is_tuple();
    schema.attributes.values().all(|attribute| attribute.nested.is_none() && is_legacy(&attribute.ty))
        && schema.blocks.values().all(|nested| !matches!(nested.nesting, Nesting::Map | Nesting::Group))
}

fn attributes<'a>(pair: &Pair<'a>, schema: &'a Block) -> Vec<(&'a str, Diff<'a>)> {
    let stored = schema.attributes.iter().filter(|(_, schema)| !schema.write_only);
    stored.filter_map(|(name, schema)| attribute(pair, name, |child| compare_attribute(child, schema))).collect()
}

/// Nothing is known of a write-only attribute, so it is shown coming and going with its block or object.
fn add_write_only<'a>(
    pair: &Pair<'a>,
    schema: &'a Block,
    edit: Edit,
    is_block: bool,
    attributes: &mut Vec<(&'a str, Diff<'a>)>,
) {
    let edit = if edit == Edit::Change { Edit::Keep } else { edit };
    for (name, _) in schema.attributes.iter().filter(|(_, schema)| schema.write_only) {
        // In a block, Terraform takes sensitivity and replacement from the block and not from the attribute.
        let source = if is_block { *pair } else { pair.member(name) };
        let diff = source.diff(edit, Shape::WriteOnly { sensitive: source.is_sensitive() });
        attributes.insert(attributes.partition_point(|(other, _)| *other < &**name), (name, diff));
    }
}

fn compare_attribute<'a>(pair: Pair<'a>, schema: &'a Attribute) -> Diff<'a> {
    match &schema.nested {
        Some(nested) => pair.unless_hidden(false, &|pair| nested_attribute(pair, nested)),
        None => compare(pair, &schema.ty),
    }
}

fn nested_attribute<'a>(pair: Pair<'a>, nested: &'a NestedType) -> Diff<'a> {
    let object = |pair: Pair<'a>| {
        let mut attributes = attributes(&pair, &nested.object);
        let edit = pair.edit_with(attributes.iter().map(|(_, diff)| diff.edit));
        add_write_only(&pair, &nested.object, edit, false, &mut attributes);
        mapping(&pair, Mapping::NestedObject, attributes)
    };
    let element = |child: Pair<'a>| child.unless_hidden(false, &object);
    // The members of a set or map say that they force replacement, in place of the whole.
    let forces = pair.forces_replacement();
    let member = |child: Pair<'a>| forcing(element(child), forces);
    let whole = |diff: Diff<'a>| Diff { forces_replacement: forces && pair.holds_nothing(), ..diff };
    let known = pair.known_part();
    match nested.nesting {
        Nesting::Single | Nesting::Group => object(pair),
        Nesting::List => sequence(&known, false, positions(&known).map(element).collect()),
        Nesting::Set => whole(sequence(&known, false, set_members(&known).map(member).collect())),
        Nesting::Map => whole(keyed(&known, Mapping::NestedMap, member)),
    }
}

fn forcing(mut diff: Diff<'_>, forces: bool) -> Diff<'_> {
    diff.forces_replacement |= forces;
    diff
}

fn positions<'a>(pair: &Pair<'a>) -> impl Iterator<Item = Pair<'a>> {
    (0..pair.before.value.len().max(pair.after.value.len())).map(|index| pair.position(index))
}

/// Adds the blocks of one type to `found`, and returns their edit as a whole.
fn nested_blocks<'a>(all: &Pair<'a>, kind: &'a str, schema: &'a NestedBlock, found: &mut Vec<NestedDiff<'a>>) -> Edit {
    if all.is_blank() {
        return Edit::Keep;
    }
    let block = |child: Pair<'a>| compare_block(child, &schema.block);
    let known = all.known_part();
    let labelled: Vec<(Option<&'a str>, Diff<'a>)> = match schema.nesting {
        Nesting::Single | Nesting::Group => {
            let diff = block(all.implicit());
            let edit = diff.edit;
            found.push(NestedDiff { kind, label: None, diff });
            return edit;
        }
        Nesting::List => positions(&known).map(|child| (None, block(child))).collect(),
        Nesting::Set => set_members(&known).map(|child| (None, block(child))).collect(),
        Nesting::Map => known.keys().into_iter().map(|key| (Some(&**key), block(known.member(key)))).collect(),
    };
    let mut edit = known.edit_with(labelled.iter().map(|(_, diff)| diff.edit));
    if all.after.value.is_unknown() {
        edit = if all.before.has_value() { Edit::Change } else { Edit::Add };
        found.push(NestedDiff { kind, label: None, diff: all.diff(edit, Shape::Unknown(None)) });
    }
    for (label, diff) in labelled {
        let forces = all.forces_replacement() || diff.forces_replacement;
        let diff = if all.hides(diff.edit) { all.concealed(diff.edit, true) } else { diff };
        found.push(NestedDiff { kind, label, diff: forcing(diff, forces) });
    }
    edit
}
