//! A kernel file whose header says how to launch it and what to expect. `testdata/README.md` has the format.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The length of `out`, in 32-bit integers.
const OUT_LEN: usize = 1024;

pub struct Case {
    pub path: PathBuf,
    header: Vec<(String, String)>,
}

impl Case {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
        let entry = |line: &str| {
            let line = line.trim_start();
            let (key, value) = line
                .strip_prefix("// ")
                .or_else(|| line.strip_prefix("; "))?
                .split_once(": ")?;
            Some((key.to_owned(), value.trim().to_owned()))
        };
        Ok(Self {
            path: path.canonicalize()?,
            header: String::from_utf8_lossy(&bytes)
                .lines()
                .filter_map(entry)
                .collect(),
        })
    }

    /// The cases that lie directly in `folder`, by name.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let mut paths = std::fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        paths.sort();
        paths
            .iter()
            .filter(|path| path.is_file())
            .map(|path| Self::read(path))
            .collect()
    }

    pub fn name(&self) -> String {
        self.path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// The values of every header line with that key.
    pub fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.header
            .iter()
            .filter(move |(found, _)| found == key)
            .map(|(_, value)| value.as_str())
    }

    /// The start of `out` after the launch; empty for a case that is to be refused.
    pub fn expected_out(&self) -> Result<Vec<i32>> {
        let lists = self
            .values("expect")
            .filter_map(|value| value.strip_prefix("out = ["));
        let words = lists
            .flat_map(|list| list.split(']').next().unwrap_or_default().split(','))
            .map(str::trim);
        let number = |word: &str| match word.strip_prefix("0x") {
            Some(hex) => i64::from_str_radix(hex, 16),
            None => word.parse(),
        };
        words
            .filter(|word| !word.is_empty())
            .map(|word| Ok(number(word)? as i32))
            .collect()
    }

    /// A pipeline file that launches it and saves `out.bin`.
    pub fn pipeline(&self, extra_flags: &[&str]) -> Result<String> {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let flags = self
            .values("flags")
            .flat_map(str::split_whitespace)
            .chain(extra_flags.iter().copied());
        let mut text = format!(
            "[target]\narch = {}\n",
            quoted(self.values("arch").next().unwrap_or("sm_90"))
        );
        writeln!(
            text,
            "[[source]]\npath = {}",
            quoted(&glob::Pattern::escape(&self.path.to_string_lossy()))
        )?;
        writeln!(
            text,
            "flags = [{}]",
            flags.map(quoted).collect::<Vec<_>>().join(", ")
        )?;
        if let Some(language) = self.values("language").next() {
            writeln!(text, "language = {}", quoted(language))?;
        }
        writeln!(text, "[buffer.out]\ntype = \"i32\"\nlen = {OUT_LEN}")?;
        let shape = self
            .values("launch")
            .next()
            .context("the header has no `launch:`")?;
        let args: Vec<_> = ["\"out\""].into_iter().chain(self.values("args")).collect();
        let last = self.values("kernel").next().unwrap_or("k");
        for kernel in self
            .values("before")
            .flat_map(|names| names.split(", "))
            .chain([last])
        {
            writeln!(
                text,
                "[[launch]]\nkernel = {}\nargs = [{}]",
                quoted(kernel),
                args.join(", ")
            )?;
            for (key, sizes) in shape
                .split_whitespace()
                .filter_map(|setting| setting.split_once('='))
            {
                let value = if key == "shared" {
                    sizes.to_owned()
                } else {
                    format!("[{}]", sizes.replace('x', ","))
                };
                writeln!(text, "{key} = {value}")?;
            }
        }
        Ok(text + "save.out = \"out.bin\"\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expected_values_may_stand_beside_their_instructions() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            "// expect: out = [1]\n{\n    // expect: out = [0x2, -3]\n}\n",
        )
        .unwrap();
        assert_eq!(
            Case::read(file.path()).unwrap().expected_out().unwrap(),
            [1, 2, -3]
        );
    }
}
