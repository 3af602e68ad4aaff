//! Writing the flat configuration.

mod expression;
mod json;
mod native;

pub(crate) use expression::one_line;
pub(crate) use json::json;
pub(crate) use native::native;
