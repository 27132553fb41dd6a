//! A file's flags, from the `compile_commands.json` that CMake and other build tools write.

use std::path::{Path, PathBuf};

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::text::decode;
use serde::Deserialize;

use crate::nvcc::command_line::{CommandLine, words};

const FILE_NAME: &str = "compile_commands.json";
/// clang's ways to name an architecture.
const CLANGS_ARCH: [&str; 2] = ["--cuda-gpu-arch=", "--offload-arch="];

pub struct Database {
    pub path: PathBuf,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// What the build does with one file's device code.
pub struct Command {
    pub flags: Vec<String>,
    pub archs: Vec<Arch>,
    /// Whether it says that the file is CUDA, whatever its extension.
    pub is_cuda: bool,
    pub option_files: Vec<PathBuf>,
}

impl Database {
    /// `path` is the file or its folder.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let path = if path.is_dir() {
            path.join(FILE_NAME)
        } else {
            path.to_owned()
        };
        let name = path.display();
        let bytes = std::fs::read(&path)
            .map_err(|error| Code::MissingFile.error(format!("can't read `{name}`: {error}")))?;
        let entries = serde_json::from_str(&decode(&bytes)).map_err(|error| {
            Code::UnreadableFile.error(format!("`{name}` is no list of compile commands: {error}"))
        })?;
        Ok(Self { path, entries })
    }

    /// Of several for the file, the first.
    pub fn command_for(&self, file: &Path) -> Result<Command, Diagnostic> {
        let folder_of = |entry: &Entry| self.path.with_file_name("").join(&entry.directory);
        let wanted = file.canonicalize().ok();
        let is_it = |entry: &&Entry| {
            wanted.is_some() && folder_of(entry).join(&entry.file).canonicalize().ok() == wanted
        };
        let (database, name) = (self.path.display(), file.display());
        let entry = self.entries.iter().find(is_it).ok_or_else(|| {
            let error =
                Code::MissingFile.error(format!("`{database}` has no command for `{name}`"));
            error.help("name a file that the project's build compiles")
        })?;
        let origin = format!("the command for `{name}`");
        let arguments = match &entry.arguments {
            Some(arguments) => arguments.clone(),
            None => words(entry.command.as_deref().unwrap_or_default(), &origin)?,
        };
        // The compiler's own name is passed over as one more input.
        let folder = folder_of(entry);
        Command::of(CommandLine::read(arguments, &folder)?, &folder)
    }
}

impl Command {
    fn of(mut line: CommandLine, folder: &Path) -> Result<Self, Diagnostic> {
        let mut archs = Vec::new();
        if !line.targets.is_empty() {
            archs.extend(line.targets.resolve()?.iter().map(|target| target.arch));
        }
        for flag in &line.unknown {
            let name = CLANGS_ARCH
                .iter()
                .find_map(|start| flag.strip_prefix(start));
            archs.extend(name.and_then(|name| name.parse::<Arch>().ok()));
        }
        for pair in line.preprocessor.chunks_mut(2) {
            let from_there = folder.join(&pair[1]);
            let is_path = match pair[0].as_str() {
                "-I" | "-isystem" => true,
                // Else it is looked for in the include folders.
                "-include" => from_there.is_file(),
                _ => false,
            };
            if is_path {
                pair[1] = from_there.to_string_lossy().into_owned();
            }
        }
        Ok(Self {
            flags: [line.preprocessor, line.device].concat(),
            archs,
            is_cuda: matches!(line.language.as_deref(), Some("cu" | "cuda")),
            option_files: line.option_files,
        })
    }
}
