//! The tokens of native syntax.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Identifier,
    Number,
    Newline,
    /// A line comment includes its line break.
    Comment,
    End,

    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    OpenParenthesis,
    CloseParenthesis,
    OpenQuote,
    CloseQuote,
    /// `<<NAME` or `<<-NAME`, with its line break.
    OpenHeredoc,
    CloseHeredoc,
    /// `${`, with its `~` if it has one.
    OpenInterpolation,
    /// `%{`, likewise.
    OpenDirective,
    /// The `}` or `~}` that closes either.
    CloseSequence,
    /// Text between quotes, where a backslash escapes.
    QuotedText,
    /// At most one line of a heredoc or a template file.
    RawText,

    Assign,
    Arrow,
    Colon,
    DoubleColon,
    Comma,
    Dot,
    Ellipsis,
    Question,
    Bang,
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,

    /// A character that the language has no use for.
    Stray,
    BadEncoding,
    /// Line breaks between quotes.
    QuotedNewline,
}

impl Kind {
    /// 1 for a token that opens a bracket of any shape, -1 for one that closes it.
    pub(crate) fn nesting(self) -> isize {
        match self {
            Self::OpenBrace | Self::OpenBracket | Self::OpenParenthesis => 1,
            Self::OpenInterpolation | Self::OpenDirective => 1,
            Self::CloseBrace | Self::CloseBracket | Self::CloseParenthesis | Self::CloseSequence => -1,
            _ => 0,
        }
    }

    /// The token that closes this one.
    pub(crate) fn closer(self) -> Option<Kind> {
        match self {
            Self::OpenBrace => Some(Self::CloseBrace),
            Self::OpenBracket => Some(Self::CloseBracket),
            Self::OpenParenthesis => Some(Self::CloseParenthesis),
            Self::OpenQuote => Some(Self::CloseQuote),
            Self::OpenHeredoc => Some(Self::CloseHeredoc),
            Self::OpenInterpolation | Self::OpenDirective => Some(Self::CloseSequence),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) start: usize,
    pub(crate) end: usize,
}
