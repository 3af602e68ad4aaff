//! Tuff, a Terraform engine, as a library. [`Project`] is the entry point.
//!
//! ```
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let folder = folder.path();
//! std::fs::write(folder.join("main.tf"), r#"
//!     variable "name" {}
//!     resource "terraform_data" "greeting" { input = "Hello, ${var.name}" }
//!     output "greeting" { value = terraform_data.greeting.output }
//! "#)?;
//!
//! let project = tuff::Project::new(folder).variable("name", "world");
//! let plan = project.plan()?;
//! assert_eq!(plan.changes(), [("terraform_data.greeting".to_owned(), tuff::Action::Create)]);
//!
//! let outputs = plan.apply()?;
//! assert_eq!(outputs.json("greeting"), Some(r#""Hello, world""#));
//! assert!(project.plan()?.changes().is_empty());
//! assert_eq!(project.plan_destroy()?.changes()[0].1, tuff::Action::Delete);
//! # Ok(())
//! # }
//! ```
//!
//! Calls block, print nothing and leave the working directory alone. This crate is the supported interface: the
//! `tuff-*` and `cty-rs` crates that it is built from change freely.

#![deny(missing_docs)]

mod caller;
mod error;
mod plan;
mod project;

pub use self::error::Error;
pub use self::plan::{Action, Outputs, Plan};
pub use self::project::{Dialect, Project};
