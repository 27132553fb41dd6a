//! Enqueues a kernel, runs it, and tells what it found.

use std::sync::Arc;

use kpipe_device::{Callee, Check, Controls, Declared, Role, Slot, Wording};
use kpipe_formats::diagnostic::{Finding, Location};
use kpipe_formats::launch::LaunchOptions;
use kpipe_formats::plan::{self, Shape, Value};
use opencl_sys::*;

use super::argument::Argument;
use super::{Kernel, range};
use crate::c::{self, In};
use crate::context::Context;
use crate::device::{self, LOCAL_BYTES};
use crate::handle::Raw;
use crate::memory::Memory;
use crate::program::{Entry, Executable};
use crate::queue::Order;
use crate::report::{self, COMMAND};
use crate::{Result, lock, require};

/// A kernel with the arguments that it had when it was enqueued.
struct Launch {
    executable: Arc<Executable>,
    entry: Arc<Entry>,
    values: Vec<Value>,
    slots: Vec<Slot>,
    /// What the kernel gets for each slot.
    passed: Vec<Vec<u8>>,
    /// Each with the words for it in messages.
    memory: Vec<(Arc<Memory>, String)>,
}

pub fn range(
    order: Order,
    kernel: Raw,
    axes: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<()> {
    let kernel = kernel.get::<Kernel>()?;
    require((1..=3).contains(&axes), CL_INVALID_WORK_DIMENSION)?;
    let [offset, global, local] = [offset, global, local].map(|sizes| sizes.list(axes as usize));
    enqueue(
        order,
        CL_COMMAND_NDRANGE_KERNEL,
        &kernel,
        global,
        local,
        offset,
    )
}

pub fn task(order: Order, kernel: Raw) -> Result<()> {
    let (kernel, one) = (kernel.get::<Kernel>()?, Some(vec![1]));
    enqueue(order, CL_COMMAND_TASK, &kernel, one.clone(), one, None)
}

fn enqueue(
    order: Order,
    kind: cl_command_type,
    kernel: &Kernel,
    global: Option<Vec<usize>>,
    local: Option<Vec<usize>>,
    offset: Option<Vec<usize>>,
) -> Result<()> {
    kernel.program.context.check_same(order.context())?;
    let launch = Launch::new(kernel)?;
    // Since OpenCL 2.1, an empty range is no error.
    let Some(global) = global.filter(|sizes| !sizes.contains(&0)) else {
        return order.submit(kind, |_| Ok(()));
    };
    let shape = range::check(kernel, &global, local, offset)?;
    require(kernel.local_bytes() <= LOCAL_BYTES, CL_OUT_OF_RESOURCES)?;
    kernel.built()?;
    order.submit(kind, move |context| launch.run(shape, context))
}

fn controls() -> Controls<'static> {
    let mut controls = Controls::default();
    controls.capture_output = false;
    if let Some((settings, _)) = &*COMMAND {
        controls.step_limit = settings.step_limit;
        controls.check = Some(match settings.check {
            kpipe_exec::Check::Off => Check::Off,
            kpipe_exec::Check::Races => Check::Races,
            _ => Check::Strict,
        });
    }
    controls
}

impl Launch {
    fn new(kernel: &Kernel) -> Result<Self> {
        let mut launch = Self {
            executable: kernel.executable.clone(),
            entry: kernel.entry.clone(),
            values: Vec::new(),
            slots: Vec::new(),
            passed: Vec::new(),
            memory: Vec::new(),
        };
        let arguments = lock(&kernel.arguments).clone();
        for (argument, param) in arguments.into_iter().zip(&kernel.entry.signature.params) {
            let value = match argument.ok_or(CL_INVALID_KERNEL_ARGS)? {
                Argument::Null => Value::Null,
                Argument::Sampler(sampler) => Value::Sampler(sampler),
                Argument::Local(bytes) => Value::Local {
                    bytes: u32::try_from(bytes)
                        .map_or(u32::MAX, |it| it.saturating_add(device::padding())),
                },
                Argument::Bytes(bytes) => {
                    launch.add_slot(String::new(), Role::Bytes(bytes.len()), bytes)
                }
                Argument::Memory(memory) => {
                    launch.add_memory(memory.upgrade().ok_or(CL_INVALID_MEM_OBJECT)?, &param.name)
                }
            };
            launch.values.push(value);
        }
        Ok(launch)
    }

    fn add_slot(&mut self, label: String, role: Role, bytes: Vec<u8>) -> Value {
        self.slots.push(Slot::new(label.clone(), label, role));
        self.passed.push(bytes);
        Value::Buffer(self.slots.len() - 1)
    }

    fn add_memory(&mut self, memory: Arc<Memory>, name: &str) -> Value {
        let (noun, role, address) = match &memory.picture {
            Some(picture) => (
                "image",
                Role::Image(picture.image.clone()),
                picture.descriptor_address(),
            ),
            None => ("buffer", Role::Memory, memory.address()),
        };
        let label = format!("{noun} `{name}`");
        self.memory.push((memory, label.clone()));
        self.add_slot(label, role, address.to_le_bytes().into())
    }

    fn planned(&self, shape: Shape) -> plan::Launch {
        let argument = |value: &Value| plan::Argument {
            value: value.clone(),
            location: Location::default(),
        };
        plan::Launch {
            name: self.entry.signature.name.clone(),
            kernel: self.entry.signature.name.clone(),
            source: None,
            shape,
            shared: 0,
            args: self.values.iter().map(argument).collect(),
            settings: Vec::new(),
            expectations: Vec::new(),
            saves: Vec::new(),
            location: Location::default(),
        }
    }

    fn run(&self, shape: Shape, context: &Context) -> Result<()> {
        let (executable, entry) = (&*self.executable, &*self.entry);
        let (unit, kernel) = executable
            .built(entry)
            .map_err(|errors| context.fail(errors))?;
        // OpenCL C can't declare clusters.
        let callee = Callee::new(unit, kernel, Declared::default());
        let call = callee.check(
            &self.planned(shape),
            LaunchOptions::default(),
            &self.slots,
            Wording::Library,
        );
        let call = call.map_err(|errors| context.fail(errors))?;

        let (form, completion) = context.drive(call.geometry().grid != [1; 3], |device| {
            let (module, form, first) = executable.load(entry, unit, device, controls())?;
            if !first.faults.is_empty() {
                return Ok((form, first));
            }
            Ok((
                form,
                call.run(device, module, &self.slots, &self.passed, controls()),
            ))
        })?;
        if !completion.stdout.is_empty() {
            c::process::print(&completion.stdout);
        }

        let signature = &entry.signature;
        let explain = |fault| {
            let title = format!("kernel `{}`", signature.name);
            let mut source_line = |function: &str, instruction| {
                executable.source_line(entry, unit, function, instruction)
            };
            self.in_programs_terms(call.explain(
                fault,
                &title,
                &signature.location,
                &mut source_line,
            ))
        };
        let findings: Vec<_> = completion.faults.into_iter().map(explain).collect();
        let loaded = format!("{} {}", unit.arch, form.name());
        report::launch(&signature.name, loaded, completion.stdout, &findings);
        if findings.is_empty() {
            return Ok(());
        }
        context.notify(findings);
        for (memory, _) in &self.memory {
            // A GPU takes nothing more after a fault.
            if memory.write_descriptor().is_err() {
                break;
            }
        }
        Err(CL_OUT_OF_RESOURCES)
    }

    /// The device knows memory only by its number, and the user only by its parameter.
    fn in_programs_terms(&self, mut finding: Finding) -> Finding {
        let diagnostic = &mut finding.diagnostic;
        for (memory, label) in &self.memory {
            diagnostic.message = diagnostic.message.replace(&memory.allocation.label, label);
        }
        self.executable.recipe.quote(diagnostic);
        finding
    }
}
