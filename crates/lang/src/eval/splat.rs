//! `[*]` and `.*`

use cty::{Type, Value};
use diag::Diagnostic;

use super::Evaluator;
use crate::expr::program::{Node, Splat};
use crate::residual::Term;

impl Evaluator<'_> {
    pub(super) fn splat(&mut self, splat: &Splat) -> Value {
        let start = self.checkpoint();
        let source = self.eval(&splat.source);
        let result = if self.failed_since(start) { Value::DYNAMIC } else { self.spread(splat, &source) };
        match self.residuals {
            Some(residuals) if result.is_unknown() || source.is_unknown() => {
                let item = residuals.add(Type::Dynamic, Term::Variable);
                let start = self.checkpoint();
                let each = self.with_item(&splat.each, item.clone());
                self.forget_since(start);
                residuals.add(result.ty().clone(), Term::Splat { source, item, each })
            }
            _ => result.with_marks(source.marks()),
        }
    }

    fn spread(&mut self, Splat { source: node, each }: &Splat, source: &Value) -> Value {
        let ty = source.ty();
        match (ty.is_sequence(), source.is_null()) {
            (true, true) => self.fail(&node.span, || {
                Diagnostic::error("Splat of null value")
                    .detail(format!("This {} is null, so it has no elements to go through.", ty.keyword()))
                    .at(&node.span)
            }),
            (true, false) if source.is_unknown() => {
                let (least, most) = source.length_range();
                Value::unknown_not_null(self.spread_type(each, ty)).refine_length(least, most)
            }
            (true, false) => self.spread_elements(each, source),
            (false, true) => Value::empty_tuple(),
            (false, false) if ty.is_dynamic() => Value::DYNAMIC,
            // Anything else counts as a sequence of one, unless it turns out to be null.
            (false, false) => {
                let result = self.spread_elements(each, &Value::tuple([source.clone()]));
                if source.is_definitely_not_null() { result } else { Value::DYNAMIC }
            }
        }
    }

    fn spread_elements(&mut self, each: &Node, source: &Value) -> Value {
        let start = self.checkpoint();
        let secret = self.secret;
        self.secret |= source.marks().has(&cty::Marks::SECRET);
        let mut results = Vec::with_capacity(source.len());
        for element in source.values() {
            if !self.take_pass(&each.span) {
                break;
            }
            results.push(self.with_item(each, element.clone()));
        }
        self.secret = secret;
        if self.failed_since(start) {
            let failed = self.checkpoint();
            let ty = self.spread_type(each, source.ty());
            self.forget_since(failed);
            return Value::unknown(ty);
        }
        match source.ty().element_type() {
            Some(element) if results.is_empty() => Value::list(self.item_type(each, element), []),
            Some(_) if Value::have_one_type(&results) => Value::list(Type::Dynamic, results),
            _ => Value::tuple(results),
        }
    }

    fn spread_type(&mut self, each: &Node, source: &Type) -> Type {
        match source.element_type() {
            Some(element) => Type::list(self.item_type(each, element)),
            None => Type::tuple(source.members().iter().map(|element| self.item_type(each, element))),
        }
    }

    fn item_type(&mut self, each: &Node, element: &Type) -> Type {
        self.with_item(each, Value::unknown(element.clone())).ty().clone()
    }

    fn with_item(&mut self, each: &Node, item: Value) -> Value {
        self.stack.push(item);
        let result = self.eval(each);
        self.stack.pop();
        result
    }
}
