//! What OpenCL and CUDA share in a run of clang.

use std::collections::BTreeSet;
use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_llvm::clang::{Report, Run, Seen};
use kpipe_llvm::ir::Module;
use kpipe_llvm::{Context, OwnedModule, TRIPLE};
use kpipe_passes::{SYSTEM_FILE_PREFIX, run_directly};
use kpipe_protocol::SourceJob;
use kpipe_protocol::options::Extras;

use super::Loaded;
use super::files::{self, Files};
use crate::session::Session;

/// A source that expands one of these differs from build to build.
const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

/// Arguments for `clang -cc1`.
#[derive(Clone, Default)]
pub struct Invocation {
    pub arguments: Vec<CString>,
    /// Read as if it stood at the end of the main file.
    pub epilogue: String,
    pub wider_builtins: &'static [(&'static str, &'static str)],
    pub users_macros: Vec<(&'static str, Option<&'static str>)>,
    /// Whether the IR is to have no line tables.
    pub omits_lines: bool,
}

impl Invocation {
    /// All that doesn't depend on the language or on the file.
    pub fn new(session: &Session, job: &SourceJob) -> Self {
        let mut clang = Self::default();
        clang.add(["-triple", TRIPLE, "-target-cpu", job.arch.name()]);
        clang.add(["-target-feature", &session.ptx_feature()]);
        // The level only shapes the IR: no pass runs here, and `-O0` would mark every function `optnone`.
        clang.add([
            "-O3",
            "-fgnuc-version=4.2.1",
            "-fno-threadsafe-statics",
            "-fno-rounding-math",
        ]);
        let depth = super::nesting::BRACKET_DEPTH.to_string();
        clang.add(["-ferror-limit", "20", "-fbracket-depth", &depth]);
        // Older compilers only warn about these, and real programs rely on that.
        clang.add([
            "-Wno-error=incompatible-pointer-types",
            "-Wno-error=int-conversion",
        ]);
        clang
    }

    pub fn add<A: AsRef<OsStr>>(&mut self, arguments: impl IntoIterator<Item = A>) {
        let to_c = |argument: A| CString::new(argument.as_ref().as_bytes()).unwrap_or_default();
        self.arguments.extend(arguments.into_iter().map(to_c));
    }

    pub fn add_system_folder(&mut self, folder: &Path) {
        self.add([OsStr::new("-internal-isystem"), folder.as_os_str()]);
    }

    /// Headers found here are not the user's, and their lines say so whatever the machine.
    pub fn add_toolchain_folder(&mut self, folder: &Path) {
        self.add_system_folder(folder);
        // Without the slash, `/include` would also claim `/included`.
        let mut map = OsString::from("-fdebug-prefix-map=");
        map.push(folder.join(""));
        map.push(format!("={SYSTEM_FILE_PREFIX}/"));
        self.add([map]);
    }

    pub fn add_memory_folder(&mut self, job: &SourceJob, files: &Files) {
        if files.has_headers_in_memory(&job.source.files) {
            self.add(["-I", files::MEMORY]);
        }
    }

    fn run<'a>(&'a self, files: &'a Files) -> Run<'a> {
        let mut run = Run::new(&self.arguments, files);
        run.epilogue = &self.epilogue;
        run.respell_asm = super::asm_literals::respell;
        run.wider_builtins = self.wider_builtins;
        run.users_macros = &self.users_macros;
        run
    }

    pub fn precompile(&self, files: &Files) -> Report<Vec<u8>> {
        let report = self.run(files).precompile();
        note_clock(&report.seen, files);
        report
    }

    /// Compiles the source's files as one program.
    pub fn compile<'c>(
        mut self,
        job: &SourceJob,
        files: &Files,
        context: &'c Context,
    ) -> Report<OwnedModule<'c>> {
        if !self.omits_lines {
            self.add([
                "-debug-info-kind=line-directives-only",
                "-dwarf-version=2",
                "-fdebug-compilation-dir=.",
            ]);
        }
        self.add_source(job, files);
        let mut run = self.run(files);
        run.describe_tree = job.options.tree;
        let report = run.compile(context);
        note_clock(&report.seen, files);
        report
    }

    /// Compiles the source's files to an object file for this machine.
    pub fn compile_for_host(mut self, job: &SourceJob, files: &Files) -> Report<Vec<u8>> {
        self.add_source(job, files);
        let extras = Extras::of(&job.source).unwrap_or_default();
        let rewrite: fn(Module<'_>) = if extras.relocatable {
            |module| run_directly("register-managed", module)
        } else {
            |module| {
                run_directly("register-nvcc-symbols", module);
                run_directly("register-managed", module);
            }
        };
        self.run(files)
            .compile_for_host(&Context::default(), rewrite)
    }

    /// The user's macros, folders and warnings.
    pub fn add_users_flags(&mut self, job: &SourceJob, files: &Files) {
        self.add_memory_folder(job, files);
        self.add(&job.options.preprocessor);
        let extras = Extras::of(&job.source).unwrap_or_default();
        let rdc = (extras.relocatable || extras.links).then_some("__CUDACC_RDC__");
        let names = extras.nvcc_macros.into_iter().chain(rdc);
        for name in names.collect::<BTreeSet<_>>() {
            self.users_macros.push((name, Some("1")));
        }
    }

    fn add_source(&mut self, job: &SourceJob, files: &Files) {
        self.add_users_flags(job, files);
        if let Some((last, earlier)) = job.source.files.split_last() {
            for file in earlier {
                self.add([Path::new("-include"), file]);
            }
            // A name such as `-x.cl` must not be taken for a flag.
            if last.as_os_str().as_bytes().starts_with(b"-") {
                self.add([Path::new(".").join(last)]);
            } else {
                self.add([last]);
            }
        }
    }
}

fn note_clock(seen: &Seen, files: &Files) {
    let is_expanded = |name: &&str| seen.builtin_macros.contains(*name);
    if CLOCK_MACROS.iter().any(is_expanded) {
        files.is_repeatable.set(false);
    }
}

/// clang reads all but the last file of a source through `#include "..."`, which has no escapes.
pub fn check_included_names(job: &SourceJob) -> Result<(), Diagnostic> {
    let earlier = job.source.files.iter().rev().skip(1);
    let concatenated = earlier.map(|file| file.to_string_lossy());
    let flags = job.options.preprocessor.windows(2);
    let forced = flags.filter(|flag| flag[0] == "-include");
    let mut names = concatenated.chain(forced.map(|flag| flag[1].as_str().into()));
    let Some(name) = names.find(|name| name.contains(['"', '\n', '\r'])) else {
        return Ok(());
    };
    let message = format!("`{name}` can't be included, since its name has a quote or a line break");
    Err(Code::SourceError
        .error(message)
        .at(Location::new(name, 0, 0))
        .help("rename it"))
}

/// Runs `passes` on the module, if there is one. `diagnostics` are those of the report's messages.
pub fn finish<'c>(
    report: Report<OwnedModule<'c>>,
    passes: &[&str],
    diagnostics: Vec<Diagnostic>,
) -> Loaded<'c> {
    if let Some(module) = &report.result {
        for name in passes {
            run_directly(name, module.ir());
        }
    }
    Loaded {
        module: report.result,
        tree: report.tree,
        ..Loaded::failed(diagnostics)
    }
}
