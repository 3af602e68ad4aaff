//! Addresses on the command line that match nothing.

use engine::{Hint, Slip};

pub fn slip_text(Slip { option, address, hint }: &Slip) -> String {
    let rest = match hint {
        Some(Hint::Nearest(nearest)) => format!("matches nothing. The nearest address is {nearest}."),
        Some(Hint::LeftOut) => "does nothing, because this plan leaves it out.".to_owned(),
        Some(Hint::NeedsModuleKey) => "matches nothing. A module with count or for_each needs a key there.".to_owned(),
        None => "matches nothing.".to_owned(),
    };
    format!("{option}={address} {rest}")
}
