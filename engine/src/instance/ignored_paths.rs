//! Evaluates the parts of `ignore_changes` that give paths as strings.

use config::Ignored;
use cty::{Marks, Path, Type, Value};
use diag::{Diagnostic, Diagnostics};

use super::{Instance, path_of};

impl Instance<'_> {
    /// There are none for an entry that is written out.
    pub(super) fn computed_paths(&self, entry: &Ignored, diags: &mut Diagnostics) -> Option<Vec<Path>> {
        let Some(expr) = entry.expr(Some(self.block())) else { return Some(Vec::new()) };
        let value = self.scope().evaluate(expr, diags)?;
        let list = if matches!(entry, Ignored::List(_)) { value } else { Value::tuple([value]) };
        let invalid = |detail| Diagnostic::error("Invalid ignore_changes argument").detail(detail).at(expr.span());
        diags.report(self.read_paths(&list).map_err(invalid))
    }

    fn read_paths(&self, list: &Value) -> Result<Vec<Path>, String> {
        if list.contains_mark(&Marks::SECRET) {
            return Err("A plan shows what is ignored, so this cannot be sensitive or ephemeral.".into());
        }
        let list = cty::convert(list, &Type::list(Type::String))
            .map_err(|_| r#"This must be a list of paths as strings, such as ["size", "tags.owner"]."#)?;
        if !list.is_wholly_known() && !self.walk.settings.kind.allows_unknown_lifecycle() {
            return Err("What is ignored must be known when planning, and this is not known until apply.".into());
        }
        let texts = list.values().iter().filter(|text| text.is_known());
        texts.map(|text| self.read_path(text.as_str().ok_or("One of the paths is null.")?)).collect()
    }

    fn read_path(&self, text: &str) -> Result<Path, String> {
        let steps = Ignored::parse_path(text)
            .ok_or_else(|| format!(r#"{text:?} is not a path. One looks like size, rule[0].port or tags["a b"]."#))?;
        let lacking = |error: Diagnostic| format!("{} has no {text:?}. {}", self.resource.type_name(), error.detail);
        self.block().validate_traversal(&steps).map(|()| path_of(&steps)).map_err(lacking)
    }
}
