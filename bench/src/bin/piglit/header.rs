//! Reads a piglit program test: a `.program_test` file, or the `/*! ... !*/` comment of a `.cl` file.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::argument::{self, Argument, is_null};

#[derive(Debug, Default)]
pub struct Program {
    pub source: Vec<u8>,
    pub build_options: Vec<String>,
    pub must_not_build: bool,
    /// OpenCL C versions, as in 12 for 1.2.
    pub oldest_version: Option<u32>,
    pub newest_version: Option<u32>,
    pub names_a_device: bool,
    pub tests: Vec<Test>,
}

/// One launch. The `[config]` section gives each its defaults.
#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub kernel: String,
    pub must_be_wrong: bool,
    /// Sizes past these are ignored.
    pub dimensions: usize,
    pub global: [u32; 3],
    pub local: Option<[u32; 3]>,
    pub offset: Option<[u32; 3]>,
    /// By parameter. One that is in both is read and written.
    pub inputs: BTreeMap<usize, Argument>,
    pub outputs: BTreeMap<usize, Argument>,
}

impl Default for Test {
    fn default() -> Self {
        Self {
            name: String::new(),
            kernel: String::new(),
            must_be_wrong: false,
            dimensions: 1,
            global: [1; 3],
            local: None,
            offset: None,
            inputs: BTreeMap::new(),
            outputs: BTreeMap::new(),
        }
    }
}

pub fn read(path: &Path) -> Result<Program> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = String::from_utf8_lossy(&bytes);
    let folder = path.parent().unwrap_or(path);
    if path
        .extension()
        .is_some_and(|extension| extension == "program_test")
    {
        return parse(&text, folder);
    }
    let comment = text
        .split_once("/*!")
        .and_then(|(_, rest)| rest.split_once("!*/"));
    let program = parse(comment.map_or("", |(header, _)| header), folder)?;
    Ok(Program {
        source: bytes,
        ..program
    })
}

fn parse(text: &str, folder: &Path) -> Result<Program> {
    let mut program = Program::default();
    let mut defaults = Test::default();
    let mut lines = text.lines().peekable();
    while let Some(first) = lines.next() {
        let mut line = without_comment(first).to_owned();
        while line.ends_with('\\') {
            line.pop();
            line.push(' ');
            line.push_str(without_comment(lines.next().unwrap_or_default()));
        }
        match line.trim_end() {
            "" | "[config]" => {}
            "[test]" => {
                let name = format!("test {}", program.tests.len() + 1);
                program.tests.push(Test {
                    name,
                    ..defaults.clone()
                });
            }
            "[program source]" => {
                while let Some(code) =
                    lines.next_if(|line| !matches!(without_comment(line), "[config]" | "[test]"))
                {
                    program.source.extend(code.bytes().chain([b'\n']));
                }
            }
            line => {
                let (key, value) = line
                    .split_once(':')
                    .with_context(|| format!("cannot read `{line}`"))?;
                let (key, value) = (key.trim(), value.trim());
                match program.tests.last_mut() {
                    Some(test) => test.set(key, value),
                    None => program.set(key, value, &mut defaults, folder),
                }
                .with_context(|| format!("in `{line}`"))?;
            }
        }
    }
    Ok(program)
}

fn without_comment(line: &str) -> &str {
    line.split_once('#').map_or(line, |(text, _)| text).trim()
}

impl Program {
    fn set(&mut self, key: &str, value: &str, defaults: &mut Test, folder: &Path) -> Result<()> {
        match key {
            "build_options" => {
                self.build_options = value.split_whitespace().map(str::to_owned).collect()
            }
            "expect_build_fail" => self.must_not_build = flag(value)?,
            "clc_version_min" => self.oldest_version = Some(value.parse()?),
            "clc_version_max" => self.newest_version = Some(value.parse()?),
            "device_regex" | "platform_regex" => self.names_a_device = true,
            "program_source_file" => self.source = fs::read(folder.join(value))?,
            // A program that needs what kpipe lacks is a miss, not a skip.
            "require_device_extensions" | "require_platform_extensions" | "need_image_support" => {}
            _ => defaults.set(key, value)?,
        }
        Ok(())
    }
}

impl Test {
    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        match key {
            "name" => self.name = value.to_owned(),
            "kernel_name" => self.kernel = value.to_owned(),
            "expect_test_fail" => self.must_be_wrong = flag(value)?,
            "dimensions" => {
                self.dimensions = value.parse()?;
                ensure!(
                    (1..=3).contains(&self.dimensions),
                    "there are one to three dimensions"
                );
            }
            "global_size" => {
                self.global = sizes(value)?.context("the global size can't be null")?
            }
            "local_size" => self.local = sizes(value)?,
            "global_offset" => self.offset = sizes(value)?,
            "arg_in" => self.inputs.extend([argument::parse(value)?]),
            "arg_out" => self.outputs.extend([argument::parse(value)?]),
            _ => bail!("unknown key"),
        }
        Ok(())
    }
}

fn flag(value: &str) -> Result<bool> {
    match value {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => bail!("`{value}` is neither true nor false"),
    }
}

fn sizes(value: &str) -> Result<Option<[u32; 3]>> {
    match value.split_whitespace().collect::<Vec<_>>().as_slice() {
        words if is_null(words) => Ok(None),
        [x, y, z] => Ok(Some([x.parse()?, y.parse()?, z.parse()?])),
        _ => bail!("there must be three sizes"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_take_their_defaults_from_the_config() {
        let text = "[config]\nkernel_name: first # a comment\nlocal_size: 2 0 0\n\
                    [program source]\n#define N 2\n\
                    [test]\narg_out: 1 buffer int[2] 5 \\ # goes on\n  6\n\
                    [test]\nkernel_name: second\nlocal_size: NULL\n";
        let program = parse(text, Path::new("")).unwrap();
        assert_eq!(program.source, b"#define N 2\n");
        let [first, second] = program.tests.as_slice() else {
            panic!("not two tests")
        };
        assert_eq!(
            (first.kernel.as_str(), first.local),
            ("first", Some([2, 0, 0]))
        );
        assert!(matches!(&first.outputs[&1], Argument::Buffer(data) if data.values == [5, 6]));
        assert_eq!((second.kernel.as_str(), second.local), ("second", None));
    }
}
