//! The plugin client against the test provider, without an engine.

use std::fs;
use std::path::Path;

use cty::{Type, Value};
use provider::{
    ApplyRequest, Kind, Launcher, Object, PlanRequest, PluginLauncher, PluginOptions, PluginSource,
    ProviderDiagnostics, ProviderSchema,
};

fn launcher(directory: &Path) -> PluginLauncher {
    let source = PluginSource::Executable { path: env!("CARGO_BIN_EXE_terraform-provider-test").into(), digest: None };
    let options = PluginOptions { working_directory: Some(directory.into()), ..PluginOptions::default() };
    PluginLauncher::new([(addrs::Provider::implied("test", Default::default()), source)], options)
}

#[test]
fn a_large_value_makes_the_round_trip_and_a_closed_provider_is_an_error() {
    let directory = tempfile::tempdir().unwrap();
    let (launcher, address) = (launcher(directory.path()), addrs::Provider::implied("test", Default::default()));
    let (schema, provider) = (launcher.schema(&address).unwrap(), launcher.start(&address).unwrap());
    let diags = &mut ProviderDiagnostics::new();
    provider.configure(&schema.provider.block.empty_value(), diags);

    let (type_name, provider_meta, large) = ("test_object", None, Value::string("x".repeat(5 << 20)));
    let resource = schema.get(Kind::Resource, type_name).unwrap();
    let config = &resource.block.empty_value().with_attr("name", "a".into()).with_attr("value", large.clone());
    let prior = &Object::new(Value::null(resource.ty.clone()));
    let plan = PlanRequest { type_name, prior, proposed: config, config, provider_meta };
    let planned = &provider.plan(plan, diags).unwrap().object;
    let applied =
        provider.apply(ApplyRequest { type_name, prior: &prior.value, planned, config, provider_meta }, diags);
    assert!(applied.unwrap().object.value.get_attr("result") == Some(&large));
    assert!(diags.is_empty(), "{diags:?}");

    launcher.shut_down();
    assert!(provider.plan(plan, diags).is_none());
    assert_eq!(diags[0].diagnostic.summary, "Plugin did not respond");
}

#[test]
fn a_stored_schema_of_version_1_is_still_read() {
    let bytes = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/formats/provider-schema-1.bin")).unwrap();
    let schema = ProviderSchema::from_bytes(bytes.clone()).unwrap();
    let login = &schema.get(Kind::Resource, "test_nested").unwrap().block.attributes["login"];
    assert!(login.nested.as_ref().unwrap().object.attributes["password_wo"].write_only);
    assert_eq!(schema.get(Kind::Resource, "test_identified").unwrap().identity.as_ref().unwrap().version, 1);
    assert_eq!(schema.function("join").unwrap().variadic.as_ref().unwrap().ty, Type::String);

    let part = ProviderSchema::from_bytes(schema.to_bytes(|_, name| name == "test_blocks")).unwrap();
    assert_eq!(part.names(Kind::Resource).collect::<Vec<_>>(), ["test_blocks"]);
    for length in 0..bytes.len() {
        assert!(ProviderSchema::from_bytes(bytes[..length].to_vec()).is_err());
    }
}
