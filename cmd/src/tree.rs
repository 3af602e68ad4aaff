//! Trees drawn with box characters.

use termtree::GlyphPalette;

pub(crate) type Tree = termtree::Tree<String>;

/// Terraform pads with no-break spaces after a stem.
const GLYPHS: GlyphPalette =
    GlyphPalette { middle_skip: "│\u{a0}\u{a0}", last_skip: "   ", skip_indent: " ", ..GlyphPalette::new() };

/// The branches under a root that is shown as a dot.
pub(crate) fn draw(branches: Vec<Tree>) -> String {
    Tree::new(".".into()).with_leaves(branches).with_glyphs(GLYPHS).to_string()
}
