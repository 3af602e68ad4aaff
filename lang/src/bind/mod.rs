//! A body checked once against its schema, ready to be evaluated for each instance.

use std::sync::Arc;

use cty::{Path, Value};
use diag::{Diagnostics, Span};

use crate::{Attribute, Body, Reference, Scope, schema};

#[derive(Clone, Debug)]
pub struct BoundBody {}

/// A nested block, or a `dynamic` one that generates some.
#[derive(Clone, Debug)]
pub struct BoundBlock {
    /// The type, or for a `dynamic` block the type that it generates.
    pub kind: Arc<str>,
    /// The label of a block that is written out, where blocks nest as a map.
    pub label: Option<Arc<str>>,
    /// For a `dynamic` block, its `content`.
    pub body: BoundBody,
    pub header: Span,
}

impl BoundBlock {
    pub fn is_dynamic(&self) -> bool {
        todo!()
    }
}

impl Body {
    /// Reports what is wrong whatever the values are: unknown names, missing arguments, malformed references.
    pub fn bind(&self, _schema: &Arc<schema::Block>, _diags: &mut Diagnostics) -> BoundBody {
        todo!()
    }
}

impl BoundBody {
    /// An object of the schema's implied type.
    pub fn evaluate(&self, _scope: &dyn Scope, _diags: &mut Diagnostics) -> Value {
        todo!()
    }

    /// At any depth, with repeats, and without the iterators of `dynamic` blocks.
    pub fn references(&self) -> Vec<&Reference> {
        todo!()
    }

    /// Each function that is called at any depth, with repeats.
    pub fn called_functions(&self) -> Vec<&syntax::Name> {
        todo!()
    }

    /// The nearest place to what sets the value at this path.
    pub fn span_for(&self, _path: &Path) -> Span {
        todo!()
    }

    pub fn schema(&self) -> &Arc<schema::Block> {
        todo!()
    }

    /// The arguments that are set.
    pub fn attributes(&self) -> impl Iterator<Item = &Attribute> {
        [].iter()
    }

    /// By type, and then in source order.
    pub fn blocks(&self) -> impl Iterator<Item = &BoundBlock> {
        [].iter()
    }
}
