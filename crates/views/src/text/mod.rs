//! Plans, state and values for people to read.

mod echo;
mod files;
mod generated;
mod header;
mod plan;
mod state;
mod value;

pub use files::print_plan_files;
pub use generated::generated_config_text;
pub use plan::print_plan;
pub use state::{print_instance, print_state};
pub use value::{format_value, outputs_text};
