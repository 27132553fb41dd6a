//! TOML values that know where they stand and what to call themselves, so that every error is located.

use std::cell::RefCell;
use std::collections::BinaryHeap;
use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::paths::SLASHES;
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Location};
use crate::element::Number;
use crate::text::suggest;

pub(super) type Checked<T> = Result<T, Diagnostic>;

pub(super) const ERRORS_SHOWN: usize = 20;
/// How much of a value a message quotes.
const QUOTED_CHARS: usize = 60;

pub(super) struct Document<'a> {
    name: &'a str,
    text: &'a str,
    line_starts: Vec<usize>,
    root: Spanned<DeValue<'a>>,
    /// Where the first errors with a costly remedy stand.
    helped: RefCell<BinaryHeap<usize>>,
}

impl<'a> Document<'a> {
    pub(super) fn parse(name: &'a str, text: &'a str) -> Checked<Self> {
        let line_starts = [0]
            .into_iter()
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        let mut document = Self {
            name,
            text,
            line_starts,
            root: Spanned::new(0..0, DeValue::Boolean(false)),
            helped: RefCell::default(),
        };
        let table = DeTable::parse(text).map_err(|error| document.syntax_error(&error))?;
        document.root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        Ok(document)
    }

    pub(super) fn root(&'a self) -> Node<'a> {
        Node {
            document: self,
            value: &self.root,
            key: 0..0,
            label: "the pipeline file".into(),
        }
    }

    fn syntax_error(&self, error: &toml::de::Error) -> Diagnostic {
        let span = error.span().unwrap_or(0..0);
        let spelling = self.quote(span.clone());
        let diagnostic = if error.message().starts_with("duplicate key") {
            Code::DuplicateKey
                .error(format!("`{spelling}` is defined twice"))
                .help("remove or rename one of the two")
        } else {
            let place = if spelling.trim().is_empty() {
                String::new()
            } else {
                format!(" at `{spelling}`")
            };
            Code::TomlSyntax.error(format!(
                "`{}` is not valid TOML{place}: {}",
                self.name,
                error.message()
            ))
        };
        // As in `"C:\Users"`, where TOML wants eight digits after `\U`.
        let before = self.text.get(..span.start).unwrap_or_default();
        let string_so_far = before.rsplit(['"', '\n']).next().unwrap_or_default();
        let is_after_backslash = string_so_far.contains('\\');
        let invisible = |c: &char| !c.is_ascii() && c.is_whitespace();
        let diagnostic = match self
            .text
            .get(span.start..)
            .unwrap_or_default()
            .chars()
            .next()
            .filter(invisible)
        {
            Some(space) => diagnostic.help(format!(
                "replace the character U+{:04X} with a plain space",
                space as u32
            )),
            None if is_after_backslash => diagnostic.help(SLASHES),
            None => diagnostic,
        };
        diagnostic.at(self.location(span.start))
    }

    fn location(&self, offset: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Location::new(
            self.name,
            line as u32,
            (offset - self.line_starts[line - 1] + 1) as u32,
        )
    }

    fn quote(&self, span: Range<usize>) -> String {
        let whole = self.text.get(span).unwrap_or_default();
        let shown: String = whole
            .chars()
            .take_while(|c| !c.is_control())
            .take(QUOTED_CHARS)
            .collect();
        if shown.len() < whole.trim_end().len() {
            shown + "..."
        } else {
            shown
        }
    }
}

#[derive(Clone)]
pub(super) struct Node<'a> {
    document: &'a Document<'a>,
    value: &'a Spanned<DeValue<'a>>,
    key: Range<usize>,
    /// What messages call it, such as "`len` of buffer `x`".
    pub(super) label: Rc<str>,
}

impl<'a> Node<'a> {
    pub(super) fn value(&self) -> &'a DeValue<'a> {
        self.value.get_ref()
    }

    pub(super) fn called(&self, label: impl Into<Rc<str>>) -> Self {
        Self {
            label: label.into(),
            ..self.clone()
        }
    }

    pub(super) fn location(&self) -> Location {
        self.document.location(self.value.span().start)
    }

    pub(super) fn key_location(&self) -> Location {
        self.document.location(self.key.start)
    }

    /// The value as the user wrote it, in backticks.
    pub(super) fn spelling(&self) -> String {
        let written = self.document.quote(self.value.span());
        match self.value() {
            DeValue::Table(_) if !written.starts_with('{') => "a table".to_owned(),
            DeValue::Array(items)
                if items
                    .first()
                    .is_some_and(|first| first.span().start == self.value.span().start) =>
            {
                "a list of tables".to_owned()
            }
            _ => format!("`{written}`"),
        }
    }

    pub(super) fn error(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        code.error(message).at(self.location())
    }

    /// Searches for the remedy only if the error may be among those shown.
    pub(super) fn with_costly_help(
        &self,
        error: Diagnostic,
        help: impl FnOnce() -> String,
    ) -> Diagnostic {
        let place = self.value.span().start;
        let mut helped = self.document.helped.borrow_mut();
        helped.push(place);
        if helped.len() > ERRORS_SHOWN && helped.pop() == Some(place) {
            return error;
        }
        error.help(help())
    }

    pub(super) fn must_be(&self, wanted: impl Display) -> Diagnostic {
        self.error(
            Code::BadValue,
            format!("{} must be {wanted}, not {}", self.label, self.spelling()),
        )
    }

    /// Not empty, and fit for a path or a flag.
    pub(super) fn string(&self) -> Checked<&'a str> {
        match self.value().as_str() {
            None => Err(self.must_be("a string in quotes")),
            Some("") => Err(self.error(Code::BadValue, format!("{} is empty", self.label))),
            Some(text) if text.contains(char::REPLACEMENT_CHARACTER) => Err(self
                .must_be("valid UTF-8")
                .help("save the pipeline file as UTF-8")),
            Some(text) if text.contains('\0') => Err(self.must_be("free of NUL characters")),
            Some(text) => Ok(text),
        }
    }

    /// The value that goes with the name written.
    pub(super) fn choice<T: Copy>(&self, noun: &str, choices: &[(&str, T)]) -> Checked<T> {
        let written = self.string()?;
        choices
            .iter()
            .find(|(name, _)| *name == written)
            .map(|(_, value)| *value)
            .ok_or_else(|| {
                let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
                self.error(
                    Code::BadValue,
                    format!("unknown {noun} `{written}` for {}", self.label),
                )
                .help(suggest(written, &format!("{noun}s"), &names))
            })
    }

    pub(super) fn number(&self) -> Checked<Number> {
        let number = match self.value() {
            DeValue::Integer(int) => i128::from_str_radix(int.as_str(), int.radix())
                .ok()
                .map(Number::Int),
            DeValue::Float(float) => {
                let overflowed =
                    |value: &f64| value.is_infinite() && !float.as_str().contains("inf");
                float
                    .as_str()
                    .parse()
                    .ok()
                    .filter(|value| !overflowed(value))
                    .map(Number::Float)
            }
            _ => return Err(self.must_be("a number")),
        };
        number.ok_or_else(|| {
            self.error(
                Code::BadValue,
                format!("{} is too large: {}", self.label, self.spelling()),
            )
        })
    }

    pub(super) fn whole<T>(&self, range: RangeInclusive<T>) -> Checked<T>
    where
        T: TryFrom<i128> + PartialOrd + Display,
    {
        let value = self
            .number()
            .ok()
            .and_then(Number::as_whole)
            .and_then(|whole| T::try_from(whole).ok());
        value.filter(|value| range.contains(value)).ok_or_else(|| {
            self.must_be(format_args!(
                "a whole number from {} to {}",
                range.start(),
                range.end()
            ))
        })
    }

    /// The items keep the list's label.
    pub(super) fn list(&self) -> Checked<impl ExactSizeIterator<Item = Node<'a>> + use<'a>> {
        let items = self
            .value()
            .as_array()
            .ok_or_else(|| self.must_be("a list"))?;
        let list = self.clone();
        Ok(items.iter().map(move |value| Node {
            value,
            ..list.clone()
        }))
    }

    pub(super) fn one_or_list(&self) -> Vec<Node<'a>> {
        self.list()
            .map_or_else(|_| vec![self.clone()], Iterator::collect)
    }

    /// The entries of a table whose keys the user chooses, in the order written.
    pub(super) fn entries(&self) -> Checked<Vec<(&'a str, Node<'a>)>> {
        let table = self
            .value()
            .as_table()
            .ok_or_else(|| self.must_be("a table"))?;
        let entry = |(key, value): (&'a Spanned<toml::de::DeString<'a>>, _)| {
            let name: &str = key.get_ref();
            let label = format!("`{name}` of {}", self.label).into();
            (
                name,
                Node {
                    document: self.document,
                    value,
                    key: key.span(),
                    label,
                },
            )
        };
        Ok(table.iter().map(entry).collect())
    }

    /// A table that has no key but the `known` ones.
    pub(super) fn table(&self, known: &[&str]) -> Checked<Table<'a>> {
        let entries = self.entries()?;
        match entries.iter().find(|(name, _)| !known.contains(name)) {
            Some((name, node)) => Err(Code::UnknownKey
                .error(format!("unknown key `{name}` in {}", self.label))
                .at(node.key_location())
                .help(suggest(name, "keys here", known))),
            None => Ok(Table {
                node: self.clone(),
                entries,
            }),
        }
    }
}

pub(super) struct Table<'a> {
    pub(super) node: Node<'a>,
    entries: Vec<(&'a str, Node<'a>)>,
}

impl<'a> Table<'a> {
    pub(super) fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entries
            .iter()
            .find(|(name, _)| *name == key)
            .map(|(_, node)| node)
    }

    pub(super) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Checked<T>,
    ) -> Checked<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// False where the key is left out.
    pub(super) fn flag(&self, key: &str) -> Checked<bool> {
        let Some(node) = self.get(key) else {
            return Ok(false);
        };
        let flag = node.value().as_bool();
        flag.ok_or_else(|| node.must_be("`true` or `false`"))
    }

    /// Each item of a list that may be left out, or be written as its one item.
    pub(super) fn each<T>(
        &self,
        key: &str,
        read: impl FnMut(&Node<'a>) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        self.get(key)
            .map(Node::one_or_list)
            .unwrap_or_default()
            .iter()
            .map(read)
            .collect()
    }

    pub(super) fn required(&self, key: &str, example: &str) -> Checked<&Node<'a>> {
        self.get(key).ok_or_else(|| {
            self.lacks(&format!("`{key}`"))
                .help(format!("add it, as in `{key} = {example}`"))
        })
    }

    pub(super) fn lacks(&self, what: &str) -> Diagnostic {
        self.node.error(
            Code::MissingKey,
            format!("{} has no {what}", self.node.label),
        )
    }

    /// Whichever is there, of keys that exclude each other.
    pub(super) fn one_of(&self, keys: &[&str]) -> Checked<Option<(&'a str, &Node<'a>)>> {
        let mut present = self.entries.iter().filter(|(name, _)| keys.contains(name));
        match (present.next(), present.next()) {
            (Some((first, _)), Some((second, node))) => {
                let message = format!("{} has both `{first}` and `{second}`", self.node.label);
                Err(Code::ConflictingKeys
                    .error(message)
                    .at(node.key_location())
                    .help("keep one of them"))
            }
            (first, _) => Ok(first.map(|(name, node)| (*name, node))),
        }
    }
}
