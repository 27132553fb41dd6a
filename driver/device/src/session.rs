//! One device's buffers and modules, kept for the length of a run.

use kpipe_formats::plan::Plan;
use kpipe_formats::unit::{GLOBAL_OFFSET_VARIABLE, Unit, WORK_DIM_VARIABLE};

use crate::bind::Variant;
use crate::device::{Device, Fault, Form, Geometry, ModuleId, Outcome};

pub(crate) struct Session<'a> {
    pub device: &'a mut dyn Device,
    plan: &'a Plan,
    /// Of the plan's buffers, as far as they have been uploaded.
    addresses: Vec<u64>,
    modules: Vec<(&'a Unit, ModuleId, Form)>,
}

impl<'a> Session<'a> {
    pub fn new(device: &'a mut dyn Device, plan: &'a Plan) -> Self {
        Self { device, plan, addresses: Vec::new(), modules: Vec::new() }
    }

    /// Launches a kernel, after whatever uploading and loading it is the first to need.
    pub fn launch(&mut self, variant: &Variant<'a>) -> Outcome {
        let mut outcome = Outcome::default();
        match self.prepare(variant, &mut outcome) {
            Err(fault) => outcome.faults.push(fault),
            Ok(module) if outcome.faults.is_empty() => {
                let params: Vec<_> =
                    variant.params.iter().map(|param| param.with_addresses(&self.addresses)).collect();
                let entry = &variant.kernel.signature.entry;
                let launched = self.device.launch(module, entry, &variant.shape.geometry, &params);
                outcome.stdout += &launched.stdout;
                outcome.faults = launched.faults;
            }
            Ok(_) => {}
        }
        outcome
    }

    /// Which of the unit's files the device loaded, if it has.
    pub fn loaded(&self, unit: &Unit) -> Option<(ModuleId, Form)> {
        self.modules
            .iter()
            .find(|(known, ..)| std::ptr::eq(*known, unit))
            .map(|&(_, module, form)| (module, form))
    }

    /// A buffer's contents after a launch that had no fault.
    pub fn read(&mut self, buffer: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = vec![0; self.plan.buffers[buffer].bytes.len()];
        self.device.read(self.addresses[buffer], &mut bytes)?;
        Ok(bytes)
    }

    pub fn write(&mut self, buffer: usize, bytes: &[u8]) -> Result<(), Fault> {
        self.device.write(self.addresses[buffer], bytes)
    }

    /// `initializer` gets the outcome of the unit's initializer, if this call runs it.
    fn prepare(&mut self, variant: &Variant<'a>, initializer: &mut Outcome) -> Result<ModuleId, Fault> {
        for buffer in &self.plan.buffers[self.addresses.len()..] {
            self.addresses.push(self.device.upload(&buffer.name, &buffer.bytes)?);
        }
        let unit = variant.unit;
        let module = match self.loaded(unit) {
            Some((module, _)) => module,
            None => {
                let (module, form) = self.device.load(unit)?;
                self.modules.push((unit, module, form));
                if let Some(entry) = &unit.initializer {
                    *initializer = self.device.launch(module, entry, &Geometry::ONE_THREAD, &[]);
                }
                module
            }
        };
        if initializer.faults.is_empty() {
            let offset = variant.shape.global_offset.map(u64::to_le_bytes);
            self.set_if_listed(unit, module, WORK_DIM_VARIABLE, &variant.shape.work_dim.to_le_bytes())?;
            self.set_if_listed(unit, module, GLOBAL_OFFSET_VARIABLE, offset.as_flattened())?;
        }
        Ok(module)
    }

    fn set_if_listed(
        &mut self,
        unit: &Unit,
        module: ModuleId,
        symbol: &str,
        bytes: &[u8],
    ) -> Result<(), Fault> {
        if !unit.variables.iter().any(|variable| variable.symbol == symbol) {
            return Ok(());
        }
        let (address, size) = self.device.variable(module, symbol)?;
        if size != bytes.len() as u64 {
            let message = format!("the variable `{symbol}` has {size} bytes, not {}", bytes.len());
            return Err(Fault::new("variable-size", message));
        }
        self.device.write(address, bytes)
    }
}
