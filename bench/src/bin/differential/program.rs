//! One kernel, for both machines, with its input.
//!
//! Each of its threads reads a record of its own from the input, and writes one to the output.

use crate::number::Number;
use crate::types::Scalar;

pub const THREADS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    Gpu,
    Host,
}

/// Where a scalar lies in a thread's record.
#[derive(Clone, Debug)]
pub struct Slot {
    pub ty: Scalar,
    pub offset: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub slots: Vec<Slot>,
    end: usize,
}

impl Record {
    const ALIGN: usize = 16;

    /// Adds `count` scalars side by side, and returns their offset and alignment.
    pub fn add(&mut self, ty: Scalar, count: usize) -> (usize, usize) {
        let align = (ty.slot_bytes() * count)
            .next_power_of_two()
            .min(Self::ALIGN);
        let start = self.end.next_multiple_of(align);
        for index in 0..count {
            let offset = start + index * ty.slot_bytes();
            self.slots.push(Slot { ty, offset });
        }
        // The back end may read the padding of a three-lane vector.
        self.end = (start + count * ty.slot_bytes()).next_multiple_of(align);
        (start, align)
    }

    pub fn size(&self) -> usize {
        self.end.next_multiple_of(Self::ALIGN).max(Self::ALIGN)
    }

    fn read(&self, buffer: &[u8], thread: usize) -> Vec<Number> {
        let record = &buffer[thread * self.size()..];
        let read = |slot: &Slot| Number {
            ty: slot.ty,
            bytes: record[slot.offset..][..slot.ty.slot_bytes()].to_vec(),
        };
        self.slots.iter().map(read).collect()
    }
}

pub struct Program {
    /// The kernel's symbol.
    pub name: String,
    pub title: String,
    pub gpu_text: String,
    pub host_text: String,
    pub input: Vec<u8>,
    pub input_record: Record,
    pub output_record: Record,
    /// How far floats may differ.
    pub ulps: u32,
}

impl Program {
    pub fn output_bytes(&self) -> usize {
        THREADS * self.output_record.size()
    }

    /// Describes the first thread whose outputs differ.
    pub fn difference(&self, got: &[u8], wanted: &[u8]) -> Option<String> {
        let list = |numbers: Vec<Number>| {
            let words: Vec<_> = numbers.iter().map(Number::hex).collect();
            words.join(" ")
        };
        (0..THREADS).find_map(|thread| {
            let got = self.output_record.read(got, thread);
            let wanted = self.output_record.read(wanted, thread);
            let mut pairs = got.iter().zip(&wanted);
            let first = pairs.position(|(got, wanted)| !got.matches(wanted, self.ulps))?;
            Some(format!(
                "thread {thread}, output {first}: {} for {}, from {}",
                got[first].hex(),
                wanted[first].hex(),
                list(self.input_record.read(&self.input, thread))
            ))
        })
    }
}
