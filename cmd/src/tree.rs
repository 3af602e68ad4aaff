//! Trees drawn with box characters.

pub(crate) struct Tree {
    pub label: String,
    pub children: Vec<Tree>,
}

impl Tree {
    pub(crate) fn leaf(label: String) -> Self {
        Self { label, children: Vec::new() }
    }
}

/// The branches under a root that is shown as a dot.
pub(crate) fn draw(branches: &[Tree]) -> String {
    fn add(text: &mut String, indent: &str, branches: &[Tree]) {
        for (index, branch) in branches.iter().enumerate() {
            // Terraform pads with no-break spaces after a stem.
            let (fork, stem) =
                if index + 1 == branches.len() { ("└── ", "    ") } else { ("├── ", "│\u{a0}\u{a0} ") };
            *text += &format!("{indent}{fork}{}\n", branch.label);
            add(text, &format!("{indent}{stem}"), &branch.children);
        }
    }
    let mut text = ".\n".to_owned();
    add(&mut text, "", branches);
    text
}
