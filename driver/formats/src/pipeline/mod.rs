//! Reads a pipeline file, and the data files that it names.

mod buffers;
mod data;
mod document;
mod expect;
mod foreign;
mod generate;
mod image_file;
mod images;
mod launches;
mod paths;
mod saves;
mod scalar;
mod sources;
mod views;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use toml::de::{DeTable, DeValue};

use self::buffers::Buffers;
use self::data::DataReader;
use self::document::{Checked, Document, ERRORS_SHOWN, Node, Table};
use crate::arch::Arch;
use crate::code::Code;
use crate::diagnostic::{Blame, Diagnostic, Failure};
use crate::guard::{Guard, Role};
use crate::plan::{Extensions, Plan};
use crate::source::{Language, Passes, Source};
use crate::text;

pub const JSON_SCHEMA: &str = include_str!("../../pipeline.schema.json");
pub const FILE_NAME: &str = "pipeline.toml";
const FILE_LIMIT: u64 = 32 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Pipeline {
    /// The file's folder, absolute. All other paths are relative to it, or absolute.
    pub root: PathBuf,
    pub file_name: String,
    pub text: String,
    /// Empty where the file names none.
    pub archs: Vec<Arch>,
    pub sources: Vec<Source>,
    pub passes: Passes,
    pub plan: Plan,
    /// The input and expected files, by the paths written.
    pub data_files: BTreeMap<String, PathBuf>,
}

impl Pipeline {
    /// Refuses a file that has [`Extensions`].
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let (pipeline, extensions) = Self::read_extended(path)?;
        extensions.refuse().map(|()| pipeline)
    }

    pub fn read_extended(path: &Path) -> Result<(Self, Extensions), Failure> {
        let text = read_text(path)?;
        let whole = path::absolute(path).map_err(|error| unreadable(path, &error))?;
        let root = whole.parent().unwrap_or(&whole).to_owned();
        let file_name = whole
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();

        let document = Document::parse(&file_name, &text).map_err(Failure::usage)?;
        let top = top_table(&document)?;
        let mut errors = Errors::default();
        let archs = errors
            .keep(top.optional("target", read_archs))
            .flatten()
            .unwrap_or_default();
        let passes = errors
            .keep(top.optional("passes", |node| read_passes(node, &root)))
            .flatten();
        let sources = sources::read(&top, &root, &mut errors);

        let mut data = DataReader::in_folder(&root);
        let (plan, extensions) = read_plan(&top, &mut data, &mut errors);
        let programs = sources.iter().flat_map(|source| &source.files);
        let plugins = passes.iter().flat_map(|passes| &passes.plugins);
        let precious = programs.chain(plugins).map(|file| root.join(file));
        errors.keep(saves::check_targets(
            &plan,
            &root,
            &data,
            precious.chain([whole]),
        ));
        errors.finish()?;

        let data_files = data.into_files();
        let passes = passes.unwrap_or_default();
        let pipeline = Self {
            root,
            file_name,
            text,
            archs,
            sources,
            passes,
            plan,
            data_files,
        };
        Ok((pipeline, extensions))
    }

    /// Tells `guard` of the file itself, and of all that it names to be read.
    pub fn protect(&self, guard: &mut Guard) {
        let sources = self.sources.iter().flat_map(|source| &source.files);
        let programs = sources.chain(&self.passes.plugins);
        guard.protect(Role::Input, programs.map(|file| self.root.join(file)));
        guard.protect(Role::Input, [self.root.join(&self.file_name)]);
        guard.protect(Role::Data, self.data_files.values());
    }
}

/// What the strings of a pipeline file may name, even if the file is wrong.
pub fn files_mentioned(path: &Path) -> Vec<PathBuf> {
    let Ok(text) = read_text(path) else {
        return Vec::new();
    };
    let root = path.parent().unwrap_or(path);
    let mut files = Vec::new();
    let (table, _errors) = DeTable::parse_recoverable(&text);
    let mut open: Vec<_> = table.get_ref().values().collect();
    while let Some(value) = open.pop() {
        match value.get_ref() {
            DeValue::String(written) => files.push(root.join(&**written)),
            DeValue::Array(items) => open.extend(items.iter()),
            DeValue::Table(table) => open.extend(table.values()),
            _ => {}
        }
    }
    files
}

/// The plan of the copy `file` in a built folder, with the sources gone and `data_files` copied as well.
pub(crate) fn read_stored_plan(
    folder: &Path,
    file: &str,
    data_files: &BTreeMap<String, String>,
) -> Result<(Plan, Extensions), Failure> {
    let text = read_text(&folder.join(file))?;
    let document = Document::parse(file, &text).map_err(Failure::usage)?;
    let mut errors = Errors::default();
    let mut data = DataReader::of_copies(folder, data_files);
    let (plan, extensions) = read_plan(&top_table(&document)?, &mut data, &mut errors);
    errors.finish().map(|()| (plan, extensions))
}

fn read_text(path: &Path) -> Result<String, Failure> {
    if Language::of_path(path).is_some() {
        let message = format!("`{}` is a source file, not a pipeline file", path.display());
        let help = "build it with `kpipe compile`, or name it in a pipeline file's `[[source]]`";
        return Err(Failure::usage(Code::PipelineFile.error(message).help(help)));
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(FILE_LIMIT + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(path, &error))? as u64 > FILE_LIMIT {
        let message = format!(
            "`{}` is larger than a pipeline file may be, {} MiB",
            path.display(),
            FILE_LIMIT >> 20
        );
        let help = "move long `data` lists into .npy or raw files";
        return Err(Failure::usage(Code::OverLimit.error(message).help(help)));
    }
    Ok(text::decode(&bytes))
}

fn unreadable(path: &Path, error: &io::Error) -> Failure {
    let message = format!("can't read the pipeline file `{}`: {error}", path.display());
    let help =
        "give the path of a pipeline file, or build sources without one through `kpipe compile`";
    Failure::usage(Code::MissingFile.error(message).help(help))
}

fn top_table<'a>(document: &'a Document<'a>) -> Result<Table<'a>, Failure> {
    document
        .root()
        .table(&[
            "target", "source", "passes", "buffer", "image", "variable", "launch",
        ])
        .map_err(Failure::usage)
}

fn read_archs(node: &Node) -> Checked<Vec<Arch>> {
    let known: Vec<_> = Arch::ALL.iter().map(|&arch| (arch.name(), arch)).collect();
    let read = |node: &Node| {
        // The nearest name is a poor guess here: `sm_70` is no misspelling of `sm_75`.
        let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
        node.choice("architecture", &known)
            .map_err(|error| error.help(format!("kpipe builds for {}", names.join(", "))))
    };
    node.called("`[target]`")
        .table(&["arch"])?
        .each("arch", read)
}

fn read_passes(node: &Node, root: &Path) -> Checked<Passes> {
    let table = node.called("`[passes]`").table(&["pipeline", "plugins"])?;
    Ok(Passes {
        pipeline: table.optional("pipeline", Node::string)?.map(str::to_owned),
        plugins: table.each("plugins", |node| {
            paths::existing_file(node, root).map(PathBuf::from)
        })?,
    })
}

fn read_plan(top: &Table, data: &mut DataReader, errors: &mut Errors) -> (Plan, Extensions) {
    let mut plan = Plan::default();
    let mut extensions = Extensions::default();
    let Some(buffers) = Buffers::read(top, data, errors) else {
        return (plan, extensions);
    };
    for (index, node) in tables(top, "launch", errors).iter().enumerate() {
        let launch = launches::read(node, index, &buffers, data, &mut extensions);
        plan.launches.extend(errors.keep(launch));
    }
    extensions.narrow_floats = buffers.narrow_floats.clone();
    extensions.warnings = std::mem::take(&mut data.warnings);
    plan.buffers = buffers.into_vec();
    (plan, extensions)
}

/// The tables of `[[key]]`.
fn tables<'a>(top: &Table<'a>, key: &str, errors: &mut Errors) -> Vec<Node<'a>> {
    let list = top.optional(key, |node| {
        node.called(format!("`{key}`"))
            .list()
            .map_err(|error| error.help(format!("write `[[{key}]]`, with two brackets")))
    });
    errors.keep(list).flatten().into_iter().flatten().collect()
}

/// The first error of each table, so that one run shows several.
#[derive(Default)]
struct Errors(Vec<Diagnostic>);

impl Errors {
    fn keep<T>(&mut self, result: Checked<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    fn finish(mut self) -> Result<(), Failure> {
        self.0
            .sort_by_key(|error| (error.location.line, error.location.column));
        let hidden = self.0.len().saturating_sub(ERRORS_SHOWN);
        self.0.truncate(ERRORS_SHOWN);
        let Some(last) = self.0.last_mut() else {
            return Ok(());
        };
        if hidden > 0 {
            last.notes.push(format!(
                "the file has {} after this one",
                text::count(hidden, "more error")
            ));
        }
        Err(Failure {
            blame: Blame::Usage,
            diagnostics: self.0,
        })
    }
}
