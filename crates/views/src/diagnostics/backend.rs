//! Finds the settings of a `backend`, `cloud` or `encryption` block that may be credentials or keys, in a file that may be
//! too broken to load.
//!
//! No list of secret names would do, since the line that an error quotes is often one with a misspelt name.

use std::ops::Range;

use diag::Diagnostics;
use syntax::{Block, ExprKind};

use super::defaults::members;

const BLOCKS: [&str; 3] = ["backend", "cloud", "encryption"];
/// Settings that only say where a state is.
const PLACES: [&str; 6] = ["bucket", "key", "path", "prefix", "region", "workspace_dir"];

/// The ranges of the text. `mistakes` are those from parsing it.
pub(super) fn secret_settings(tree: &syntax::File, text: &str, mistakes: &Diagnostics) -> Vec<Range<usize>> {
    match tree {
        syntax::File::Native(_) if mistakes.has_errors() => in_broken(text),
        syntax::File::Native(file) => {
            let terraform = file.blocks.iter().filter(|block| &*block.kind.text == "terraform");
            let inner = terraform.flat_map(|block| &block.body.blocks);
            // One that stands outside `terraform` by mistake counts too.
            inner.chain(&file.blocks).filter(|block| BLOCKS.contains(&&*block.kind.text)).flat_map(in_block).collect()
        }
        syntax::File::Json(_) if mistakes.has_errors() => {
            let rest = text.find(r#""terraform""#).map_or("", |start| &text[start..]);
            let starts = BLOCKS.iter().filter_map(|name| rest.find(&format!("{name:?}")));
            Vec::from_iter(starts.min().map(|start| text.len() - rest.len() + start..text.len()))
        }
        syntax::File::Json(root) => {
            let terraform = members(root).into_iter().filter(|(name, _)| *name == "terraform");
            let bodies = terraform.flat_map(|(_, body)| members(body)).flat_map(|(name, block)| match name {
                "backend" => members(block),
                "cloud" | "encryption" => vec![(name, block)],
                _ => Vec::new(),
            });
            let settings = bodies.flat_map(|(_, body)| members(body)).filter(|(name, _)| !PLACES.contains(name));
            settings.map(|(_, value)| value.span.start()..value.span.end()).collect()
        }
    }
}

fn in_block(block: &Block) -> Vec<Range<usize>> {
    let settings = block.body.attributes.iter().filter(|setting| match &setting.value.kind {
        ExprKind::Null | ExprKind::Bool(_) => false,
        ExprKind::Traversal(reference)
            if matches!(&*reference.root.text, "var" | "local" | "key_provider" | "method") =>
        {
            false
        }
        _ => !PLACES.contains(&&*setting.name.text),
    });
    let own = settings.map(|setting| setting.value.span.start()..setting.value.span.end());
    own.chain(block.body.blocks.iter().flat_map(in_block)).collect()
}

/// Without a tree to go by, a block ends at a brace that is indented no further than its header, and all but the first
/// word of each line in it may be secret.
fn in_broken(text: &str) -> Vec<Range<usize>> {
    let (mut parts, mut end, mut block_indent) = (Vec::new(), 0, None);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let code = line.trim_start();
        let indent = line.len() - code.len();
        let rest = code.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
        let word = &code[..code.len() - rest.len()];
        match block_indent {
            Some(header) if code.starts_with('}') && indent <= header => block_indent = None,
            Some(_) if PLACES.contains(&word) => {}
            Some(_) => parts.push(end - rest.len()..end),
            None if opens_block(word, rest.trim_start()) => {
                parts.extend(rest.find('{').map(|brace| end - rest.len() + brace..end));
                block_indent = Some(indent).filter(|_| !code.trim_end().ends_with('}'));
            }
            None => {}
        }
    }
    parts
}

/// Resources have blocks named `backend` too, but those have no label.
fn opens_block(word: &str, rest: &str) -> bool {
    match word {
        "terraform" => BLOCKS.iter().any(|name| rest.contains(name)),
        "backend" => !rest.starts_with(['{', '=']),
        _ => BLOCKS.contains(&word) && rest.starts_with('{'),
    }
}
