//! The functions that a GPU's driver supplies.

use std::sync::atomic::Ordering::Relaxed;

use super::context::{Context, Memory};
use super::printf::{self, Arguments, MAX_OUTPUT_BYTES};
use crate::fault::{Code, Trap, Trapped};
use crate::observe::{Access, AccessKind, Event};
use crate::program::Call;
use crate::registers::lanes;

#[derive(Debug, Clone, Copy)]
pub enum Builtin {
    Vprintf,
    AssertFail,
    Malloc,
    Free,
}

impl Builtin {
    /// The builtin that `declaration` names, if it has that one's parameters.
    pub fn declared_by(declaration: &kpipe_ptx::Function) -> Option<Self> {
        let sizes: Vec<u64> = declaration.params.iter().map(|param| param.size).collect();
        match (declaration.name.as_str(), sizes.as_slice()) {
            ("vprintf", [8, 8]) => Some(Self::Vprintf),
            ("__assertfail", [8, 8, 4, 8, 8]) => Some(Self::AssertFail),
            ("malloc", [8]) => Some(Self::Malloc),
            ("free", [8]) => Some(Self::Free),
            _ => None,
        }
    }

    pub fn call(self, call: &Call, context: &mut Context, mask: u32) -> Trapped {
        let memory = context.memory;
        let (area, heap) = (
            memory.stack.parameter_area(0, memory.local),
            memory.launch.globals.heap(),
        );
        for lane in lanes(mask) {
            let argument = |index: usize| area.load::<u64>(call.arguments[index].offset, lane);
            let mut reader = Reader {
                memory,
                lane,
                next_argument: 0,
            };
            let result = match self {
                Self::Vprintf if argument(0) == 0 => u64::MAX,
                Self::Vprintf => {
                    reader.next_argument = argument(1);
                    print(&mut reader, argument(0), context)?
                }
                Self::AssertFail => {
                    let text = |index| {
                        Ok::<_, Box<Trap>>(
                            String::from_utf8_lossy(&reader.string(argument(index), usize::MAX)?)
                                .into_owned(),
                        )
                    };
                    let line = area.load::<u32>(call.arguments[2].offset, lane);
                    let message = format!(
                        "assertion `{}` failed at {}:{line}, in `{}`",
                        text(0)?,
                        text(1)?,
                        text(3)?
                    );
                    return Err(Trap::new(Code::Assert, lane, message));
                }
                Self::Malloc => heap
                    .and_then(|heap| heap.allocate(argument(0)))
                    .inspect(|&address| {
                        context.observe(Event::Allocate {
                            address,
                            bytes: argument(0),
                        })
                    })
                    .unwrap_or(0),
                Self::Free
                    if argument(0) == 0 || heap.is_some_and(|heap| heap.free(argument(0))) =>
                {
                    0
                }
                Self::Free => {
                    let message = format!(
                        "`free` of {:#x}, which is already freed or not from `malloc`",
                        argument(0)
                    );
                    return Err(Trap::new(Code::BadFree, lane, message));
                }
            };
            if let Some(span) = call.results.first() {
                area.write_bytes(
                    span.offset,
                    lane,
                    &result.to_le_bytes()[..span.size.min(8) as usize],
                );
            }
        }
        Ok(())
    }
}

/// Gives the number of arguments used, as CUDA's `printf` does.
fn print(reader: &mut Reader, format: u64, context: &mut Context) -> Trapped<u64> {
    let (format, output) = (
        reader.string(format, usize::MAX)?,
        &mut context.journal.output,
    );
    let before = output.len();
    let used = printf::format(&format, reader, output)?;
    let added = output.len() - before;
    if context.memory.launch.printed.fetch_add(added, Relaxed) + added > MAX_OUTPUT_BYTES {
        return Err(reader.error(format!(
            "the launch has printed more than {MAX_OUTPUT_BYTES} bytes"
        )));
    }
    Ok(used)
}

/// Reads one lane's generic memory, with the usual checks.
struct Reader<'a, 'l> {
    memory: Memory<'a, 'l>,
    lane: usize,
    next_argument: u64,
}

impl Reader<'_, '_> {
    fn read(&self, address: u64, bytes: u32) -> Trapped<u64> {
        let access = Access {
            kind: AccessKind::Read,
            space: None,
            bytes,
            strong: false,
        };
        let (view, mut value) = (self.memory.view(access, address, self.lane)?, [0; 8]);
        view.read_bytes(
            view.offset(address),
            self.lane,
            &mut value[..bytes as usize],
        );
        Ok(u64::from_le_bytes(value))
    }
}

impl Arguments for Reader<'_, '_> {
    type Error = Box<Trap>;

    fn next(&mut self, bytes: u32) -> Trapped<u64> {
        let address = self
            .next_argument
            .checked_next_multiple_of(bytes.into())
            .unwrap_or(0);
        self.next_argument = address.wrapping_add(bytes.into());
        self.read(address, bytes)
            .map_err(|trap| trap.help("`printf`'s format asks for more than it was given"))
    }

    fn string(&self, address: u64, limit: usize) -> Trapped<Vec<u8>> {
        let bytes =
            (0..limit as u64).map(|index| Ok(self.read(address.wrapping_add(index), 1)? as u8));
        bytes.take_while(|byte| !matches!(byte, Ok(0))).collect()
    }

    fn error(&self, message: String) -> Box<Trap> {
        Trap::new(Code::Printf, self.lane, message)
    }
}
