//! Calls, returns and dynamic stack allocation.
//!
//! Each function has registers of its own, so only a recursive call has any to save.

use std::rc::Rc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use kpipe_ptx::Space;

use super::context::Journal;
use super::paths::Path;
use super::warp::Warp;
use crate::fault::{Code, Trap, Trapped};
use crate::memory::{Frame, MAX_STACK_BYTES, View, address};
use crate::program::{Action, Call, Control, Span};
use crate::registers::{LANES, Slot, Source, first_lane, lanes, lanes_where, row};

impl<'l> Warp<'l> {
    pub fn call(
        &mut self,
        call: &Call,
        mut path: Path<'l>,
        shared: &[AtomicU32],
        journal: &mut Journal<'l>,
    ) -> Trapped {
        let (targets, lane) = (
            self.registers.read::<u64>(call.target),
            first_lane(path.mask),
        );
        let others = path.mask & lanes_where(|other| targets[other] != targets[lane]);
        if others != 0 {
            self.paths.insert(path.fork(others, path.pc));
            path.mask &= !others;
        }
        let index = self.callee(call, targets[lane], lane)?;
        let callee = &self.launch.program.functions[index];
        let Some(start) = callee.start else {
            if let Some(builtin) = callee.builtin {
                builtin.call(call, &mut self.context(&path, shared, journal), path.mask)?;
            }
            self.paths.insert(Path {
                pc: path.pc + 1,
                ..path
            });
            return Ok(());
        };

        Rc::make_mut(&mut path.stack).push_frame(index, callee, path.pc);
        self.grow_stack(&path, path.stack.is_recursive())?;
        if let Some(frame) = path.stack.frames().last().filter(|frame| frame.recursive) {
            self.save_registers(frame, path.mask);
        }
        let (from, to) = (
            path.stack.parameter_area(1, &self.local),
            path.stack.parameter_area(0, &self.local),
        );
        copy((from, &call.arguments), (to, &callee.params), path.mask);
        self.paths.insert(Path { pc: start, ..path });
        Ok(())
    }

    fn callee(&self, call: &Call, target: u64, lane: usize) -> Trapped<usize> {
        let program = self.launch.program;
        let bad_call = |message: String| Err(Trap::new(Code::BadCall, lane, message));
        let is_callable = |index: &usize| {
            self.launch.kernel.reachable.contains(index) && *index != self.launch.kernel.function
        };
        let Some(index) = address::function_at(program.id, target).filter(is_callable) else {
            return bad_call(format!(
                "call through {target:#x}, which is not the address of a device function"
            ));
        };
        let (callee, name) = (
            &program.functions[index],
            &program.syntax.functions[index].name,
        );
        if callee.start.is_none() && callee.builtin.is_none() {
            return bad_call(format!("call of `{name}`, which is not defined"));
        }
        let same = |a: &[Span], b: &[Span]| {
            a.iter()
                .map(|span| span.size)
                .eq(b.iter().map(|span| span.size))
        };
        let sizes = |spans: &[Span]| spans.iter().map(|span| span.size).collect::<Vec<_>>();
        if !same(&call.arguments, &callee.params) {
            let (given, taken) = (sizes(&call.arguments), sizes(&callee.params));
            return bad_call(format!(
                "call of `{name}` with arguments of {given:?} bytes, but it takes {taken:?}"
            ));
        }
        if !call.results.is_empty() && !same(&call.results, &callee.returns) {
            let (wanted, given) = (sizes(&call.results), sizes(&callee.returns));
            return bad_call(format!(
                "call of `{name}` for results of {wanted:?} bytes, but it gives {given:?}"
            ));
        }
        Ok(index)
    }

    pub fn return_from_call(&mut self, mut path: Path<'l>) {
        let program = self.launch.program;
        let Some(&frame) = path.stack.frames().last() else {
            return;
        };
        if let Action::Control(control) = &program.ops[frame.called_from].action
            && let Control::Call(call) = &**control
        {
            let (from, to) = (
                path.stack.parameter_area(0, &self.local),
                path.stack.parameter_area(1, &self.local),
            );
            copy(
                (from, &program.functions[frame.function].returns),
                (to, &call.results),
                path.mask,
            );
        }
        if frame.recursive {
            self.restore_registers(&frame, path.mask);
        }
        Rc::make_mut(&mut path.stack).pop_frame();
        self.paths.insert(Path {
            pc: frame.called_from + 1,
            ..path
        });
    }

    fn save_registers(&mut self, frame: &Frame, mask: u32) {
        let rows = self.local[frame.first_word * LANES..].chunks(2 * LANES);
        for ((bank, slot), words) in self.launch.program.functions[frame.function]
            .slots
            .all()
            .zip(rows)
        {
            let bits = self.registers.read_bits(bank, Source::Slot(slot));
            for lane in lanes(mask) {
                words[lane].store(bits[lane] as u32, Relaxed);
                words[LANES + lane].store((bits[lane] >> 32) as u32, Relaxed);
            }
        }
    }

    fn restore_registers(&mut self, frame: &Frame, mask: u32) {
        let rows = self.local[frame.first_word * LANES..].chunks(2 * LANES);
        for ((bank, slot), words) in self.launch.program.functions[frame.function]
            .slots
            .all()
            .zip(rows)
        {
            let bits = row(|lane| {
                u64::from(words[lane].load(Relaxed))
                    | u64::from(words[LANES + lane].load(Relaxed)) << 32
            });
            self.registers.write_bits(bank, slot, mask, &bits);
        }
    }

    /// A GPU's driver makes room for any stack whose size it can tell, and gives an `unbounded` one what
    /// the launch asks for.
    fn grow_stack(&mut self, path: &Path, unbounded: bool) -> Trapped {
        let given = self.launch.request.stack_bytes.map(u64::from);
        let outgrown = match given {
            Some(bytes) if unbounded && path.stack.gpu_bytes() > bytes => Some(bytes),
            _ => path.stack.overflows().then_some(MAX_STACK_BYTES),
        };
        if let Some(bytes) = outgrown {
            let depth = path.stack.frames().len() - 1;
            let message = format!("the stack outgrows its {bytes} bytes, {depth} calls deep");
            let trap = Trap::new(Code::StackOverflow, first_lane(path.mask), message);
            return Err(if bytes < MAX_STACK_BYTES {
                trap.help("if the recursion does end, give the launch a larger `stack`")
            } else {
                trap
            });
        }
        self.local.resize_with(
            path.stack.warp_words().max(self.local.len()),
            AtomicU32::default,
        );
        Ok(())
    }

    /// Every lane gets as much as the greediest, so that they keep one stack layout and stay together.
    pub fn alloca(
        &mut self,
        result: Slot,
        size: Source,
        align: u32,
        mut path: Path<'l>,
    ) -> Trapped {
        let sizes = self.registers.read::<u64>(size);
        let size = lanes(path.mask).map(|lane| sizes[lane]).max().unwrap_or(0);
        let generic = Rc::make_mut(&mut path.stack).push_local("memory from `alloca`", size, align);
        self.grow_stack(&path, true)?;
        self.registers.write(
            result,
            path.mask,
            &[generic - address::window(Space::Local, 0); LANES],
        );
        self.paths.insert(Path {
            pc: path.pc + 1,
            ..path
        });
        Ok(())
    }

    pub fn save_stack(&mut self, result: Slot, path: Path<'l>) {
        let mark = path.stack.next_address() - address::window(Space::Local, 0);
        self.registers.write(result, path.mask, &[mark; LANES]);
        self.paths.insert(Path {
            pc: path.pc + 1,
            ..path
        });
    }

    pub fn restore_stack(&mut self, mark: Source, mut path: Path<'l>) -> Trapped {
        let program = self.launch.program;
        let (marks, lane) = (self.registers.read::<u64>(mark), first_lane(path.mask));
        let others = path.mask & lanes_where(|other| marks[other] != marks[lane]);
        self.paths.insert(path.fork(others, path.pc));
        let declared = program.functions[program.origins[path.pc].function]
            .frame
            .len();
        let generic = marks[lane].wrapping_add(address::window(Space::Local, 0));
        if !Rc::make_mut(&mut path.stack).restore(generic, declared) {
            let message = format!(
                "`stackrestore` of {:#x}, which no `stacksave` of this call gave",
                marks[lane]
            );
            return Err(Trap::new(Code::OutOfBounds, lane, message));
        }
        self.paths.insert(Path {
            mask: path.mask & !others,
            pc: path.pc + 1,
            ..path
        });
        Ok(())
    }
}

/// Spans start on a word, and are padded to one.
fn copy((from, sources): (View, &[Span]), (to, destinations): (View, &[Span]), mask: u32) {
    for (source, destination) in sources.iter().zip(destinations) {
        for offset in (0..source.size).step_by(4) {
            for lane in lanes(mask) {
                to.store(
                    destination.offset + offset,
                    lane,
                    from.load::<u32>(source.offset + offset, lane),
                );
            }
        }
    }
}
