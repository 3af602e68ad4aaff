//! Restoring the source files that a saved plan carries.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use diag::Diagnostic;

/// What stands for each of the root module's folders whose name the plan does not know.
const UNNAMED: &str = "root";

/// Writes the files, whose paths start from the root module, into a new or empty directory. Returns where the root
/// module went, which is further down if it calls modules above itself.
pub fn unpack(files: &[(&str, &[u8])], directory: &Path) -> Result<PathBuf, Diagnostic> {
    let failure = |detail: String| Diagnostic::error("Failed to unpack plan").detail(detail);
    let paths: Vec<_> = files.iter().map(|(path, _)| parts(path)).collect();
    let levels = paths.iter().map(|(above, _)| *above).max().unwrap_or_default();
    let mut name = UNNAMED.to_owned();
    while paths.iter().any(|(above, parts)| *above > 0 && parts.first() == Some(&&*name)) {
        name.push('_');
    }
    let below =
        |levels: usize| std::iter::repeat_n(&name, levels).fold(directory.to_owned(), |path, name| path.join(name));

    // Where nothing exists yet, no link can lead outside and nothing can be overwritten.
    let is_empty = fs::create_dir_all(directory).and_then(|()| Ok(fs::read_dir(directory)?.next().is_none()));
    if !is_empty.map_err(|error| failure(format!("{} cannot be used: {error}.", directory.display())))? {
        return Err(failure(format!("{} is not empty. Name a new or empty folder.", directory.display())));
    }
    for ((above, parts), (_, bytes)) in paths.iter().zip(files) {
        let path = parts.iter().fold(below(levels - above), |path, part| path.join(part));
        write_new(&path, bytes).map_err(|error| failure(format!("{} cannot be written: {error}.", path.display())))?;
    }
    Ok(below(levels))
}

/// How many levels a path starts above the root module, and its names from there. An absolute path counts as relative.
fn parts(path: &str) -> (usize, Vec<&str>) {
    let (mut above, mut parts) = (0, Vec::new());
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => above += usize::from(parts.pop().is_none()),
            name => parts.push(name),
        }
    }
    (above, parts)
}

fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    OpenOptions::new().write(true).create_new(true).open(path)?.write_all(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leads_outside_the_directory() {
        let parent = tempfile::tempdir().unwrap();
        let directory = parent.path().join("out");
        let files: [(&str, &[u8]); 4] =
            [("main.tf", b"1"), ("../root/a.tf", b"2"), ("x/../../../b.tf", b"3"), ("/abs/c.tf", b"4")];
        assert_eq!(unpack(&files, &directory).unwrap(), directory.join("root_/root_"));
        for (path, content) in
            [("root_/root_/main.tf", "1"), ("root_/root/a.tf", "2"), ("b.tf", "3"), ("root_/root_/abs/c.tf", "4")]
        {
            assert_eq!(fs::read_to_string(directory.join(path)).unwrap(), content);
        }
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
        assert!(unpack(&files, &directory).unwrap_err().detail.contains("not empty"));
    }
}
