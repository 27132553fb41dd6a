//! Modules and libraries, which are one thing here, with their kernels and variables.

use std::collections::HashMap;
use std::ffi::CString;

use cudarc::driver::sys::CUfunction_attribute::{self, *};
use kpipe_core::arch::Limits;
use kpipe_core::code::Code;
use kpipe_core::diagnostic::{Diagnostic, Severity};
use kpipe_exec::image::{self, Format};
use kpipe_sim::{KernelInfo, ModuleId};

use super::memory::Kind;
use super::{Gpu, Handle};
use crate::c::host::Bytes;
use crate::report;
use crate::status::{Outcome, Status, valid};

pub struct Module {
    /// A library has none.
    pub context: Option<Handle>,
    /// What it was loaded from, for the registers of its machine code.
    images: Vec<Vec<u8>>,
    registers: Option<HashMap<String, u32>>,
    parts: Vec<String>,
    pub(super) target: image::Target,
    /// `None` for a library after a reset, until it is next used.
    loaded: Option<ModuleId>,
    functions: HashMap<String, Handle>,
    /// The addresses that the program was given.
    variables: Vec<u64>,
}

pub struct Function {
    pub module: Handle,
    pub name: CString,
    pub info: KernelInfo,
    pub(super) max_dynamic_shared: u32,
    pub(super) cluster: [u32; 3],
    pub(super) allows_large_clusters: bool,
    carveout: i32,
    cluster_policy: i32,
    /// The host function that stands for it in the runtime's calls, or 0.
    pub stub: u64,
}

impl Function {
    pub fn entry(&self) -> &str {
        self.name.to_str().unwrap_or_default()
    }
}

/// A `CUlinkState`.
#[derive(Default)]
pub struct Link {
    pub parts: Vec<String>,
    pub image: CString,
    pub error_log: Option<Bytes<'static>>,
}

/// Why some code can't be loaded.
pub struct Refusal(pub Diagnostic);

impl Refusal {
    /// Also into the buffer that the program has offered for errors.
    pub fn report_to(self, error_log: Option<&Bytes>) -> Status {
        if let Some(log) = error_log {
            log.write_text(&self.0.message);
        }
        self.report()
    }

    /// A program may offer the driver bad PTX to see it refused, so that alone is only a warning.
    pub fn report(mut self) -> Status {
        let status = match self.0.code.parse() {
            Ok(Code::InvalidPtx) => Status::INVALID_PTX,
            Ok(Code::OutOfMemory) => Status::OUT_OF_MEMORY,
            _ => Status::NO_BINARY_FOR_GPU,
        };
        if status == Status::INVALID_PTX {
            self.0.severity = Severity::Warning;
        }
        report::tell_once(self.0);
        status
    }
}

impl Gpu {
    pub fn ptx_of(&self, image: &[u8]) -> Result<Vec<String>, Refusal> {
        image::ptx_of(image, self.settings.arch, &self.cuobjdump).map_err(Refusal)
    }

    /// Links the images, if there are several.
    pub fn load(
        &mut self,
        images: Vec<Vec<u8>>,
        context: Option<Handle>,
    ) -> Result<Handle, Refusal> {
        let mut parts = Vec::new();
        for image in &images {
            parts.extend(self.ptx_of(image)?);
        }
        let no_code = || Refusal(Code::NoCode.error("the program loads an empty image"));
        let module = Module {
            context,
            target: image::target(&parts).ok_or_else(no_code)?,
            loaded: Some(self.load_parts(&parts)?),
            images,
            registers: None,
            parts,
            functions: HashMap::new(),
            variables: Vec::new(),
        };
        Ok(self.modules.add(module))
    }

    fn load_parts(&mut self, parts: &[String]) -> Result<ModuleId, Refusal> {
        let mut parts: Vec<_> = parts.iter().map(String::as_str).collect();
        // To link it in vain does no harm.
        if parts
            .iter()
            .any(|ptx| ptx.contains("cudaCGGetIntrinsicHandle"))
        {
            parts.push(include_str!("grid_group.ptx"));
        }
        let loaded = self.simulator.load_linked(&parts, self.settings.arch);
        loaded.map_err(|failure| Refusal(failure.code.error(failure.message)))
    }

    pub(super) fn loaded(&mut self, handle: Handle) -> Outcome<ModuleId> {
        let module = self.modules.get(handle)?;
        if let Some(loaded) = module.loaded {
            return Ok(loaded);
        }
        let parts = module.parts.clone();
        let loaded = self.load_parts(&parts).map_err(Refusal::report)?;
        self.modules.get_mut(handle)?.loaded = Some(loaded);
        Ok(loaded)
    }

    pub fn unload(&mut self, handle: Handle) -> Outcome {
        self.evict(handle)?;
        for function in self.modules.remove(handle)?.functions.into_values() {
            self.functions.remove(function)?;
        }
        Ok(())
    }

    fn evict(&mut self, handle: Handle) -> Outcome {
        let module = self.modules.get_mut(handle)?;
        let (loaded, variables) = (module.loaded.take(), std::mem::take(&mut module.variables));
        variables.into_iter().for_each(|start| self.release(start));
        loaded.map_or(Ok(()), |id| {
            self.simulator.unload(id).or(Err(Status::INVALID_HANDLE))
        })
    }

    /// Gives their variables their first values again, at new addresses.
    pub(super) fn reset_libraries(&mut self) {
        for library in self.modules.handles_where(|it| it.context.is_none()) {
            let _ = self.evict(library);
        }
    }

    pub fn function(&mut self, module: Handle, name: &str) -> Outcome<Handle> {
        if let Some(&known) = self.modules.get(module)?.functions.get(name) {
            return Ok(known);
        }
        let loaded = self.loaded(module)?;
        let info = self
            .simulator
            .kernel_info(loaded, name)
            .ok_or(Status::NOT_FOUND)?;
        let room = u64::from(Limits::STATIC_SHARED_BYTES).saturating_sub(info.static_shared_bytes);
        let function = self.functions.add(Function {
            module,
            name: CString::new(name).unwrap_or_default(),
            max_dynamic_shared: room as u32,
            cluster: info.required_cluster.unwrap_or_default(),
            allows_large_clusters: false,
            carveout: -1,
            cluster_policy: 0,
            stub: 0,
            info,
        });
        self.modules
            .get_mut(module)?
            .functions
            .insert(name.to_owned(), function);
        Ok(function)
    }

    pub fn all_functions(&mut self, module: Handle) -> Outcome<Vec<Handle>> {
        let loaded = self.loaded(module)?;
        let names: Vec<_> = self
            .simulator
            .entries(loaded)
            .into_iter()
            .map(str::to_owned)
            .collect();
        names
            .iter()
            .map(|name| self.function(module, name))
            .collect()
    }

    /// Its address and size. `kind` says whether the host is to reach it too.
    pub fn variable(&mut self, module: Handle, name: &str, kind: Kind) -> Outcome<(u64, usize)> {
        let loaded = self.loaded(module)?;
        let (address, size) = self
            .simulator
            .variable(loaded, name)
            .ok_or(Status::NOT_FOUND)?;
        let start = self.note_variable(address, size as usize, kind)?;
        let variables = &mut self.modules.get_mut(module)?.variables;
        if !variables.contains(&start) {
            variables.push(start);
        }
        Ok((start, size as usize))
    }

    /// 0 where the image has no machine code.
    fn registers(&mut self, handle: Handle) -> Outcome<u32> {
        let function = self.functions.get(handle)?;
        let Module {
            images, registers, ..
        } = self.modules.get_mut(function.module)?;
        let registers = registers.get_or_insert_with(|| {
            let is_binary = |it: &&Vec<u8>| Format::of(|at| it.get(at).copied()) != Format::Text;
            let binaries = images.iter().filter(is_binary);
            binaries
                .flat_map(|image| self.cuobjdump.registers(image))
                .collect()
        });
        Ok(registers.get(function.entry()).copied().unwrap_or(0))
    }

    pub fn function_attribute(&mut self, handle: Handle, attribute: u32) -> Outcome<i32> {
        let function = self.functions.get(handle)?;
        let info = &function.info;
        Ok(match known(attribute)? {
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK => info.max_threads as i32,
            CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES => info.static_shared_bytes as i32,
            CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES => info.constant_bytes as i32,
            CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES => info.local_bytes as i32,
            CU_FUNC_ATTRIBUTE_NUM_REGS => self.registers(handle)? as i32,
            CU_FUNC_ATTRIBUTE_PTX_VERSION => {
                self.modules.get(function.module)?.target.capability as i32
            }
            CU_FUNC_ATTRIBUTE_BINARY_VERSION => self.settings.arch.capability() as i32,
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => function.max_dynamic_shared as i32,
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => function.carveout,
            CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET => info.needs_cluster.into(),
            CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH => function.cluster[0] as i32,
            CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT => function.cluster[1] as i32,
            CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH => function.cluster[2] as i32,
            CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED => {
                function.allows_large_clusters.into()
            }
            CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE => function.cluster_policy,
            CU_FUNC_ATTRIBUTE_CACHE_MODE_CA | CU_FUNC_ATTRIBUTE_MAX => 0,
        })
    }

    pub fn set_function_attribute(
        &mut self,
        handle: Handle,
        attribute: u32,
        value: i32,
    ) -> Outcome {
        let function = self.functions.get_mut(handle)?;
        let count = u32::try_from(value).or(Err(Status::INVALID_VALUE));
        match known(attribute)? {
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES => {
                let most = self.settings.arch.limits().block_shared_bytes;
                valid(u64::from(count?) + function.info.static_shared_bytes <= most.into())?;
                function.max_dynamic_shared = count?;
            }
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT => {
                valid((-1..=100).contains(&value))?;
                function.carveout = value;
            }
            CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH
            | CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT
            | CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH => {
                if function.info.required_cluster.is_some() {
                    return Err(Status::NOT_PERMITTED);
                }
                let axis = attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH as u32;
                function.cluster[axis as usize] = count?;
            }
            CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED => {
                function.allows_large_clusters = value != 0
            }
            CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE => {
                function.cluster_policy = value
            }
            _ => return Err(Status::INVALID_VALUE),
        }
        Ok(())
    }
}

fn known(attribute: u32) -> Outcome<CUfunction_attribute> {
    let all = [
        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_NUM_REGS,
        CU_FUNC_ATTRIBUTE_PTX_VERSION,
        CU_FUNC_ATTRIBUTE_BINARY_VERSION,
        CU_FUNC_ATTRIBUTE_CACHE_MODE_CA,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    ];
    all.into_iter()
        .find(|&it| it as u32 == attribute)
        .ok_or(Status::INVALID_VALUE)
}
