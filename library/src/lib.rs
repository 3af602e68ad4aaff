//! A Terraform engine.
