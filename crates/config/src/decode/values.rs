//! `variable`, `locals` and `output` blocks.

use cty::{Type, Value};
use diag::Diagnostics;
use lang::{Block, BodySchema, Content, Expr, Subject, TypeConstraint};

use super::call::MODULE_CALL;
use super::common::{check_name, conditions, constant_bool, constant_string, depends_on, error, required};
use super::declaration::Declaration;
use crate::{Deprecated, Local, Output, Variable};

const VARIABLE: BodySchema = BodySchema {
    required: &[],
    optional: &["description", "default", "type", "sensitive", "ephemeral", "const", "nullable", "deprecated"],
    blocks: &[("validation", &[])],
};

const OUTPUT: BodySchema = BodySchema {
    required: &["value"],
    optional: &["description", "type", "depends_on", "sensitive", "ephemeral", "deprecated"],
    blocks: &[("precondition", &[]), ("postcondition", &[])],
};

pub(super) fn variable(declaration: &Declaration, diags: &mut Diagnostics) -> Variable {
    declaration.block.labels.iter().for_each(|name| check_variable_name(name, diags));
    let content = declaration.content(&VARIABLE, diags);
    let constraint = content.expr("type").map(|expr| variable_type(expr, diags));
    let mut variable = Variable {
        name: declaration.name(),
        description: constant_string(&content, "description", diags),
        takes_literal_text: constraint
            .as_ref()
            .is_none_or(|it| matches!(it.ty, Type::String | Type::Number | Type::Bool)),
        constraint: constraint.unwrap_or_else(TypeConstraint::any),
        default: None,
        nullable: constant_bool(&content, "nullable", diags).unwrap_or(true),
        sensitive: constant_bool(&content, "sensitive", diags).unwrap_or(false),
        ephemeral: constant_bool(&content, "ephemeral", diags).unwrap_or(false),
        constant: constant_bool(&content, "const", diags).unwrap_or(false),
        deprecated: deprecated(&content, diags),
        validations: conditions(&content, "validation", diags),
        span: declaration.block.header.clone(),
    };
    variable.default =
        content.expr("default").map(|expr| default(&variable, expr, declaration, diags).unwrap_or(Value::DYNAMIC));
    check_variable(&variable, diags);
    variable
}

fn check_variable_name(name: &lang::Name, diags: &mut Diagnostics) {
    check_name(name, "Invalid variable name", diags);
    let BodySchema { required, optional, blocks } = MODULE_CALL;
    if required
        .iter()
        .chain(optional)
        .chain(blocks.iter().map(|(kind, _)| kind))
        .any(|reserved| **reserved == *name.text)
    {
        let detail =
            format!("{:?} has its own meaning in a module block, so no caller could set it. Rename it.", name.text);
        diags.push(error("Invalid variable name", detail, &name.span));
    }
}

fn variable_type(expr: &Expr, diags: &mut Diagnostics) -> TypeConstraint {
    if expr.is_quoted_string() {
        let summary = match expr.span().text() {
            "\"string\"" | "\"list\"" | "\"map\"" => "Invalid quoted type constraints",
            _ => "Invalid legacy variable type hint",
        };
        let detail = "Types are written without quotes: string, number, list(string), map(string) and so on.";
        diags.push(error(summary, detail, expr.span()));
        return TypeConstraint::any();
    }
    match expr.as_keyword() {
        Some("list") => TypeConstraint::of(Type::List(Type::Dynamic.into())),
        Some("map") => TypeConstraint::of(Type::Map(Type::Dynamic.into())),
        _ => TypeConstraint::parse(expr, diags),
    }
}

fn default(variable: &Variable, expr: &Expr, declaration: &Declaration, diags: &mut Diagnostics) -> Option<Value> {
    let cause = match variable.constraint.convert_for(&diags.report(expr.constant())?, &variable.marks()) {
        Ok(value) if variable.nullable || !value.is_null() => return Some(value),
        Ok(_) => "it is null, and the variable has nullable = false".to_owned(),
        Err(error) => error.with_path(),
    };
    let span = declaration.overrides.last().map_or(expr.span(), |block| &block.header);
    let detail = format!("The default of var.{} does not fit the variable: {cause}.", variable.name);
    diags.push(error("Invalid default value for variable", detail, span));
    None
}

fn check_variable(variable: &Variable, diags: &mut Diagnostics) {
    for (is_set, quality) in [(variable.sensitive, "sensitive"), (variable.ephemeral, "ephemeral")] {
        if variable.constant && is_set {
            let detail = format!(
                "A const variable can end up in module addresses, which are stored and shown. Remove const or {quality}."
            );
            diags.push(error(format!("Const variable cannot be {quality}"), detail, &variable.span));
        }
    }
    let itself = Subject::Variable(variable.name.clone());
    for validation in &variable.validations {
        if validation.condition.references().all(|reference| reference.subject != itself) {
            let detail = format!("The condition must refer to {itself}, the variable that it validates.");
            diags.push(error("Invalid variable validation condition", detail, validation.condition.span()));
        }
    }
}

fn deprecated(content: &Content, diags: &mut Diagnostics) -> Option<Deprecated> {
    let message = constant_string(content, "deprecated", diags)?.into();
    Some(Deprecated { message, span: content.attribute("deprecated")?.span.clone() })
}

pub(super) fn locals(block: &Block, diags: &mut Diagnostics) -> Vec<Local> {
    let attributes = block.body.just_attributes(diags);
    attributes.iter().for_each(|attribute| check_name(&attribute.name, "Invalid local value name", diags));
    attributes.into_iter().map(|it| Local { name: it.name.text, expr: it.expr, span: it.span }).collect()
}

pub(super) fn output(declaration: &Declaration, diags: &mut Diagnostics) -> Output {
    declaration.block.labels.iter().for_each(|name| check_name(name, "Invalid output name", diags));
    let content = declaration.content(&OUTPUT, diags);
    diags.extend(content.blocks_of("postcondition").map(|block| {
        error(
            "Postconditions are not allowed",
            "An output can have only preconditions. Use one of those.",
            &block.kind.span,
        )
    }));
    Output {
        name: declaration.name(),
        description: constant_string(&content, "description", diags),
        expr: required(&content, "value", declaration.block),
        constraint: content.expr("type").map(|expr| TypeConstraint::parse(expr, diags)),
        sensitive: constant_bool(&content, "sensitive", diags).unwrap_or(false),
        ephemeral: constant_bool(&content, "ephemeral", diags).unwrap_or(false),
        deprecated: deprecated(&content, diags),
        depends_on: depends_on(&content, diags),
        preconditions: conditions(&content, "precondition", diags),
        span: declaration.block.header.clone(),
    }
}
