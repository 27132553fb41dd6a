//! All that a [`crate::Compiler`] takes from outside, and the one place that reads it from the environment.

use std::env;
use std::ffi::OsString;
use std::path::{self, PathBuf};
use std::time::Duration;

use kpipe_formats::arch::PtxVersion;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_protocol::gate;
use kpipe_tools::Toolkit;

/// Lowers the PTX version.
pub const PTX_VERSION_VARIABLE: &str = "KPIPE_PTX_VERSION";
pub const TIME_VARIABLE: &str = "KPIPE_TIME_LIMIT";
pub const MEMORY_VARIABLE: &str = "KPIPE_MEMORY_LIMIT";

/// Include folders, as compilers read them from the environment, in order.
pub const INCLUDE_VARIABLES: [&str; 5] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC_INCLUDE_PATH",
    "OBJCPLUS_INCLUDE_PATH",
];

const WORKER: &str = "kpipe-worker";
const HEADERS: &str = "headers";
const DEFAULT_SECONDS: u64 = 600;
const DEFAULT_MEMORY_MIB: u64 = 8192;
const DEFAULT_CACHE_MIB: u64 = 2048;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The program `kpipe-worker`.
    pub worker: PathBuf,
    /// NVIDIA's tools, or why there are none. Only work that needs them fails with that.
    pub toolkit: Result<Toolkit, Failure>,
    /// The toolkit's ptxas as a library, which spares a process for each unit.
    pub assembler_library: Option<PathBuf>,
    /// Where CUDA's precompiled headers are kept. Without it, each worker makes its own.
    pub header_cache: Option<PathBuf>,
    /// Serves the requests that ask for a cache.
    pub cache: Option<CacheSettings>,
    /// For one source, one unit or one run of ptxas.
    pub time_limit: Duration,
    /// For one worker.
    pub memory_limit_mib: u64,
    /// Lowers the version from the newest that LLVM and ptxas know.
    pub ptx_version: Option<PtxVersion>,
    /// More folders for CUDA's headers, searched before the C library's.
    pub include_path: Vec<PathBuf>,
    /// The whole environment of the workers and of ptxas.
    pub environment: Vec<(OsString, OsString)>,
    /// The folder through which a bisection limits the passes.
    pub pass_gate: Option<PathBuf>,
    /// Whether the IR is verified after each pass.
    pub verify_each: bool,
    /// Another LLVM's `clang`, in place of the front ends for OpenCL and CUDA.
    pub clang: Option<PathBuf>,
    /// Another LLVM's `opt`, in place of the optimizer.
    pub opt: Option<PathBuf>,
    /// Another LLVM's `llc`, in place of the back end.
    pub llc: Option<PathBuf>,
    /// The shared library that holds this code, if it is not in the program. The cache is tied to it.
    pub library: Option<PathBuf>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CacheSettings {
    pub folder: PathBuf,
    pub limit_bytes: u64,
}

impl CacheSettings {
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            limit_bytes: DEFAULT_CACHE_MIB << 20,
        }
    }

    /// `KPIPE_CACHE_DIR`, else `kpipe` in the XDG cache folder. `None` for a user without a home.
    pub(crate) fn from_env() -> Result<Option<Self>, Failure> {
        let named = |variable| path::absolute(env::var_os(variable)?).ok();
        let folder = named("KPIPE_CACHE_DIR")
            .or_else(|| Some(named("XDG_CACHE_HOME")?.join("kpipe")))
            .or_else(|| Some(env::home_dir()?.join(".cache/kpipe")));
        let limit_bytes = number("KPIPE_CACHE_LIMIT", "MiB", DEFAULT_CACHE_MIB)? << 20;
        Ok(folder.map(|folder| Self {
            folder,
            limit_bytes,
        }))
    }
}

impl Settings {
    /// The default limits, and no cache of any kind.
    pub fn new(worker: impl Into<PathBuf>, toolkit: Toolkit) -> Self {
        Self {
            worker: worker.into(),
            assembler_library: toolkit.fetched_assembler_library(),
            toolkit: Ok(toolkit),
            header_cache: None,
            cache: None,
            time_limit: Duration::from_secs(DEFAULT_SECONDS),
            memory_limit_mib: DEFAULT_MEMORY_MIB,
            ptx_version: None,
            include_path: Vec::new(),
            environment: Vec::new(),
            pass_gate: None,
            verify_each: false,
            clang: None,
            opt: None,
            llc: None,
            library: None,
        }
    }

    /// As the `kpipe` command has them. The worker is `KPIPE_WORKER`, else beside this program.
    pub fn from_env() -> Result<Self, Failure> {
        let beside = || {
            env::current_exe()
                .unwrap_or_default()
                .with_file_name(WORKER)
        };
        let toolkit = Toolkit::find();
        let lists = INCLUDE_VARIABLES.into_iter().filter_map(variable);
        let include_path = lists.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
        // An empty entry stands for the current folder.
        let or_current = |folder: PathBuf| match folder.as_os_str().is_empty() {
            true => PathBuf::from("."),
            false => folder,
        };
        Ok(Self {
            worker: env::var_os("KPIPE_WORKER").map_or_else(beside, PathBuf::from),
            assembler_library: toolkit.as_ref().ok().and_then(Toolkit::assembler_library),
            toolkit,
            header_cache: header_cache().ok(),
            cache: CacheSettings::from_env()?,
            time_limit: Duration::from_secs(number(TIME_VARIABLE, "seconds", DEFAULT_SECONDS)?),
            memory_limit_mib: number(MEMORY_VARIABLE, "MiB", DEFAULT_MEMORY_MIB)?,
            ptx_version: chosen_ptx_version()?,
            include_path: include_path.map(or_current).collect(),
            environment: env::vars_os().collect(),
            pass_gate: gate::Folder::from_env().map(|folder| folder.0),
            verify_each: env::var_os("KPIPE_VERIFY_EACH").is_some(),
            clang: variable("KPIPE_CLANG").map(PathBuf::from),
            opt: variable("KPIPE_OPT").map(PathBuf::from),
            llc: variable("KPIPE_LLC").map(PathBuf::from),
            library: None,
        })
    }

    pub(crate) fn has_other_llvm(&self) -> bool {
        self.clang.is_some() || self.opt.is_some() || self.llc.is_some()
    }

    /// Workers run in other folders, and the process may move to another.
    pub(crate) fn make_absolute(&mut self) {
        // A bare name is looked for along `PATH`.
        let has_folder = |program: &&mut PathBuf| program.components().count() > 1;
        let paths = [
            Some(&mut self.worker).filter(has_folder),
            self.clang.as_mut().filter(has_folder),
            self.opt.as_mut().filter(has_folder),
            self.llc.as_mut().filter(has_folder),
            self.assembler_library.as_mut(),
            self.header_cache.as_mut(),
            self.cache.as_mut().map(|cache| &mut cache.folder),
            self.pass_gate.as_mut(),
        ];
        for path in paths.into_iter().flatten() {
            if let Ok(absolute) = path::absolute(&path) {
                *path = absolute;
            }
        }
    }
}

pub fn header_cache() -> Result<PathBuf, Failure> {
    Ok(kpipe_tools::data_dir()?.join(HEADERS))
}

/// An empty one counts as unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|text| !text.is_empty())
}

fn refuse(name: &str, text: &OsString, wanted: &str) -> Failure {
    let message = format!("{name} is `{}`, not {wanted}", text.display());
    Failure::usage(Code::BadFlag.error(message))
}

fn number(name: &str, unit: &str, default: u64) -> Result<u64, Failure> {
    let Some(text) = variable(name) else {
        return Ok(default);
    };
    match text.to_string_lossy().trim().parse::<u32>() {
        Ok(number) if number > 0 => Ok(number.into()),
        _ => Err(refuse(name, &text, &format!("a whole number of {unit}"))),
    }
}

fn chosen_ptx_version() -> Result<Option<PtxVersion>, Failure> {
    let Some(text) = variable(PTX_VERSION_VARIABLE) else {
        return Ok(None);
    };
    let numbers = text.to_str().and_then(|text| text.trim().split_once('.'));
    match numbers.map(|(major, minor)| (major.parse(), minor.parse())) {
        Some((Ok(major @ (7 | 8)), Ok(minor @ ..=8)) | (Ok(major @ 9), Ok(minor))) => {
            Ok(Some(PtxVersion::new(major, minor)))
        }
        _ => Err(refuse(
            PTX_VERSION_VARIABLE,
            &text,
            "a PTX version such as 8.4",
        )),
    }
}
