//! A position in the token stream.

use crate::ParseError;
use crate::lexer::{Kind, Token};

pub type Parsed<T> = Result<T, ParseError>;

/// Keeps the recursive descent well inside a thread's stack.
const MAX_NESTING: u32 = 100;

pub struct Cursor<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: Vec<Token<'a>>) -> Self {
        Self {
            tokens,
            position: 0,
            depth: 0,
        }
    }

    fn token(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Kind<'a> {
        self.token(0).kind
    }

    pub fn peek_second(&self) -> Kind<'a> {
        self.token(1).kind
    }

    pub fn line(&self) -> u32 {
        self.token(0).line
    }

    pub fn advance(&mut self) {
        self.position += 1;
    }

    pub fn error(&self, message: impl Into<String>) -> ParseError {
        let Token { line, column, .. } = self.token(0);
        ParseError {
            line,
            column,
            message: message.into(),
        }
    }

    pub fn expected(&self, what: &str) -> ParseError {
        self.error(format!("expected {what}, found {}", self.peek()))
    }

    pub fn at(&self, punct: &str) -> bool {
        self.peek() == Kind::Punct(punct)
    }

    pub fn eat_kind(&mut self, kind: Kind) -> bool {
        let found = self.peek() == kind;
        self.position += usize::from(found);
        found
    }

    pub fn eat(&mut self, punct: &str) -> bool {
        self.eat_kind(Kind::Punct(punct))
    }

    pub fn expect(&mut self, punct: &str) -> Parsed<()> {
        if self.eat(punct) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{punct}`")))
        }
    }

    pub fn name(&mut self) -> Parsed<String> {
        let Kind::Name(name) = self.peek() else {
            return Err(self.expected("a name"));
        };
        self.advance();
        Ok(name.to_owned())
    }

    /// A plain integer, as directives take.
    pub fn count(&mut self) -> Parsed<u32> {
        let Kind::Number(text) = self.peek() else {
            return Err(self.expected("a number"));
        };
        let value =
            crate::expression::integer_literal(text).and_then(|value| u32::try_from(value).ok());
        let value = value.ok_or_else(|| self.expected("an integer below 2^32"))?;
        self.advance();
        Ok(value)
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items with commas between them, inside a pair of brackets.
    pub fn enclosed<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let items = if self.at(close) {
            Vec::new()
        } else {
            self.nested(|cursor| cursor.separated(item))?
        };
        self.expect(close)?;
        Ok(items)
    }

    /// Passes over everything up to and including the next `punct`.
    pub fn skip_past(&mut self, punct: &str) -> Parsed<()> {
        while !self.at(punct) && self.peek() != Kind::End {
            self.advance();
        }
        self.expect(punct)
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return Err(self.error(format!("nested more than {MAX_NESTING} levels deep")));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }
}
