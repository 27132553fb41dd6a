//! What stays the same for all of a worker's jobs.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_llvm::clang::HostHeaders;
use kpipe_llvm::pass::Pipeline;
use kpipe_llvm::{Context, Machine, OwnedModule, clang};
use kpipe_protocol::gate::Folder;
use kpipe_protocol::internal::lookups::{Lookup, SharedLookups};
use kpipe_protocol::internal::{Setup, Surroundings};
use kpipe_protocol::{Config, MemoryFile, Reply, Toolkit};

use crate::library::find_libclc;
use crate::stopwatch::Stopwatch;

pub struct Session {
    pub config: Config,
    pub stopwatch: Stopwatch,
    pub(crate) setup: Setup,
    /// As they were when the session began.
    pub(crate) libraries: SharedLookups,
    /// The user's files that the last source read.
    pub(crate) inputs: RefCell<Vec<PathBuf>>,
    plugins: Vec<PathBuf>,
    host: OnceCell<Host>,
    memory_files: RefCell<Arc<[MemoryFile]>>,
}

struct Host {
    headers: HostHeaders,
    all_folders: Vec<PathBuf>,
    /// A compiler that is installed into one of these folders brings other headers.
    compilers: Vec<Lookup>,
}

impl Session {
    /// Fails on plugins that don't load and on a pipeline that doesn't parse.
    pub fn start(config: Config) -> Reply<Self> {
        let setup = Setup {
            verify_each: std::env::var_os("KPIPE_VERIFY_EACH").is_some(),
            ..Setup::default()
        };
        Self::with_setup(config, setup)
    }

    pub(crate) fn with_setup(config: Config, setup: Setup) -> Reply<Self> {
        enter(&config.root)?;
        static OPTIONS: OnceLock<Reply<()>> = OnceLock::new();
        OPTIONS.get_or_init(|| set_options(&setup)).clone()?;
        if config.time_passes {
            kpipe_llvm::pass_times::enable();
        }
        let plugins = config
            .passes
            .plugins
            .iter()
            .map(|plugin| config.root.join(plugin))
            .collect();
        let session = Self {
            libraries: libraries(&config),
            config,
            setup,
            stopwatch: Stopwatch::default(),
            plugins,
            inputs: RefCell::default(),
            host: OnceCell::new(),
            memory_files: RefCell::default(),
        };
        if session.config.passes != Default::default() {
            session.check_passes()?;
        }
        Ok(session)
    }

    fn check_passes(&self) -> Reply<()> {
        let text = self.config.passes.pipeline.as_deref().unwrap_or("verify");
        let machine = self.machine(Arch::DEFAULT, true)?;
        let checked = self.pipeline(text).check(&Context::default(), &machine);
        checked.map_err(|reason| {
            let error = Code::BadPasses.error(format!("the passes cannot run: {reason}"));
            Failure::usage(error.help(
                "a pipeline is in the syntax of `opt -passes`, and a plugin must be built for LLVM 22",
            ))
        })
    }

    /// Where the sources that follow are read from.
    pub(crate) fn surround(&self, surroundings: Surroundings) -> Reply<()> {
        self.memory_files.replace(surroundings.files.into());
        enter(&surroundings.root)
    }

    pub(crate) fn memory_files(&self) -> Arc<[MemoryFile]> {
        self.memory_files.borrow().clone()
    }

    pub fn toolkit(&self) -> Reply<&Toolkit> {
        self.config.toolkit.as_ref().ok_or_else(|| {
            Failure::missing(
                Code::MissingTool
                    .error("NVIDIA's headers and libdevice were not found")
                    .help("run `kpipe setup`"),
            )
        })
    }

    pub fn host_includes(&self) -> &[PathBuf] {
        &self.host().all_folders
    }

    pub(crate) fn host_headers(&self) -> &HostHeaders {
        &self.host().headers
    }

    pub(crate) fn host_compilers(&self) -> &[Lookup] {
        &self.host().compilers
    }

    fn host(&self) -> &Host {
        self.host.get_or_init(|| {
            let mut headers = HostHeaders::find();
            // The driver's paths go up and down again, which every lookup would pay for.
            for folder in &mut headers.cpp {
                if let Ok(direct) = folder.canonicalize() {
                    *folder = direct;
                }
            }
            let compilers = headers.compilers.iter().filter(|folder| folder.is_dir());
            Host {
                all_folders: [&headers.cpp[..], &headers.c].concat(),
                compilers: compilers.cloned().map(Lookup::stamped).collect(),
                headers,
            }
        })
    }

    /// Whether anyone looks at the passes as they run, which takes LLVM's pass manager and the values' names.
    pub(crate) fn is_watched(&self) -> bool {
        self.setup.verify_each
            || !self.setup.llvm_options.is_empty()
            || self.setup.opt.is_some()
            || self.config.time_passes
            || self.config.passes != Default::default()
            || Folder::from_env().is_some()
    }

    /// As in `+ptx87`.
    pub fn ptx_feature(&self) -> String {
        format!(
            "+ptx{}{}",
            self.config.ptx_version.major, self.config.ptx_version.minor
        )
    }

    pub fn machine(&self, arch: Arch, optimize: bool) -> Reply<Machine> {
        Machine::new(arch.name(), &self.ptx_feature(), optimize).map_err(crash)
    }

    fn pipeline<'a>(&'a self, text: &'a str) -> Pipeline<'a> {
        Pipeline {
            text,
            registry: &kpipe_passes::REGISTRY,
            plugins: &self.plugins,
            verify_each: self.setup.verify_each,
        }
    }

    /// Runs one of kpipe's own pipelines, in which a user's plugins have no part.
    pub fn run_own(
        &self,
        text: &str,
        module: &mut OwnedModule<'_>,
        machine: &Machine,
    ) -> Reply<()> {
        Pipeline {
            plugins: &[],
            ..self.pipeline(text)
        }
        .run(module, machine)
        .map_err(crash)
    }

    /// Runs the user's pipeline, else `default`, with the user's plugins.
    pub fn run_users(
        &self,
        default: &str,
        module: &mut OwnedModule<'_>,
        machine: &Machine,
    ) -> Reply<()> {
        self.pipeline(self.config.passes.pipeline.as_deref().unwrap_or(default))
            .run(module, machine)
            .map_err(crash)
    }
}

fn set_options(setup: &Setup) -> Reply<()> {
    let own = [
        // As clang sets it for CUDA, where there is no C library for the optimizer to ask about.
        c"-enable-memcpyopt-without-libcalls",
        // ptxas reduces strength itself, and needs more registers after LLVM has.
        c"-disable-lsr",
    ];
    let users = setup.llvm_options.iter();
    let users: Vec<_> = users.flat_map(|text| CString::new(&**text)).collect();
    let all: Vec<_> = own
        .into_iter()
        .chain(users.iter().map(|it| &**it))
        .collect();
    kpipe_llvm::try_set_options(&all).map_err(|complaint| {
        let message = format!("LLVM refuses `-mllvm {}`", setup.llvm_options.join(" "));
        Failure::usage(
            complaint
                .lines()
                .fold(Code::BadFlag.error(message), Diagnostic::note),
        )
    })
}

pub fn enter(folder: &Path) -> Reply<()> {
    std::env::set_current_dir(folder).map_err(|error| {
        let message = format!("cannot enter `{}`: {error}", folder.display());
        Failure::usage(Code::UnreadableFile.error(message))
    })
}

/// The builtins, and every library that this process has loaded, wherever the system found it.
fn libraries(config: &Config) -> SharedLookups {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let loaded = maps.split(|&byte| byte == b'\n').filter_map(|line| {
        let start = line.iter().position(|&byte| byte == b'/')?;
        Some(PathBuf::from(OsStr::from_bytes(&line[start..])))
    });
    // These are links, which may come to lead elsewhere.
    let llvm = ["libLLVM.so", "libclang-cpp.so"].map(|name| clang::library_folder().join(name));
    let libdevice = config.toolkit.iter().map(|tools| tools.libdevice.clone());
    let files: BTreeSet<_> = (loaded.chain(llvm).chain(libdevice))
        .chain(find_libclc())
        .collect();
    SharedLookups::new(&files.into_iter().map(Lookup::stamped).collect::<Vec<_>>())
}

pub fn crash(message: String) -> Failure {
    Failure::kernel(Code::Crash.error(message))
}
