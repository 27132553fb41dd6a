//! The cache of split sources and built units, by content.
//!
//! A source's entry spares the front end while each path that the compiler tried would give it the same
//! again: the worker records the hash of the very bytes that it read. A unit's entry is found by its IR,
//! which has no source lines, so an edit rebuilds only the kernels that it changes. Tools count by their stamps.

mod store;

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use blake3::Hash;
use kpipe_formats::arch::Arch;
use kpipe_formats::unit::{Code, Resources, Unit, Variable};
use kpipe_protocol::internal::Recorded;
use kpipe_protocol::internal::lookups::{Found, Lookup, SharedLookups, Stamp, still_hold};
use kpipe_protocol::{Config, MemoryFile, Program, SourceJob, UnitJob};
use serde::{Deserialize, Serialize};

pub use self::store::{Contents, Store};
use crate::assembler::Assembler;
use crate::{Settings, lock};

/// They choose the libraries that a worker loads.
const LOADERS_VARIABLES: [&str; 2] = ["LD_LIBRARY_PATH", "LD_PRELOAD"];

/// Up to this size a tool also counts by its contents, as libdevice and a script around ptxas do.
const SMALL_TOOL_BYTES: u64 = 1 << 20;

pub(crate) fn key(parts: &impl Serialize) -> Hash {
    blake3::hash(&rmp_serde::to_vec(parts).expect("a key's paths are written as bytes"))
}

pub struct Cache {
    store: Store,
    root: PathBuf,
    /// What all of a build's entries depend on.
    setting: [u8; 32],
    /// What the sources' entries depend on besides.
    surroundings: [u8; 32],
    /// The tools and plugins of `setting`. Nothing is kept once one has changed.
    tools: Vec<Lookup>,
    /// Each list is checked once in a build, and is `None` if it no longer holds.
    shared: Mutex<HashMap<[u8; 32], Arc<Checked>>>,
}

type Checked = OnceLock<Option<Arc<SharedLookups>>>;

/// A source's program, and what it depends on.
pub(crate) struct Split {
    pub program: Program,
    pub declared: Vec<(String, String)>,
    pub lookups: Vec<Lookup>,
    pub libraries: Arc<SharedLookups>,
    pub headers: Vec<Arc<SharedLookups>>,
    is_repeatable: bool,
}

impl From<Recorded> for Split {
    fn from(recorded: Recorded) -> Self {
        let dependencies = recorded.dependencies;
        Self {
            program: recorded.program,
            declared: recorded.declared,
            lookups: dependencies.lookups,
            libraries: Arc::new(dependencies.libraries),
            headers: dependencies.headers.into_iter().map(Arc::new).collect(),
            is_repeatable: dependencies.is_repeatable,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct SourceEntry<P> {
    program: P,
    declared: Vec<(String, String)>,
    lookups: Vec<Lookup>,
    /// The hashes of shared lists.
    libraries: [u8; 32],
    headers: Vec<[u8; 32]>,
}

#[derive(Serialize, Deserialize)]
struct UnitEntry {
    arch: Arch,
    resources: Vec<Option<Resources>>,
    variables: Vec<Variable>,
    initializer: Option<String>,
    ir: Option<String>,
    ptx: Option<String>,
    #[serde(with = "serde_bytes")]
    cubin: Option<Vec<u8>>,
}

impl Cache {
    /// `tools` are the programs and libraries that kpipe itself knows of; the worker names the others.
    pub fn new(store: Store, config: &Config, tools: &[PathBuf]) -> Self {
        let plugins = config.passes.plugins.iter();
        let plugins: Vec<_> = plugins.map(|plugin| config.root.join(plugin)).collect();
        let files = tools.iter().chain(&plugins).cloned();
        let stamped: Vec<_> = files.map(Lookup::stamped).collect();
        // A plugin is the user's, and counts by its contents as their sources do.
        let plugins: Vec<_> = plugins.iter().map(|plugin| contents(plugin)).collect();
        let is_small =
            |tool: &&PathBuf| tool.metadata().is_ok_and(|it| it.len() <= SMALL_TOOL_BYTES);
        let small: Vec<_> = tools
            .iter()
            .filter(is_small)
            .map(|tool| contents(tool))
            .collect();
        let setting = (
            kpipe_protocol::VERSION,
            &config.passes.pipeline,
            plugins,
            small,
            config.ptx_version,
            &config.toolkit,
            &stamped[..tools.len()],
        );
        Self {
            store,
            root: config.root.clone(),
            setting: key(&setting).into(),
            surroundings: [0; 32],
            tools: stamped,
            shared: Mutex::default(),
        }
    }

    /// `None` if the settings have no cache.
    pub(crate) fn of_task(
        settings: &Settings,
        config: &Config,
        assembler: &Assembler,
        files: &[MemoryFile],
    ) -> Option<Self> {
        let store = Store::from(settings.cache.clone()?);
        let library = settings.library.clone();
        let this_program = library.unwrap_or_else(|| std::env::current_exe().unwrap_or_default());
        let programs = [settings.worker.clone(), this_program];
        let libdevice = config.toolkit.iter().map(|tools| tools.libdevice.clone());
        let tools: Vec<_> = assembler.files().chain(programs).chain(libdevice).collect();
        let environment = settings.environment.iter();
        let loaders: Vec<_> = environment
            .filter(|(name, _)| LOADERS_VARIABLES.iter().any(|known| name == known))
            .collect();
        let folders = settings.include_path.iter();
        let folders: Vec<_> = folders.map(|folder| folder.as_os_str()).collect();
        let mut cache = Self::new(store, config, &tools);
        cache.surroundings = key(&(loaders, folders, files)).into();
        cache.setting = key(&(cache.setting, settings.verify_each)).into();
        Some(cache)
    }

    /// The files' contents only keep the versions of a source apart. Its entry has what was really read.
    fn source_key(&self, job: &SourceJob) -> Hash {
        let files = job.source.files.iter();
        let files: Vec<_> = files.map(|file| contents(&self.root.join(file))).collect();
        key(&(self.setting, self.surroundings, job, files))
    }

    pub(crate) fn split(&self, job: &SourceJob) -> Option<Split> {
        let mut entry: SourceEntry<Program> = self.store.get(self.source_key(job))?;
        if !still_hold(&mut entry.lookups, &self.root) {
            return None;
        }
        let headers = entry.headers.iter().map(|&hash| self.current_list(hash));
        Some(Split {
            libraries: self.current_list(entry.libraries)?,
            headers: headers.collect::<Option<_>>()?,
            program: entry.program,
            declared: entry.declared,
            lookups: entry.lookups,
            is_repeatable: true,
        })
    }

    fn current_list(&self, hash: [u8; 32]) -> Option<Arc<SharedLookups>> {
        let checked = lock(&self.shared).entry(hash).or_default().clone();
        let check = || {
            let list = self.store.get_list(hash.into())?;
            still_hold(&mut list.unpack()?, &self.root).then(|| Arc::new(list))
        };
        checked.get_or_init(check).clone()
    }

    /// `None` if it is not kept.
    pub(crate) fn keep_split(&self, job: &SourceJob, split: &Split) -> Option<()> {
        if !split.is_repeatable || split.program.units.is_none() || !self.has_same_tools() {
            return None;
        }
        for list in split.headers.iter().chain([&split.libraries]) {
            self.store.put_list(list);
        }
        let entry = SourceEntry {
            program: &split.program,
            declared: split.declared.clone(),
            lookups: split.lookups.clone(),
            libraries: split.libraries.hash,
            headers: split.headers.iter().map(|list| list.hash).collect(),
        };
        self.store.put(self.source_key(job), &entry);
        Some(())
    }

    fn has_same_tools(&self) -> bool {
        still_hold(&mut self.tools.clone(), Path::new(""))
    }

    pub fn program(&self, job: &SourceJob) -> Option<Program> {
        Some(self.split(job)?.program)
    }

    /// For a program that has only the names of its files. `began` is when the front end started: a file
    /// that changed since may not be what it read, and then nothing is kept.
    pub fn keep_program(
        &self,
        job: &SourceJob,
        program: &Program,
        began: SystemTime,
    ) -> Option<()> {
        let mut lookups = Vec::new();
        for file in program.inputs.iter().chain(&program.system_files) {
            let bytes = read_unchanged(&self.root.join(file), began)?;
            let text = String::from_utf8_lossy(&bytes);
            let clock = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
            if program.inputs.contains(file) && clock.iter().any(|name| text.contains(name)) {
                return None;
            }
            lookups.push(Lookup::new(file.clone(), Found::bytes(&bytes)));
        }
        let absent = program.absent_files.iter().cloned();
        lookups.extend(absent.map(|file| Lookup::new(file, Found::Nothing)));
        let libraries = stamp_all(&program.libraries);
        self.store.put_list(&libraries);
        program.units.as_ref()?;
        let entry = SourceEntry {
            program,
            declared: Vec::new(),
            lookups,
            libraries: libraries.hash,
            headers: Vec::new(),
        };
        self.store.put(self.source_key(job), &entry);
        Some(())
    }

    /// `libraries` are those that the program names.
    pub fn unit_key(&self, job: &UnitJob, assembles: bool, libraries: &[PathBuf]) -> Hash {
        self.key_of_unit(job.clone(), assembles, stamp_all(libraries).hash)
    }

    pub(crate) fn key_of_unit(
        &self,
        mut job: UnitJob,
        assembles: bool,
        libraries: [u8; 32],
    ) -> Hash {
        // The front end's flags have had their effect on the IR.
        job.options.preprocessor.clear();
        job.options.language.clear();
        key(&(self.setting, job, assembles, libraries))
    }

    /// `bare` with its code.
    pub fn unit(&self, key: Hash, bare: &Unit) -> Option<Unit> {
        let entry: UnitEntry = self.store.get(key)?;
        let mut unit = Unit {
            arch: entry.arch,
            variables: entry.variables,
            initializer: entry.initializer,
            code: Code {
                ir: entry.ir,
                ptx: entry.ptx,
                cubin: entry.cubin,
            },
            cached: true,
            ..bare.clone()
        };
        for (kernel, resources) in unit.kernels.iter_mut().zip(entry.resources) {
            kernel.resources = resources;
        }
        Some(unit)
    }

    pub fn keep_unit(&self, key: Hash, unit: &Unit) {
        if !self.has_same_tools() {
            return;
        }
        let Code { ir, ptx, cubin } = unit.code.clone();
        let entry = UnitEntry {
            arch: unit.arch,
            resources: unit.kernels.iter().map(|kernel| kernel.resources).collect(),
            variables: unit.variables.clone(),
            initializer: unit.initializer.clone(),
            ir,
            ptx,
            cubin,
        };
        self.store.put(key, &entry);
    }
}

fn contents(path: &Path) -> Option<Found> {
    Some(Found::bytes(&fs::read(path).ok()?))
}

fn stamp_all(files: &[PathBuf]) -> SharedLookups {
    let lookups: Vec<_> = files.iter().cloned().map(Lookup::stamped).collect();
    SharedLookups::new(&lookups)
}

/// `None` if the file was written or moved into place after `since`.
fn read_unchanged(path: &Path, since: SystemTime) -> Option<Vec<u8>> {
    let found = path.metadata().ok()?;
    let bytes = fs::read(path).ok()?;
    let changed = Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec() as u32);
    let is_older = SystemTime::UNIX_EPOCH + changed < since;
    (is_older && Stamp::at(path) == Some(Stamp::of(&found))).then_some(bytes)
}
