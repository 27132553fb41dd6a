//! A rule that names the files that a build read, in the syntax that Make and Ninja share.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::guard::{Guard, Role};

const ESCAPED: &[u8] = b" #:";
/// Make reads a line as an assignment if one of these is its first prerequisite.
const KEYWORDS: [&str; 6] = [
    "define", "export", "override", "private", "undefine", "unexport",
];

pub struct Rule<'a> {
    target: &'a Path,
    inputs: BTreeSet<&'a Path>,
    /// They get an empty rule each, so that Make goes on when one is gone.
    forgiven: Vec<&'a Path>,
}

impl<'a> Rule<'a> {
    pub fn new(target: &'a Path, inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self {
            target,
            inputs: inputs.into_iter().collect(),
            forgiven: Vec::new(),
        }
    }

    pub fn forgive_all_but(&mut self, sources: &[PathBuf]) {
        let is_header = |input: &&Path| sources.iter().all(|source| source != input);
        self.forgiven = self.inputs.iter().copied().filter(is_header).collect();
    }

    pub fn text(&self) -> Result<Vec<u8>, Diagnostic> {
        let mut inputs: Vec<_> = self.inputs.iter().copied().collect();
        inputs.sort_by_key(|input| starts_an_assignment(input));
        // The build depends on kpipe too, and that is as good a first name as any.
        let program = std::env::current_exe().unwrap_or_default();
        if inputs
            .first()
            .is_some_and(|first| starts_an_assignment(first))
        {
            inputs.insert(0, &program);
        }

        let mut rule = escape_target(self.target)?;
        rule.push(b':');
        for input in inputs {
            rule.extend(b" \\\n  ");
            rule.extend(escape(input)?);
        }
        rule.push(b'\n');
        for header in &self.forgiven {
            rule.extend(escape_target(header)?);
            rule.extend(b":\n");
        }
        Ok(rule)
    }

    pub fn write(&self, depfile: &Path, guard: &mut Guard) -> Result<(), Diagnostic> {
        let text = self.text()?;
        guard.write(Role::Report, depfile, |file| file.write_all(&text))
    }
}

fn starts_an_assignment(path: &Path) -> bool {
    let is_keyword = KEYWORDS.iter().any(|keyword| path == Path::new(keyword));
    is_keyword || path.as_os_str().as_bytes().contains(&b'=')
}

fn escape_target(target: &Path) -> Result<Vec<u8>, Diagnostic> {
    let name = target.as_os_str().as_bytes();
    match name.iter().find(|byte| b"=%".contains(byte)) {
        Some(&byte) => Err(unspellable(target, byte)),
        None => escape(target),
    }
}

fn escape(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    // Make would take it for a home folder.
    if path.as_os_str().as_bytes().starts_with(b"~") {
        let whole = path::absolute(path).map_err(|_| unspellable(path, b'~'))?;
        return escape(&whole);
    }
    let name = path.as_os_str().as_bytes();
    let mut escaped = Vec::new();
    for (at, &byte) in name.iter().enumerate() {
        let next = name.get(at + 1);
        let has_no_spelling = match byte {
            b';' | b'|' => true,
            b'\\' => next.is_none_or(|next| ESCAPED.contains(next) || b"\\=$%*?[".contains(next)),
            // `library(member)`
            b')' => next.is_none() && name.contains(&b'('),
            _ => byte.is_ascii_control(),
        };
        if has_no_spelling {
            return Err(unspellable(path, byte));
        }
        if ESCAPED.contains(&byte) {
            escaped.push(b'\\');
        } else if byte == b'$' {
            escaped.push(b'$');
        }
        escaped.push(byte);
    }
    Ok(escaped)
}

fn unspellable(path: &Path, byte: u8) -> Diagnostic {
    let message = format!(
        "the depfile can't name `{}`: Make and Ninja share no way to write its `{}`",
        path.display(),
        char::from(byte)
    );
    Code::WriteFailed
        .error(message)
        .help("rename the file or folder, or ask for no depfile")
}
