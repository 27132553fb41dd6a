//! Programs: what they are made from, and what a host may ask of them.

mod binary;
pub mod building;
mod executable;
mod options;
mod recipe;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

pub use executable::{Entry, Executable};
use opencl_sys::*;

use self::recipe::CompiledObject;
use crate::c::{In, Out, Text};
use crate::context::Context;
use crate::device::{self, DEVICE};
use crate::handle::{Handle, Object, Raw, hand_out, object};
use crate::info::Info;
use crate::{Result, lock, require};

pub struct Program {
    handle: Handle,
    pub context: Arc<Context>,
    source: Option<Vec<u8>>,
    state: Mutex<State>,
    /// It can't be built again while it has any.
    pub kernels: AtomicUsize,
}

object!(Program, CL_INVALID_PROGRAM);

struct State {
    status: cl_build_status,
    options: String,
    log: String,
    contents: Contents,
    /// Made when first asked for, so that its size holds while more kernels are built.
    binary: Option<Vec<u8>>,
}

#[derive(Clone)]
enum Contents {
    Nothing,
    Object(CompiledObject),
    Library(Vec<CompiledObject>),
    Executable(Arc<Executable>),
}

impl Contents {
    /// What a link takes from it.
    fn objects(self) -> Option<Vec<CompiledObject>> {
        match self {
            Self::Object(object) => Some(vec![object]),
            Self::Library(objects) => Some(objects),
            Self::Nothing | Self::Executable(_) => None,
        }
    }
}

impl Program {
    fn new(context: Arc<Context>, source: Option<Vec<u8>>, contents: Contents) -> Self {
        let state = State {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            contents,
            binary: None,
        };
        Self {
            handle: Handle::new(),
            context,
            source,
            state: Mutex::new(state),
            kernels: AtomicUsize::new(0),
        }
    }

    pub fn executable(&self) -> Result<Arc<Executable>> {
        match &lock(&self.state).contents {
            Contents::Executable(executable) => Ok(executable.clone()),
            _ => Err(CL_INVALID_PROGRAM_EXECUTABLE),
        }
    }

    pub fn add_to_log(&self, text: &str) {
        let log = &mut lock(&self.state).log;
        if !log.contains(text) {
            log.push_str(text);
        }
    }

    fn with_binary<T>(&self, reader: impl FnOnce(&[u8]) -> T) -> T {
        let State {
            binary, contents, ..
        } = &mut *lock(&self.state);
        reader(binary.get_or_insert_with(|| binary::write(contents)))
    }
}

pub fn create_from_source(
    context: Raw,
    count: u32,
    texts: In<Text>,
    lengths: In<usize>,
) -> Result<Raw> {
    let context = context.get()?;
    require(count > 0, CL_INVALID_VALUE)?;
    let texts = texts.list(count as usize).ok_or(CL_INVALID_VALUE)?;
    let mut source = Vec::new();
    for (index, text) in texts.into_iter().enumerate() {
        let bytes = match lengths.at(index) {
            None | Some(0) => text.bytes(),
            Some(length) => text.counted(length),
        };
        // Programs count the NUL in, or the whole of a buffer that the text does not fill.
        let bytes = bytes.ok_or(CL_INVALID_VALUE)?.into_iter();
        source.extend(bytes.take_while(|&byte| byte != 0));
    }
    Ok(hand_out(Program::new(
        context,
        Some(source),
        Contents::Nothing,
    )))
}

pub fn create_from_binary(
    context: Raw,
    count: u32,
    devices: In<Raw>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
) -> Result<Raw> {
    let context = context.get::<Context>()?;
    require(count > 0, CL_INVALID_VALUE)?;
    device::check_list(count, devices)?;
    require(!lengths.is_null() && !binaries.is_null(), CL_INVALID_VALUE)?;
    let read = |index| {
        let length = lengths.at(index).filter(|&length| length > 0);
        let bytes = length.and_then(|length| binaries.at(index)?.list(length));
        binary::read(&bytes.ok_or(CL_INVALID_VALUE)?, &context).ok_or(CL_INVALID_BINARY)
    };
    // The list may name the one device many times.
    let all: Vec<_> = (0..count as usize).map(read).collect();
    let status = |one: &Result<_>| one.as_ref().err().copied().unwrap_or(CL_SUCCESS);
    statuses.fill(&all.iter().map(status).collect::<Vec<_>>());
    let contents = all.into_iter().collect::<Result<Vec<_>>>()?.swap_remove(0);
    Ok(hand_out(Program::new(context, None, contents)))
}

/// The device has none, so every name is wrong.
pub fn create_from_built_ins(
    context: Raw,
    count: u32,
    devices: In<Raw>,
    _names: Text,
) -> Result<Raw> {
    context.get::<Context>()?;
    device::check_list(count, devices)?;
    Err(CL_INVALID_VALUE)
}

pub fn info(
    program: Raw,
    name: cl_program_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Result<()> {
    let program = program.get::<Program>()?;
    let answer = match name {
        CL_PROGRAM_REFERENCE_COUNT => program.reference_count().into(),
        CL_PROGRAM_CONTEXT => program.context.raw().into(),
        CL_PROGRAM_NUM_DEVICES => 1_u32.into(),
        CL_PROGRAM_DEVICES => DEVICE.handle.into(),
        CL_PROGRAM_SOURCE => Info::text(program.source.as_deref().unwrap_or_default()),
        CL_PROGRAM_IL => Info::default(),
        CL_PROGRAM_BINARY_SIZES => program.with_binary(<[u8]>::len).into(),
        // The answer is the program's own list of places, one for each device.
        CL_PROGRAM_BINARIES => {
            require(
                value.is_null() || room >= size_of::<usize>(),
                CL_INVALID_VALUE,
            )?;
            if let Some(place) = value.as_input::<Out<u8>>().get() {
                program.with_binary(|binary| place.fill(binary));
            }
            size.set(size_of::<usize>());
            return Ok(());
        }
        CL_PROGRAM_NUM_KERNELS => program.executable()?.entries.len().into(),
        CL_PROGRAM_KERNEL_NAMES => {
            let executable = program.executable()?;
            let names = executable.entries.iter().map(|it| &*it.signature.name);
            names.collect::<Vec<_>>().join(";").into()
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.executable().map(|_| Info::from(false))?
        }
        _ => return Err(CL_INVALID_VALUE),
    };
    answer.deliver(room, value, size)
}

pub fn build_info(program: Raw, device: Raw, name: cl_program_build_info) -> Result<Info> {
    let program = program.get::<Program>()?;
    device::check(device)?;
    let state = lock(&program.state);
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => state.status.into(),
        CL_PROGRAM_BUILD_OPTIONS => state.options.as_str().into(),
        CL_PROGRAM_BUILD_LOG => state.log.as_str().into(),
        CL_PROGRAM_BINARY_TYPE => match state.contents {
            Contents::Nothing => CL_PROGRAM_BINARY_TYPE_NONE.into(),
            Contents::Object(_) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT.into(),
            Contents::Library(_) => CL_PROGRAM_BINARY_TYPE_LIBRARY.into(),
            Contents::Executable(_) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE.into(),
        },
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => match &state.contents {
            Contents::Executable(executable) => (executable.variable_bytes as usize).into(),
            _ => 0_usize.into(),
        },
        _ => return Err(CL_INVALID_VALUE),
    })
}
