//! HZ-GB-2312 (RFC 1843): ASCII, with Chinese between `~{` and `~}` as the bytes of GB 2312 less their high bits.

use encoding_rs::GBK;

const HIGH_BIT: u8 = 0x80;

/// As in Terraform, the last run of Chinese is not closed, and `~~` does not end one.
pub(super) fn encode(text: &str) -> Option<Vec<u8>> {
    let (mut bytes, mut is_chinese) = (Vec::new(), false);
    for character in text.chars() {
        if character != '~' && character.is_ascii() == is_chinese {
            is_chinese = !is_chinese;
            bytes.extend(if is_chinese { b"~{" } else { b"~}" });
        }
        match *GBK.encode(character.encode_utf8(&mut [0; 4])).0 {
            [b'~'] => bytes.extend(b"~~"),
            [byte] if character.is_ascii() => bytes.push(byte),
            [first @ 0xa1..=0xfd, second @ 0xa1..=0xfe] => bytes.extend([first ^ HIGH_BIT, second ^ HIGH_BIT]),
            _ => return None,
        }
    }
    Some(bytes)
}

pub(super) fn decode(mut bytes: &[u8]) -> Option<String> {
    let (mut plain, mut is_chinese) = (Vec::new(), false);
    loop {
        let length = match *bytes {
            [] => return GBK.decode_without_bom_handling_and_without_replacement(&plain).map(Into::into),
            [b'~', escaped, ..] => {
                match escaped {
                    b'~' => plain.push(b'~'),
                    b'{' | b'}' => is_chinese = escaped == b'{',
                    b'\n' => {}
                    _ => return None,
                }
                2
            }
            [first @ b'!'..=b'}', second @ b'!'..=b'~', ..] if is_chinese => {
                plain.extend([first | HIGH_BIT, second | HIGH_BIT]);
                2
            }
            [byte, ..] if byte.is_ascii() && byte != b'~' && !is_chinese => {
                plain.push(byte);
                1
            }
            _ => return None,
        };
        bytes = &bytes[length..];
    }
}
