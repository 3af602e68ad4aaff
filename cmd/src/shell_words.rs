//! Splitting `TF_CLI_ARGS` into words.

/// Honours quotes and backslashes as Terraform does: outside single quotes, a backslash escapes any character.
/// Nothing is expanded.
pub(crate) fn split(text: &str) -> Result<Vec<String>, &'static str> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None | Some('"'), '\\') => {
                word.get_or_insert_default().push(characters.next().ok_or("it ends in a backslash")?);
            }
            (None, '\'' | '"') => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            (None, ' ' | '\t' | '\r' | '\n') => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    if quote.is_some() {
        return Err("a quotation is not closed");
    }
    words.extend(word);
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn quotes_group_and_backslashes_escape() {
        assert_eq!(split(r#" -var 'a=x \y' b="\"q\""c\ d '' "#).unwrap(), ["-var", r"a=x \y", r#"b="q"c d"#, ""]);
        assert!(split("'open").is_err());
        assert!(split("end\\").is_err());
    }
}
