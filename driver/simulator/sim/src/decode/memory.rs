//! Loads, stores, fences and asynchronous copies.

use kpipe_ptx::typed::{Modifier, Opcode};
use std::sync::atomic::{Ordering, fence};

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::{Operand, Space};

use super::{Decoded, Decoder, invalid, wrong_type};
use crate::fault::{Code, Trap};
use crate::observe::{Access, AccessKind, Event, Stored};
use crate::program::Scope;
use crate::registers::{LANES, Slot, Source, lanes, lanes_where, row};
use crate::run::{self, Address};

/// How an access is ordered against those around it.
pub struct Order {
    pub strong: bool,
    pub acquires: bool,
    pub releases: bool,
}

impl Decoder<'_, '_> {
    /// An address says which block of a cluster it is in, so `shared::cluster` is shared memory like any.
    pub(super) fn take_space(&mut self) -> Option<Space> {
        self.take_where(Modifier::space)
    }

    pub(super) fn take_scope(&mut self) {
        use Modifier::{Cluster, Cta, Gl, Gpu, Sys};
        self.notes.scope = match self.take_one(&[Cta, Cluster, Gpu, Gl, Sys]) {
            Some(Cta) => Scope::Block,
            Some(Cluster) => Scope::Cluster,
            _ => Scope::Grid,
        };
    }

    /// Takes the ordering and cache qualifiers. The cache policy, if any, is the last operand.
    pub(super) fn take_order(&mut self) -> Order {
        use Modifier::*;
        let order = self
            .take_one(&[Weak, Volatile, Relaxed, Acquire, Release, AcqRel])
            .unwrap_or(Weak);
        // Older code reads what other blocks write by going round the L1 cache.
        let is_uncached = self.take_one(&[Cg, Cv, Wt]).is_some();
        if self.take(L2CacheHint) {
            self.operands = self.operands.split_last().map_or(&[], |(_, others)| others);
        }
        self.take_scope();
        self.ignore(&[Ca, Cs, Lu, Nc, Wb, Mmio, CacheAdvice]);
        self.notes.is_volatile = order == Volatile;
        self.notes.is_uncached = is_uncached && order == Weak;
        Order {
            strong: order != Weak || is_uncached,
            acquires: matches!(order, Acquire | AcqRel),
            releases: matches!(order, Release | AcqRel),
        }
    }

    /// A fence of the instruction's scope.
    pub(super) fn fence_if(&mut self, needed: bool) {
        let within_block = self.notes.scope < Scope::Grid;
        if needed {
            self.emit_effect(move |context, lanes| {
                context.observe(Event::Fence {
                    lanes,
                    within_block,
                });
                fence(Ordering::SeqCst);
                Ok(())
            });
        }
    }

    pub(super) fn fence(&mut self) -> Decoded {
        use Modifier::*;
        self.take_scope();
        self.ignore(&[
            Sc,
            AcqRel,
            Acquire,
            Release,
            MbarrierInit,
            SyncRestrictSharedCta,
            SyncRestrictSharedCluster,
        ]);
        if !self.take(Proxy) {
            self.fence_if(true);
            return Ok(());
        }
        // A proxy fence orders one thread's different ways to the same memory, of which there is one here.
        self.take_space();
        self.operands_used = self.operands.len();
        if matches!(
            self.require(&[Async, AsyncGeneric, Alias, TensormapGeneric])?,
            Async | AsyncGeneric
        ) {
            self.emit_effect(|context, lanes| {
                context
                    .journal
                    .check(|checker| checker.fence_proxies(context.warp, lanes));
                Ok(())
            });
        }
        Ok(())
    }

    pub(super) fn ld(&mut self) -> Decoded {
        let (space, order, (ty, count)) =
            (self.take_space(), self.take_order(), self.take_shape()?);
        let access = Access {
            kind: AccessKind::Read,
            space,
            bytes: ty.bytes() * count as u32,
            strong: order.strong,
        };
        let address = self.address(1, space)?;
        let elements = self.elements(0, count)?;
        for (access, address, elements) in around_sinks(access, address, &elements) {
            let results = elements.iter().map(|element| self.write(element, ty));
            let results = results.collect::<Decoded<_>>()?;
            self.load(ty, access, address, results)?;
        }
        self.fence_if(order.acquires);
        Ok(())
    }

    pub(super) fn load(
        &mut self,
        ty: Type,
        access: Access,
        address: Address,
        results: Vec<Slot>,
    ) -> Decoded {
        let load = match (ty, ty.bits()) {
            (S8, _) => run::load::<i8>,
            (S16, _) => run::load::<i16>,
            (_, 8) => run::load::<u8>,
            (_, 16) => run::load::<u16>,
            (_, 32) => run::load::<u32>,
            (_, 64) => run::load::<u64>,
            _ => return wrong_type(ty),
        };
        self.emit_effect(move |context, mask| load(context, mask, access, &address, &results));
        Ok(())
    }

    pub(super) fn st(&mut self) -> Decoded {
        let (space, order, (ty, count)) =
            (self.take_space(), self.take_order(), self.take_shape()?);
        let access = Access {
            kind: AccessKind::Write,
            space,
            bytes: ty.bytes() * count as u32,
            strong: order.strong,
        };
        let address = self.address(0, space)?;
        let elements = self.elements(1, count)?;
        self.fence_if(order.releases);
        for (access, address, elements) in around_sinks(access, address, &elements) {
            let values = elements.iter().map(|element| self.read(element, ty));
            let values = values.collect::<Decoded<_>>()?;
            self.store(ty, access, address, values)?;
        }
        Ok(())
    }

    pub(super) fn store(
        &mut self,
        ty: Type,
        access: Access,
        address: Address,
        values: Vec<Source>,
    ) -> Decoded {
        let store = match ty.bits() {
            8 => run::store::<u8>,
            16 => run::store::<u16>,
            32 => run::store::<u32>,
            64 => run::store::<u64>,
            _ => return wrong_type(ty),
        };
        self.emit_effect(move |context, mask| store(context, mask, access, &address, &values));
        Ok(())
    }

    /// Instructions that only advise caches, counters or the launch of the next kernel.
    pub(super) fn hint(&mut self, opcode: Opcode) -> Decoded {
        (self.modifiers, self.operands_used) = (Vec::new(), self.operands.len());
        if opcode == Opcode::Createpolicy {
            return self.map_rare(B64, &[], |_| 0);
        }
        Ok(())
    }

    /// The copy is done at once, so only an observer hears of the waits.
    pub(super) fn copy_group(&mut self, opcode: Opcode) -> Decoded {
        let commits = opcode != Opcode::CpAsyncWaitGroup;
        let waits = opcode != Opcode::CpAsyncCommitGroup;
        let but_groups = if commits {
            0
        } else {
            self.immediate(0)? as u64
        };
        self.emit_effect(move |context, lanes| {
            if commits {
                context.observe(Event::CommitCopies { lanes });
            }
            if waits {
                context.observe(Event::WaitForCopies { lanes, but_groups });
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn cp_async(&mut self) -> Decoded {
        self.require(&[Modifier::Ca, Modifier::Cg])?;
        let (to_space, from_space) = (self.take_space(), self.take_space());
        self.take_order();
        let (to, from) = (self.address(0, to_space)?, self.address(1, from_space)?);
        let Some(bytes) = [4u32, 8, 16]
            .into_iter()
            .find(|&bytes| self.immediate(2).is_ok_and(|size| size == bytes.into()))
        else {
            return invalid("the size must be 4, 8 or 16");
        };
        let source_bytes = match self.operands.get(3) {
            None => Source::Constant(bytes.into()),
            Some(operand)
                if matches!(operand, Operand::Not(_))
                    || self.register(operand).is_some_and(|(_, ty)| ty == Pred) =>
            {
                let ignores_source = self.source(3, Pred)?;
                self.value(
                    &[ignores_source],
                    move |ignores: bool| if ignores { 0 } else { bytes },
                )
            }
            Some(_) => self.source(3, U32)?,
        };
        let read = Access {
            kind: AccessKind::Read,
            space: from_space,
            bytes,
            strong: false,
        };
        let write = Access {
            kind: AccessKind::AsyncCopy,
            space: to_space,
            ..read
        };
        self.emit_effect(move |context, mask| {
            let (sizes, sources) = (
                context.registers.read::<u32>(source_bytes),
                from.resolve(context.registers),
            );
            if let Some(lane) = lanes(mask).find(|&lane| sizes[lane] > bytes) {
                return Err(Trap::new(
                    Code::OutOfBounds,
                    lane,
                    format!("`cp.async` of {} bytes into {bytes}", sizes[lane]),
                ));
            }
            let (mut data, whole) = (
                [Stored::default(); LANES],
                mask & lanes_where(|lane| sizes[lane] == bytes),
            );
            context.access_each(whole, read, &sources, |view, offset, lane| {
                for (skip, word) in (0..bytes).step_by(4).zip(&mut data[lane]) {
                    *word = view.load(offset + u64::from(skip), lane);
                }
            })?;
            // A short source is read only as far as it goes.
            for index in 0..lanes(mask & !whole)
                .map(|lane| sizes[lane])
                .max()
                .unwrap_or(0)
            {
                let short = mask & !whole & lanes_where(|lane| index < sizes[lane]);
                let addresses = row(|lane| sources[lane].wrapping_add(index.into()));
                context.access_each(
                    short,
                    Access { bytes: 1, ..read },
                    &addresses,
                    |view, offset, lane| {
                        data[lane][index as usize / 4] |=
                            u32::from(view.load::<u8>(offset, lane)) << (index % 4 * 8);
                    },
                )?;
            }
            context.store_words(mask, write, &to.resolve(context.registers), &data)
        });
        Ok(())
    }
}

/// The whole access or, where a vector of 32 bytes has sinks, one for each of its other elements.
fn around_sinks(
    whole: Access,
    address: Address,
    elements: &[Operand],
) -> Vec<(Access, Address, &[Operand])> {
    if whole.bytes < 32 || !elements.contains(&Operand::Sink) {
        return vec![(whole, address, elements)];
    }
    let bytes = whole.bytes / elements.len() as u32;
    let placed = elements.chunks(1).zip((0..).step_by(bytes as usize));
    placed
        .filter(|(element, _)| element[0] != Operand::Sink)
        .map(|(element, distance)| {
            let offset = address.offset.wrapping_add(distance);
            (
                Access { bytes, ..whole },
                Address { offset, ..address },
                element,
            )
        })
        .collect()
}
