//! Reads an asm template, in LLVM's spelling, as far as the passes need: tokens, statements, declarations.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, an opcode or a number.
    Word,
    /// A directive or a modifier, with its dot.
    Dotted,
    /// `$N` or `${N...}`.
    Operand(usize),
    Punctuation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub span: Range<usize>,
}

/// The length of the comment or string literal that `text` starts with.
fn skipped_len(text: &str) -> Option<usize> {
    let (open, close) = [("//", "\n"), ("/*", "*/"), ("\"", "\"")]
        .into_iter()
        .find(|(open, _)| text.starts_with(open))?;
    Some(
        text[open.len()..]
            .find(close)
            .map_or(text.len(), |end| open.len() + end + close.len()),
    )
}

fn word_len(text: &str, in_modifier: bool) -> usize {
    let mut rest = text;
    loop {
        let joiners = ["$$", "${:uid}", if in_modifier { "::" } else { "_" }];
        let next = joiners.iter().find_map(|joiner| rest.strip_prefix(joiner));
        match next.or_else(|| rest.strip_prefix(|c: char| c.is_ascii_alphanumeric() || c == '_')) {
            Some(next) => rest = next,
            None => return text.len() - rest.len(),
        }
    }
}

/// The operand that `text` starts with, and its length.
pub fn operand(text: &str) -> Option<(usize, usize)> {
    let rest = text.strip_prefix('$')?;
    let digits =
        |text: &str| text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    match rest.strip_prefix('{') {
        Some(braced) => Some((
            braced[..digits(braced)].parse().ok()?,
            braced.find('}')? + 3,
        )),
        None => Some((rest[..digits(rest)].parse().ok()?, digits(rest) + 1)),
    }
}

/// Leaves out white space, comments and strings.
pub fn tokens(template: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = template[at..].chars().next() {
        let rest = &template[at..];
        let (kind, len) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if skipped_len(rest).is_some() => (None, skipped_len(rest).unwrap_or(1)),
            '.' => (Some(Kind::Dotted), 1 + word_len(&rest[1..], true)),
            '%' => (Some(Kind::Word), 1 + word_len(&rest[1..], false)),
            _ => match (operand(rest), word_len(rest, false)) {
                (Some((index, len)), _) => (Some(Kind::Operand(index)), len),
                (None, 0) => (Some(Kind::Punctuation), first.len_utf8()),
                (None, len) => (Some(Kind::Word), len),
            },
        };
        tokens.extend(kind.map(|kind| Token {
            kind,
            text: &rest[..len],
            span: at..at + len,
        }));
        at += len;
    }
    tokens
}

/// One instruction, directive or label.
#[derive(Debug)]
pub struct Line<'t> {
    /// How many scopes that this template opened lie around it.
    pub depth: i32,
    /// With its `;` or `:`, if it has one.
    pub tokens: Vec<Token<'t>>,
}

/// The lines of a template, and by how much it leaves the depth of scopes changed.
pub fn lines(template: &str) -> (Vec<Line<'_>>, i32) {
    let (mut lines, mut current, mut depth, mut in_vector) = (Vec::new(), Vec::new(), 0, false);
    for token in tokens(template) {
        let text = token.text;
        match text {
            "{" if current.is_empty() => depth += 1,
            "}" if !in_vector => {
                lines.extend((!current.is_empty()).then(|| Line {
                    depth,
                    tokens: std::mem::take(&mut current),
                }));
                depth -= 1;
            }
            _ => {
                in_vector = text == "{" || (in_vector && text != "}");
                current.push(token);
                if text == ";" || (text == ":" && current.len() == 2) {
                    lines.push(Line {
                        depth,
                        tokens: std::mem::take(&mut current),
                    });
                }
            }
        }
    }
    lines.extend((!current.is_empty()).then_some(Line {
        depth,
        tokens: current,
    }));
    (lines, depth)
}

impl<'t> Line<'t> {
    pub fn span(&self) -> Range<usize> {
        self.tokens.first().map_or(0, |first| first.span.start)
            ..self.tokens.last().map_or(0, |last| last.span.end)
    }

    pub fn is_label(&self) -> bool {
        matches!(&self.tokens[..], [_, colon] if colon.text == ":")
    }

    pub fn is_variable(&self) -> bool {
        self.tokens
            .first()
            .is_some_and(|first| [".reg", ".local", ".shared", ".param"].contains(&first.text))
    }

    /// The labels, registers and variables that it declares. For `%r<4>`, that is `%r`.
    pub fn declared(&self) -> Vec<&'t str> {
        let words = self.tokens.iter().filter(|token| is_name(token));
        if self.is_label() || self.is_variable() {
            words.map(|token| token.text).collect()
        } else {
            Vec::new()
        }
    }

    /// How many tokens its `@p` or `@!p` has.
    pub fn guard_len(&self) -> usize {
        match &self.tokens[..] {
            [at, not, _, ..] if at.text == "@" && not.text == "!" => 3,
            [at, _, ..] if at.text == "@" => 2,
            _ => 0,
        }
    }

    /// An instruction's opcode, then its modifiers.
    pub fn mnemonic(&self) -> &[Token<'t>] {
        let rest = &self.tokens[self.guard_len()..];
        if self.is_label() || rest.first().is_none_or(|opcode| opcode.kind != Kind::Word) {
            return &[];
        }
        &rest[..1 + rest[1..]
            .iter()
            .take_while(|token| token.kind == Kind::Dotted)
            .count()]
    }

    /// Whether the instruction has that opcode or modifier.
    pub fn has_part(&self, part: &str) -> bool {
        self.mnemonic()
            .iter()
            .any(|token| token.text.split("::").next() == Some(part))
    }

    /// The names in its guard and operands.
    pub fn used(&self) -> Vec<&'t str> {
        let (guard, rest) = self.tokens.split_at(self.guard_len());
        let operands = if self.mnemonic().is_empty() {
            &[]
        } else {
            &rest[self.mnemonic().len()..]
        };
        guard
            .iter()
            .chain(operands)
            .filter(|token| is_name(token))
            .map(|token| token.text)
            .collect()
    }
}

fn is_name(token: &Token<'_>) -> bool {
    token.kind == Kind::Word && !token.text.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether `name` is `declared`, or one of the numbered registers that `declared<N>` stands for.
pub fn is_covered_by(name: &str, declared: &str) -> bool {
    name.strip_prefix(declared)
        .is_some_and(|number| number.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The names that a template uses and doesn't declare.
pub fn names(template: &str) -> Vec<String> {
    let (lines, _) = lines(template);
    let declared: Vec<_> = lines.iter().flat_map(Line::declared).collect();
    let used = lines.iter().flat_map(Line::used);
    used.filter(|name| {
        !declared
            .iter()
            .any(|declared| is_covered_by(name, declared))
    })
    .map(str::to_owned)
    .collect()
}

/// `template` with each span replaced. The spans are in order and don't overlap.
pub fn edit(template: &str, edits: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut edited, mut at) = (String::new(), 0);
    for (span, text) in edits {
        edited.extend([&template[at..span.start], &text]);
        at = span.end;
    }
    edited + &template[at..]
}
