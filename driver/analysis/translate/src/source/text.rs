//! The user's files. They are read only for layout and comments.

use kpipe_formats::diagnostic::Location;
use serde::Deserialize;

use super::{FileId, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
pub struct Span {
    pub file: FileId,
    pub start: usize,
    pub end: usize,
    /// Whether these are only the bytes of a macro that made more.
    pub is_in_macro: bool,
}

impl Span {
    pub fn is_inside(self, outer: Self) -> bool {
        self.file == outer.file && outer.start < self.start && self.end < outer.end
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct File {
    pub name: String,
    text: String,
    /// Where each starts and ends, in order. Neighbours count as one.
    pub comments: Vec<(usize, usize)>,
}

impl File {
    pub fn is_called(&self, name: &str) -> bool {
        self.name.trim_start_matches("./") == name.trim_start_matches("./")
    }

    pub fn between(&self, start: usize, end: usize) -> &str {
        let text = self.text.get(start..end).unwrap_or_default();
        text.trim_start_matches('\u{feff}')
    }

    /// What precedes `offset` on its line.
    pub fn line_before(&self, offset: usize) -> &str {
        let before = self.between(0, offset);
        before.rsplit_once('\n').map_or(before, |(_, line)| line)
    }

    pub fn indentation(&self, offset: usize) -> &str {
        let line = self.line_before(offset);
        &line[..line.len() - line.trim_start().len()]
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        self.line_before(offset).trim().is_empty()
    }

    pub fn follows_blank_line(&self, offset: usize) -> bool {
        let before = self.between(0, offset);
        before[before.trim_end().len()..].matches('\n').count() > 1
    }

    /// The comments that stand directly above `offset`, each on lines of its own.
    pub fn comments_above(&self, mut offset: usize) -> &[(usize, usize)] {
        let last = self.comments.partition_point(|&(_, end)| end <= offset);
        let mut first = last;
        while let Some(&(start, end)) = self.comments[..first].last() {
            let is_next = self.between(end, offset).chars().all(char::is_whitespace);
            if !is_next || !self.starts_line(start) {
                break;
            }
            (first, offset) = (first - 1, start);
        }
        &self.comments[first..last]
    }

    /// The comment that follows `offset` on its line, with no code between.
    pub fn comment_after(&self, offset: usize) -> Option<(usize, usize)> {
        let next = self.comments.partition_point(|&(start, _)| start < offset);
        let comment = *self.comments.get(next)?;
        let mut gap = self.between(offset, comment.0).chars();
        gap.all(|letter| " \t;,".contains(letter))
            .then_some(comment)
    }
}

impl Program {
    pub fn location(&self, at: Span) -> Location {
        let file = &self[at.file];
        let line = file.between(0, at.start).matches('\n').count() + 1;
        let column = file.line_before(at.start).len() + 1;
        let name = file.name.trim_start_matches("./");
        Location::new(name, line as u32, column as u32)
    }
}
