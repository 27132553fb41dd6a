//! Vector clocks over all the threads of a grid.
//!
//! A clock is a tree of base-32 digits: the block's, then the warp's, then the lane. Clocks share the
//! subtrees on which they agree, so a join costs only as much as they differ.

use std::rc::Rc;

use crate::registers::{LANES, lanes};

/// Counts a block's synchronizations, from 1.
pub type Time = u32;

/// For each thread, the time up to which its accesses are known to be done.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

enum Node {
    Branch(Vec<Clock>),
    Warp([Time; LANES]),
}

/// A warp's place in every clock of a launch.
#[derive(Clone, Copy)]
pub struct Place {
    pub warp: u64,
    pub digits: u32,
}

impl Place {
    fn split(self) -> Option<(usize, Self)> {
        let digits = self.digits.checked_sub(1)?;
        Some((
            (self.warp >> (5 * digits)) as usize % 32,
            Self { digits, ..self },
        ))
    }
}

impl Clock {
    /// Knows only what `mask`'s lanes of one warp have done up to `time`.
    pub fn of(place: Place, mask: u32, time: Time) -> Self {
        Self(Some(Rc::new(match place.split() {
            Some((digit, rest)) => {
                let mut children = vec![Self::default(); digit];
                children.push(Self::of(rest, mask, time));
                Node::Branch(children)
            }
            None => {
                let mut times = [0; LANES];
                lanes(mask).for_each(|lane| times[lane] = time);
                Node::Warp(times)
            }
        })))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn time(&self, place: Place, lane: usize) -> Time {
        match (self.0.as_deref(), place.split()) {
            (Some(Node::Warp(times)), _) => times[lane],
            (Some(Node::Branch(children)), Some((digit, rest))) => children
                .get(digit)
                .map_or(0, |child| child.time(rest, lane)),
            _ => 0,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn join(&mut self, other: &Self) {
        if !other.is_empty() && !self.is(other) {
            *self = self.joined(other);
        }
    }

    fn joined(&self, other: &Self) -> Self {
        let node = match (self.0.as_deref(), other.0.as_deref()) {
            (Some(Node::Warp(ours)), Some(Node::Warp(theirs))) => {
                match std::array::from_fn(|lane| ours[lane].max(theirs[lane])) {
                    times if times == *theirs => return other.clone(),
                    times if times == *ours => return self.clone(),
                    times => Node::Warp(times),
                }
            }
            (Some(Node::Branch(ours)), Some(Node::Branch(theirs))) => {
                let mut children = ours.clone();
                children.resize(ours.len().max(theirs.len()), Self::default());
                children
                    .iter_mut()
                    .zip(theirs)
                    .for_each(|(child, their)| child.join(their));
                let equals = |list: &[Self]| {
                    list.len() == children.len() && list.iter().zip(&children).all(|(a, b)| a.is(b))
                };
                match (equals(theirs), equals(ours)) {
                    (true, _) => return other.clone(),
                    (_, true) => return self.clone(),
                    _ => Node::Branch(children),
                }
            }
            _ => return other.clone(),
        };
        Self(Some(Rc::new(node)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_join_keeps_each_threads_latest_time() {
        let config = ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        };
        let stamps = prop::collection::vec((0..70u64, any::<u32>(), 1..9u32, any::<bool>()), 1..40);
        proptest!(config, |(stamps in stamps)| {
            let place = |warp| Place { warp, digits: 2 };
            let [mut left, mut right] = <[Clock; 2]>::default();
            for &(warp, mask, time, goes_left) in &stamps {
                (if goes_left { &mut left } else { &mut right }).join(&Clock::of(place(warp), mask, time));
            }
            left.join(&right);
            for (warp, lane) in (0..70).zip((0..LANES).cycle()) {
                let own = stamps.iter().filter(|stamp| stamp.0 == warp && stamp.1 >> lane & 1 == 1);
                prop_assert_eq!(left.time(place(warp), lane), own.map(|stamp| stamp.2).max().unwrap_or(0));
            }
        });
    }
}
