//! What stays the same for all of a worker's jobs.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Once;

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::{CRASH, Diagnostic, Failure};
use kpipe_llvm::pass::Pipeline;
use kpipe_llvm::{Context, Machine, OwnedModule, clang};
use kpipe_protocol::{Config, Reply, Toolkit};

use crate::stopwatch::Stopwatch;

pub struct Session {
    pub config: Config,
    pub stopwatch: Stopwatch,
    plugins: Vec<PathBuf>,
    host_includes: OnceCell<Vec<PathBuf>>,
}

impl Session {
    /// Fails on plugins that don't load and on a pipeline that doesn't parse.
    pub fn start(config: Config) -> Reply<Self> {
        std::env::set_current_dir(&config.root).map_err(|error| {
            Failure::usage(Diagnostic::error(
                "unreadable-file",
                format!("cannot enter `{}`: {error}", config.root.display()),
            ))
        })?;
        // As clang sets it for CUDA, where there is no C library for the optimizer to ask about.
        static OPTIONS: Once = Once::new();
        OPTIONS.call_once(|| kpipe_llvm::set_options(&[c"-enable-memcpyopt-without-libcalls"]));
        if config.time_passes {
            kpipe_llvm::pass_times::enable();
        }
        let plugins = config
            .passes
            .plugins
            .iter()
            .map(|plugin| Path::new(".").join(plugin))
            .collect();
        let session = Self {
            config,
            stopwatch: Stopwatch::default(),
            plugins,
            host_includes: OnceCell::new(),
        };
        if session.config.passes != Default::default() {
            let text = session
                .config
                .passes
                .pipeline
                .as_deref()
                .unwrap_or("verify");
            session.pipeline(text).check(&Context::default(), &session.machine(Arch::DEFAULT, true)?).map_err(|reason| {
                let help = "a pipeline is in the syntax of `opt -passes`, and a plugin must be built for LLVM 22";
                Failure::usage(Diagnostic::error("bad-passes", format!("the passes cannot run: {reason}")).help(help))
            })?;
        }
        Ok(session)
    }

    pub fn toolkit(&self) -> Reply<&Toolkit> {
        self.config.toolkit.as_ref().ok_or_else(|| {
            Failure::missing(
                Diagnostic::error(
                    "missing-tool",
                    "NVIDIA's headers and libdevice were not found",
                )
                .help("run `kpipe setup`"),
            )
        })
    }

    pub fn host_includes(&self) -> &[PathBuf] {
        self.host_includes.get_or_init(clang::host_includes)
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
        let verify_each = std::env::var_os("KPIPE_VERIFY_EACH").is_some();
        Pipeline {
            text,
            registry: &kpipe_passes::REGISTRY,
            plugins: &self.plugins,
            verify_each,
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

pub fn crash(message: String) -> Failure {
    Failure::kernel(Diagnostic::error(CRASH, message))
}
