//! Blocks in native syntax. The formatter indents and aligns them afterwards.

use super::expression::laid_out;
use crate::document::{Argument, Block};

pub(crate) fn native(document: &[Block]) -> String {
    document.iter().map(block).collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> String {
    let above = comments(&block.comments) + &comments(&block.suppressions.above);
    let labels: String = block.labels.iter().map(|label| format!(" {}", syntax::quote(label))).collect();
    let sections =
        [comments(&block.suppressions.inside), arguments(block, &block.leading), arguments(block, &block.arguments)]
            .into_iter()
            .chain(block.blocks.iter().map(self::block));
    let body = sections.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n");
    let gap = if body.is_empty() { "" } else { "\n" };
    format!("{above}{}{labels} {{{gap}{body}}}\n", block.kind)
}

fn arguments(block: &Block, arguments: &[Argument]) -> String {
    let line = |argument: &Argument| {
        let above = block.suppressions.arguments.iter().find(|(name, _)| *name == argument.name);
        let above = above.map(|(_, lines)| comments(lines)).unwrap_or_default();
        format!("{above}{} = {}\n", argument.name, laid_out(&argument.form))
    };
    arguments.iter().map(line).collect()
}

/// A file's name may hold a line break, which would end the comment.
fn comments(comments: &[String]) -> String {
    comments.iter().map(|comment| format!("# {}\n", comment.replace(char::is_control, " "))).collect()
}
