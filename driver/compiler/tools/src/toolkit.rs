//! The search for a complete set of NVIDIA's tools.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fmt};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;

use crate::{data_dir, path_in_env};

const PTXAS: &str = "bin/ptxas";
const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";
const REQUIRED: [&str; 4] = [
    PTXAS,
    LIBDEVICE,
    "include/cuda_runtime.h",
    "include/crt/host_defines.h",
];

/// Where `kpipe setup` installs the wheels, below the data folder.
pub(crate) const WHEELS_FOLDER: &str = "cuda-13.0";
/// Where the wheels put their toolkit, below that.
pub(crate) const ROOT_IN_WHEELS: &str = "nvidia/cu13";

/// Where it puts the library form of their ptxas, below the first.
pub(crate) const ASSEMBLER_LIBRARY: &str = "libnvptxcompiler.so";

/// All paths are absolute.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toolkit {
    pub root: PathBuf,
    pub origin: Origin,
    /// `KPIPE_PTXAS`, else the toolkit's own.
    pub ptxas: PathBuf,
    pub libdevice: PathBuf,
    /// The header folder, then CCCL's where the toolkit keeps that apart.
    pub include: Vec<PathBuf>,
}

/// How a toolkit was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The environment variable of this name points to it.
    Variable(&'static str),
    SearchPath,
    DefaultFolder,
    Wheels,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Variable(name) => name,
            Self::SearchPath => "PATH",
            Self::DefaultFolder => "the toolkit's default folder",
            Self::Wheels => "kpipe setup",
        })
    }
}

impl Toolkit {
    /// The first complete installed toolkit, else the wheels; `KPIPE_TOOLKIT=wheels` passes over the former.
    /// Starts no process.
    pub fn find() -> Result<Self, Failure> {
        let mut toolkit = Self::find_unchanged()?;
        if let Some(ptxas) = ptxas_override()? {
            toolkit.ptxas = ptxas;
        }
        Ok(toolkit)
    }

    /// As [`Toolkit::find`], with no regard to `KPIPE_PTXAS`.
    pub fn find_unchanged() -> Result<Self, Failure> {
        let mut missing = Code::MissingTool
            .error("NVIDIA's tools (ptxas, libdevice, headers) were not found")
            .help("run `kpipe setup` to fetch them, or set CUDA_HOME to a CUDA toolkit");
        for (root, origin) in candidates() {
            match lacking(&root) {
                None => return Ok(Self::at(root, origin)),
                Some(file) if root.exists() || matches!(origin, Origin::Variable(_)) => {
                    missing = missing.note(format!(
                        "`{}` (from {origin}) has no `{file}`",
                        root.display()
                    ));
                }
                Some(_) => {}
            }
        }
        Err(Failure::missing(missing))
    }

    /// The CUDA toolkit whose top folder is `root`. Reads no environment.
    pub fn in_folder(root: &Path) -> Result<Self, Failure> {
        Self::checked(root, Origin::DefaultFolder)
    }

    /// The tools that [`crate::install_wheels`] put below `data_dir`. Reads no environment.
    pub fn fetched(data_dir: &Path) -> Result<Self, Failure> {
        let root = data_dir.join(WHEELS_FOLDER).join(ROOT_IN_WHEELS);
        Self::checked(&root, Origin::Wheels)
    }

    fn checked(root: &Path, origin: Origin) -> Result<Self, Failure> {
        let root = std::path::absolute(root).unwrap_or_else(|_| root.to_owned());
        let Some(file) = lacking(&root) else {
            return Ok(Self::at(root, origin));
        };
        let message = format!("NVIDIA's tools in `{}` have no `{file}`", root.display());
        Err(Failure::missing(Code::MissingTool.error(message)))
    }

    fn at(root: PathBuf, origin: Origin) -> Self {
        let include = ["include", "include/cccl"].map(|folder| root.join(folder));
        Self {
            ptxas: root.join(PTXAS),
            libdevice: root.join(LIBDEVICE),
            include: include
                .into_iter()
                .filter(|folder| folder.is_dir())
                .collect(),
            root,
            origin,
        }
    }

    /// The same assembler as `ptxas`, as a library. Only the wheels have one, and `KPIPE_PTXAS` rules it out.
    pub fn assembler_library(&self) -> Option<PathBuf> {
        let library = self.fetched_assembler_library();
        library.filter(|_| ptxas_override() == Ok(None))
    }

    /// As [`Toolkit::assembler_library`], with no regard to the environment.
    pub fn fetched_assembler_library(&self) -> Option<PathBuf> {
        let depth = Path::new(ROOT_IN_WHEELS).components().count();
        let library = self.root.ancestors().nth(depth)?.join(ASSEMBLER_LIBRARY);
        let is_wanted = self.origin == Origin::Wheels && self.ptxas == self.root.join(PTXAS);
        (is_wanted && library.is_file()).then_some(library)
    }

    /// Runs ptxas to learn its version, such as `13.0.88`.
    pub fn ptxas_version(&self) -> Result<String, Failure> {
        let broken = |why: String| {
            let message = format!("ptxas at `{}` does not work: {why}", self.ptxas.display());
            Failure::missing(Code::MissingTool.error(message))
        };
        let output = Command::new(&self.ptxas)
            .arg("--version")
            .stdin(Stdio::null())
            .output();
        let text =
            String::from_utf8_lossy(&output.map_err(|error| broken(error.to_string()))?.stdout)
                .into_owned();
        let version = text
            .lines()
            .find_map(|line| line.split_once(", V"))
            .map(|(_, version)| version.trim());
        version
            .map(str::to_owned)
            .ok_or_else(|| broken("`--version` printed no version".to_owned()))
    }
}

/// The first file that a toolkit needs and `root` doesn't have.
pub(crate) fn lacking(root: &Path) -> Option<&'static str> {
    REQUIRED.into_iter().find(|file| !root.join(file).is_file())
}

fn candidates() -> impl Iterator<Item = (PathBuf, Origin)> {
    let named =
        ["CUDA_HOME", "CUDA_PATH"].map(|name| Some((path_in_env(name)?, Origin::Variable(name))));
    // The ptxas on PATH is often a link into the toolkit.
    let on_path = on_search_path("ptxas".as_ref())
        .and_then(|ptxas| Some(ptxas.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let wheels = data_dir()
        .ok()
        .map(|data| data.join(WHEELS_FOLDER).join(ROOT_IN_WHEELS));
    let usual = [
        on_path.map(|root| (root, Origin::SearchPath)),
        Some((PathBuf::from("/usr/local/cuda"), Origin::DefaultFolder)),
    ];
    let only_wheels = env::var_os("KPIPE_TOOLKIT").is_some_and(|choice| choice == "wheels");
    let installed = named
        .into_iter()
        .chain(usual)
        .flatten()
        .filter(move |_| !only_wheels);
    installed.chain(wheels.map(|root| (root, Origin::Wheels)))
}

pub(crate) fn on_search_path(program: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}

fn ptxas_override() -> Result<Option<PathBuf>, Failure> {
    let Some(written) = env::var_os("KPIPE_PTXAS")
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
    else {
        return Ok(None);
    };
    let found = if written.components().count() == 1 {
        on_search_path(&written)
    } else {
        Some(written.clone())
    };
    match found
        .filter(|path| path.is_file())
        .and_then(|path| std::path::absolute(path).ok())
    {
        Some(path) => Ok(Some(path)),
        None => {
            let message = format!(
                "KPIPE_PTXAS names `{}`, which is not a program",
                written.display()
            );
            Err(Failure::missing(
                Code::MissingTool
                    .error(message)
                    .help("correct it, or unset it"),
            ))
        }
    }
}
