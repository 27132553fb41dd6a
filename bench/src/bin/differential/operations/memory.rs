//! Loads, stores and copies, in each address space. A thread touches only memory of its own.

use std::fmt;

use super::vector::mask_for;
use super::{Family, any, is_i32};
use crate::draft::{Draft, Value};
use crate::program::THREADS;
use crate::types::{Scalar, Ty, int};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Memory {
    Stack,
    Global,
    Shared,
    /// One of the three, by a generic pointer that is chosen at run time.
    Any,
}

pub const MEMORIES: [Memory; 4] = [Memory::Stack, Memory::Global, Memory::Shared, Memory::Any];

/// Displays as an operand does.
#[derive(Clone)]
pub struct Pointer {
    pub space: u32,
    pub name: String,
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ptr addrspace({}) {}", self.space, self.name)
    }
}

impl Pointer {
    /// `bytes` is an operand with its type.
    pub fn offset(&self, draft: &mut Draft, bytes: impl fmt::Display) -> Self {
        let name = draft.untyped(format!("getelementptr i8, {self}, {bytes}"));
        Self { name, ..*self }
    }

    /// The same address, though the optimizer can't tell.
    pub fn hidden(&self, draft: &mut Draft) -> Self {
        self.offset(draft, "i64 %zero")
    }

    pub fn generic(&self, draft: &mut Draft) -> Self {
        if self.space == 0 {
            return self.clone();
        }
        let name = draft.untyped(format!("addrspacecast {self} to ptr"));
        Self { space: 0, name }
    }

    pub fn load(&self, draft: &mut Draft, ty: &Ty) -> Value {
        draft.emit(ty, format!("load {ty}, {self}"))
    }

    pub fn store(&self, draft: &mut Draft, value: &Value) {
        draft.line(format!("store {value}, {self}"));
    }
}

/// At least that many bytes, aligned for any type of that size.
pub fn reserve(draft: &mut Draft, memory: Memory, bytes: usize) -> Pointer {
    let bytes = bytes.next_power_of_two().max(16);
    let (space, first) = match memory {
        Memory::Global => (1, "zeroinitializer"),
        Memory::Shared => (3, "poison"),
        Memory::Stack => {
            let name = draft
                .at_entry(|draft| draft.untyped(format!("alloca [{bytes} x i8], align {bytes}")));
            return Pointer { space: 0, name };
        }
        Memory::Any => {
            let mut chosen = reserve(draft, Memory::Stack, bytes);
            for other in [Memory::Global, Memory::Shared] {
                let other = reserve(draft, other, bytes).generic(draft);
                let condition = draft.operand(&int(1));
                chosen.name = draft.untyped(format!("select {condition}, {other}, {chosen}"));
            }
            return chosen;
        }
    };
    let symbol = draft.new_symbol();
    let ty = format!("[{THREADS} x [{bytes} x i8]]");
    draft.define(&format!(
        "{symbol} = internal addrspace({space}) global {ty} {first}, align {bytes}"
    ));
    let name = draft.untyped(format!(
        "getelementptr [{bytes} x i8], ptr addrspace({space}) {symbol}, i32 %thread"
    ));
    Pointer { space, name }
}

pub fn accesses(family: &mut Family) {
    // Larger values would soon use up shared memory.
    let is_small = |ty: &Ty| ty.room() <= 128;
    for memory in MEMORIES {
        for (volatile, skew) in [("", 0), ("", 1), ("volatile ", 0)] {
            let name = format!("{volatile}store and load at {skew} in {memory:?}");
            family.add(name, is_small, move |draft, x| {
                let to =
                    reserve(draft, memory, x.ty.room() + skew).offset(draft, format!("i64 {skew}"));
                let align = if skew == 0 { "" } else { ", align 1" };
                draft.line(format!("store {volatile}{x}, {to}{align}"));
                let from = to.hidden(draft);
                draft.emit(&x.ty, format!("load {volatile}{}, {from}{align}", x.ty))
            });
        }
    }
    family.add("store between neighbours", any, |draft, x| {
        let around = Ty::Packed(vec![int(8), x.ty.clone(), int(8)]);
        let (old, start) = (
            draft.operand(&around),
            reserve(draft, Memory::Stack, around.room()),
        );
        start.store(draft, &old);
        let middle = start.hidden(draft).offset(draft, "i64 1");
        draft.line(format!("store {x}, {middle}, align 1"));
        start.load(draft, &around)
    });
    let fills_bytes = |ty: &Ty| !ty.is_aggregate() && (ty.bits() * ty.lanes()).is_multiple_of(8);
    family.add("store, and load the bytes", fills_bytes, |draft, x| {
        let (x, start) = (
            draft.without_nans(x),
            reserve(draft, Memory::Global, x.ty.room()),
        );
        start.store(draft, &x);
        let bytes = Ty::Array(Box::new(int(8)), x.ty.bits() * x.ty.lanes() / 8);
        start.hidden(draft).load(draft, &bytes)
    });
    family.add("alloca of a size known at run time", any, |draft, x| {
        let (index, stack) = (
            draft.index_below(3),
            draft.untyped("call ptr @llvm.stacksave()"),
        );
        let count = draft.binary_with("add", &index, 1);
        let start = draft.untyped(format!("alloca {}, {count}", x.ty));
        let name = draft.untyped(format!("getelementptr {}, ptr {start}, {index}", x.ty));
        let last = Pointer { space: 0, name };
        last.store(draft, x);
        let result = last.hidden(draft).load(draft, &x.ty);
        draft.line(format!("call void @llvm.stackrestore(ptr {stack})"));
        result
    });
    for memory in MEMORIES {
        family.add(format!("null or a pointer into {memory:?}"), is_i32, move |draft, x| {
            let pointer = reserve(draft, memory, 4).generic(draft);
            pointer.store(draft, x);
            let (condition, read) = (draft.operand(&int(1)), draft.new_symbol());
            let either = draft.untyped(format!("select {condition}, {pointer}, ptr null"));
            draft.define(&format!(
                "define internal i32 {read}(ptr %p) noinline {{\n  %none = icmp eq ptr %p, null\n  \
                 br i1 %none, label %no, label %yes\nyes:\n  %x = load i32, ptr %p\n  ret i32 %x\nno:\n  ret i32 -1\n}}"
            ));
            draft.emit(&x.ty, format!("call i32 {read}(ptr {either})"))
        });
    }
}

const BLOCK_BYTES: usize = 512;

/// A block whose words all differ.
fn filled(draft: &mut Draft, memory: Memory, seed: &Value) -> Pointer {
    let (start, fill) = (reserve(draft, memory, BLOCK_BYTES), draft.new_symbol());
    draft.define(&format!(
        "define internal void {fill}(ptr %p, i32 %seed) noinline optnone {{\nentry:\n  br label %loop\nloop:\n  \
         %i = phi i32 [0, %entry], [%next, %loop]\n  %sum = add i32 %seed, %i\n  %word = mul i32 %sum, 506952113\n  \
         %at = getelementptr i32, ptr %p, i32 %i\n  store i32 %word, ptr %at\n  %next = add i32 %i, 1\n  \
         %more = icmp ult i32 %next, {}\n  br i1 %more, label %loop, label %end\nend:\n  ret void\n}}",
        BLOCK_BYTES / 4
    ));
    let generic = start.generic(draft);
    draft.line(format!("call void {fill}({generic}, {seed})"));
    start
}

/// A hash of a block's words.
fn digest(draft: &mut Draft, start: &Pointer) -> Value {
    let (generic, hash) = (start.generic(draft), draft.new_symbol());
    draft.define(&format!(
        "define internal i32 {hash}(ptr %p) noinline optnone {{\nentry:\n  br label %loop\nloop:\n  \
         %i = phi i32 [0, %entry], [%next, %loop]\n  %old = phi i32 [0, %entry], [%new, %loop]\n  \
         %at = getelementptr i32, ptr %p, i32 %i\n  %word = load i32, ptr %at\n  %scaled = mul i32 %old, 16777619\n  \
         %new = xor i32 %scaled, %word\n  %next = add i32 %i, 1\n  %more = icmp ult i32 %next, {}\n  \
         br i1 %more, label %loop, label %end\nend:\n  ret i32 %new\n}}",
        BLOCK_BYTES / 4
    ));
    draft.emit(&int(32), format!("call i32 {hash}({generic})"))
}

/// A place in the block's first half, aligned to 4.
fn somewhere(draft: &mut Draft, start: &Pointer) -> Pointer {
    let words = draft.index_below(BLOCK_BYTES / 8);
    let bytes = draft.binary_with("mul", &words, 4);
    start.offset(draft, bytes)
}

/// Operations on many bytes at once.
pub fn blocks(family: &mut Family) {
    for memory in [Memory::Stack, Memory::Global, Memory::Shared] {
        for size in [Some(7), Some(64), Some(200), None] {
            copies(family, memory, size);
        }
        for ty in [
            "<16 x double>",
            "<64 x i32>",
            "[40 x i32]",
            "{[33 x i32], float}",
            "i1024",
        ] {
            family.add(
                format!("move {ty} within {memory:?}"),
                is_i32,
                move |draft, x| {
                    let start = filled(draft, memory, x);
                    let (from, to) = (somewhere(draft, &start), somewhere(draft, &start));
                    let value = draft.untyped(format!("load {ty}, {from}, align 4"));
                    draft.line(format!("store {ty} {value}, {to}, align 4"));
                    digest(draft, &start)
                },
            );
            family.add(
                format!("swap two {ty} in {memory:?}"),
                is_i32,
                move |draft, x| {
                    let start = filled(draft, memory, x);
                    let places = [
                        start.hidden(draft),
                        start.offset(draft, format!("i64 {}", BLOCK_BYTES / 2)),
                    ];
                    let values = places
                        .each_ref()
                        .map(|from| draft.untyped(format!("load {ty}, {from}, align 4")));
                    for (value, to) in values.iter().zip(places.iter().rev()) {
                        draft.line(format!("store {ty} {value}, {to}, align 4"));
                    }
                    digest(draft, &start)
                },
            );
        }
        family.add(
            format!("memset.pattern in {memory:?}"),
            is_i32,
            move |draft, x| {
                let (start, count) = (filled(draft, memory, x), draft.index_below(60));
                let name = "llvm.experimental.memset.pattern";
                draft.line(format!(
                    "call void @{name}({start}, {x}, {count}, i1 false)"
                ));
                digest(draft, &start)
            },
        );
    }
}

/// A `size` of `None` is known only at run time.
fn copies(family: &mut Family, memory: Memory, size: Option<usize>) {
    let length = move |draft: &mut Draft| match size {
        Some(size) => Value::splat(&int(32), size),
        None => draft.index_below(BLOCK_BYTES / 2),
    };
    let bytes = size.map_or("any".to_owned(), |size| size.to_string());
    family.add(
        format!("memset of {bytes} bytes in {memory:?}"),
        is_i32,
        move |draft, x| {
            let start = filled(draft, memory, x);
            let (to, byte, length) = (
                somewhere(draft, &start),
                draft.operand(&int(8)),
                length(draft),
            );
            draft.line(format!(
                "call void @llvm.memset({to}, {byte}, {length}, i1 false)"
            ));
            digest(draft, &start)
        },
    );
    for is_generic in [false, true] {
        let how = if is_generic {
            "from a generic pointer"
        } else {
            "overlapping"
        };
        family.add(
            format!("memmove of {bytes} bytes in {memory:?}, {how}"),
            is_i32,
            move |draft, x| {
                let start = filled(draft, memory, x);
                let (mut from, to, length) = (
                    somewhere(draft, &start),
                    somewhere(draft, &start),
                    length(draft),
                );
                if is_generic {
                    from = from.generic(draft).hidden(draft);
                }
                draft.line(format!(
                    "call void @llvm.memmove({to}, {from}, {length}, i1 false)"
                ));
                digest(draft, &start)
            },
        );
    }
    for op in ["memcpy", "memmove"] {
        family.add(
            format!("{op} of {bytes} bytes from Global to {memory:?}"),
            is_i32,
            move |draft, x| {
                let (source, start) = (
                    filled(draft, Memory::Global, &Value::thread()),
                    filled(draft, memory, x),
                );
                let (from, to, length) = (
                    somewhere(draft, &source),
                    somewhere(draft, &start),
                    length(draft),
                );
                draft.line(format!(
                    "call void @llvm.{op}({to}, {from}, {length}, i1 false)"
                ));
                digest(draft, &start)
            },
        );
    }
}

pub fn masked(family: &mut Family) {
    let takes =
        |ty: &Ty| ty.is_vector() && ty.lane().is_some_and(Scalar::is_regular) && ty.room() <= 64;
    let ops = [
        "load",
        "expandload",
        "gather",
        "store",
        "compressstore",
        "scatter",
    ];
    for (index, op) in ops.into_iter().enumerate() {
        family.add(format!("masked.{op}"), takes, move |draft, x| {
            let (y, mask) = (draft.operand(&x.ty), mask_for(draft, &x.ty));
            let start = reserve(draft, Memory::Global, x.ty.room());
            start.store(draft, x);
            let (lane, lanes, hidden) = (&x.ty.parts()[0], x.ty.lanes(), start.hidden(draft));
            let align = x.ty.bits() / 8;
            let place = if index % 3 == 2 {
                let backwards: Vec<_> =
                    (0..lanes).rev().map(|lane| format!("i32 {lane}")).collect();
                let backwards = format!("<{lanes} x i32> <{}>", backwards.join(", "));
                let addresses =
                    draft.untyped(format!("getelementptr {lane}, {hidden}, {backwards}"));
                format!("<{lanes} x ptr addrspace(1)> align {align} {addresses}")
            } else if index % 3 == 1 {
                format!("ptr align {align} {}", hidden.generic(draft).name)
            } else {
                format!("ptr addrspace(1) align {} {}", x.ty.room(), hidden.name)
            };
            if index < 3 {
                return draft.emit(
                    &x.ty,
                    format!("call {} @llvm.masked.{op}({place}, {mask}, {y})", x.ty),
                );
            }
            draft.line(format!("call void @llvm.masked.{op}({y}, {place}, {mask})"));
            start.load(draft, &x.ty)
        });
    }
}
