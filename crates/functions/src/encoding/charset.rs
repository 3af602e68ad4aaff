//! Character sets by their IANA names.

use encoding_rs::Encoding;

use super::code_pages::CODE_PAGES;
use super::hz;

/// The names of each set that `encoding_rs` has, starting with one that it knows. It follows browsers, which accept
/// other names than IANA's and read some of these as larger sets.
const WEB_SETS: &[&str] = &[
    "utf-8 csutf8",
    "iso-8859-2 iso_8859-2 iso_8859-2:1987 iso-ir-101 latin2 l2 csisolatin2",
    "iso-8859-3 iso_8859-3 iso_8859-3:1988 iso-ir-109 latin3 l3 csisolatin3",
    "iso-8859-4 iso_8859-4 iso_8859-4:1988 iso-ir-110 latin4 l4 csisolatin4",
    "iso-8859-5 iso_8859-5 iso_8859-5:1988 iso-ir-144 cyrillic csisolatincyrillic",
    "iso-8859-6 iso_8859-6 iso_8859-6:1987 iso-ir-127 ecma-114 asmo-708 arabic csisolatinarabic iso-8859-6-e iso-8859-6-i",
    "iso-8859-7 iso_8859-7 iso_8859-7:1987 iso-ir-126 elot_928 ecma-118 greek greek8 csisolatingreek",
    "iso-8859-8 iso_8859-8 iso_8859-8:1988 iso-ir-138 hebrew csisolatinhebrew iso-8859-8-e iso-8859-8-i",
    "iso-8859-10 iso_8859-10:1992 iso-ir-157 latin6 l6 csisolatin6",
    "iso-8859-13 csiso885913",
    "iso-8859-14 iso_8859-14 iso_8859-14:1998 iso-ir-199 latin8 l8 iso-celtic csiso885914",
    "iso-8859-15 iso_8859-15 latin-9 csiso885915",
    "iso-8859-16 iso_8859-16 iso_8859-16:2001 iso-ir-226 latin10 l10 csiso885916",
    "ibm866 cp866 866 csibm866",
    "koi8-r cskoi8r",
    "koi8-u cskoi8u",
    "macintosh mac csmacintosh",
    "shift_jis ms_kanji csshiftjis",
    "euc-jp extended_unix_code_packed_format_for_japanese cseucpkdfmtjapanese",
    "iso-2022-jp csiso2022jp",
    "euc-kr cseuckr",
    "gbk cp936 ms936 windows-936 csgbk",
    "gb18030 csgb18030",
    "big5 csbig5",
];
const ASCII_NAMES: &str =
    "us-ascii iso-ir-6 ansi_x3.4-1968 ansi_x3.4-1986 iso_646.irv:1991 iso646-us us ibm367 cp367 csascii";

pub(super) enum Charset {
    Web(&'static Encoding),
    /// The character of each byte; U+FFFD where there is none.
    SingleByte(Vec<char>),
    Hz,
    Utf16 {
        big_endian: bool,
        has_mark: bool,
    },
}

impl Charset {
    pub(super) fn named(name: &str) -> Option<Charset> {
        let name = name.trim().to_ascii_lowercase();
        if name == "hz-gb-2312" {
            return Some(Charset::Hz);
        }
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        let bare = name
            .strip_prefix("cs")
            .map_or(name.clone(), |rest| rest.replace("utf", "utf-").replace("windows", "windows-"));
        if let Some(order @ ("" | "be" | "le")) = bare.strip_prefix("utf-16") {
            return Some(Charset::Utf16 { big_endian: order != "le", has_mark: order.is_empty() });
        }
        if let Some((_, upper)) = CODE_PAGES.iter().chain(&[(ASCII_NAMES, "")]).find(|(names, _)| is_among(names)) {
            let lower = ('\0'..'\u{80}').filter(|_| upper.chars().count() <= 128);
            return Some(Charset::SingleByte(lower.chain(upper.chars()).collect()));
        }
        let label = match WEB_SETS.iter().find(|names| is_among(names)) {
            Some(names) => names.split(' ').next()?,
            None => Some(bare.as_str()).filter(|bare| bare.starts_with("windows-125") || *bare == "windows-874")?,
        };
        let encoding = Encoding::for_label(label.as_bytes())?;
        Some(if encoding.is_single_byte() { Charset::without_controls(encoding) } else { Charset::Web(encoding) })
    }

    /// Browsers fill the gaps of a set with control characters, which Terraform refuses.
    fn without_controls(encoding: &'static Encoding) -> Charset {
        let bytes: Vec<u8> = (0..=u8::MAX).collect();
        let fill =
            |character| if matches!(character, '\u{80}'..='\u{9f}') { char::REPLACEMENT_CHARACTER } else { character };
        Charset::SingleByte(encoding.decode_without_bom_handling(&bytes).0.chars().map(fill).collect())
    }

    pub(super) fn encode(&self, text: &str) -> Option<Vec<u8>> {
        match self {
            Charset::Web(encoding) => {
                let (bytes, _, had_errors) = encoding.encode(text);
                (!had_errors).then(|| bytes.into_owned())
            }
            Charset::Hz => hz::encode(text),
            Charset::SingleByte(table) => {
                let byte =
                    |character| table.iter().position(|&own| own == character && own != char::REPLACEMENT_CHARACTER);
                text.chars().map(|character| byte(character).map(|byte| byte as u8)).collect()
            }
            Charset::Utf16 { big_endian, has_mark } => {
                let units = has_mark.then_some(0xfeff).into_iter().chain(text.encode_utf16());
                Some(units.flat_map(if *big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect())
            }
        }
    }

    pub(super) fn decode(&self, bytes: &[u8]) -> Option<String> {
        let (encoding, bytes) = match (self, bytes) {
            (Charset::SingleByte(table), _) => return bytes.iter().map(|&byte| table.get(usize::from(byte))).collect(),
            (Charset::Hz, _) => return hz::decode(bytes),
            (Charset::Web(encoding), _) => (*encoding, bytes),
            (Charset::Utf16 { has_mark: true, .. }, [0xff, 0xfe, rest @ ..]) => (encoding_rs::UTF_16LE, rest),
            (Charset::Utf16 { has_mark: true, .. }, [0xfe, 0xff, rest @ ..]) => (encoding_rs::UTF_16BE, rest),
            (Charset::Utf16 { big_endian: true, .. }, _) => (encoding_rs::UTF_16BE, bytes),
            (Charset::Utf16 { .. }, _) => (encoding_rs::UTF_16LE, bytes),
        };
        encoding.decode_without_bom_handling_and_without_replacement(bytes).map(Into::into)
    }
}
