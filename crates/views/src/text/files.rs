//! The files that a plan carries.

use diag::secrets::{self, Voice};
use plan::PlanFiles;

use crate::{Paint, Printer, Style};

/// Lists at most `most` files, under the module instances that they belong to.
pub fn print_plan_files(printer: &Printer, files: &PlanFiles, most: usize, style: Style) {
    let count = files.files().count();
    if count == 0 {
        return;
    }
    let heading = format!("Files in path.plan: {count}, of {} bytes in all", files.size());
    printer.print(&format!("\n{}\n", style.paint(Paint::Bold, &heading)));
    let width = files.files().take(most).map(|(.., size)| size.to_string().len()).max().unwrap_or(0);
    let mut module = "";
    for (directory, entry, size) in files.files().take(most) {
        if std::mem::replace(&mut module, &directory.module) != directory.module {
            printer.print(&format!("  {}:\n", diag::printable_line(module)));
        }
        let path = secrets::hide(&entry.path, Voice::Relayed);
        printer.print(&format!("    {size:>width$}  {}\n", diag::printable_line(&path)));
    }
    if count > most {
        printer.print(&format!("    and {} more, which \"show\" lists for a saved plan\n", count - most));
    }
}
