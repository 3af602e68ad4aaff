//! What the test provider offers.

use cty::Type;
use lang::schema::{Attribute, Block, NestedBlock, Nesting};
use provider::wire::Protocol;
use provider::{Capabilities, FunctionSchema, Kind, Parameter, SchemaBuilder};

pub(crate) const OBJECT: &str = "test_object";
pub(crate) const LEGACY: &str = "test_legacy";
pub(crate) const IDENTIFIED: &str = "test_identified";
const ACCOUNT: &str = "test_account";

fn text() -> Attribute {
    Attribute::optional(Type::String)
}

fn named() -> Block {
    Block::new().attribute("name", Attribute::required(Type::String))
}

fn object() -> Block {
    named()
        .attribute("id", Attribute::computed(Type::String))
        .attribute("result", Attribute::computed(Type::String))
        .attribute("trigger", text())
        .attribute("value", text())
}

fn part() -> Block {
    Block::new().attribute("key", text()).attribute("token", Attribute::computed(Type::String))
}

const NESTINGS: [(&str, Nesting); 4] =
    [("single", Nesting::Single), ("list", Nesting::List), ("set", Nesting::Set), ("map", Nesting::Map)];

fn with_blocks(block: Block) -> Block {
    let nestings = NESTINGS.into_iter().chain([("group", Nesting::Group)]);
    nestings.fold(block, |block, (name, nesting)| block.block(name, NestedBlock::new(nesting, part())))
}

fn with_nested_attributes(block: Block) -> Block {
    let nested = |nesting, part| Attribute { optional: true, ..Attribute::nested(nesting, part) };
    let block =
        NESTINGS.into_iter().fold(block, |block, (name, nesting)| block.attribute(name, nested(nesting, part())));
    let login = part().attribute("password", text().sensitive()).attribute("password_wo", text().write_only());
    block
        .attribute("login", nested(Nesting::Single, login))
        .attribute("defaulted", Attribute { computed: true, ..nested(Nesting::Single, part()) })
}

fn function(parameter: (&str, Type), variadic: Option<(&str, Type)>, return_type: Type) -> FunctionSchema {
    let declare = |(name, ty): (&str, Type)| Parameter {
        name: name.into(),
        allow_null: ty.is_dynamic(),
        ty,
        allow_unknown: false,
        description: String::new(),
    };
    FunctionSchema {
        parameters: vec![declare(parameter)],
        variadic: variadic.map(declare),
        return_type,
        summary: String::new(),
        description: String::new(),
        deprecation_message: String::new(),
    }
}

/// An old provider has no capability at all.
pub(crate) fn schema(protocol: Protocol, is_old: bool) -> SchemaBuilder {
    let capabilities = Capabilities {
        plan_destroy: !is_old,
        get_provider_schema_optional: !is_old,
        move_resource_state: !is_old,
        generate_resource_config: false,
    };
    let passwords =
        |block: Block| block.attribute("password", text().sensitive()).attribute("password_wo", text().write_only());
    let secret = passwords(object());
    let action = passwords(named().attribute("value", text()));
    let action = action.block("list", NestedBlock::new(Nesting::List, Block::new().attribute("key", text())));
    let search = Block::new().attribute("prefix", text()).attribute("invent", Attribute::optional(Type::Number));
    let identity = Block::new().attribute("id", Attribute::required(Type::String));
    let data = named().attribute("value", text()).attribute("result", Attribute::computed(Type::String));
    let lease = data.clone().attribute("renew_after_ms", Attribute::optional(Type::Number));
    let join = function(("separator", Type::String), Some(("parts", Type::String)), Type::String);
    let needs_name = std::env::var_os("TEST_PROVIDER_NEEDS_NAME").is_some();
    let settings = if needs_name { named() } else { Block::new().attribute("name", text()) };
    let builder = SchemaBuilder::new(protocol, &settings, capabilities)
        .provider_meta(&Block::new().attribute("note", text()))
        .with(Kind::Resource, OBJECT, 1, &object())
        .with(Kind::Resource, LEGACY, 1, &object())
        .with(Kind::Resource, IDENTIFIED, 1, &object())
        .identity(IDENTIFIED, 1, &identity)
        .with(Kind::Resource, ACCOUNT, 1, &object().attribute("password", text().sensitive()))
        .identity(ACCOUNT, 1, &identity)
        .with(Kind::List, ACCOUNT, 0, &search)
        .with(Kind::Action, "test_action", 0, &action)
        .with(Kind::Resource, "test_secret", 1, &secret)
        .with(Kind::Resource, "test_blocks", 1, &with_blocks(object()))
        .with(Kind::DataSource, "test_data", 0, &data)
        .with(Kind::DataSource, "test_blocks", 0, &with_blocks(data))
        .with(Kind::Ephemeral, "test_lease", 0, &lease)
        .function("echo", &function(("value", Type::Dynamic), None, Type::Dynamic))
        .function("join", &join);
    match protocol {
        Protocol::V5 => builder,
        Protocol::V6 => builder.with(Kind::Resource, "test_nested", 1, &with_nested_attributes(object())),
    }
}
