//! `wgmma`: a warpgroup's product, whose factors lie in shared memory. Each warp does its own 16 rows.

use kpipe_ptx::Type::{Pred, U64};
use kpipe_ptx::typed::{Modifier, Opcode};
use kpipe_ptx::{Operand, Space};

use super::mma::multiply;
use crate::decode::{Decoded, Decoder, unsupported};
use crate::fault::Trapped;
use crate::matrix::{Element, Fragment};
use crate::observe::{Access, AccessKind};
use crate::program::Control;
use crate::registers::{Source, fixed};
use crate::run::{Agent, Context, Queue, WARPGROUP};
use crate::tensor_map::swizzle;

const ROWS: usize = 16;
/// A matrix in shared memory is read in pieces of this many bytes.
const PIECE: usize = 16;

/// Says how a matrix lies in shared memory, in core matrices of 8 pieces.
struct Descriptor {
    start: u64,
    leading_offset: u64,
    stride_offset: u64,
    first_line: u64,
    /// Of a swizzled row, or 16 where there is no swizzle.
    span: u64,
}

impl Descriptor {
    fn new(bits: u64) -> Self {
        let field = |shift: u32| (bits >> shift & 0x3fff) << 4;
        Self {
            start: field(0),
            leading_offset: field(16),
            stride_offset: field(32),
            first_line: bits >> 49 & 7,
            span: [16, 128, 64, 32][(bits >> 62) as usize],
        }
    }

    /// The offset of piece number `piece` of a line. A line runs along K, or across it if `is_transposed`.
    fn offset(&self, line: u64, piece: u64, is_transposed: bool) -> u64 {
        let pieces = self.span / PIECE as u64;
        let (between_eights, between_spans) = match (is_transposed, pieces) {
            (true, 1) => (self.leading_offset, self.stride_offset),
            (false, 2..) => (self.stride_offset, self.span),
            _ => (self.stride_offset, self.leading_offset),
        };
        let spans = piece >> pieces.ilog2();
        let within = line % 8 * self.span + (piece & (pieces - 1)) * PIECE as u64;
        let plain = self.start + line / 8 * between_eights + spans * between_spans + within;
        swizzle(plain, self.span as u32, self.first_line)
    }
}

/// A or B in shared memory.
#[derive(Clone, Copy)]
struct Described {
    descriptor: Source,
    is_transposed: bool,
    /// How many rows of A or columns of B a warp needs.
    count: usize,
    k: usize,
    bits: usize,
    is_b: bool,
}

impl Described {
    /// The bits of its elements, row by row.
    fn read(self, context: &mut Context) -> Trapped<Vec<u32>> {
        let descriptor = Descriptor::new(context.registers.read::<u64>(self.descriptor)[0]);
        let first = if self.is_b {
            0
        } else {
            context.warp % WARPGROUP * ROWS
        };
        let per_piece = PIECE * 8 / self.bits;
        // How far apart in the result two lines are, and two elements of one line.
        let (across, along) = if self.is_b {
            (1, self.count)
        } else {
            (self.k, 1)
        };
        let (lines, length, line_step, element_step, first_line, first_piece) =
            match self.is_transposed {
                false => (self.count, self.k, across, along, first, 0),
                true => (self.k, self.count, along, across, 0, first / per_piece),
            };
        let pieces = length / per_piece;

        let base = u64::from(
            context
                .registers
                .read_lane(Source::Slot(fixed::SHARED_BASE), 0),
        );
        let origin =
            context.memory.launch.shared.unpack(descriptor.start) - descriptor.start + base;
        let mut addresses = Vec::with_capacity(lines * pieces);
        let mut starts = Vec::with_capacity(lines * pieces);
        for line in 0..lines {
            for piece in 0..pieces {
                addresses.push(
                    origin
                        + descriptor.offset(
                            (first_line + line) as u64,
                            (first_piece + piece) as u64,
                            self.is_transposed,
                        ),
                );
                starts.push(line * line_step + piece * per_piece * element_step);
            }
        }

        let mut matrix = vec![0; self.count * self.k];
        let access = Access {
            kind: AccessKind::Read,
            space: Some(Space::Shared),
            bytes: PIECE as u32,
            strong: false,
        };
        context.access_asynchronously(
            0,
            Agent::Queue(Queue::Products),
            access,
            &addresses,
            |index, view, offset| {
                let mut bits = view.load_wide(offset, PIECE as u32);
                for element in 0..per_piece {
                    matrix[starts[index] + element * element_step] =
                        bits as u32 & u32::MAX >> (32 - self.bits);
                    bits >>= self.bits;
                }
            },
        )?;
        Ok(matrix)
    }
}

enum Factor {
    Held(Fragment, Vec<Source>),
    Described(Described),
}

impl Decoder<'_, '_> {
    /// `wgmma.fence`, `commit_group` or `wait_group`.
    pub(in crate::decode) fn warpgroup_order(&mut self, opcode: Opcode) -> Decoded {
        self.ignore(&[Modifier::Sync, Modifier::Aligned]);
        if opcode == Opcode::WgmmaCommitGroup {
            self.emit_effect(|context, lanes| {
                context
                    .journal
                    .check(|checker| checker.commit(Queue::Products, context.warp, lanes));
                Ok(())
            });
        } else if opcode == Opcode::WgmmaWaitGroup {
            let but_groups = self.immediate(0)? as u64;
            // One thread may go on to free the operands, so all four warps must have read them.
            self.emit_control(Control::WarpgroupWait);
            self.emit_effect(move |context, lanes| {
                context.journal.check(|checker| {
                    checker.wait_for_groups(Queue::Products, context.warp, lanes, but_groups)
                });
                Ok(())
            });
        } else {
            // The ISA promises no barrier here, but CuTe's own tutorial counts on one.
            self.emit_effect(|context, lanes| {
                let (journal, warp) = (&mut context.journal, context.warp);
                journal.check(|checker| checker.arrive_at_product_fence(warp, lanes));
                Ok(())
            });
            self.emit_control(Control::WarpgroupWait);
            self.emit_effect(|context, lanes| {
                let (journal, warp) = (&mut context.journal, context.warp);
                journal.check(|checker| checker.leave_product_fence(warp, lanes));
                Ok(())
            });
        }
        Ok(())
    }

    pub(in crate::decode) fn wgmma(&mut self) -> Decoded {
        let [m, n, k] = self.take_matrix_shape()?;
        let [d, a, b] = self.take_elements()[..] else {
            return unsupported("these types together");
        };
        let product = self.product([ROWS, n, k], [d, a, b, d], true)?;
        let a_length = k >> u32::from(product.is_sparse);
        if m != ROWS * WARPGROUP || a_length * a.bits() != 256 || a.bits() > 32 {
            return unsupported("this shape");
        }
        let sums = Fragment::sums(ROWS, n, d);
        let c_sources = self.fragment_sources(0, sums, d)?;
        let metadata = self.metadata(&product, 3)?;
        let mut next = if product.is_sparse { 5 } else { 3 };
        let keeps_sums = self.source(next, Pred)?;
        // The immediates after that are there only where the types allow them.
        let mut immediate_is = |decoder: &mut Self, is_there: bool, value: i64| {
            next += usize::from(is_there);
            Ok(is_there && decoder.immediate(next)? == value)
        };
        let is_float = matches!(a, Element::Float { .. });
        let negates = immediate_is(self, is_float, -1)? != immediate_is(self, is_float, -1)?;
        let a_is_held = matches!(self.operand(1)?, Operand::Vector(_));
        let a_is_transposed = immediate_is(self, a.bits() == 16 && !a_is_held, 1)?;
        let b_is_transposed = immediate_is(self, b.bits() == 16, 1)?;

        let bits = a.bits();
        let b = Described {
            descriptor: self.source(2, U64)?,
            is_transposed: b_is_transposed,
            count: n,
            k,
            bits,
            is_b: true,
        };
        let a = if a_is_held {
            let fragment = Fragment::a(ROWS, a_length, a);
            Factor::Held(fragment, self.fragment_sources(1, fragment, a)?)
        } else {
            let descriptor = self.source(1, U64)?;
            Factor::Described(Described {
                descriptor,
                is_transposed: a_is_transposed,
                count: ROWS,
                k: a_length,
                bits,
                is_b: false,
            })
        };
        let results = self.fragment_results(sums, d)?;
        self.emit_whole_warp(move |context| {
            let mut a = match &a {
                Factor::Held(fragment, sources) => fragment.gather(context.registers, sources),
                Factor::Described(a) => a.read(context)?,
            };
            if negates {
                a.iter_mut().for_each(|element| *element ^= 1 << (bits - 1));
            }
            let b = b.read(context)?;
            let mut c = match context.registers.predicate(keeps_sums) {
                0 => vec![0; ROWS * n],
                _ => sums.gather(context.registers, &c_sources),
            };
            multiply(&product, metadata, context.registers, &a, &b, &mut c);
            sums.scatter(context.registers, &results, &c);
            Ok(())
        });
        Ok(())
    }
}
