//! No input may crash the JSON, msgpack, YAML and CSV decoders, and what they accept must encode and decode again.

#![no_main]

use cty::{Type, Value, json, msgpack};
use functions::Context;

const SCHEMA: &[u8] = br#"["object",{"a":"dynamic","b":["set","number"],"c":["map",["list","dynamic"]],"d":["tuple",["string","bool"]]}]"#;

fn call(name: &str, arguments: Vec<Value>) -> Option<Value> {
    functions::lookup(name)?.call(arguments, &Context::default()).ok()
}

fn check_codecs(value: &Value) {
    let bytes = msgpack::encode(value, &Type::Dynamic).expect("every value has a msgpack form");
    if bytes.len() < 500 {
        msgpack::decode(&bytes, &Type::Dynamic).expect("msgpack of our own making decodes");
        if let Ok(bytes) = json::encode(value, &Type::Dynamic) {
            json::decode(&bytes, &Type::Dynamic).expect("JSON of our own making decodes");
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let schema = json::decode_type(SCHEMA).expect("the schema is valid");
    for ty in schema.members().iter().chain([&schema]) {
        [json::decode(bytes, ty), msgpack::decode(bytes, ty)].iter().flatten().for_each(check_codecs);
    }
    let text = Value::string(String::from_utf8_lossy(bytes));
    for decoder in ["jsondecode", "yamldecode", "csvdecode"] {
        if let Some(value) = call(decoder, vec![text.clone()]) {
            check_codecs(&value);
            let yaml = call("yamlencode", vec![value]).expect("every value has a YAML form");
            std::hint::black_box(call("yamldecode", vec![yaml]));
        }
    }
});
