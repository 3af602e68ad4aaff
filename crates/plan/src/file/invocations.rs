//! The entry for the invocations of actions. Their arguments may be unknown, which JSON could not hold.

use addrs::ActionEvent;

use super::FileError;
use super::codec::{Decoder, Encoder, Result};
use crate::{Invocation, Trigger};

pub(super) fn write(out: &mut Encoder<'_>, Invocation { action, provider, trigger, config }: &Invocation) -> Result {
    out.bytes(action.to_string())?;
    out.provider(provider)?;
    out.list(trigger, |out, Trigger { resource, event, block, entry }| {
        out.address(resource)?;
        out.choice(&ActionEvent::ALL, event)?;
        out.number(*block)?;
        out.number(*entry)
    })?;
    out.value(config)
}

pub(super) fn read(input: &mut Decoder<'_>) -> Result<Invocation> {
    Ok(Invocation {
        action: input.text()?.parse().map_err(FileError::malformed)?,
        provider: input.provider()?,
        trigger: input.option(|input| {
            let (resource, event) = (input.address()?, input.choice(&ActionEvent::ALL)?);
            Ok(Trigger { resource, event, block: input.number()?, entry: input.number()? })
        })?,
        config: input.value()?,
    })
}
