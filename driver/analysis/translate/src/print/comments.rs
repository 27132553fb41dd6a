//! Comments go where the code that they stand beside goes.

use super::Printer;
use crate::source::{FileId, Span};

fn span(file: FileId, (start, end): (usize, usize)) -> Span {
    Span {
        file,
        start,
        end,
        is_in_macro: false,
    }
}

impl Printer<'_> {
    /// With its later lines moved to `indent`.
    fn comment(&self, at: Span, indent: &str) -> String {
        let file = &self.program[at.file];
        let margin = file.indentation(at.start);
        let mut lines = file.between(at.start, at.end).lines().map(str::trim_end);
        let mut text = lines.next().unwrap_or_default().to_owned();
        for line in lines {
            text += format!("\n{indent}{}", line.strip_prefix(margin).unwrap_or(line))
                .trim_end_matches([' ', '\t']);
        }
        // A backslash would take the next line into the comment.
        text.trim_end_matches(['\\', ' ']).to_owned()
    }

    /// Whether a comment outside functions is still to be written.
    fn take(&mut self, at: Span) -> bool {
        self.comment_owners
            .insert((at.file, at.start), None)
            .is_none()
    }

    /// Those at the top of the main file.
    pub(super) fn opening_comment(&mut self, main: &str) -> String {
        let Some(index) = self
            .program
            .files
            .iter()
            .position(|file| file.is_called(main))
        else {
            return String::new();
        };
        let (file, mut end, mut parts) = (&self.program.files[index], 0, Vec::new());
        for &comment in &file.comments {
            if !file.between(end, comment.0).trim().is_empty() {
                break;
            }
            self.take(span(FileId(index), comment));
            parts.push(self.comment(span(FileId(index), comment), ""));
            end = comment.1;
        }
        parts.join("\n\n")
    }

    /// Whole lines, or nothing.
    pub(super) fn comments_above(&mut self, at: Option<Span>, indent: &str) -> String {
        let Some(at) = at else {
            return String::new();
        };
        let file = &self.program[at.file];
        // A declaration's range leaves out what may precede it on its line, such as `extern "C"` or `#define`.
        let is_first = !file
            .line_before(at.start)
            .contains([';', '{', '}', '(', ',']);
        let line = at.start - file.line_before(at.start).trim_start().len();
        let mut text = String::new();
        for &comment in file.comments_above(if is_first { line } else { at.start }) {
            if self.take(span(at.file, comment)) {
                if !text.is_empty() && file.follows_blank_line(comment.0) {
                    text.push('\n');
                }
                text += &format!("{indent}{}\n", self.comment(span(at.file, comment), indent));
            }
        }
        text
    }

    /// With a space before it, or nothing.
    pub(super) fn comment_after(&mut self, at: Option<Span>) -> String {
        let found =
            at.and_then(|at| Some(span(at.file, self.program[at.file].comment_after(at.end)?)));
        match found.filter(|&comment| self.take(comment)) {
            Some(comment) => format!(" {}", self.comment(comment, "")),
            None => String::new(),
        }
    }

    /// Those inside a function. Each of its copies has them all, but for those of its lambdas.
    pub(super) fn expect_comments(&mut self, function: Option<Span>) {
        let Some(at) = function else {
            return;
        };
        for &comment in &self.program[at.file].comments {
            let is_inside = span(at.file, comment).is_inside(at);
            if is_inside
                && *self
                    .comment_owners
                    .entry((at.file, comment.0))
                    .or_insert(function)
                    == function
            {
                self.scope.comments.push_back(span(at.file, comment));
            }
        }
    }

    /// Writes the function's comments that start before `offset`.
    pub(super) fn comments_before(&mut self, file: FileId, offset: usize, indent: &str) {
        while let Some(comment) = self
            .scope
            .comments
            .front()
            .copied()
            .filter(|it| it.file == file && it.start < offset)
        {
            self.scope.comments.pop_front();
            if self.program[file].starts_line(comment.start) || self.scope.ends_in_comment {
                self.start_line(Some(comment), indent);
            } else {
                self.scope.text.push(' ');
            }
            let text = self.comment(comment, indent);
            self.scope.text += &text;
            self.scope.ends_in_comment = true;
        }
    }

    /// Writes those inside a simple statement, and after it on its line.
    pub(super) fn comments_beside(&mut self, at: Option<Span>, indent: &str) {
        if let Some(at) = at.filter(|at| !at.is_in_macro) {
            let after = self.program[at.file].comment_after(at.end);
            self.comments_before(at.file, after.map_or(at.end, |it| it.1), indent);
        }
    }
}
