//! The format of a scenario.

/// The script, and each file that follows a line `-- NAME --`.
pub fn unpack(source: &str) -> (String, Vec<(&str, String)>) {
    let mut script = String::new();
    let mut files: Vec<(&str, String)> = Vec::new();
    for line in source.split_inclusive('\n') {
        match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
            Some(name) => files.push((name, String::new())),
            None => files.last_mut().map_or(&mut script, |(_, content)| content).push_str(line),
        }
    }
    (script, files)
}
