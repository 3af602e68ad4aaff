//! Finding the source of a part of a body's value, for the diagnostics of a provider.

use cty::{Path, Step};
use diag::Span;

use super::{BoundBody, Group};
use crate::Expr;
use crate::schema::Nesting;

impl BoundBody {
    /// The nearest place to what sets the value at this path.
    pub fn span_for(&self, path: &Path) -> Span {
        self.locate(path).unwrap_or_else(|| self.missing_item.clone())
    }

    fn locate(&self, path: &[Step]) -> Option<Span> {
        let (Step::Attr(name), rest) = path.split_first()? else { return None };
        if let Some(attribute) = self.attributes().find(|attribute| attribute.name.text == *name) {
            return Some(locate_in(&attribute.expr, rest));
        }
        let (body, rest) = self.groups.iter().find(|group| group.name == *name)?.select(rest)?;
        Some(body.locate(rest).unwrap_or_else(|| body.missing_item.clone()))
    }
}

impl Group {
    /// The block that the path goes into, among those that are written out.
    fn select<'a>(&self, path: &'a [Step]) -> Option<(&BoundBody, &'a [Step])> {
        let mut written = self.blocks.iter().filter(|block| !block.is_dynamic());
        let (block, rest) = match (self.schema.nesting, path.split_first()?) {
            (_, (Step::Index(index), rest)) => (written.nth(*index)?, rest),
            (Nesting::Map, (Step::Key(key), rest)) => (written.find(|block| block.label.as_ref() == Some(key))?, rest),
            (_, (Step::Attr(_), _)) => (written.next()?, path),
            _ => return None,
        };
        Some((&block.body, rest))
    }
}

/// Goes into lists and objects for as long as they are written out.
fn locate_in(expr: &Expr, path: &[Step]) -> Span {
    let inner = path.first().and_then(|step| match step {
        Step::Index(index) => expr.as_list().ok()?.into_iter().nth(*index),
        Step::Attr(name) | Step::Key(name) => {
            let is_wanted = |key: &Expr| key.constant().is_ok_and(|key| key.as_shared_str() == Some(name));
            expr.as_map().ok()?.into_iter().find(|(key, _)| is_wanted(key)).map(|(_, value)| value)
        }
        Step::Element(_) => None,
    });
    inner.map_or_else(|| expr.span().clone(), |inner| locate_in(&inner, &path[1..]))
}
