//! `yamldecode` and `yamlencode`.

mod decode;
mod encode;
mod events;
mod scalar;
mod version_1_1;

use cty::Type;
pub use decode::{YamlDialect, decode};

use crate::encoding::refuse_utf16;
use crate::function::{Function, define};
use crate::limits;
use crate::signature::{any, string};

pub(crate) fn functions() -> Vec<Function> {
    vec![
        define("yamldecode", [string("src")], Type::Dynamic)
            .about("Reads a value from one YAML document.")
            .unrefined()
            .body(|call| decode(refuse_utf16(call.text(0))?, YamlDialect::Terraform)),
        define("yamlencode", [any("value").nullable().untyped()], Type::String)
            .about("Writes a value as YAML in block style.")
            .unrefined()
            .body(|call| {
                limits::check_bytes(call[0].size().text())?;
                if call[0].is_wholly_known() {
                    Ok(encode::encode(&call[0])?.into())
                } else {
                    call.unknown(Type::String)
                }
            }),
    ]
}
