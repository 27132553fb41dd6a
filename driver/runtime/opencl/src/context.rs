//! Contexts.

use kpipe_device::Fault;
use kpipe_formats::diagnostic::{Diagnostic, Finding};
use opencl_sys::*;

use crate::c::{self, ErrorCallback, In, Listener, ObjectCallback, UserData};
use crate::device::{self, DEVICE};
use crate::handle::{Destructors, Handle, Object, Raw, hand_out, object};
use crate::info::Info;
use crate::{Result, platform, report, require};

pub struct Context {
    handle: Handle,
    pub engine: kpipe_library::Device,
    properties: Vec<cl_context_properties>,
    on_error: Listener<String>,
    destructors: Destructors,
}

object!(Context, CL_INVALID_CONTEXT);

impl Context {
    /// Checks that two objects may be used together.
    pub fn check_same(&self, other: &Self) -> Result<()> {
        require(self.raw() == other.raw(), CL_INVALID_CONTEXT)
    }

    /// Has the device alone for the length of `work`, with the simulator's threads if `is_parallel`.
    pub fn drive<T: Send>(
        &self,
        is_parallel: bool,
        work: impl FnOnce(&mut dyn kpipe_device::Device) -> std::result::Result<T, Fault> + Send,
    ) -> Result<T> {
        let work = || kpipe_library::raw::with(&self.engine, is_parallel, work);
        let errors = match c::process::with_default_floats(work) {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(fault)) => vec![Diagnostic {
                notes: fault.notes,
                help: fault.help,
                ..Diagnostic::error(&fault.code, fault.message)
            }],
            Err(error) => {
                let errors = error.diagnostics().iter();
                errors.map(|it| it.code.error(&it.message)).collect()
            }
        };
        Err(self.fail(errors))
    }

    /// Tells of errors that no code of the specification explains, and gives the nearest.
    pub fn fail(&self, errors: Vec<Diagnostic>) -> cl_int {
        report::tell(errors.clone());
        self.notify(errors);
        CL_OUT_OF_RESOURCES
    }

    /// Calls the program's callback with each.
    pub fn notify(&self, findings: impl IntoIterator<Item: Into<Finding>>) {
        for finding in findings {
            (self.on_error)(report::text(finding));
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.destructors.call(self.raw());
    }
}

/// The names and values of a list of properties. `None` if a name comes twice.
pub fn pairs<T: Copy + PartialEq>(properties: &[T]) -> Option<&[[T; 2]]> {
    let (pairs, _) = properties.as_chunks::<2>();
    let is_new = |index: usize| pairs[..index].iter().all(|it| it[0] != pairs[index][0]);
    (0..pairs.len()).all(is_new).then_some(pairs)
}

fn read_properties(properties: In<cl_context_properties>) -> Result<Vec<cl_context_properties>> {
    let properties = properties.properties();
    for &[name, value] in pairs(&properties).ok_or(CL_INVALID_PROPERTY)? {
        match name {
            CL_CONTEXT_PLATFORM => platform::check(Raw(value as usize))?,
            CL_CONTEXT_INTEROP_USER_SYNC if matches!(value, 0 | 1) => {}
            _ => return Err(CL_INVALID_PROPERTY),
        }
    }
    Ok(properties)
}

fn open(properties: Vec<cl_context_properties>, on_error: Listener<String>) -> Result<Raw> {
    Ok(hand_out(Context {
        engine: DEVICE.open()?,
        handle: Handle::new(),
        properties,
        on_error,
        destructors: Destructors::default(),
    }))
}

pub fn create(
    properties: In<cl_context_properties>,
    count: u32,
    devices: In<Raw>,
    callback: ErrorCallback,
    data: UserData,
) -> Result<Raw> {
    let properties = read_properties(properties)?;
    require(count > 0, CL_INVALID_VALUE)?;
    device::check_list(count, devices)?;
    open(properties, callback.optional(data)?)
}

pub fn create_from_type(
    properties: In<cl_context_properties>,
    wanted: cl_device_type,
    callback: ErrorCallback,
    data: UserData,
) -> Result<Raw> {
    let (properties, on_error) = (read_properties(properties)?, callback.optional(data)?);
    device::check_type(wanted)?;
    open(properties, on_error)
}

pub fn info(context: Raw, name: cl_context_info) -> Result<Info> {
    let context = context.get::<Context>()?;
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => context.reference_count().into(),
        CL_CONTEXT_NUM_DEVICES => 1_u32.into(),
        CL_CONTEXT_DEVICES => DEVICE.handle.into(),
        CL_CONTEXT_PROPERTIES => Info::list(context.properties.iter().copied()),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn on_destruction(context: Raw, callback: ObjectCallback, data: UserData) -> Result<()> {
    let context = context.get::<Context>()?;
    context.destructors.add(callback.required(data)?);
    Ok(())
}
