//! A cluster's barrier, and addresses in its other blocks.

use kpipe_ptx::Type::{U32, U64};
use kpipe_ptx::typed::Modifier;

use super::{Decoded, Decoder};
use crate::memory::address;
use crate::program::Control;

impl Decoder<'_, '_> {
    pub(super) fn cluster_barrier(&mut self, half: Control) -> Decoded {
        self.ignore(&[
            Modifier::Aligned,
            Modifier::Acquire,
            Modifier::Release,
            Modifier::Relaxed,
        ]);
        self.emit_control(half);
        Ok(())
    }

    pub(super) fn mapa(&mut self) -> Decoded {
        self.take_space();
        // No cluster has 16 blocks, so a greater rank still makes an address that faults.
        let moved = |address: u64, rank: u32| address::in_block(address, rank.min(15).into());
        match self.take_type_of(&[U32, U64])? {
            U32 => self.map(move |(address, rank): (u32, u32)| moved(address.into(), rank) as u32),
            _ => self.map(move |(address, rank): (u64, u32)| moved(address, rank)),
        }
    }

    pub(super) fn getctarank(&mut self) -> Decoded {
        self.take_space();
        self.take_type_of(&[U32, U64])?;
        self.map(|address: u32| address / address::RANK_STRIDE as u32)
    }
}
