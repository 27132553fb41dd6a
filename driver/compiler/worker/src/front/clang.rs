//! What OpenCL and CUDA share in a run of clang.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use kpipe_llvm::clang::{Job, Outcome};
use kpipe_llvm::ir::Linkage;
use kpipe_llvm::{Context, OwnedModule, TRIPLE};
use kpipe_passes::SYSTEM_FILE_PREFIX;
use kpipe_protocol::SourceJob;

use super::Loaded;
use crate::diagnostics;
use crate::session::Session;

/// Where clang sees the headers that the worker embeds.
pub const EMBEDDED: &str = "/kpipe-embedded";

/// Arguments for `clang -cc1`, and the embedded files that they name.
#[derive(Clone)]
pub struct Invocation {
    pub arguments: Vec<CString>,
    pub files: &'static [(&'static str, &'static str)],
    /// Read as if it stood at the end of the main file.
    pub epilogue: String,
}

impl Invocation {
    /// All that doesn't depend on the language or on the file.
    pub fn new(
        session: &Session,
        job: &SourceJob,
        files: &'static [(&'static str, &'static str)],
    ) -> Self {
        let mut invocation = Self {
            arguments: Vec::new(),
            files,
            epilogue: String::new(),
        };
        invocation.add([
            "-triple",
            TRIPLE,
            "-target-cpu",
            job.arch.name(),
            "-target-feature",
            &session.ptx_feature(),
        ]);
        // The level only shapes the IR: no pass runs here, and `-O0` would mark every function `optnone`.
        invocation.add([
            "-O3",
            "-fgnuc-version=4.2.1",
            "-fno-threadsafe-statics",
            "-fno-rounding-math",
        ]);
        invocation.add([
            "-debug-info-kind=line-directives-only",
            "-dwarf-version=2",
            "-fdebug-compilation-dir=.",
        ]);
        invocation.add([
            "-ferror-limit",
            "20",
            "-fbracket-depth",
            &super::nesting::BRACKET_DEPTH.to_string(),
        ]);
        // Older compilers only warn about these, and real programs rely on that.
        invocation.add([
            "-Wno-error=incompatible-pointer-types",
            "-Wno-error=int-conversion",
        ]);
        invocation
    }

    pub fn add<A: AsRef<OsStr>>(&mut self, arguments: impl IntoIterator<Item = A>) {
        let to_c = |argument: A| CString::new(argument.as_ref().as_bytes()).unwrap_or_default();
        self.arguments.extend(arguments.into_iter().map(to_c));
    }

    /// Headers found here are not the user's, and their lines say so whatever the machine.
    pub fn add_system_folder(&mut self, folder: &Path) {
        self.add([OsStr::new("-internal-isystem"), folder.as_os_str()]);
        self.add([format!(
            "-fdebug-prefix-map={}={SYSTEM_FILE_PREFIX}",
            folder.display()
        )]);
    }

    pub fn job(&self) -> Job<'_> {
        Job {
            arguments: &self.arguments,
            files: self.files,
            epilogue: &self.epilogue,
            respell_asm: super::asm_literals::respell,
            describe_tree: false,
        }
    }

    /// Compiles the source's files as one program.
    pub fn compile<'c>(
        mut self,
        job: &SourceJob,
        context: &'c Context,
    ) -> Outcome<OwnedModule<'c>> {
        self.add(&job.options.preprocessor);
        // A name such as `-x.cl` must not be taken for a flag.
        let as_file = |path: &PathBuf| {
            if path.as_os_str().as_bytes().starts_with(b"-") {
                Path::new(".").join(path)
            } else {
                path.clone()
            }
        };
        if let Some((last, earlier)) = job.source.files.split_last() {
            earlier
                .iter()
                .for_each(|file| self.add([Path::new("-include"), file]));
            self.add([as_file(last)]);
        }
        Job {
            describe_tree: job.options.tree,
            ..self.job()
        }
        .compile(context)
    }
}

pub fn finish<'c>(outcome: Outcome<OwnedModule<'c>>, job: &SourceJob) -> Loaded<'c> {
    // A C99 `inline` function or an `extern template` is defined in another file, and there is none.
    for global in outcome
        .result
        .iter()
        .flat_map(|module| module.ir().globals())
    {
        if global.linkage() == Linkage::AvailableExternally {
            global.set_linkage(Linkage::Internal);
        }
    }
    let is_users = |path: &PathBuf| {
        !path.starts_with(EMBEDDED) && path.extension().is_none_or(|end| end != "pch")
    };
    Loaded {
        module: outcome.result,
        refused: Vec::new(),
        tree: outcome.tree,
        diagnostics: diagnostics::from_clang(&outcome.messages, &job.source.name),
        inputs: outcome.inputs.into_iter().filter(is_users).collect(),
    }
}
