//! The part of a block that a provider or provisioner defines, with its `dynamic` blocks expanded.

use std::cell::LazyCell;
use std::sync::Arc;

use cty::{Marks, Type, Value};
use diag::{Diagnostic, Diagnostics, PROGRAM, Topic};
use evalctx::Repetition;
use lang::schema::{self, Nesting};
use lang::{Attribute, Body, BodySchema, Content, Dynamic, Expr};
use syntax::BinaryOperator;

use super::Flattener;
use super::forms::{Setting, Typing};
use super::iterators::Iterators;
use crate::document::Block;
use crate::evaluate::{Mode, Scope, Secrecy};
use crate::form::Form;

/// The first words of references, which an iterator of the same name would hide.
const RESERVED: &[&str] = &[
    "count",
    "data",
    "each",
    "ephemeral",
    "item",
    "key",
    "local",
    "path",
    "resource",
    "self",
    "terraform",
    "tofu",
    "var",
];

/// Gives the schema of a body, if that can be had. Asking may start a provider.
pub(super) type LazySchema<'s> = &'s dyn Fn() -> Option<Arc<schema::Block>>;

pub(super) struct BodyWriter<'f, 't, 'a> {
    flattener: &'f Flattener<'t, 'a>,
    scope: &'f Scope<'t, 'a>,
    /// The resource that the body belongs to, if it does.
    pub resource: Option<&'f addrs::Resource>,
    setting: Setting,
    iterators: Iterators,
    /// The names of the iterators that stay.
    kept: Vec<String>,
    /// The marks of the collections that the current block is generated from.
    marks: Marks,
}

impl<'f, 't, 'a> BodyWriter<'f, 't, 'a> {
    pub(super) fn new(flattener: &'f Flattener<'t, 'a>, scope: &'f Scope<'t, 'a>, setting: Setting) -> Self {
        let (iterators, kept) = Default::default();
        Self { flattener, scope, resource: None, setting, iterators, kept, marks: Marks::NONE }
    }

    /// Adds the body's arguments, by name, and its blocks, by type.
    pub(super) fn fill(&mut self, block: &mut Block, body: &Body, schema: LazySchema) {
        let schema = LazyCell::new(schema);
        let schema = || schema.clone();
        let Content { mut attributes, mut blocks } = self.content(body, &schema);
        attributes.sort_by(|a, b| a.name.text.cmp(&b.name.text));
        for Attribute { name, expr, span } in &attributes {
            let schema = schema();
            let attribute = schema.as_ref().and_then(|schema| schema.attributes.get(&name.text));
            let typing = if attribute.is_some_and(|it| it.ty.has_dynamic()) { Typing::Exact } else { Typing::Loose };
            let form = self.argument(expr, typing, Secrecy::of_argument(self.resource, &name.text, attribute));
            // An argument that is null counts as absent.
            if !form.is_null() {
                block.set(&name.text, form);
                let above = Some(self.flattener.suppressed_above(span)).filter(|lines| !lines.is_empty());
                block.suppressions.arguments.extend(above.map(|lines| (name.text.to_string(), lines)));
            }
        }
        blocks.sort_by(|a, b| a.generated_kind().text.cmp(&b.generated_kind().text));
        for nested in &blocks {
            let kind = &*nested.generated_kind().text;
            let inner = || Some(schema()?.blocks.get(kind)?.block.clone());
            let first = block.blocks.len();
            if &*nested.kind.text == "dynamic" {
                self.expand(nested, &mut block.blocks, &inner);
            } else {
                let labels: Vec<_> = nested.labels.iter().map(|label| &*label.text).collect();
                block.blocks.push(self.nested(kind, &labels, &nested.body, &inner));
            }
            let above = self.flattener.suppressed_above(&nested.header);
            block.blocks[first..].iter_mut().for_each(|block| block.suppressions.above.clone_from(&above));
            if self.flattener.tree.options.json
                && let Some(object) =
                    schema().and_then(|schema| schema.attributes.get(kind)?.ty.element_type().cloned())
            {
                block.blocks[first..].iter_mut().for_each(|block| spell_out_absent(block, &object));
            }
        }
    }

    fn nested(&mut self, kind: &str, labels: &[&str], body: &Body, schema: LazySchema) -> Block {
        let mut block = Block { foreign: true, ..Block::new(kind, labels) };
        self.fill(&mut block, body, schema);
        block
    }

    fn argument(&self, expr: &Expr, typing: Typing, secrecy: Secrecy) -> Form {
        let mut diags = Diagnostics::new();
        let scope = self.scope.in_mode(if matches!(secrecy, Secrecy::All) { Mode::Veiled } else { self.scope.mode });
        let mut value = expr.evaluate_with(&scope, &self.iterators.values(&scope), &mut diags).with_marks(&self.marks);
        if scope.mode != Mode::Veiled {
            value = scope.tree.conceal(&value, secrecy, || self.iterators.evaluate_again(expr, &scope, Mode::Veiled));
        }
        let form = self.flattener.spell(&value, typing, self.setting, expr.span());
        if diags.is_empty() {
            return form;
        }
        match self.open_key().filter(|_| diags.iter().all(|it| it.topic == Some(Topic::FailedOnValues))) {
            Some(key) => self.put_off(form, key, diags),
            None => {
                self.flattener.tree.report(diags);
                form
            }
        }
    }

    /// What tells the instances of the current block apart, if they are not known. There may then be none.
    fn open_key(&self) -> Option<Form> {
        match (self.kept.last(), self.scope.repetition) {
            (Some(iterator), _) => Some(Form::Attribute(Box::new(Form::name(iterator)), "key".into())),
            (None, Repetition::Count { index }) if index.is_unknown() => Some(Form::name("count.index")),
            (None, Repetition::Each { key, .. }) if key.is_unknown() => Some(Form::name("each.key")),
            _ => None,
        }
    }

    /// Makes an expression fail only for an instance, as the original does. Validation cannot decide the condition.
    fn put_off(&self, form: Form, key: Form, errors: Diagnostics) -> Form {
        for error in errors {
            let warning = Diagnostic::warning("Argument fails for any instance").at(&error.subject).detail(format!(
                "This block's instances are not known. If there turns out to be one, the plan will fail. {}: {}",
                error.summary, error.detail
            ));
            self.flattener.tree.report(warning);
        }
        let always = Form::binary(BinaryOperator::Equal, key.clone(), key);
        Form::Conditional(Box::new([always, form, Form::word("null")]))
    }

    fn expand(&mut self, source: &lang::Block, blocks: &mut Vec<Block>, schema: LazySchema) {
        let tree = self.flattener.tree;
        let Some(dynamic) = tree.reporting(|diags| Dynamic::decode(source, None, diags)) else { return };
        let (scope, outer) = (self.scope, self.iterators.values(self.scope));
        let Some(collection) = tree.reporting(|diags| dynamic.collection(scope, &outer, diags)) else { return };
        let outline = || match scope.mode {
            Mode::Shown => self.iterators.evaluate_again(&dynamic.for_each, scope, Mode::Outline),
            _ => Value::DYNAMIC,
        };
        let (kind, shape) = (&*source.generated_kind().text, tree.decided(&collection, outline));
        if !shape.is_container() {
            return blocks.push(self.keep(kind, &dynamic, &collection, schema));
        }
        if !tree.admit(shape.len(), &source.header) {
            return;
        }
        let outer = self.marks.clone();
        self.marks |= shape.marks();
        self.iterators.enter(&dynamic, (scope.mode, &collection), shape.clone());
        for index in 0..shape.len() {
            self.iterators.go_to(index);
            let iterators = self.iterators.values(scope);
            if let Some(labels) = tree.reporting(|diags| dynamic.label_values(scope, &iterators, diags)) {
                let labels: Vec<_> = labels.iter().map(|label| &**label).collect();
                blocks.push(self.nested(kind, &labels, &dynamic.content, schema));
            }
        }
        self.iterators.leave();
        self.marks = outer;
    }

    /// The `dynamic` block itself, where its collection is not known.
    fn keep(&mut self, kind: &str, dynamic: &Dynamic, collection: &Value, schema: LazySchema) -> Block {
        let mut block = Block::new("dynamic", &[kind]);
        let mut name = kind.to_owned();
        while RESERVED.contains(&&*name) || self.flattener.resource_types.contains(&*name) || self.kept.contains(&name)
        {
            name.push_str("_each");
        }
        if name != kind {
            block.set_static("iterator", Form::name(&name));
        }
        let outer = self.setting;
        self.setting.repeated = true;
        let tree = self.flattener.tree;
        self.iterators.enter(dynamic, (self.scope.mode, collection), tree.plain_symbol(Type::Dynamic, &name));
        self.kept.push(name);
        if !dynamic.labels.is_empty() {
            block.set(
                "labels",
                Form::Tuple(
                    dynamic.labels.iter().map(|label| self.argument(label, Typing::Loose, Secrecy::None)).collect(),
                ),
            );
        }
        block.blocks.push(Block { foreign: false, ..self.nested("content", &[], &dynamic.content, schema) });
        self.kept.pop();
        let secrecy = if self.iterators.leave() { Secrecy::All } else { Secrecy::None };
        self.setting = outer;
        let veiled = || self.iterators.evaluate_again(&dynamic.for_each, self.scope, Mode::Veiled);
        let collection = tree.conceal(collection, secrecy, veiled);
        block.set("for_each", self.flattener.spell(&collection, Typing::Exact, self.setting, dynamic.for_each.span()));
        block.arguments.rotate_right(1);
        block
    }

    /// Tells the blocks from the arguments, which in JSON only a schema can do for certain.
    fn content(&self, body: &Body, schema: LazySchema) -> Content {
        let tree = self.flattener.tree;
        let written = body.untyped_content(&mut Diagnostics::new());
        if !written.attributes.iter().any(|attribute| attribute.expr.is_json()) {
            return tree.reporting(|diags| body.untyped_content(diags));
        }
        let generated = body.written_block_kinds();
        let mut kinds: Vec<(&str, &[&str])> = vec![("dynamic", &["type"])];
        let in_doubt = |attribute: &&Attribute| attribute.expr.is_json() && &*attribute.name.text != "dynamic";
        for Attribute { name, expr, .. } in
            written.attributes.iter().filter(in_doubt).filter(|it| could_be_blocks(&it.expr))
        {
            match schema() {
                Some(schema) => kinds.extend(schema.blocks.get(&name.text).map(|nested| {
                    (&*name.text, if nested.nesting == Nesting::Map { &["key"][..] } else { &[] })
                })),
                None if generated.contains(&name.text) || holds_dynamic(expr) => kinds.push((&name.text, &[])),
                None if tree.options.json => {}
                None => tree.report(Diagnostic::warning("JSON property taken for an argument").at(&name.span).detail(format!(
                    "Only the provider can tell whether {:?} is an argument or a block. Run \"{PROGRAM} init\" first so \
                     that it can be asked, or render with -json, where the two look alike.",
                    name.text
                ))),
            }
        }
        let names: Vec<&str> = written.attributes.iter().map(|attribute| &*attribute.name.text).collect();
        let optional: Vec<&str> = names.into_iter().filter(|name| kinds.iter().all(|(kind, _)| kind != name)).collect();
        tree.reporting(|diags| {
            let (mut content, rest) =
                body.partial_content(&BodySchema { required: &[], optional: &optional, blocks: &kinds }, diags);
            content.blocks.extend(rest.untyped_content(diags).blocks);
            content
        })
    }
}

/// The objects that a JSON value is or lists.
fn objects(expr: &Expr) -> Option<Vec<Vec<(Expr, Expr)>>> {
    expr.as_list().unwrap_or_else(|_| vec![expr.clone()]).iter().map(|element| element.as_map().ok()).collect()
}

fn could_be_blocks(expr: &Expr) -> bool {
    objects(expr).is_some_and(|objects| !objects.is_empty())
}

fn holds_dynamic(expr: &Expr) -> bool {
    let is_dynamic = |key: &Expr, value: &Expr| key.as_keyword() == Some("dynamic") && could_be_blocks(value);
    objects(expr).into_iter().flatten().flatten().any(|(key, value)| is_dynamic(&key, &value) || holds_dynamic(&value))
}

/// In JSON, a block that stands for an element of an attribute is read as an object, which must be complete.
fn spell_out_absent(block: &mut Block, object: &Type) {
    let Some(object) = object.as_object().filter(|_| block.foreign) else { return };
    let is_set =
        |name: &str| block.arguments.iter().any(|it| it.name == name) || block.blocks.iter().any(|it| it.kind == name);
    block.absent = object.names().iter().filter(|name| !is_set(name)).map(ToString::to_string).collect();
    for inner in &mut block.blocks {
        if let Some(element) = object.get(&inner.kind).and_then(Type::element_type) {
            spell_out_absent(inner, element);
        }
    }
}
