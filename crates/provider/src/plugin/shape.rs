//! Encoding and decoding values by a provider's schema, with failures as diagnostics.

use cty::{Type, Value};
use diag::Diagnostic;

use crate::wire::{DynamicValue, Identity};
use crate::{Kind, Object, ProviderSchema, Schema};

pub(super) fn encode(value: &Value, ty: &Type) -> Result<DynamicValue, Diagnostic> {
    DynamicValue::from_value(value, ty).map_err(|error| {
        Diagnostic::error("Invalid value for provider")
            .detail(format!("The value does not fit the provider's schema: {}.", error.with_path()))
    })
}

pub(super) fn decode(message: Option<&DynamicValue>, ty: &Type) -> Result<Value, Diagnostic> {
    DynamicValue::to_value(message, ty).map_err(|error| {
        Diagnostic::error("Provider produced invalid object").detail(format!(
            "The provider's answer does not fit its own schema: {}. Report this to the provider's maintainers.",
            error.with_path()
        ))
    })
}

/// One type of a provider's.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    name: &'a str,
    schema: &'a Schema,
}

impl<'a> Shape<'a> {
    pub(super) fn of(provider: &'a ProviderSchema, kind: Kind, name: &'a str) -> Result<Self, Diagnostic> {
        let schema = provider.get(kind, name).ok_or_else(|| {
            Diagnostic::error("Invalid resource type").detail(format!("The provider has no type named {name:?}."))
        })?;
        Ok(Self { name, schema })
    }

    pub(super) fn encode(self, value: &Value) -> Result<Option<DynamicValue>, Diagnostic> {
        self.schema.block.remember_secrets(value);
        encode(value, &self.schema.ty).map(Some)
    }

    pub(super) fn decode(self, message: Option<DynamicValue>) -> Result<Value, Diagnostic> {
        decode(message.as_ref(), &self.schema.ty).inspect(|value| self.schema.block.remember_secrets(value))
    }

    fn identity_type(self) -> Result<&'a Type, Diagnostic> {
        self.schema.identity.as_ref().map(|identity| &identity.ty).ok_or_else(|| {
            Diagnostic::error("Provider produced invalid identity")
                .detail(format!("The provider declares no identity for {}, so it cannot have one.", self.name))
        })
    }

    pub(super) fn encode_identity(self, identity: Option<&Value>) -> Result<Option<Identity>, Diagnostic> {
        let identity = identity.filter(|identity| !identity.is_null());
        identity.map(|identity| encode(identity, self.identity_type()?).map(Identity::from)).transpose()
    }

    pub(super) fn decode_identity(self, message: Option<Identity>) -> Result<Option<Value>, Diagnostic> {
        let Some(data) = message.and_then(|identity| identity.data) else { return Ok(None) };
        Ok(Some(decode(Some(&data), self.identity_type()?)?).filter(|identity| !identity.is_null()))
    }

    pub(super) fn object(
        self,
        state: Option<DynamicValue>,
        private: Vec<u8>,
        identity: Option<Identity>,
    ) -> Result<Object, Diagnostic> {
        Ok(Object { value: self.decode(state)?, private, identity: self.decode_identity(identity)? })
    }
}
