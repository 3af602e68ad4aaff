//! Plans and applies the configuration in a folder: `cargo run -p tuff --example apply -- FOLDER [NAME=VALUE]…`

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let Some(folder) = arguments.next() else {
        eprintln!("usage: apply FOLDER [NAME=VALUE]...");
        return ExitCode::FAILURE;
    };
    let project = arguments.fold(tuff::Project::new(folder), |project, argument| {
        let (name, value) = argument.split_once('=').unwrap_or((&argument, ""));
        project.variable(name, value)
    });
    match apply(&project) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn apply(project: &tuff::Project) -> Result<(), tuff::Error> {
    let plan = project.plan()?;
    for (address, action) in plan.changes() {
        println!("{action:?} {address}");
    }
    let outputs = plan.apply()?;
    println!("Applied. Outputs: {}", outputs.names().collect::<Vec<_>>().join(", "));
    Ok(())
}
