//! Draws a diagnostic with the source line that it points to.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Snippet};
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::text;

#[derive(Default)]
pub(super) struct Renderer {
    /// What locations are relative to.
    folder: PathBuf,
    /// The lines of each file shown so far; none where it can't be read.
    files: HashMap<PathBuf, Vec<String>>,
}

impl Renderer {
    pub(super) fn in_folder(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            files: HashMap::new(),
        }
    }

    /// With ANSI colours.
    pub(super) fn render(&mut self, diagnostic: &Diagnostic) -> String {
        let level = if diagnostic.is_error() {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let (title, details) = diagnostic
            .message
            .split_once('\n')
            .unwrap_or((&diagnostic.message, ""));
        let mut group = Group::with_title(level.primary_title(title).id(&diagnostic.code));
        group = self.locate(group, &diagnostic.location);
        for detail in details.lines() {
            group = group.element(Level::NOTE.no_name().message(printable(detail)));
        }
        let notes = diagnostic.notes.iter().map(|note| (Level::NOTE, note));
        for (level, text) in notes.chain(diagnostic.help.iter().map(|help| (Level::HELP, help))) {
            group = group
                .element(level.message(text.lines().map(printable).collect::<Vec<_>>().join("\n")));
        }
        annotate_snippets::Renderer::styled().render(&[group])
    }

    fn locate<'a>(&'a mut self, group: Group<'a>, location: &Location) -> Group<'a> {
        let Some(file) = &location.file else {
            return group;
        };
        let path = self.folder.join(file);
        let shown = printable(&path.to_string_lossy());
        let Some(number) = location.line.map(|line| line as usize) else {
            return group.element(Origin::path(shown));
        };
        let column = location.column.map(|column| column as usize);

        let lines = self
            .files
            .entry(path)
            .or_insert_with_key(|path| read_lines(path));
        match lines.get(number.wrapping_sub(1)) {
            Some(line) => {
                let mark = AnnotationKind::Primary.span(marked(line, column));
                group.element(
                    Snippet::source(line)
                        .path(shown)
                        .line_start(number)
                        .annotation(mark),
                )
            }
            None => group.element(
                Origin::path(shown)
                    .line(number)
                    .char_column(column.unwrap_or(1)),
            ),
        }
    }
}

fn read_lines(path: &Path) -> Vec<String> {
    // Line tables may name anything, even a device.
    let bytes = path
        .is_file()
        .then(|| fs::read(path).ok())
        .flatten()
        .unwrap_or_default();
    text::decode(&bytes).lines().map(str::to_owned).collect()
}

/// The word or string that starts at a column, or the whole line where there is no column.
fn marked(line: &str, column: Option<usize>) -> Range<usize> {
    let Some(column) = column else {
        return line.len() - line.trim_start().len()..line.len();
    };
    let start = (0..column.min(line.len() + 1))
        .rfind(|&at| line.is_char_boundary(at))
        .unwrap_or(0);
    let rest = &line[start..];
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let length = match rest.chars().next() {
        None => 0,
        Some('"') => rest[1..].find('"').map_or(1, |end| end + 2),
        Some(first) if in_word(first) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
        Some(first) => first.len_utf8(),
    };
    start..start + length
}

/// Users' names stay text: a control character in one does not reach the terminal.
pub(super) fn printable(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() && c != '\t' {
                c.escape_debug().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}
