//! Plans, state and values for people to read.

mod account;
mod causes;
mod deferred;
mod echo;
mod files;
mod generated;
mod groups;
mod header;
mod invocations;
mod plan;
mod slips;
mod state;
mod summary;
mod value;

pub use account::account_text;
pub use files::print_plan_files;
pub(crate) use generated::GENERATED_HEADING;
pub use generated::generated_config_text;
pub(crate) use groups::grouped;
pub use plan::{Detail, print_plan};
pub use slips::slip_text;
pub use state::{print_instance, print_state};
pub use value::{format_value, outputs_text};
