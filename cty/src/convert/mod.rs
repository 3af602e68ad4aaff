//! Conversion between types, and unification.
#![allow(unused_variables)]
use crate::{Error, Type, Value};

/// Converts as the language does for arguments and variables, keeping marks. Absent optional attributes become null.
pub fn convert(value: &Value, to: &Type) -> Result<Value, Error> {
    todo!()
}
/// Whether some values of `from` convert to `to`.
pub fn can_convert(from: &Type, to: &Type) -> bool {
    todo!()
}
/// Whether all values of `from` convert to `to`.
pub fn can_convert_safely(from: &Type, to: &Type) -> bool {
    todo!()
}
/// Says why no value of `from` converts to `to`.
pub fn mismatch_message(from: &Type, to: &Type) -> String {
    todo!()
}
/// The type that values of all `types` may convert to (go-cty's `UnifyUnsafe`, as used by `?:`); then call [`convert`].
pub fn unify(types: &[Type]) -> Option<Type> {
    todo!()
}
/// Like [`unify`], using only conversions that cannot fail.
pub fn unify_safely(types: &[Type]) -> Option<Type> {
    todo!()
}
