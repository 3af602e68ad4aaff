//! Names of objects that Terraform joins as if they were paths.

/// Empty and `.` parts go. Each `..` takes away the part before it, and stays if there is none.
pub(crate) fn resolved(path: &str) -> String {
    let mut kept = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || kept.pop_if(|last| *last != "..").is_none() {
            kept.push(part);
        }
    }
    kept.join("/")
}

/// Empty, or ending in a slash.
pub(crate) fn as_prefix(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("{folder}/") }
}
