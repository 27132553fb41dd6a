//! Orders a function's blocks so that "furthest behind runs first" reconverges lanes.
//!
//! Every jump goes forwards, except one for each loop: its latch, which comes after the whole body and
//! before all that follows the loop. So lanes wait for each other at the end of an iteration, at a
//! loop's exit and at every join, wherever the compiler happened to put the blocks.

use kpipe_ptx::typed::Opcode;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::Refusal;
use super::names::Names;

pub enum Piece {
    /// Instructions. The empty range past the last one is the function's implicit return.
    Block {
        range: Range<usize>,
        falls_through: bool,
    },
    /// Jumps back to the piece `head`.
    Latch { head: usize },
}

pub struct Layout {
    /// Blocks that can't be reached are left out.
    pub pieces: Vec<Piece>,
    /// By a block's first instruction: its piece, and its latch's if it heads a loop.
    entrances: HashMap<usize, (usize, Option<usize>)>,
}

struct Block {
    range: Range<usize>,
    falls_through: bool,
    successors: Vec<usize>,
}

impl Layout {
    pub fn new(names: &Names) -> Result<Self, (usize, Refusal)> {
        let blocks = find_blocks(names)?;
        let mut order = reverse_postorder(&blocks);
        let nests = loop_nests(&blocks, &order);
        order.sort_by(|&a, &b| nests[a].cmp(&nests[b]));

        // A block's latch comes after the last block of its loop, and after any other that jumps back.
        let mut position = vec![usize::MAX; blocks.len()];
        let mut loop_ends = HashMap::new();
        for (at, &block) in order.iter().enumerate() {
            position[block] = at;
            loop_ends.extend(nests[block].iter().map(|&rank| (rank, at)));
        }
        let mut latch_after = HashMap::new();
        for (at, &block) in order.iter().enumerate() {
            for &head in blocks[block]
                .successors
                .iter()
                .filter(|&&head| position[head] <= at)
            {
                let loop_end = nests[head].last().map_or(at, |rank| loop_ends[rank]);
                latch_after.insert(position[head], loop_end.max(at));
            }
        }
        let mut latches = vec![BTreeSet::new(); order.len()];
        for (head, after) in latch_after {
            latches[after].insert(head);
        }

        let mut layout = Self {
            pieces: Vec::new(),
            entrances: HashMap::new(),
        };
        for (&block, heads) in order.iter().zip(latches) {
            let Block {
                range,
                falls_through,
                ..
            } = &blocks[block];
            layout
                .entrances
                .insert(range.start, (layout.pieces.len(), None));
            layout.pieces.push(Piece::Block {
                range: range.clone(),
                falls_through: *falls_through,
            });
            for head in heads.into_iter().rev() {
                if let Some((head, latch)) =
                    layout.entrances.get_mut(&blocks[order[head]].range.start)
                {
                    *latch = Some(layout.pieces.len());
                    layout.pieces.push(Piece::Latch { head: *head });
                }
            }
        }
        Ok(layout)
    }

    /// The piece to go to, from the piece `from`, to get to `instruction`.
    pub fn jump(&self, from: usize, instruction: usize) -> usize {
        match self.entrances[&instruction] {
            (piece, Some(latch)) if piece <= from => latch,
            (piece, _) => piece,
        }
    }
}

fn find_blocks(names: &Names) -> Result<Vec<Block>, (usize, Refusal)> {
    let instructions = &names.instructions;
    let mut starts = BTreeSet::from([0, instructions.len()]);
    let mut exits = HashMap::new();
    for (index, instruction) in instructions.iter().enumerate() {
        if matches!(
            instruction.opcode,
            Opcode::Bra | Opcode::BrxIdx | Opcode::Ret | Opcode::Exit | Opcode::Trap
        ) {
            let targets = names
                .jump_targets(instruction)
                .map_err(|refusal| (index, refusal))?;
            starts.extend(targets.iter().copied().chain([index + 1]));
            exits.insert(index + 1, (targets, instruction.syntax.guard.is_some()));
        }
    }
    let starts: Vec<usize> = starts.into_iter().collect();
    let block = |range: Range<usize>| {
        let (mut targets, falls_through) = exits
            .remove(&range.end)
            .unwrap_or((Vec::new(), !range.is_empty()));
        targets.extend(falls_through.then_some(range.end));
        let successors = targets
            .iter()
            .map(|&target| starts.partition_point(|&start| start < target))
            .collect();
        Block {
            range,
            falls_through,
            successors,
        }
    };
    let ends = starts.iter().skip(1).copied().chain([instructions.len()]);
    let mut blocks: Vec<_> = starts
        .iter()
        .zip(ends)
        .map(|(&start, end)| start..end)
        .map(block)
        .collect();
    if let Some(implicit_return) = blocks.last_mut() {
        implicit_return.successors.clear();
    }
    Ok(blocks)
}

fn reverse_postorder(blocks: &[Block]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; blocks.len()]);
    let mut stack = vec![(0, blocks[0].successors.iter())];
    seen[0] = true;
    while let Some((block, successors)) = stack.last_mut() {
        if let Some(&next) = successors.find(|&&next| !seen[next]) {
            seen[next] = true;
            stack.push((next, blocks[next].successors.iter()));
        } else {
            order.push(*block);
            stack.pop();
        }
    }
    order.reverse();
    order
}

/// For each block, the ranks in `order` of the heads of the loops around it, outermost first, then its
/// own. Sorting by these keeps each loop in one stretch.
fn loop_nests(blocks: &[Block], order: &[usize]) -> Vec<Vec<usize>> {
    let (mut rank, mut predecessors) = (vec![0; blocks.len()], vec![Vec::new(); blocks.len()]);
    for (at, &block) in order.iter().enumerate() {
        rank[block] = at;
        blocks[block]
            .successors
            .iter()
            .for_each(|&next| predecessors[next].push(block));
    }
    let mut nests = vec![Vec::new(); blocks.len()];
    for (at, &head) in order.iter().enumerate() {
        nests[head].push(at);
        let mut pending = predecessors[head].clone();
        while let Some(block) = pending.pop() {
            if rank[block] > at && nests[block].last() != Some(&at) {
                nests[block].push(at);
                pending.extend(&predecessors[block]);
            }
        }
    }
    nests
}
