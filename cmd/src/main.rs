//! The terraform command of Tuff, a Terraform engine.

fn main() {}
