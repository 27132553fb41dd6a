//! What one warp's access costs the memory system.

use kpipe_formats::stats::{Accesses, Traffic};
use kpipe_ptx::Space;
use kpipe_sim::observe::{Access, AccessKind, space_of};

const SECTOR_BYTES: u64 = 32;
const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;

/// A `space` of `None` is the generic one.
pub fn count_access(counts: &mut Accesses, kind: AccessKind, space: Option<Space>, times: u64) {
    let [loads, stores, atomics] = match space {
        Some(Space::Global) => [
            &mut counts.global_loads,
            &mut counts.global_stores,
            &mut counts.global_atomics,
        ],
        Some(Space::Shared) => [
            &mut counts.shared_loads,
            &mut counts.shared_stores,
            &mut counts.shared_atomics,
        ],
        None => [
            &mut counts.generic_loads,
            &mut counts.generic_stores,
            &mut counts.generic_atomics,
        ],
        Some(Space::Local) if kind == AccessKind::Read => return counts.local_loads += times,
        Some(Space::Local) => return counts.local_stores += times,
        Some(Space::Const) => return counts.constant_loads += times,
        Some(Space::Param | Space::Reg) => return,
    };
    *match kind {
        AccessKind::Read => loads,
        AccessKind::Write | AccessKind::AsyncCopy => stores,
        AccessKind::Atomic | AccessKind::Overwrite => atomics,
    } += times;
}

/// The lanes of a generic access may point into different spaces.
pub fn record(
    access: Access,
    lanes: u32,
    addresses: &[u64; 32],
    counts: &mut Accesses,
    traffic: &mut Traffic,
) {
    if access.space == Some(Space::Param) {
        return;
    }
    let width = u64::from(access.bytes);
    let mut rest: Vec<_> = (0..32)
        .filter(|lane| lanes >> lane & 1 == 1)
        .map(|lane| (lane, addresses[lane as usize]))
        .collect();
    while let Some(&(_, first)) = rest.first() {
        let space = space_of(first);
        let group: Vec<_> = rest
            .extract_if(.., |(_, address)| space_of(*address) == space)
            .collect();
        let bytes = group.len() as u64 * width;
        count_access(counts, access.kind, space, group.len() as u64);
        match space {
            Some(Space::Global) => {
                let reads = u64::from(access.kind == AccessKind::Read || access.kind.is_atomic());
                let writes = u64::from(access.kind != AccessKind::Read);
                traffic.global_bytes_read += reads * bytes;
                traffic.global_bytes_written += writes * bytes;
                traffic.global_bytes += (reads + writes) * bytes;
                let (sectors, is_coalesced) = sectors(&group, width);
                traffic.global_sectors += sectors;
                traffic.uncoalesced_accesses += u64::from(!is_coalesced);
            }
            Some(Space::Shared) => {
                traffic.shared_bytes_moved += bytes;
                traffic.bank_conflicts += bank_conflicts(&group, width);
            }
            Some(Space::Local) => traffic.local_bytes_moved += bytes,
            Some(Space::Const) => traffic.constant_bytes_read += bytes,
            _ => {}
        }
    }
}

/// A lane, and its address.
type Lane = (u64, u64);

fn distinct(values: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.dedup();
    values
}

/// The sectors touched, and whether that is as few as can be asked: no more than the bytes would fill, or
/// one unbroken run of addresses wherever it starts.
fn sectors(lanes: &[Lane], width: u64) -> (u64, bool) {
    let addresses = distinct(lanes.iter().map(|&(_, address)| address));
    let sectors = addresses
        .chunk_by(|a, b| a / SECTOR_BYTES == b / SECTOR_BYTES)
        .count() as u64;
    let is_unbroken = addresses.windows(2).all(|pair| pair[1] - pair[0] <= width);
    (
        sectors,
        is_unbroken || sectors <= (lanes.len() as u64 * width).div_ceil(SECTOR_BYTES),
    )
}

/// The extra turns that the banks need. They serve 128 bytes at once, so wide accesses go by half or quarter warps.
fn bank_conflicts(lanes: &[Lane], width: u64) -> u64 {
    let lanes_at_once = (BANKS * BANK_BYTES / width.max(BANK_BYTES)).max(1);
    let extra_turns = |phase: &[Lane]| {
        // Accesses are aligned, so two that meet in any bank meet in their first.
        let mut turns = [0_u64; BANKS as usize];
        for word in distinct(phase.iter().map(|(_, address)| address / BANK_BYTES)) {
            turns[(word % BANKS) as usize] += 1;
        }
        turns.into_iter().max().unwrap_or(1) - 1
    };
    lanes
        .chunk_by(|a, b| a.0 / lanes_at_once == b.0 / lanes_at_once)
        .map(extra_turns)
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strided(start: u64, stride: u64) -> Vec<Lane> {
        (0..32).map(|lane| (lane, start + lane * stride)).collect()
    }

    #[test]
    fn a_stride_of_words_conflicts_by_its_common_factor_with_32() {
        for (words, ways) in [(0, 1), (1, 1), (2, 2), (3, 1), (12, 4), (32, 32), (33, 1)] {
            assert_eq!(
                bank_conflicts(&strided(0, 4 * words), 4),
                ways - 1,
                "stride {words}"
            );
        }
    }

    #[test]
    fn neighbours_of_any_width_do_not_conflict() {
        for width in [1, 2, 4, 8, 16] {
            assert_eq!(
                bank_conflicts(&strided(0, width), width),
                0,
                "width {width}"
            );
        }
        assert_eq!(bank_conflicts(&strided(0, 16), 8), 2);
    }

    #[test]
    fn gaps_make_an_access_uncoalesced() {
        assert_eq!(sectors(&strided(0, 4), 4), (4, true));
        assert_eq!(sectors(&strided(4, 4), 4), (5, true));
        assert_eq!(sectors(&strided(0, 0), 4), (1, true));
        assert_eq!(sectors(&strided(0, 8), 4), (8, false));
        assert_eq!(sectors(&strided(0, 128), 4), (32, false));
    }
}
