//! Diagnostics, events, plans and state as text or JSON.
//!
//! What is short is returned as a string. What may be long goes to a [`Printer`], which the caller flushes.

mod counts;
mod diagnostics;
mod diff;
mod graph;
mod json;
mod module_tree;
mod plan_events;
mod printer;
mod progress;
mod query;
mod schemas;
mod stream;
mod style;
mod test;
mod text;
mod timings;

pub use counts::Counts;
pub use diagnostics::{compact_warnings_text, diagnostics_text, print_validation_json};
pub use graph::{print_object_graph, print_resource_graph};
pub use json::{
    Json, print_configuration_json, print_functions_json, print_outputs_json, print_plan_json, print_schemas_json,
    print_state_json,
};
pub use printer::Printer;
pub use progress::{LiveLine, Progress, ProgressOptions};
pub use provider::Schemas;
pub use query::QueryView;
pub use stream::EventStream;
pub use style::{Paint, Style, whole_words};
pub use test::{junit_report, print_test_event, test_abandoned_text, test_leftovers_text};
pub use text::{
    Detail, account_text, format_value, generated_config_text, outputs_text, print_instance, print_plan,
    print_plan_files, print_state, slip_text,
};
pub use timings::timings_text;
