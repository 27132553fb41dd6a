//! The simulated device, and all that a process has made on it.

pub mod attributes;
pub mod capture;
pub mod context;
pub mod copy;
pub mod graph;
pub mod launch;
pub mod memory;
pub mod module;
pub mod stream;
mod table;
pub mod texture;
pub mod user_object;

use kpipe_exec::{Cuobjdump, Settings};
use kpipe_sim::Simulator;

pub use table::{Handle, Table};

pub struct Gpu {
    pub settings: Settings,
    cuobjdump: Cuobjdump,
    simulator: Simulator,
    /// The context of the call in progress.
    pub current: Handle,
    pub primary: Handle,
    pub contexts: Table<context::Context>,
    pub memory: memory::Memory,
    pub modules: Table<module::Module>,
    pub functions: Table<module::Function>,
    pub links: Table<module::Link>,
    pub streams: Table<stream::Stream>,
    pub events: Table<stream::Event>,
    captures: Table<capture::Capture>,
    pub graphs: Table<graph::Graph>,
    /// Instantiated graphs, whose nodes are in an order to run.
    pub executables: Table<graph::Graph>,
    pub user_objects: user_object::References,
    pub arrays: Table<texture::Array>,
    pub views: Table<texture::View>,
    /// Whether the runtime has retained the primary context.
    runtime_has_primary: bool,
    /// What kernels have printed since the last call that could have waited for them.
    printed: String,
}

impl Gpu {
    pub fn new(settings: Settings, cuobjdump: Cuobjdump) -> Self {
        let mut contexts = Table::default();
        Self {
            settings,
            cuobjdump,
            simulator: Simulator::beside_host(),
            current: Handle::NULL,
            primary: contexts.add(context::Context::default()),
            contexts,
            memory: memory::Memory::default(),
            modules: Table::default(),
            functions: Table::default(),
            links: Table::default(),
            streams: Table::default(),
            events: Table::default(),
            captures: Table::default(),
            graphs: Table::default(),
            executables: Table::default(),
            user_objects: user_object::References::default(),
            arrays: Table::default(),
            views: Table::default(),
            runtime_has_primary: false,
            printed: String::new(),
        }
    }
}
