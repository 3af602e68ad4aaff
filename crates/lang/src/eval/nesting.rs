//! The limits on templates that call templates.

use functions::{Context, Error};

const USUAL_DEPTH: usize = 1024;
/// Each level may hold a deep expression, so the count of levels alone does not keep the stack safe.
const MAX_STACK: usize = 24 << 20;
/// What a nested call counts for against the limit on passes. A template that calls itself twice would never end.
pub(super) const PASSES: usize = 25;

/// How far inside templates an evaluator is.
#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    depth: usize,
    /// The address of the stack at the outermost call.
    base: usize,
}

impl Nesting {
    pub(super) fn is_in_template(self) -> bool {
        self.depth > 0
    }

    /// One level further in. The error can be caught, since the arm of a conditional that is not chosen recurses too.
    pub(super) fn deeper(self, context: &Context<'_>) -> Result<Self, Error> {
        let here = std::ptr::from_ref(&self).addr();
        let most = context.template_depth.unwrap_or(USUAL_DEPTH);
        if !self.is_in_template() {
            Ok(Self { depth: 1, base: here })
        } else if !context.dialect.nests_templates() {
            Err(Error::new("one template cannot call another, so pass its result as a variable"))
        } else if self.depth >= most {
            Err(Error::new(format!("templates can nest {most} deep, or as TF_TEMPLATE_RECURSION_DEPTH says")))
        } else if self.base.abs_diff(here) > MAX_STACK {
            Err(Error::new(format!("there is no room for these templates to nest more than {} deep", self.depth)))
        } else {
            Ok(Self { depth: self.depth + 1, ..self })
        }
    }
}
