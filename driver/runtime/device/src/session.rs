//! One device's buffers and modules, kept for the length of a run.

use std::io::{self, BufReader, Read};

use kpipe_formats::bytes::{Bytes, PIECE};
use kpipe_formats::plan::Plan;
use kpipe_formats::unit::Unit;

use crate::bind::{Access, Action, BoundPlan, Variant};
use crate::call::{self, Slot, set_if_listed};
use crate::device::{Device, Fault, Form, ModuleId};
use crate::dispatch::{Completion, Controls};
use crate::image;

pub(crate) struct Session<'a> {
    pub device: &'a mut dyn Device,
    plan: &'a Plan,
    slots: &'a [Slot],
    viewed: &'a [usize],
    /// Of the plan's buffers, as far as they have been uploaded. A variable's is that of its last reading.
    addresses: Vec<u64>,
    /// What a kernel gets for each: its address or, for an image, its descriptor's.
    passed: Vec<Vec<u8>>,
    allocations: Vec<u64>,
    modules: Vec<(&'a Unit, ModuleId, Form)>,
}

impl<'a> Session<'a> {
    pub fn new(device: &'a mut dyn Device, bound: &'a BoundPlan) -> Self {
        Self {
            device,
            plan: bound.plan,
            slots: &bound.slots,
            viewed: &bound.viewed,
            addresses: Vec::new(),
            passed: Vec::new(),
            allocations: Vec::new(),
            modules: Vec::new(),
        }
    }

    /// Launches a kernel, after whatever uploading and loading it is the first to need.
    pub fn launch(&mut self, variant: &Variant<'a>) -> Completion {
        let mut before = Completion::default();
        match self.prepare(variant, &mut before) {
            Ok(module) if before.faults.is_empty() => {
                let controls = Controls::default();
                let mut completion =
                    variant
                        .call
                        .run(self.device, module, self.slots, &self.passed, controls);
                completion.stdout.insert_str(0, &before.stdout);
                return completion;
            }
            Ok(_) => {}
            Err(fault) => before.faults.push(fault.into()),
        }
        before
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

    /// Leaves the device to the next plan. A failure can only repeat a fault that has been reported.
    pub fn release(self) {
        for address in self.allocations {
            let _ = self.device.free(address);
        }
        for (_, module, _) in self.modules {
            let _ = self.device.unload(module);
        }
    }

    /// `initializer` gets the outcome of the unit's initializer, if this call runs it.
    fn prepare(
        &mut self,
        variant: &Variant<'a>,
        initializer: &mut Completion,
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
            self.passed.push(handle.to_le_bytes().to_vec());
            self.addresses.push(address);
        }
        if self.passed.len() < self.slots.len() {
            let addresses = self.viewed.iter().map(|&buffer| self.addresses[buffer]);
            self.passed
                .extend(addresses.map(|address| address.to_le_bytes().to_vec()));
        }
        let module = self.load(variant.call.unit, initializer)?;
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
                Action::Set(value) => set_if_listed(
                    self.device,
                    unit,
                    owner,
                    &variable.symbol,
                    &value.filled(&self.passed),
                )?,
                Action::CopyFrom(buffer) => {
                    let bytes = self.read(*buffer)?;
                    set_if_listed(self.device, unit, owner, &variable.symbol, &bytes)?;
                }
                Action::ReadAs(buffer) => {
                    self.addresses[*buffer] = self.device.variable(owner, &variable.symbol)?.0
                }
            }
        }
        Ok(module)
    }

    fn create(&mut self, label: &str, contents: &Bytes) -> Result<u64, Fault> {
        let address = self.device.allocate(label, contents.size())?;
        self.allocations.push(address);
        upload(self.device, address, contents).map(|()| address)
    }

    /// The first time, this runs the unit's initializer and gives its variables the plan's contents.
    fn load(&mut self, unit: &'a Unit, initializer: &mut Completion) -> Result<ModuleId, Fault> {
        if let Some((module, _)) = self.loaded(unit) {
            return Ok(module);
        }
        let (module, form) = self.device.load(unit)?;
        self.modules.push((unit, module, form));
        let initialized = call::initialize(self.device, unit, module, Controls::default());
        initializer.stdout += &initialized.stdout;
        initializer.faults.extend(initialized.faults);
        for buffer in &self.plan.buffers {
            let is_given = buffer
                .variable
                .as_ref()
                .is_some_and(|table| table.has_contents);
            if let Some(variable) = unit
                .variable(&buffer.name)
                .filter(|_| is_given && initializer.faults.is_empty())
            {
                set_if_listed(
                    self.device,
                    unit,
                    module,
                    &variable.symbol,
                    &buffer.bytes.to_vec()?,
                )?;
            }
        }
        Ok(module)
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
