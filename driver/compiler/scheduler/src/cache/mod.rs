//! The cache of split sources and built units, by content.
//!
//! A source's entry spares the front end while no file that it read has changed. A unit's entry is found by
//! its IR, which has no source lines, so an edit rebuilds only the kernels that it changes. The user's
//! files count by their contents and relative paths, and tools by their size and time.

mod store;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::Hash;
use kpipe_formats::arch::Arch;
use kpipe_formats::unit::{Code, Resources, Unit, Variable};
use kpipe_protocol::{Config, Options, Program, SourceJob, UnitJob};
use serde::{Deserialize, Serialize};

pub use store::{Contents, Store};

/// A source that names one of these differs from build to build.
const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

/// A file's size and time of change, if it exists.
type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    let found = fs::metadata(path).ok()?;
    Some((found.len(), found.modified().ok()?))
}

fn key(parts: &impl Serialize) -> Hash {
    blake3::hash(&rmp_serde::to_vec(parts).unwrap_or_default())
}

pub struct Cache {
    store: Store,
    root: PathBuf,
    /// What all of a build's entries depend on.
    setting: [u8; 32],
}

#[derive(Serialize, Deserialize)]
struct SourceEntry<P> {
    contents: Vec<(PathBuf, [u8; 32])>,
    /// System headers and libraries, and the places where a header was looked for in vain.
    stamps: Vec<(PathBuf, Stamp)>,
    program: P,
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
        let plugins: Vec<_> = config
            .passes
            .plugins
            .iter()
            .map(|plugin| contents(&config.root.join(plugin)))
            .collect();
        let tools: Vec<_> = tools.iter().map(|tool| (tool, stamp(tool))).collect();
        let setting = key(&(
            kpipe_protocol::VERSION,
            &config.passes,
            plugins,
            config.ptx_version,
            &config.toolkit,
            tools,
        ));
        Self {
            store,
            root: config.root.clone(),
            setting: setting.into(),
        }
    }

    fn source_key(&self, job: &SourceJob) -> Hash {
        let files: Vec<_> = job
            .source
            .files
            .iter()
            .map(|file| contents(&self.root.join(file)))
            .collect();
        key(&(self.setting, job, files))
    }

    pub fn program(&self, job: &SourceJob) -> Option<Program> {
        let entry: SourceEntry<Program> = self.store.get(self.source_key(job))?;
        let is_current = entry
            .contents
            .iter()
            .all(|(file, hash)| contents(&self.root.join(file)) == Some(*hash))
            && entry
                .stamps
                .iter()
                .all(|(file, then)| stamp(&self.root.join(file)) == *then);
        is_current.then_some(entry.program)
    }

    /// `began` is when the front end started: a file that changed since may not be what it read, and
    /// then nothing is kept.
    pub fn keep_program(
        &self,
        job: &SourceJob,
        program: &Program,
        began: SystemTime,
    ) -> Option<()> {
        let hash = |file: &PathBuf| {
            let path = self.root.join(file);
            let bytes = fs::read(&path).ok()?;
            let text = String::from_utf8_lossy(&bytes);
            let is_stable =
                stamp(&path)?.1 < began && !CLOCK_MACROS.iter().any(|name| text.contains(name));
            is_stable.then(|| (file.clone(), blake3::hash(&bytes).into()))
        };
        let contents = program
            .inputs
            .iter()
            .map(hash)
            .collect::<Option<_>>()
            .filter(|_| program.units.is_some())?;
        let read = program
            .system_files
            .iter()
            .chain(&program.libraries)
            .map(|file| (file.clone(), stamp(&self.root.join(file))));
        let stamps = read
            .chain(program.absent_files.iter().map(|file| (file.clone(), None)))
            .collect();
        self.store.put(
            self.source_key(job),
            &SourceEntry {
                contents,
                stamps,
                program,
            },
        );
        Some(())
    }

    /// `libraries` are those that the program names.
    pub fn unit_key(&self, job: &UnitJob, assembles: bool, libraries: &[PathBuf]) -> Hash {
        // The front end's flags have had their effect on the IR.
        let options = Options {
            preprocessor: Vec::new(),
            language: Vec::new(),
            ..job.options.clone()
        };
        let libraries: Vec<_> = libraries.iter().map(|library| stamp(library)).collect();
        key(&(
            self.setting,
            UnitJob {
                options,
                ..job.clone()
            },
            assembles,
            libraries,
        ))
    }

    /// `bare` with its code.
    pub fn unit(&self, key: Hash, bare: &Unit) -> Option<Unit> {
        let UnitEntry {
            arch,
            resources,
            variables,
            initializer,
            ir,
            ptx,
            cubin,
        } = self.store.get(key)?;
        let mut unit = Unit {
            arch,
            variables,
            initializer,
            code: Code { ir, ptx, cubin },
            cached: true,
            ..bare.clone()
        };
        unit.kernels
            .iter_mut()
            .zip(resources)
            .for_each(|(kernel, resources)| kernel.resources = resources);
        Some(unit)
    }

    pub fn keep_unit(&self, key: Hash, unit: &Unit) {
        let Unit {
            arch,
            kernels,
            variables,
            initializer,
            code: Code { ir, ptx, cubin },
            ..
        } = unit.clone();
        let resources = kernels.iter().map(|kernel| kernel.resources).collect();
        self.store.put(
            key,
            &UnitEntry {
                arch,
                resources,
                variables,
                initializer,
                ir,
                ptx,
                cubin,
            },
        );
    }
}

fn contents(path: &Path) -> Option<[u8; 32]> {
    Some(blake3::hash(&fs::read(path).ok()?).into())
}
