//! Divides an OpenCL range into launches. A launch's blocks are all alike, and there are only so many of them.
//!
//! ```text
//! global 10, local 4   =>   2 blocks of 4, then 1 block of 2
//! ```

use kpipe_formats::arch::Limits;

/// A part's share of one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Span {
    first_group: u64,
    groups: u32,
    size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    pub global: [u64; 3],
    pub local: [u32; 3],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    range: Range,
    spans: [Span; 3],
}

impl Range {
    /// The first has the most blocks, and the largest.
    pub fn parts(self) -> impl Iterator<Item = Part> {
        self.spans(2).flat_map(move |z| {
            self.spans(1).flat_map(move |y| {
                self.spans(0).map(move |x| Part {
                    range: self,
                    spans: [x, y, z],
                })
            })
        })
    }

    fn spans(self, axis: usize) -> impl Iterator<Item = Span> {
        let (global, size, most) = (self.global[axis], self.local[axis], Limits::GRID[axis]);
        let (whole, rest) = (global / u64::from(size), global % u64::from(size));
        let starts = (0..whole).step_by(most as usize);
        let even = starts.map(move |first_group| Span {
            first_group,
            groups: (whole - first_group).min(most.into()) as u32,
            size,
        });
        even.chain((rest > 0).then_some(Span {
            first_group: whole,
            groups: 1,
            size: rest as u32,
        }))
    }
}

impl Part {
    pub fn grid(&self) -> [u32; 3] {
        self.spans.map(|span| span.groups)
    }

    pub fn block(&self) -> [u32; 3] {
        self.spans.map(|span| span.size)
    }

    pub fn first_item(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.spans[axis].first_group * u64::from(self.range.local[axis]))
    }

    /// What the work-item functions add to the GPU's own numbers. `devlib/work_item.cl` in the worker names
    /// the rows.
    pub fn corrections(&self) -> [[u64; 3]; 5] {
        let mut rows = [[0; 3]; 5];
        for (axis, span) in self.spans.iter().enumerate() {
            let (global, local) = (self.range.global[axis], u64::from(self.range.local[axis]));
            let (groups, size) = (u64::from(span.groups), u64::from(span.size));
            rows[0][axis] = span.first_group;
            rows[1][axis] = span.first_group * local;
            rows[2][axis] = global.div_ceil(local) - groups;
            rows[3][axis] = global - groups * size;
            rows[4][axis] = local - size;
        }
        rows
    }
}
