//! Blocks in native syntax. The formatter indents and aligns them afterwards.

use super::expression::laid_out;
use crate::document::{Argument, Block};

pub(crate) fn native(document: &[Block]) -> String {
    document.iter().map(block).collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> String {
    let comments: String = block.comments.iter().map(|comment| format!("# {}\n", on_one_line(comment))).collect();
    let labels: String = block.labels.iter().map(|label| format!(" {}", syntax::quote(label))).collect();
    let sections = [arguments(&block.leading), arguments(&block.arguments)]
        .into_iter()
        .chain(block.blocks.iter().map(self::block));
    let body = sections.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n");
    let gap = if body.is_empty() { "" } else { "\n" };
    format!("{comments}{}{labels} {{{gap}{body}}}\n", block.kind)
}

fn arguments(arguments: &[Argument]) -> String {
    arguments.iter().map(|argument| format!("{} = {}\n", argument.name, laid_out(&argument.form))).collect()
}

/// A file's name may hold a line break, which would end the comment.
fn on_one_line(comment: &str) -> String {
    comment.replace(char::is_control, " ")
}
