//! What a launch passes for one parameter.

use kpipe_formats::image::{Image, Sampler};
use kpipe_formats::view::View;
use zerocopy::IntoBytes;

use crate::{Buffer, Device, Dtype, Element};

/// Most are made with `into`, or with [`args!`](crate::args). Each is checked against its parameter.
#[derive(Debug)]
#[non_exhaustive]
pub enum Arg<'a> {
    Bool(bool),
    /// Suits any integer parameter that can hold it, and any float.
    Int(i128),
    Float(f64),
    /// A struct's fields, or the elements of a vector or an array. For a pointer, an array of pointers.
    List(Vec<Arg<'a>>),
    /// A value of any type, byte for byte.
    Bytes(Vec<u8>),
    Null,
    /// Host memory that the kernel only reads.
    Slice(&'a [u8], Dtype),
    /// Host memory that gets the kernel's writes.
    MutSlice(&'a mut [u8], Dtype),
    Buffer(Buffer),
    /// An OpenCL `local` pointer, to this many bytes.
    Local(u32),
    /// An OpenCL image whose pixels are in the buffer.
    Image(Buffer, Image),
    Sampler(Sampler),
    /// A tensor map, a texture or a surface over the buffer.
    View(Buffer, View),
}

/// The arguments of a launch, or the items of a list: `args![2.0, &x[..], &mut y[..], args![1, 2]]`.
#[macro_export]
macro_rules! args {
    ($($arg:expr),* $(,)?) => {
        <::std::vec::Vec<$crate::Arg>>::from([$($crate::Arg::from($arg)),*])
    };
}

impl Arg<'_> {
    /// That of its first buffer.
    pub(crate) fn device(&self) -> Option<&Device> {
        match self {
            Self::Buffer(buffer) | Self::Image(buffer, _) | Self::View(buffer, _) => {
                Some(buffer.device())
            }
            Self::List(items) => items.iter().find_map(Self::device),
            _ => None,
        }
    }
}

macro_rules! conversions {
    ($($ty:ty => |$value:ident| $arg:expr;)*) => {$(
        impl<'a> From<$ty> for Arg<'a> {
            fn from($value: $ty) -> Self {
                $arg
            }
        }
    )*};
}

conversions! {
    bool => |value| Self::Bool(value);
    i8 => |value| Self::Int(value.into());
    i16 => |value| Self::Int(value.into());
    i32 => |value| Self::Int(value.into());
    i64 => |value| Self::Int(value.into());
    i128 => |value| Self::Int(value);
    u8 => |value| Self::Int(value.into());
    u16 => |value| Self::Int(value.into());
    u32 => |value| Self::Int(value.into());
    u64 => |value| Self::Int(value.into());
    usize => |value| Self::Int(value as i128);
    half::f16 => |value| Self::Float(value.into());
    half::bf16 => |value| Self::Float(value.into());
    f32 => |value| Self::Float(value.into());
    f64 => |value| Self::Float(value);
    Vec<Arg<'a>> => |items| Self::List(items);
    Buffer => |buffer| Self::Buffer(buffer);
    &Buffer => |buffer| Self::Buffer(buffer.clone());
    Sampler => |sampler| Self::Sampler(sampler);
}

impl<'a, T: Element> From<&'a [T]> for Arg<'a> {
    fn from(values: &'a [T]) -> Self {
        Self::Slice(values.as_bytes(), T::TYPE.into())
    }
}

impl<'a, T: Element> From<&'a mut [T]> for Arg<'a> {
    fn from(values: &'a mut [T]) -> Self {
        Self::MutSlice(values.as_mut_bytes(), T::TYPE.into())
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for Arg<'a> {
    fn from(values: &'a Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl<'a, T: Element> From<&'a mut Vec<T>> for Arg<'a> {
    fn from(values: &'a mut Vec<T>) -> Self {
        values.as_mut_slice().into()
    }
}

impl<'a, T: Element, const LEN: usize> From<&'a [T; LEN]> for Arg<'a> {
    fn from(values: &'a [T; LEN]) -> Self {
        values.as_slice().into()
    }
}

impl<'a, T: Element, const LEN: usize> From<&'a mut [T; LEN]> for Arg<'a> {
    fn from(values: &'a mut [T; LEN]) -> Self {
        values.as_mut_slice().into()
    }
}
