//! One device's buffers and modules, kept for the length of a run.

use std::io::{self, BufReader, Read};

use kpipe_formats::bytes::{Bytes, PIECE};
use kpipe_formats::plan::Plan;
use kpipe_formats::unit::{GLOBAL_OFFSET_VARIABLE, Unit, WORK_DIM_VARIABLE};
use kpipe_sim::code::TRAP;

use crate::bind::{Access, Action, Variant};
use crate::device::{Device, Fault, Form, Geometry, ModuleId, Outcome};
use crate::image;

pub(crate) struct Session<'a> {
    pub device: &'a mut dyn Device,
    plan: &'a Plan,
    /// Of the plan's buffers, as far as they have been uploaded. A variable's is that of its last reading.
    addresses: Vec<u64>,
    /// What a kernel gets for each: its address or, for an image, its descriptor's.
    handles: Vec<u64>,
    modules: Vec<(&'a Unit, ModuleId, Form)>,
}

impl<'a> Session<'a> {
    pub fn new(device: &'a mut dyn Device, plan: &'a Plan) -> Self {
        Self {
            device,
            plan,
            addresses: Vec::new(),
            handles: Vec::new(),
            modules: Vec::new(),
        }
    }

    /// Launches a kernel, after whatever uploading and loading it is the first to need.
    pub fn launch(&mut self, variant: &Variant<'a>) -> Outcome {
        let mut outcome = Outcome::default();
        match self.prepare(variant, &mut outcome) {
            Err(fault) => outcome.faults.push(fault),
            Ok(module) if outcome.faults.is_empty() => {
                let params: Vec<_> = variant
                    .params
                    .iter()
                    .map(|param| param.with_addresses(&self.handles))
                    .collect();
                let entry = &variant.kernel.signature.entry;
                let launched = self
                    .device
                    .launch(module, entry, &variant.shape.geometry, &params);
                outcome.stdout += &launched.stdout;
                (outcome.faults, outcome.elapsed) = (launched.faults, launched.elapsed);
                outcome
                    .faults
                    .iter_mut()
                    .filter(|fault| fault.code == TRAP)
                    .for_each(|trap| self.explain_trap(trap));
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
        let mut bytes = vec![0; self.plan.buffers[buffer].bytes.size()];
        self.device.read(self.addresses[buffer], &mut bytes)?;
        Ok(bytes)
    }

    /// The same, from `offset` and for at most [`PIECE`] bytes.
    pub fn read_piece(&mut self, buffer: usize, offset: usize) -> Result<Vec<u8>, Fault> {
        let mut bytes = vec![0; PIECE.min(self.plan.buffers[buffer].bytes.size() - offset)];
        self.device
            .read(self.addresses[buffer] + offset as u64, &mut bytes)?;
        Ok(bytes)
    }

    /// The same, as a stream.
    pub fn stream(&mut self, buffer: usize) -> impl Read {
        let (address, left) = (
            self.addresses[buffer],
            self.plan.buffers[buffer].bytes.size(),
        );
        BufReader::with_capacity(
            PIECE.min(left),
            Download {
                device: &mut *self.device,
                address,
                left,
            },
        )
    }

    pub fn write(&mut self, buffer: usize, bytes: &[u8]) -> Result<(), Fault> {
        self.device.write(self.addresses[buffer], bytes)
    }

    /// Gives the buffers their first contents again.
    pub fn restore_buffers(&mut self) -> Result<(), Fault> {
        self.plan
            .buffers
            .iter()
            .zip(&self.addresses)
            .try_for_each(|(buffer, &address)| upload(self.device, address, &buffer.bytes))
    }

    /// The image builtins trap on what OpenCL leaves undefined, and say why in the image's descriptor.
    fn explain_trap(&mut self, trap: &mut Fault) {
        let images = self
            .plan
            .buffers
            .iter()
            .zip(&self.handles)
            .filter(|(buffer, _)| buffer.image.is_some());
        let misuses = images.filter_map(|(buffer, &handle)| {
            let mut descriptor = [0; image::DESCRIPTOR_BYTES];
            self.device.read(handle, &mut descriptor).ok()?;
            image::misuse(buffer, &descriptor)
        });
        if let Some((_, misuse)) = misuses.min_by_key(|(rank, _)| *rank) {
            let thread = trap
                .message
                .split_inclusive(": ")
                .next()
                .unwrap_or_default();
            *trap = Fault {
                message: format!("{thread}{}", misuse.message),
                site: trap.site.take(),
                ..misuse
            };
        }
    }

    /// `initializer` gets the outcome of the unit's initializer, if this call runs it.
    fn prepare(
        &mut self,
        variant: &Variant<'a>,
        initializer: &mut Outcome,
    ) -> Result<ModuleId, Fault> {
        for buffer in &self.plan.buffers[self.addresses.len()..] {
            let address = self.create(&buffer.label(), &buffer.bytes)?;
            let handle = match &buffer.image {
                Some(image) => self.create(
                    &buffer.label(),
                    &image::descriptor(image, address).to_vec().into(),
                )?,
                None => address,
            };
            self.handles.push(handle);
            self.addresses.push(address);
        }
        let unit = variant.unit;
        let module = self.load(unit, initializer)?;
        for Access {
            unit,
            variable,
            action,
        } in &variant.variables
        {
            let owner = self.load(unit, initializer)?;
            if !initializer.faults.is_empty() {
                break;
            }
            match action {
                Action::Set(value) => self.set_if_listed(
                    unit,
                    owner,
                    &variable.symbol,
                    &value.with_addresses(&self.handles),
                )?,
                Action::CopyFrom(buffer) => {
                    let bytes = self.read(*buffer)?;
                    self.set_if_listed(unit, owner, &variable.symbol, &bytes)?;
                }
                Action::ReadAs(buffer) => {
                    self.addresses[*buffer] = self.device.variable(owner, &variable.symbol)?.0
                }
            }
        }
        if initializer.faults.is_empty() {
            let offset = variant.shape.global_offset.map(u64::to_le_bytes);
            self.set_if_listed(
                unit,
                module,
                WORK_DIM_VARIABLE,
                &variant.shape.work_dim.to_le_bytes(),
            )?;
            self.set_if_listed(unit, module, GLOBAL_OFFSET_VARIABLE, offset.as_flattened())?;
        }
        Ok(module)
    }

    fn create(&mut self, label: &str, contents: &Bytes) -> Result<u64, Fault> {
        let address = self.device.allocate(label, contents.size())?;
        upload(self.device, address, contents).map(|()| address)
    }

    /// The first time, this runs the unit's initializer and gives its variables the plan's contents.
    fn load(&mut self, unit: &'a Unit, initializer: &mut Outcome) -> Result<ModuleId, Fault> {
        if let Some((module, _)) = self.loaded(unit) {
            return Ok(module);
        }
        let (module, form) = self.device.load(unit)?;
        self.modules.push((unit, module, form));
        if let Some(entry) = &unit.initializer {
            let outcome = self
                .device
                .launch(module, entry, &Geometry::ONE_THREAD, &[]);
            initializer.stdout += &outcome.stdout;
            initializer.faults.extend(outcome.faults);
        }
        for buffer in &self.plan.buffers {
            let is_given = buffer
                .variable
                .as_ref()
                .is_some_and(|table| table.has_contents);
            if let Some(variable) = unit
                .variable(&buffer.name)
                .filter(|_| is_given && initializer.faults.is_empty())
            {
                self.set_if_listed(unit, module, &variable.symbol, &buffer.bytes.to_vec()?)?;
            }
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
        if !unit
            .variables
            .iter()
            .any(|variable| variable.symbol == symbol)
        {
            return Ok(());
        }
        let (address, size) = self.device.variable(module, symbol)?;
        if size != bytes.len() as u64 {
            let message = format!(
                "the variable `{symbol}` has {size} bytes, not {}",
                bytes.len()
            );
            return Err(Fault::new("variable-size", message));
        }
        self.device.write(address, bytes)
    }
}

fn upload(device: &mut dyn Device, address: u64, contents: &Bytes) -> Result<(), Fault> {
    let mut offsets = (0..contents.size()).step_by(PIECE);
    offsets.try_for_each(|offset| device.write(address + offset as u64, &contents.piece(offset)?))
}

struct Download<'d> {
    device: &'d mut dyn Device,
    address: u64,
    left: usize,
}

impl Read for Download<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = into.len().min(self.left);
        if length > 0 {
            self.device
                .read(self.address, &mut into[..length])
                .map_err(|fault| io::Error::other(fault.message))?;
        }
        (self.address, self.left) = (self.address + length as u64, self.left - length);
        Ok(length)
    }
}
