//! Addresses on the command line that match nothing.

use engine::Slip;

pub fn slip_text(Slip { option, address, nearest }: &Slip) -> String {
    match nearest {
        Some(nearest) if nearest == address => {
            format!("{option}={address} does nothing, because -target leaves it out.")
        }
        Some(nearest) => format!("{option}={address} matches nothing. The nearest address is {nearest}."),
        None => format!("{option}={address} matches nothing."),
    }
}
