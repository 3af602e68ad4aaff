//! Evaluating a bound body to an object.

use cty::{Marks, Size, Str, Value};
use diag::{Diagnostic, Diagnostics, Span};
use rustc_hash::FxHashSet;

use super::{Argument, BoundBlock, BoundBody, Dynamic, Group};
use crate::Scope;
use crate::schema::Nesting;

/// How many blocks the `dynamic` blocks of one body may generate.
const MAX_GENERATED: usize = 1_000_000;

struct Evaluation<'a> {
    scope: &'a dyn Scope,
    diags: &'a mut Diagnostics,
    iterators: Vec<(Str, Value)>,
    /// The marks of the `for_each` values around, which every generated argument bears.
    marks: Marks,
    /// Set inside a block whose `for_each` is unknown, where no argument is evaluated.
    unknown: bool,
    generated: usize,
    /// Of all the arguments so far, at any depth; nothing once they are too large.
    size: Option<Size>,
}

struct Item<'a> {
    label: Option<Str>,
    value: Value,
    header: &'a Span,
}

impl BoundBody {
    /// An object of the schema's implied type.
    pub fn evaluate(&self, scope: &dyn Scope, diags: &mut Diagnostics) -> Value {
        Evaluation {
            scope,
            diags,
            iterators: Vec::new(),
            marks: Marks::NONE,
            unknown: false,
            generated: 0,
            size: Some(Size::default()),
        }
        .body(self)
    }
}

impl Evaluation<'_> {
    fn body(&mut self, body: &BoundBody) -> Value {
        let empty = body.schema.empty_value();
        let mut values = empty.values().to_vec();
        for argument in &body.arguments {
            values[argument.position] = self.argument(argument).with_marks(&self.marks);
        }
        for group in &body.groups {
            values[group.position] = self.group(group, &body.missing_item);
        }
        empty.with_values(values)
    }

    fn argument(&mut self, Argument { attribute, constraint, .. }: &Argument) -> Value {
        if self.unknown {
            return Value::unknown(constraint.clone());
        }
        let start = self.diags.len();
        let value = attribute.expr.evaluate_with(self.scope, &self.iterators, self.diags);
        if self.marks.has(&Marks::SECRET) {
            self.diags[start..].iter_mut().for_each(withhold);
        }
        if !self.count_value(&value, attribute.expr.span()) {
            return Value::unknown(constraint.clone());
        }
        if value.ty() == constraint {
            return value;
        }
        cty::convert(&value, constraint).unwrap_or_else(|error| {
            let secret = self.marks.has(&Marks::SECRET) || value.contains_mark(&Marks::SECRET);
            let reason = if secret {
                format!("it must be {}", constraint.friendly_constraint_name())
            } else {
                error.with_path()
            };
            let mut error = Diagnostic::error("Incorrect attribute value type")
                .detail(format!("This value does not suit the argument {:?}: {reason}.", attribute.name.text))
                .at(attribute.expr.span())
                .context(&attribute.span);
            if self.iterators.is_empty() {
                error.values = attribute.expr.value_notes(self.scope);
            }
            self.diags.push(error);
            Value::unknown(constraint.clone())
        })
    }

    fn group(&mut self, group: &Group, missing_item: &Span) -> Value {
        let mut items = Vec::with_capacity(group.blocks.len());
        let mut settled = !self.unknown || group.blocks.is_empty();
        for block in &group.blocks {
            match &block.dynamic {
                None => items.push(Item {
                    label: block.label.clone(),
                    value: self.body(&block.body),
                    header: &block.header,
                }),
                Some(dynamic) => settled &= self.generate(block, dynamic, &mut items),
            }
        }
        let nested = &group.schema;
        let single = matches!(nested.nesting, Nesting::Single | Nesting::Group);
        if !settled && !single {
            return Value::unknown(nested.implied_type());
        }
        self.diags.extend(miscount(group, &items, missing_item));
        match nested.nesting {
            _ if group.is_attribute && items.is_empty() => Value::null(nested.implied_type()),
            _ if single => items.into_iter().next().map_or_else(|| nested.empty_value(), |item| item.value),
            Nesting::Map => {
                nested.mapping(items.into_iter().filter_map(|item| Some((item.label?, item.value))).collect())
            }
            _ => nested.sequence(items.into_iter().map(|item| item.value).collect()),
        }
    }

    /// Adds the blocks that a `dynamic` one stands for, and says whether their number is known.
    fn generate<'b>(&mut self, block: &'b BoundBlock, dynamic: &Dynamic, items: &mut Vec<Item<'b>>) -> bool {
        let Some(collection) = dynamic.collection(self.scope, &self.iterators, self.diags) else { return false };
        if collection.is_unknown() || !collection.is_empty() {
            self.diags.extend_from_slice(&block.latent);
        }
        let outer = (self.marks.clone(), self.unknown);
        self.marks |= collection.marks();
        let header = &block.header;
        if collection.is_unknown() {
            self.unknown = true;
            let iterator = Value::object([("key", Value::DYNAMIC), ("value", Value::DYNAMIC)]);
            self.iterators.push((dynamic.iterator.clone(), iterator));
            items.push(Item { label: None, value: self.body(&block.body), header });
            self.iterators.pop();
        }
        for iterator in dynamic.iterations(&collection) {
            if self.size.is_none() || !self.count_block(header) {
                break;
            }
            self.iterators.push(iterator);
            if let Some(mut labels) = dynamic.label_values(self.scope, &self.iterators, self.diags) {
                let value = self.body(&block.body);
                items.push(Item { label: labels.pop(), value, header });
            }
            self.iterators.pop();
        }
        (self.marks, self.unknown) = outer;
        collection.is_known()
    }

    fn count_value(&mut self, value: &Value, span: &Span) -> bool {
        self.size = self.size.and_then(|mut size| {
            size.add(value.size());
            self.diags.report(size.check_shown().map(|()| size).map_err(|error| crate::eval::too_large(&error, span)))
        });
        self.size.is_some()
    }

    fn count_block(&mut self, header: &Span) -> bool {
        self.generated += 1;
        if self.generated == MAX_GENERATED + 1 {
            let detail = format!("The dynamic blocks of one block may generate {MAX_GENERATED} blocks in all.");
            self.diags.push(Diagnostic::error("Too many dynamic blocks").detail(detail).at(header));
        }
        self.generated <= MAX_GENERATED
    }
}

/// The elements of a secret collection bear no mark themselves, so an error could quote one.
fn withhold(error: &mut Diagnostic) {
    error.values.clear();
    error.detail =
        "The reason is hidden, since this block is generated from a sensitive or ephemeral value.".to_owned();
}

fn miscount(group: &Group, items: &[Item], missing_item: &Span) -> Option<Diagnostic> {
    let (name, least, most) = (&group.name, group.schema.min_items, group.schema.max_items);
    let (summary, detail, span) = match group.schema.nesting {
        Nesting::Single if items.is_empty() && least == 1 => {
            (format!("Missing {name} block"), format!("Add a {name} block, which is required here."), missing_item)
        }
        Nesting::Single | Nesting::Group => {
            (format!("Duplicate {name} block"), format!("Only one {name} block is allowed here."), items.get(1)?.header)
        }
        Nesting::Map => {
            let mut labels = FxHashSet::default();
            let repeat = items.iter().find(|item| !labels.insert(&item.label))?;
            (format!("Duplicate {name} block"), format!("Each {name} block needs a label of its own."), repeat.header)
        }
        _ if (items.len() as u64) < least => {
            let detail = format!("The number of {name} blocks must be at least {least}, and is {}.", items.len());
            (format!("Insufficient {name} blocks"), detail, missing_item)
        }
        _ => {
            let extra = items.get(usize::try_from(most).ok().filter(|most| *most > 0)?)?;
            let detail = format!("The number of {name} blocks must be at most {most}, and is {}.", items.len());
            (format!("Too many {name} blocks"), detail, extra.header)
        }
    };
    Some(Diagnostic::error(summary).detail(detail).at(span))
}
