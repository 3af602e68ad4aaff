//! Functions on IP address ranges.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::RangeInclusive;

use cty::{Type, Value};
use dashu_int::IBig;

use crate::Error;
use crate::call::{Call, Outcome};
use crate::function::{Function, define};
use crate::signature::{number, string};

pub(crate) fn functions() -> Vec<Function> {
    vec![
        define("cidrcontains", [string("containing_prefix"), string("contained_ip_or_prefix")], Type::Bool)
            .about("Tells whether a network holds an address, or all of another network.")
            .of_opentofu()
            .body(contains),
        define("cidrhost", [string("prefix"), number("hostnum")], Type::String)
            .about("Gives the address of a numbered host in a network.")
            .body(host),
        define("cidrnetmask", [string("prefix")], Type::String)
            .about("Gives the mask of an IPv4 network.")
            .body(netmask),
        define("cidrsubnet", [string("prefix"), number("newbits"), number("netnum")], Type::String)
            .about("Gives a numbered subnet of a network.")
            .body(subnet),
        define("cidrsubnets", [string("prefix")], Type::list(Type::String))
            .variadic(number("newbits"))
            .about("Lays out consecutive subnets of a network.")
            .body(subnets),
    ]
}

#[derive(Clone, Copy)]
struct Network {
    address: u128,
    /// The length of the prefix, and that of a whole address.
    length: u32,
    width: u32,
}

/// Decimal digits alone. Terraform allows leading zeros, and does not take them for octal.
fn decimal<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

fn parse_v4(text: &str) -> Option<Ipv4Addr> {
    text.parse().ok().or_else(|| {
        let octets: Vec<u8> = text.split('.').map(decimal).collect::<Option<_>>()?;
        <[u8; 4]>::try_from(octets).ok().map(Ipv4Addr::from)
    })
}

fn parse_v6(text: &str) -> Option<Ipv6Addr> {
    let without_zeros = |group: &str| match group {
        "" => Some(String::new()),
        _ if group.contains('.') => parse_v4(group).map(|address| address.to_string()),
        _ => u16::from_str_radix(group, 16).ok().filter(|_| !group.starts_with('+')).map(|value| format!("{value:x}")),
    };
    text.split(':').map(without_zeros).collect::<Option<Vec<_>>>()?.join(":").parse().ok()
}

impl Network {
    fn parse(text: &str) -> Result<Network, Error> {
        let parsed = text.split_once('/').and_then(|(address, length)| {
            let v4 = parse_v4(address).map(|address| (u128::from(address.to_bits()), 32));
            let (address, width) = v4.or_else(|| Some((parse_v6(address)?.to_bits(), 128)))?;
            let network = Network { address, length: decimal(length).filter(|&length| length <= width)?, width };
            Some(Network { address: address & !network.host_mask(), ..network })
        });
        parsed.ok_or_else(|| {
            Error::new(format!("{} is not a network in CIDR notation, such as 10.0.0.0/16", cty::text::quote(text)))
        })
    }

    fn host_mask(self) -> u128 {
        u128::MAX.checked_shr(128 - self.width + self.length).unwrap_or(0)
    }

    /// The first subnet whose prefix is `bits` longer.
    fn extend(self, bits: i64) -> Result<Network, Error> {
        let length = u32::try_from(bits).ok().and_then(|bits| bits.checked_add(self.length));
        let length = length.filter(|&length| length <= self.width);
        let message = || format!("the prefix can be extended by at most {} bits", self.width - self.length);
        Ok(Network { length: length.ok_or_else(|| Error::new(message()))?, ..self })
    }

    /// An address that is IPv4 mapped into IPv6 is written as IPv4.
    fn as_v4(self, address: u128) -> Option<Ipv4Addr> {
        if self.width == 32 {
            Some(Ipv4Addr::from_bits(address as u32))
        } else {
            Ipv6Addr::from_bits(address).to_ipv4_mapped()
        }
    }

    /// Whether it is IPv4, and its addresses.
    fn range(self) -> (bool, RangeInclusive<u128>) {
        let v4 = self.as_v4(self.address);
        let first = v4.map_or(self.address, |address| address.to_bits().into());
        (v4.is_some(), first..=first | self.host_mask())
    }

    fn write_address(self, address: u128) -> String {
        self.as_v4(address).map_or_else(|| Ipv6Addr::from_bits(address).to_string(), |address| address.to_string())
    }

    fn to_value(self) -> Value {
        let hidden = if self.as_v4(self.address).is_some() { self.width - 32 } else { 0 };
        format!("{}/{}", self.write_address(self.address), self.length.saturating_sub(hidden)).into()
    }
}

fn whole_number(call: &Call<'_>, index: usize) -> Result<IBig, Error> {
    call.number(index).to_integer().ok_or_else(|| Error::new(format!("argument {} must be a whole number", index + 1)))
}

fn contains(call: &Call<'_>) -> Outcome {
    let (outer, text) = (Network::parse(call.text(0))?, call.text(1));
    let inner = [text.to_owned(), format!("{text}/128"), format!("{text}/32")];
    let inner = inner.iter().find_map(|text| Network::parse(text).ok()).ok_or_else(|| {
        Error::new(format!("{} is neither an address nor a network in CIDR notation", cty::text::quote(text)))
    })?;
    let ((v4, outer), (inner_v4, inner)) = (outer.range(), inner.range());
    if v4 != inner_v4 {
        return Err(Error::new("one argument is IPv4 and the other IPv6"));
    }
    Ok((outer.contains(inner.start()) && outer.contains(inner.end())).into())
}

fn host(call: &Call<'_>) -> Outcome {
    let (network, number) = (Network::parse(call.text(0))?, whole_number(call, 1)?);
    // A negative number counts back from the end.
    let offset = if number < IBig::ZERO { number + network.host_mask() + 1u8 } else { number };
    let offset = u128::try_from(offset).ok().filter(|&offset| offset <= network.host_mask());
    let offset = offset.ok_or_else(|| Error::new("the network has no host with that number"))?;
    Ok(network.write_address(network.address | offset).into())
}

fn netmask(call: &Call<'_>) -> Outcome {
    let network = Network::parse(call.text(0))?;
    if network.as_v4(network.address).is_none() {
        return Err(Error::new("only IPv4 networks have a netmask"));
    }
    Ok(network.write_address(!network.host_mask()).into())
}

fn subnet(call: &Call<'_>) -> Outcome {
    let network = Network::parse(call.text(0))?;
    let first = network.extend(call.integer(1)?)?;
    let offset = whole_number(call, 2)? << (first.width - first.length) as usize;
    let offset = u128::try_from(offset).ok().filter(|&offset| offset <= network.host_mask());
    let offset = offset.ok_or_else(|| Error::new("the new bits leave no room for a subnet with that number"))?;
    Ok(Network { address: network.address | offset, ..first }.to_value())
}

fn subnets(call: &Call<'_>) -> Outcome {
    let network = Network::parse(call.text(0)).map_err(|error| error.blame(0))?;
    let (mut subnets, mut free) = (Vec::new(), Some(0u128));
    for index in 1..call.len() {
        let bits = call.number(index).to_i64().filter(|bits| (1..=32).contains(bits));
        let bits = bits.ok_or_else(|| Error::argument(index, "the new bits must be a whole number from 1 to 32"))?;
        let first = network.extend(bits).map_err(|error| error.blame(index))?;
        let size = first.host_mask() + 1;
        let offset =
            free.and_then(|free| free.checked_next_multiple_of(size)).filter(|&offset| offset <= network.host_mask());
        let offset =
            offset.ok_or_else(|| Error::argument(index, "the network has no room left for a subnet of this size"))?;
        subnets.push(Network { address: network.address | offset, ..first }.to_value());
        free = offset.checked_add(size);
    }
    Ok(Value::list(Type::String, subnets))
}
