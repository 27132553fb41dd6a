//! The long-lived compiler.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, OnceLock};

use kpipe_formats::arch::PtxVersion;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure, Location};
use kpipe_formats::source::{Passes, Stage};
use kpipe_formats::unit::Unit;
use kpipe_protocol::internal::unfinished;
use kpipe_protocol::{Config, WorkerInfo};

use crate::assembler::Assembler;
use crate::schedule::Build;
use crate::workers::{self, Pool};
use crate::{Compiled, Request, Settings, Task, lock};

/// Builds kernels, and keeps its worker processes from one build to the next. Threads can share it.
///
/// ```no_run
/// use kpipe_build::{Compiler, MemoryFile, Request, Settings, Task};
/// use kpipe_formats::arch::Arch;
/// use kpipe_formats::source::{Language, Source};
///
/// let compiler = Compiler::new(Settings::from_env().unwrap());
/// let source = Source {
///     name: "one.cu".into(),
///     files: vec!["one.cu".into()],
///     language: Language::Cuda,
///     flags: Vec::new(),
/// };
/// let request = Request::new(".", vec![source], Arch::Sm90);
/// let files = [MemoryFile::new("one.cu", "__global__ void one(int *out) { *out = 1; }")];
/// let mut task = Task::new(&request);
/// task.files = &files;
/// let units = compiler.build(&task).unwrap().output.units;
/// ```
pub struct Compiler {
    pub(crate) settings: Settings,
    pub(crate) pool: Pool,
    assembler: OnceLock<Result<Assembler, Failure>>,
    tidied: Once,
    /// `None` unless they were asked for.
    files_read: Option<Mutex<BTreeSet<PathBuf>>>,
}

impl Compiler {
    /// Starts nothing yet. Relative paths in the settings start from the current folder as it is now, but
    /// those of the include path from each request's root.
    pub fn new(mut settings: Settings) -> Self {
        settings.make_absolute();
        Self {
            settings,
            pool: Pool::default(),
            assembler: OnceLock::new(),
            tidied: Once::new(),
            files_read: None,
        }
    }

    /// Has it keep the list for [`Self::files_read`], which grows with each new file.
    #[must_use]
    pub fn listing_files(mut self) -> Self {
        self.files_read = Some(Mutex::default());
        self
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A kernel that fails is part of the output; a failure is what stops the whole build.
    pub fn build(&self, task: &Task<'_>) -> Result<Compiled, Failure> {
        self.tidied.call_once(|| {
            let cache = self.settings.cache.iter().map(|cache| &cache.folder);
            for folder in cache.chain(&self.settings.header_cache) {
                unfinished::clear_away(folder);
            }
        });
        Build::new(self, *task)?.run()
    }

    /// Gives its cubin and its kernels' resources to a unit that `task` built only to PTX. Returns warnings.
    ///
    /// It is ptxas that judges inline asm, so only this may find a unit wrong, or fit only for the exact
    /// variant of its architecture. The unit is then replaced by that.
    pub fn assemble(&self, task: &Task<'_>, unit: &mut Unit) -> Result<Vec<Diagnostic>, Failure> {
        let request = Request {
            stop_after: Stage::Cubin,
            ..task.request.clone()
        };
        let task = Task {
            request: &request,
            ..*task
        };
        Build::new(self, task)?.assemble(unit)
    }

    /// The source line of a PTX function's instruction. Units are built without lines, so this builds one again.
    pub fn source_line(
        &self,
        task: &Task<'_>,
        unit: &Unit,
        function: &str,
        instruction: usize,
    ) -> Option<Location> {
        let plain = unit.code.ptx.as_deref()?;
        let lined = Build::new(self, *task).ok()?.with_lines(unit)?;
        crate::lines::find(plain, &lined, function, instruction)
    }

    /// The version of the PTX that it builds.
    pub fn ptx_version(&self) -> Result<PtxVersion, Failure> {
        Ok(self.assembler()?.ptx_version)
    }

    /// Starts a worker, to see that it and LLVM are there.
    pub fn worker_info(&self) -> Result<WorkerInfo, Failure> {
        workers::identify(&self.settings)
    }

    /// The absolute paths of the user's files that any of its work has read, whether or not that work
    /// failed. Empty without [`Self::listing_files`].
    pub fn files_read(&self) -> Vec<PathBuf> {
        let list = self.files_read.as_ref().map(|files| lock(files).clone());
        list.into_iter().flatten().collect()
    }

    /// Empties the list of [`Self::files_read`].
    pub fn forget_files(&self) {
        if let Some(list) = &self.files_read {
            lock(list).clear();
        }
    }

    pub(crate) fn note_read(&self, root: &Path, files: &[PathBuf]) {
        if let Some(list) = &self.files_read {
            lock(list).extend(files.iter().map(|file| root.join(file)));
        }
    }

    pub(crate) fn assembler(&self) -> Result<&Assembler, Failure> {
        let assembler = self
            .assembler
            .get_or_init(|| Assembler::new(&self.settings));
        assembler.as_ref().map_err(Failure::clone)
    }

    pub(crate) fn config(
        &self,
        root: &Path,
        passes: &Passes,
        ptx_version: PtxVersion,
    ) -> Result<Config, Failure> {
        let header_cache = self.settings.header_cache.clone().unwrap_or_default();
        let toolkit = self.settings.toolkit.as_ref().ok();
        // A worker that is kept stays in the folder of its last source.
        let root = std::path::absolute(root).map_err(|error| {
            let message = format!("cannot enter `{}`: {error}", root.display());
            Failure::usage(Code::UnreadableFile.error(message))
        })?;
        Ok(Config {
            root,
            toolkit: toolkit.map(|toolkit| workers::paths_of(toolkit, header_cache)),
            passes: passes.clone(),
            ptx_version,
            time_passes: false,
        })
    }
}
