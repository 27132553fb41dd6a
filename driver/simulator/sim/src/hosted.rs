//! What a stand-in for a GPU's driver needs of the simulator, beyond loads and launches.

use std::sync::atomic::AtomicU32;

use kpipe_core::arch::{Arch, Limits};
use kpipe_core::view::{Sampling, Texture};

use crate::memory::{Globals, address};
use crate::program::Target;
use crate::run::volume;
use crate::{Code, Failure, ModuleId, Options, Simulator, texture};

/// What a driver tells of a kernel.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// Each one's offset and size, packed as a GPU packs them.
    pub params: Vec<(usize, usize)>,
    pub static_shared_bytes: u64,
    /// Of its own `.local` variables.
    pub local_bytes: u64,
    /// Of all its module's `.const` variables.
    pub constant_bytes: u64,
    pub max_threads: u32,
    pub required_cluster: Option<[u32; 3]>,
    /// Whether a launch must have a cluster's shape.
    pub needs_cluster: bool,
}

impl Simulator {
    /// A simulator whose buffers lie above every address of the host, so that a pointer is one's or the other's.
    pub fn beside_host() -> Self {
        Self {
            globals: Globals::beside_host(),
            ..Self::new(Options::default())
        }
    }

    /// Whether `address` is in the range of buffers and variables, be it in a live one or not.
    pub fn owns(&self, address: u64) -> bool {
        self.modules.holding(address).is_some() || self.globals.owns(address)
    }

    /// Lets kernels use `size` bytes of the host, which start at `host` and lie in `words`. Gives their address for
    /// kernels, which is `host` unless that is in another state space's range. Needs [`Self::beside_host`].
    pub fn attach(
        &mut self,
        label: String,
        host: u64,
        size: u64,
        words: &'static [AtomicU32],
    ) -> u64 {
        let start = if host < address::GLOBAL_START {
            host + address::GLOBAL_START
        } else {
            host
        };
        self.globals.host.attach(label, start, size, words);
        start
    }

    /// Takes what [`Self::attach`] gave. The simulator then holds on to its words no longer.
    pub fn detach(&mut self, address: u64) {
        self.globals.host.detach(address);
    }

    /// The words that hold `bytes` from `address` on. The first byte is `address % 4` into the first word.
    pub fn storage(&self, address: u64, bytes: usize) -> Result<&[AtomicU32], Failure> {
        let view = self.host_view(address, bytes)?;
        let offset = view.offset(address) as usize;
        Ok(&view.words[offset / 4..(offset + bytes).div_ceil(4)])
    }

    /// Sizes the heap of `malloc`, and says whether it could: the first module that calls `malloc` fixes it.
    pub fn set_heap_bytes(&mut self, bytes: u64) -> bool {
        self.globals.set_heap_bytes(bytes)
    }

    /// [`Self::load_for`] for modules that were compiled apart.
    pub fn load_linked(&mut self, parts: &[&str], arch: Arch) -> Result<ModuleId, Failure> {
        let target = Some(Target(arch.capability()));
        self.modules.load(parts, target, &mut self.globals)
    }

    /// The names of a module's kernels, in its own order.
    pub fn entries(&self, module: ModuleId) -> Vec<&str> {
        let program = self.modules.get(module).ok();
        let entries = program.into_iter().flat_map(|it| it.syntax.entries());
        entries.map(|entry| entry.name.as_str()).collect()
    }

    pub fn kernel_info(&self, module: ModuleId, entry: &str) -> Option<KernelInfo> {
        let program = self.modules.get(module).ok()?;
        let syntax = program.syntax.entries().find(|it| it.name == entry)?;
        let most = u64::from(Limits::BLOCK_THREADS);
        let threads = syntax.reqntid.or(syntax.maxntid).map_or(most, volume);
        let mut info = KernelInfo {
            constant_bytes: program.constants.bytes(),
            max_threads: threads.min(most) as u32,
            required_cluster: syntax.reqnctapercluster,
            ..KernelInfo::default()
        };
        let mut end = 0usize;
        for param in &syntax.params {
            let offset = end.checked_next_multiple_of(param.align.max(1) as usize)?;
            end = offset.checked_add(param.size as usize)?;
            info.params.push((offset, param.size as usize));
        }
        if let Ok(kernel) = program.kernel(entry) {
            let locals = program.functions[kernel.function].frame.iter().skip(1);
            info.local_bytes = locals.map(|variable| variable.size).sum();
            info.static_shared_bytes = kernel.static_shared.bytes();
            info.needs_cluster = kernel.clusters.explicitcluster;
        }
        Some(info)
    }

    /// The handle of a texture or a surface whose rows lie `pitch` bytes apart. [`Self::destroy_view`] frees it.
    pub fn create_texture(
        &mut self,
        address: u64,
        pitch: u64,
        texture: Texture,
        sampling: Sampling,
    ) -> Result<u64, Failure> {
        let invalid = |problem: String| Failure::new(Code::InvalidLaunch, problem);
        texture.check(u64::MAX).map_err(invalid)?;
        sampling.check(&texture).map_err(invalid)?;
        let row = u64::from(texture.size[0]) * u64::from(texture.texel_bytes());
        if pitch < row {
            return Err(invalid(format!(
                "a pitch of {pitch} is less than a row's {row} bytes"
            )));
        }
        let rows: u64 = texture.size[1..].iter().map(|&n| u64::from(n)).product();
        self.host_view(
            address,
            pitch.saturating_mul(rows - 1).saturating_add(row) as usize,
        )?;
        Ok(self.globals.textures.insert(texture::Object {
            address,
            pitch,
            texture,
            sampling,
        }))
    }
}
