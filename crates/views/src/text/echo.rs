//! Built-in attributes that repeat an argument without its marks, as `output` of `terraform_data` repeats `input`.
//!
//! Marking one for good would change the state, and make every reference to it sensitive. So it is marked only to be
//! drawn.

use addrs::{Provider, Resource};
use cty::{Marks, Value};

/// The object before and after a change, with the echo sensitive wherever the argument is or was.
pub(super) fn hide_echo(provider: &Provider, resource: &Resource, sides: [&Value; 2]) -> [Value; 2] {
    let (argument, echo) = match &*resource.type_name {
        "terraform_remote_state" => ("defaults", "outputs"),
        _ => ("input", "output"),
    };
    if !provider.is_built_in() || sides[0].is_null() || !sides.iter().any(|side| side.contains_mark(&Marks::SENSITIVE))
    {
        return sides.map(Value::clone);
    }
    let mut places: Vec<_> =
        sides.iter().flat_map(|side| side.member(argument).paths_with_mark(&Marks::SENSITIVE)).collect();
    places.retain(|place| place.apply(sides[0].member(echo)).is_some_and(|part| !part.is_null()));
    // An unknown has no parts to mark, and a mark on one side alone would be drawn as a change of sensitivity.
    if sides[1].member(echo).is_unknown() {
        places.iter_mut().for_each(|place| place.0.clear());
    }
    places.iter_mut().for_each(|place| place.0.insert(0, cty::Step::attr(echo)));
    sides.map(|side| side.mark_paths(&places, &Marks::SENSITIVE))
}
