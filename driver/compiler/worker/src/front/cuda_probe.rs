//! A function at the end of a CUDA source, by which clang says what a launch's spelling means.
//!
//! ```text
//! reduce<unsigned, 256>   =>   void __kpipe_probe0() { auto *__kpipe_kernel = reduce<unsigned, 256>; }
//! ```

use kpipe_llvm::clang::PROBE;

pub struct Probe<'j> {
    number: usize,
    pub spelling: &'j str,
    /// What precedes the first bracket, with any namespaces that had to be added.
    pub name: String,
    /// `None` if the spelling is malformed.
    pub lists: Option<Lists<'j>>,
}

/// Each has its brackets, or is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lists<'j> {
    pub arguments: &'j str,
    pub parameters: &'j str,
}

impl Lists<'_> {
    /// For a template whose arguments all have defaults.
    pub const DEFAULTS: Self = Self {
        arguments: "<>",
        parameters: "",
    };
}

impl<'j> Probe<'j> {
    pub fn new(number: usize, spelling: &'j str) -> Self {
        let (name, lists) = spelling.split_at(spelling.find(['<', '(']).unwrap_or(spelling.len()));
        let is_name = name
            .chars()
            .all(|letter| letter.is_alphanumeric() || "_: ".contains(letter));
        Self {
            number,
            spelling,
            name: squeeze(name),
            lists: split_lists(lists).filter(|_| is_name),
        }
    }

    /// The function's name, which is also that of the file that its errors are in.
    pub fn function(&self) -> String {
        format!("{PROBE}{}", self.number)
    }

    /// Empty for a bare name, which needs no help from clang.
    pub fn code(&self) -> String {
        let Some(lists) = self.lists.filter(|lists| *lists != Lists::default()) else {
            return String::new();
        };
        let variable = match lists.parameters {
            "" => "auto *__kpipe_kernel".to_owned(),
            parameters => format!("void (*__kpipe_kernel){parameters}"),
        };
        let function = self.function();
        let kernel = format!("{}{}", self.name, lists.arguments);
        // A file may include itself.
        format!(
            "#if __INCLUDE_LEVEL__ == 0\n#line 1 \"{function}\"\nvoid {function}() {{ {variable} = {kernel}; }}\n#endif\n"
        )
    }

    /// Makes it name the template that clang calls `qualified`.
    pub fn aim_at(&mut self, qualified: &str) {
        qualified.clone_into(&mut self.name);
        if self.lists == Some(Lists::default()) {
            self.lists = Some(Lists::DEFAULTS);
        }
    }
}

pub fn squeeze(spelling: &str) -> String {
    spelling.split_whitespace().collect()
}

/// Splits `<...>(...)`. It goes into source code, so it must be just that, with nothing that ends a
/// statement or starts a comment, a string or a directive.
fn split_lists(text: &str) -> Option<Lists<'_>> {
    let text = text.trim_end();
    let is_harmless =
        |letter: char| letter.is_alphanumeric() || "_ :,<>()[]*/&|^~!+-.'".contains(letter);
    if !text.chars().all(is_harmless) || text.contains("//") || text.contains("/*") {
        return None;
    }
    let (arguments, rest) = take_list(text, '<')?;
    let (parameters, rest) = take_list(rest.trim_start(), '(')?;
    rest.is_empty().then_some(Lists {
        arguments,
        parameters,
    })
}

/// The list that `text` opens with `bracket`, which may be none, and the rest. `None` if it isn't closed.
fn take_list(text: &str, bracket: char) -> Option<(&str, &str)> {
    if !text.starts_with(bracket) {
        return Some(("", text));
    }
    // A shift opens nothing, and inside parentheses `<` and `>` may be comparisons.
    let mut open = Vec::new();
    for (at, byte) in text.replace("<<", "--").bytes().enumerate() {
        match (byte, open.last()) {
            (b'(', _) | (b'<', None | Some(b'<')) => open.push(byte),
            (b')', Some(b'(')) | (b'>', Some(b'<')) => {
                open.pop();
                if open.is_empty() {
                    return Some(text.split_at(at + 1));
                }
            }
            (b')', _) | (_, None) => return None,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::split_lists;

    #[test]
    fn only_two_bracketed_lists_reach_the_compiler() {
        let split = |text| split_lists(text).map(|lists| (lists.arguments, lists.parameters));
        assert_eq!(
            split("<a<b>, (1 > 2), 1 << 4> (int *)"),
            Some(("<a<b>, (1 > 2), 1 << 4>", "(int *)"))
        );
        assert_eq!(split("(a<b>)"), Some(("", "(a<b>)")));
        for bad in [
            "<1>; int x",
            "<1>, y<2>",
            "<1><2>",
            "<1",
            "<1)>",
            "<1 /* > */>",
            "(a)(b)",
            "<1>\n#error",
        ] {
            assert_eq!(split(bad), None, "{bad}");
        }
    }
}
