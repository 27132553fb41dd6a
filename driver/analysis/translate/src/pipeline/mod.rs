//! Writes the pipeline file that launches the translated kernels in place of the CUDA ones.

mod arguments;
mod document;
mod variables;

use std::collections::HashSet;
use std::path::Path;

use kpipe_device::{BoundPlan, Call};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::pipeline::{FILE_NAME, Pipeline};
use kpipe_formats::plan::{Extensions, Launch, Wanted};
use kpipe_formats::source::{Language, Source};
use kpipe_formats::unit::Unit;
use toml::de::{DeTable, DeValue};

pub(crate) use self::arguments::buffers_in;
use self::document::{Copier, entries, entry, key, list, string};
use crate::interface::{Parameter, Shape};
use crate::{Kernel, MARK, Translation};

const COPIER_FILE: &str = "set_variable.cl";
const COPIER: &str = "kernel void set_variable(global uchar *variable, global const uchar *value) {
    variable[get_global_id(0)] = value[get_global_id(0)];
}
";

/// A source, and the name of the file that holds its translation.
#[non_exhaustive]
pub struct Translated {
    pub source: String,
    pub file: String,
    pub translation: Translation,
}

impl Translated {
    /// Names the file after the source, and unlike the `earlier` ones.
    pub fn new(source: &Source, translation: Translation, earlier: &[Self]) -> Self {
        let main = source.files.last().and_then(|file| file.file_stem());
        let stem = main.unwrap_or_default().to_string_lossy();
        let numbered = (2..).map(|number| format!("{stem}_{number}.cl"));
        let mut names = [format!("{stem}.cl")].into_iter().chain(numbered);
        let file =
            names.find(|name| name != COPIER_FILE && earlier.iter().all(|it| it.file != *name));
        let mut translated = Self {
            source: source.name.clone(),
            file: file.unwrap_or_default(),
            translation,
        };
        for kernel in &mut translated.translation.kernels {
            kernel.report.source.clone_from(&source.name);
            kernel.report.file = kernel
                .report
                .new_name
                .as_ref()
                .map(|_| translated.file.clone());
        }
        translated
    }

    pub fn has_kernels(&self) -> bool {
        self.translation
            .kernels
            .iter()
            .any(|kernel| kernel.report.new_name.is_some())
    }
}

/// A pipeline that has been built and bound.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Original<'a> {
    pub pipeline: &'a Pipeline,
    pub extensions: &'a Extensions,
    pub units: &'a [Unit],
    pub bound: &'a BoundPlan<'a>,
}

impl<'a> Original<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        extensions: &'a Extensions,
        units: &'a [Unit],
        bound: &'a BoundPlan<'a>,
    ) -> Self {
        Self {
            pipeline,
            extensions,
            units,
            bound,
        }
    }
}

#[non_exhaustive]
pub struct Rewritten {
    /// Names and texts: the pipeline file, and any source that it needs beside the translations.
    pub files: Vec<(&'static str, String)>,
    /// The launches that are in both pipelines.
    pub(crate) pairs: Vec<Pair>,
    pub(crate) variables: Vec<VariableBuffer>,
}

pub(crate) struct Pair {
    pub original: usize,
    pub new: usize,
    /// Which source's which kernel, unless it is no CUDA kernel.
    pub kernel: Option<(usize, usize)>,
}

pub(crate) struct VariableBuffer {
    pub source: String,
    pub name: String,
    pub buffer: String,
}

struct Rewriter<'a> {
    pipeline: &'a Pipeline,
    units: &'a [Unit],
    translated: &'a [Translated],
    top: &'a DeValue<'a>,
    copier: Copier,
    buffer_names: HashSet<String>,
    variables: Vec<VariableBuffer>,
    tables: Vec<String>,
    launches: Vec<String>,
    /// How many of those are launches, and not comments.
    count: usize,
    copies: bool,
    /// The buffers that a launch which is left out might have changed. Variables count once any is left out.
    doubtful: Option<HashSet<usize>>,
}

/// For a file in the folder `out`, which is absolute and has no links.
pub fn rewrite(
    original: Original<'_>,
    translated: &[Translated],
    out: &Path,
) -> Result<Rewritten, Failure> {
    let pipeline = original.pipeline;
    let top = DeTable::parse(&pipeline.text)
        .map_err(|error| Failure::usage(Code::TomlSyntax.error(error.to_string())))?;
    let top = DeValue::Table(top.into_inner());
    let root = pipeline
        .root
        .canonicalize()
        .unwrap_or_else(|_| pipeline.root.clone());
    let buffers = pipeline.plan.buffers.iter();
    let mut rewriter = Rewriter {
        pipeline,
        units: original.units,
        translated,
        top: &top,
        copier: Copier::new(&root, out),
        buffer_names: buffers
            .filter(|it| it.variable.is_none())
            .map(|it| it.name.clone())
            .collect(),
        variables: Vec::new(),
        tables: Vec::new(),
        launches: Vec::new(),
        count: 0,
        copies: false,
        doubtful: None,
    };
    rewriter.copy_buffers();
    let calls: Vec<_> = original.bound.calls().collect();
    let tables = entry(Some(&top), "launch").and_then(DeValue::as_array);
    let mut pairs = Vec::new();
    for (index, (launch, table)) in pipeline
        .plan
        .launches
        .iter()
        .zip(tables.into_iter().flatten())
        .enumerate()
    {
        let call = calls.iter().find(|call| std::ptr::eq(call.launch, launch));
        let has_views = original.extensions.views.keys().any(|view| view.0 == index);
        match call.and_then(|call| rewriter.launch(call, table.get_ref(), has_views)) {
            Some(kernel) => pairs.push(Pair {
                original: index,
                new: rewriter.count - 1,
                kernel,
            }),
            None => rewriter.leave_out(launch),
        }
    }

    let name = pipeline.file_name.replace(char::is_control, "?");
    let mut parts = vec![format!("# {MARK} {name}.")];
    for name in ["target", "passes"] {
        parts.extend(entry(Some(&top), name).map(|table| rewriter.copier.table(name, table)));
    }
    parts.extend(rewriter.sources());
    let text = [parts, rewriter.tables, rewriter.launches]
        .concat()
        .join("\n\n")
        + "\n";
    let mut files = vec![(FILE_NAME, text)];
    files.extend(
        rewriter
            .copies
            .then(|| (COPIER_FILE, format!("// {MARK} {name}.\n\n{COPIER}"))),
    );
    Ok(Rewritten {
        files,
        pairs,
        variables: rewriter.variables,
    })
}

impl<'a> Rewriter<'a> {
    fn translation_of(&self, source: &str) -> Option<&'a Translated> {
        self.translated.iter().find(|it| it.source == source)
    }

    /// What the new file calls a source that is no CUDA.
    fn kept_name(&self, source: &str) -> String {
        let is_taken = source == COPIER_FILE || self.translated.iter().any(|it| it.file == source);
        if is_taken {
            format!("original/{source}")
        } else {
            source.to_owned()
        }
    }

    fn sources(&self) -> Vec<String> {
        let mut tables = Vec::new();
        for source in &self.pipeline.sources {
            let (mut lines, flags): (_, Vec<_>) = match self.translation_of(&source.name) {
                Some(new) if new.has_kernels() => {
                    let quiet = source
                        .flags
                        .iter()
                        .map(String::as_str)
                        .filter(|flag| *flag == "-w");
                    let flags = new
                        .translation
                        .flags
                        .iter()
                        .copied()
                        .chain(quiet)
                        .map(string);
                    (
                        format!("path = {}", string(&glob_escaped(&new.file))),
                        flags.collect(),
                    )
                }
                _ if source.language == Language::Cuda => continue,
                _ => self.kept_source(source),
            };
            if !flags.is_empty() {
                lines += &format!("\nflags = {}", list(flags));
            }
            tables.push(format!("[[source]]\n{lines}"));
        }
        tables.extend(
            self.copies
                .then(|| format!("[[source]]\npath = {}", string(COPIER_FILE))),
        );
        tables
    }

    fn kept_source(&self, source: &Source) -> (String, Vec<String>) {
        let mut files: Vec<_> = source
            .files
            .iter()
            .map(|it| string(&glob_escaped(&self.copier.path(it))))
            .collect();
        let mut lines = match files.len() {
            1 => format!("path = {}", files.remove(0)),
            _ => format!("concat = {}", list(files)),
        };
        lines += &format!("\nname = {}", string(&self.kept_name(&source.name)));
        if source
            .files
            .iter()
            .any(|file| Language::of_path(file) != Some(source.language))
        {
            let name = Language::NAMES.iter().find(|it| it.1 == source.language);
            lines += &format!("\nlanguage = {}", string(name.map_or("", |it| it.0)));
        }
        let (mut flags, mut is_path) = (Vec::new(), false);
        for flag in &source.flags {
            let takers = ["-I", "-isystem", "-include"];
            let joined = takers
                .iter()
                .find_map(|name| Some((name, flag.strip_prefix(name)?.trim_start())));
            flags.push(string(&match joined {
                _ if is_path => self.copier.path(flag),
                Some((name, path)) if !path.is_empty() => {
                    format!("{name}{}", self.copier.path(path))
                }
                _ => flag.clone(),
            }));
            is_path = takers.contains(&flag.as_str());
        }
        (lines, flags)
    }

    fn copy_buffers(&mut self) {
        let is_kept = |unit: &&Unit| self.translation_of(&unit.source).is_none();
        let kept: Vec<_> = self.units.iter().filter(is_kept).collect();
        for kind in ["buffer", "image", "variable"] {
            for (name, table) in entries(entry(Some(self.top), kind)) {
                if kind != "variable" || kept.iter().any(|unit| unit.variable(name).is_some()) {
                    self.buffer_names.insert(name.to_owned());
                    self.tables
                        .push(self.copier.table(&format!("{kind}.{}", key(name)), table));
                }
            }
        }
    }

    fn leave_out(&mut self, launch: &Launch) {
        let touched = launch
            .args
            .iter()
            .flat_map(|arg| arguments::buffers_in(&arg.value));
        self.doubtful.get_or_insert_default().extend(touched);
        let name = launch.name.replace(char::is_control, "?");
        self.launches.push(format!(
            "# The launch `{name}` is left out, and so is each `expect` that may depend on it."
        ));
    }

    /// `None` if it is left out.
    fn launch(
        &mut self,
        call: &Call<'_>,
        table: &'a DeValue<'a>,
        has_views: bool,
    ) -> Option<Option<(usize, usize)>> {
        let (launch, source) = (call.launch, call.unit.source.as_str());
        let mut lines = vec!["[[launch]]".to_owned()];
        lines.extend(entry(Some(table), "name").map(|name| self.copier.pair("name", name)));
        let mut found = None;
        let mut copied = vec!["cluster", "cooperative", "stack"];
        let mut has_variables = false;
        if let Some(number) = self.translated.iter().position(|it| it.source == source) {
            let (new, signature) = (&self.translated[number], &call.kernel.signature);
            let kernels = &new.translation.kernels;
            let index = kernels.iter().position(|it| it.symbol == signature.entry);
            let index = index.or_else(|| {
                kernels
                    .iter()
                    .position(|it| it.report.name == signature.name)
            })?;
            let kernel = &kernels[index];
            let name = kernel.report.new_name.as_ref().filter(|_| !has_views)?;
            for setting in &launch.settings {
                self.set(source, setting);
            }
            lines.push(format!(
                "source = {}\nkernel = {}",
                string(&new.file),
                string(name)
            ));
            lines.extend([
                sizes(call),
                format!("args = {}", list(self.arguments(call, kernel)?)),
            ]);
            has_variables = kernel
                .parameters
                .iter()
                .any(|it| matches!(it, Parameter::Variable(_)));
            found = Some((number, index));
        } else {
            lines.push(format!("source = {}", string(&self.kept_name(source))));
            copied.extend([
                "kernel", "grid", "block", "global", "local", "offset", "shared", "args", "set",
            ]);
        }
        let copied = entries(Some(table)).filter(|(name, _)| copied.contains(name));
        lines.extend(copied.map(|(name, value)| self.copier.pair(name, value)));

        let touched: Vec<_> = launch
            .args
            .iter()
            .flat_map(|arg| arguments::buffers_in(&arg.value))
            .collect();
        if let Some(doubtful) = &mut self.doubtful
            && (has_variables || touched.iter().any(|buffer| doubtful.contains(buffer)))
        {
            doubtful.extend(touched);
        }
        self.results(launch, found.map(|_| source), table, &mut lines);
        self.launches.push(lines.join("\n"));
        self.count += 1;
        Some(found)
    }

    fn arguments(&mut self, call: &Call<'_>, kernel: &Kernel) -> Option<Vec<String>> {
        let mut args = Vec::new();
        for parameter in &kernel.parameters {
            args.push(match parameter {
                // OpenCL refuses a `local` argument of no bytes.
                Parameter::DynamicShared => format!("{{ local = {} }}", call.launch.shared.max(1)),
                Parameter::Variable(variable) => {
                    string(&self.buffer_for(&call.unit.source, &variable.name)?)
                }
                Parameter::Part {
                    index,
                    offset,
                    shape,
                } => {
                    let layout = &call.kernel.signature.params.get(*index)?.layout;
                    let buffer =
                        arguments::buffer_at(layout, &call.launch.args.get(*index)?.value, *offset);
                    match buffer.filter(|_| matches!(shape, Shape::Pointer)) {
                        Some(buffer) => string(&self.pipeline.plan.buffers[buffer].name),
                        None => arguments::numbers(
                            shape,
                            call.params.get(*index)?.get(*offset as usize..)?,
                        ),
                    }
                }
            });
        }
        Some(args)
    }

    /// Adds a launch's `expect` and `save`. It has a `source` if that was translated.
    fn results(
        &mut self,
        launch: &Launch,
        source: Option<&str>,
        table: &'a DeValue<'a>,
        lines: &mut Vec<String>,
    ) {
        let buffers = &self.pipeline.plan.buffers;
        let new_name = |this: &mut Self, index: usize| match (&buffers[index].variable, source) {
            (Some(_), Some(source)) => this.buffer_for(source, &buffers[index].name),
            _ => Some(buffers[index].name.clone()),
        };
        for expectation in &launch.expectations {
            let other = match expectation.wanted {
                Wanted::Buffer(other) => Some(other),
                Wanted::Bytes(_) => None,
            };
            let is_doubtful = |index: usize| {
                (self.doubtful.as_ref())
                    .is_some_and(|all| all.contains(&index) || buffers[index].variable.is_some())
            };
            if other
                .into_iter()
                .chain([expectation.buffer])
                .any(is_doubtful)
            {
                continue;
            }
            let wanted = entry(
                entry(Some(table), "expect"),
                &buffers[expectation.buffer].name,
            );
            let Some((name, wanted)) = new_name(self, expectation.buffer).zip(wanted) else {
                continue;
            };
            let mut wanted = self.copier.value("expect", wanted);
            if let Some(other) = other {
                let Some(new) = new_name(self, other) else {
                    continue;
                };
                wanted = wanted.replace(&string(&buffers[other].name), &string(&new));
            }
            lines.push(format!("expect.{} = {wanted}", key(&name)));
        }
        // Results stay in the new folder, so that they replace none of the original's.
        for save in &launch.saves {
            let file = string(&save.path.file_name().unwrap_or_default().to_string_lossy());
            lines.extend(
                new_name(self, save.buffer).map(|name| format!("save.{} = {file}", key(&name))),
            );
        }
    }
}

fn glob_escaped(path: &str) -> String {
    let escape = |letter: char| {
        if "*?[".contains(letter) {
            format!("[{letter}]")
        } else {
            letter.to_string()
        }
    };
    path.chars().map(escape).collect()
}

/// OpenCL counts all work-items, where CUDA counts blocks.
fn sizes(call: &Call<'_>) -> String {
    let (grid, block) = (call.geometry.grid, call.geometry.block);
    let axes = (1..3)
        .rfind(|&axis| grid[axis] > 1 || block[axis] > 1)
        .unwrap_or(0)
        + 1;
    let sizes = |size: &dyn Fn(usize) -> u64| match axes {
        1 => size(0).to_string(),
        _ => list((0..axes).map(|axis| size(axis).to_string())),
    };
    let global = sizes(&|axis| u64::from(grid[axis]) * u64::from(block[axis]));
    format!(
        "global = {global}\nlocal = {}",
        sizes(&|axis| block[axis].into())
    )
}
