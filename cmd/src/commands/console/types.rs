//! Types as the console prints them.

use cty::Type;

pub(super) fn format_type(ty: &Type) -> String {
    indented(ty, 0)
}

fn indented(ty: &Type, depth: usize) -> String {
    let lines = |lines: Vec<String>| -> String {
        let margin = "    ".repeat(depth);
        let inner: String = lines.iter().map(|line| format!("\n{margin}    {line},")).collect();
        if lines.is_empty() { inner } else { format!("{inner}\n{margin}") }
    };
    let member = |ty| indented(ty, depth + 1);
    match (ty, ty.element_type()) {
        (Type::Object(object), _) => {
            format!(
                "object({{{}}})",
                lines(object.iter().map(|(name, ty)| format!("{name}: {}", member(ty))).collect())
            )
        }
        (Type::Tuple(types), _) => format!("tuple([{}])", lines(types.iter().map(member).collect())),
        (_, Some(element @ (Type::Object(_) | Type::Tuple(_)))) => {
            format!("{}({})", ty.keyword(), lines(vec![member(element)]))
        }
        (_, Some(element)) => format!("{}({})", ty.keyword(), indented(element, depth)),
        (_, None) => ty.friendly_name(),
    }
}
