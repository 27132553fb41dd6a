//! From a source to a [`Module`].

use std::path::{self, Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::{env, fs};

use kpipe_build::{Cancel, Launched, MemoryFile, Request, Settings};
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::source::{Language, Source, Stage};

use crate::program::Recipe;
use crate::{Error, Module, lock};

/// How to compile one source.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By default, what the extension of the file, or of `name`, says.
    pub language: Option<Language>,
    /// By default, the attached GPU's, else [`Arch::DEFAULT`].
    pub arch: Option<Arch>,
    /// As a pipeline file's `flags`.
    pub flags: Vec<String>,
    /// The name and the text of each header that is on no disk.
    pub headers: Vec<(String, String)>,
    /// What diagnostics call a source from memory.
    pub name: Option<String>,
    /// CUDA templates to instantiate at once, such as `reduce<float>`.
    pub kernels: Vec<String>,
    pub cancel: Option<Cancel>,
}

impl Options {
    #[must_use]
    pub fn language(mut self, language: Language) -> Self {
        self.language = Some(language);
        self
    }

    #[must_use]
    pub fn arch(mut self, arch: Arch) -> Self {
        self.arch = Some(arch);
        self
    }

    #[must_use]
    pub fn flags(mut self, flags: impl IntoIterator<Item: Into<String>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    #[must_use]
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.headers.push((name.into(), text.into()));
        self
    }
}

impl From<Language> for Options {
    fn from(language: Language) -> Self {
        Self::default().language(language)
    }
}

/// Keeps its worker processes from one source to the next. Its clones share them.
#[derive(Clone)]
pub struct Compiler(Arc<kpipe_build::Compiler>);

impl Compiler {
    /// Reads no environment, and starts nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self(Arc::new(kpipe_build::Compiler::new(settings)))
    }

    /// What the command would use. Where no worker is named or lies beside the program, it is the `PATH`'s.
    pub fn settings_from_env() -> Result<Settings, Error> {
        let mut settings =
            Settings::from_env().map_err(|failure| Error::compile(failure.diagnostics))?;
        if env::var_os("KPIPE_WORKER").is_none() && !settings.worker.exists() {
            let folders = env::var_os("PATH").unwrap_or_default();
            let mut candidates =
                env::split_paths(&folders).map(|folder| folder.join("kpipe-worker"));
            settings.worker = candidates
                .find(|path| path.is_file())
                .unwrap_or(settings.worker);
        }
        Ok(settings)
    }

    /// `source` is text or, for LLVM, also bitcode. Fails if any of its kernels does.
    pub fn compile(&self, source: impl AsRef<[u8]>, options: &Options) -> Result<Module, Error> {
        let name = options.name.clone().unwrap_or_else(|| {
            let extension = match options.language {
                Some(Language::OpenCl) => ".cl",
                Some(Language::Cuda) => ".cu",
                Some(Language::Llvm) => ".ll",
                Some(Language::Ptx) => ".ptx",
                None => "",
            };
            format!("source{extension}")
        });
        self.build(name.into(), source.as_ref().to_vec(), options)
    }

    pub fn compile_file(&self, path: impl AsRef<Path>, options: &Options) -> Result<Module, Error> {
        let path = path.as_ref();
        // A template is instantiated later, from the text as it is now.
        let bytes = fs::read(path).map_err(|error| {
            let message = format!("can't read `{}`: {error}", path.display());
            Error::compile([Code::MissingFile.error(message)])
        })?;
        self.build(path.to_owned(), bytes, options)
    }

    fn build(&self, path: PathBuf, bytes: Vec<u8>, options: &Options) -> Result<Module, Error> {
        static NATIVE: LazyLock<Arch> =
            LazyLock::new(|| kpipe_device::probe_gpu().map_or(Arch::DEFAULT, |gpu| gpu.arch));

        let name = path.to_string_lossy().into_owned();
        let Some(language) = options.language.or_else(|| Language::of_path(&path)) else {
            let error =
                Code::UnknownLanguage.error(format!("nothing tells the language of `{name}`"));
            return Err(Error::compile([
                error.help("set `language` to opencl, cuda, llvm or ptx")
            ]));
        };
        let root = path::absolute(".").map_err(|error| {
            let message = format!("the current folder can't be used: {error}");
            Error::compile([Code::MissingFile.error(message)])
        })?;
        let mut files = vec![MemoryFile::new(&path, bytes)];
        for (name, text) in &options.headers {
            files.push(MemoryFile::new(name, text.as_bytes()));
        }
        let source = Source {
            name,
            files: vec![path],
            language,
            flags: options.flags.clone(),
        };
        let launched = options.kernels.iter().map(|kernel| Launched {
            kernel: kernel.clone(),
            source: None,
            has_offset: false,
        });
        let request = Request {
            launched: launched.collect(),
            stop_after: Stage::Ptx,
            use_cache: self.0.settings().cache.is_some(),
            ..Request::new(root, vec![source], options.arch.unwrap_or_else(|| *NATIVE))
        };
        let recipe = Recipe {
            compiler: self.0.clone(),
            files: files.into(),
            request,
        };
        Module::build(recipe, options.cancel.as_ref())
    }
}

/// Made by the first call that finds the tools, with [`Compiler::settings_from_env`] and no cache.
fn shared() -> Result<Compiler, Error> {
    static SHARED: Mutex<Option<Compiler>> = Mutex::new(None);
    let mut shared = lock(&SHARED);
    if let Some(compiler) = &*shared {
        return Ok(compiler.clone());
    }
    let mut settings = Compiler::settings_from_env()?;
    settings.cache = None;
    let has_tools = settings.toolkit.is_ok();
    let compiler = Compiler::new(settings);
    *shared = has_tools.then(|| compiler.clone());
    Ok(compiler)
}

/// [`Compiler::compile`], by one compiler for the whole process, which finds its tools as the command does.
pub fn compile(source: impl AsRef<[u8]>, options: &Options) -> Result<Module, Error> {
    shared()?.compile(source, options)
}

/// [`Compiler::compile_file`], by the same compiler as [`compile`].
pub fn compile_file(path: impl AsRef<Path>, options: &Options) -> Result<Module, Error> {
    shared()?.compile_file(path, options)
}
