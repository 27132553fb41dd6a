//! Turns a launch's arguments into the bytes of its kernel's parameters.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::image::ImageKind;
use kpipe_formats::plan::{Launch, Setting, Value};
use kpipe_formats::signature::{FloatFormat, Kind, Layout, Param, Signature};
use kpipe_formats::text::count;
use kpipe_formats::view::View;

use crate::call::{Role, Slot, Wording};

const POINTER_SIZE: u32 = 8;
const TENSOR_MAP_SIZE: u32 = 128;

/// One parameter's bytes, short of the addresses that only a device can give.
#[derive(Debug)]
pub(crate) struct Packed {
    bytes: Vec<u8>,
    /// The offset at which each slot's bytes go, and the slot's index.
    pub places: Vec<(usize, usize)>,
}

impl Packed {
    /// `passed` holds the bytes of each slot.
    pub fn filled(&self, passed: &[Vec<u8>]) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &(offset, slot) in &self.places {
            for (byte, given) in bytes[offset..].iter_mut().zip(&passed[slot]) {
                *byte = *given;
            }
        }
        bytes
    }
}

pub(crate) struct Arguments {
    pub params: Vec<Packed>,
    /// The launch's own `shared` bytes, then each `local` argument.
    pub dynamic_shared: u64,
}

pub(crate) fn pack(
    slots: &[Slot],
    launch: &Launch,
    signature: &Signature,
    wording: Wording,
) -> Result<Arguments, Vec<Diagnostic>> {
    if launch.args.len() != signature.params.len() {
        return Err(vec![wrong_count(launch, signature)]);
    }
    let mut arguments = Arguments {
        params: Vec::new(),
        dynamic_shared: launch.shared.into(),
    };
    let mut errors = Vec::new();
    for (index, (param, argument)) in signature.params.iter().zip(&launch.args).enumerate() {
        let mut packer = Packer {
            slots,
            wording,
            packed: Packed {
                bytes: vec![0; param.layout.size as usize],
                places: Vec::new(),
            },
            dynamic_shared: &mut arguments.dynamic_shared,
        };
        match packer.put(0, &param.layout, &argument.value) {
            Ok(()) => arguments.params.push(packer.packed),
            Err(Mismatch { path, wants, value }) => {
                let part = if path.is_empty() {
                    String::new()
                } else {
                    format!(" at `{}{path}`", param.name)
                };
                let message = format!(
                    "argument {} of kernel `{}`, `{}`, takes {wants}{part}, but got {}",
                    index + 1,
                    launch.kernel,
                    declaration(param),
                    describe(slots, value, wording),
                );
                errors.push(
                    Code::ArgumentType
                        .error(message)
                        .at(argument.location.clone()),
                );
            }
        }
    }
    if errors.is_empty() {
        Ok(arguments)
    } else {
        Err(errors)
    }
}

pub(super) fn pack_setting(
    slots: &[Slot],
    layout: &Layout,
    setting: &Setting,
) -> Result<Packed, Diagnostic> {
    let wording = Wording::PipelineFile;
    let packed = Packed {
        bytes: vec![0; layout.size as usize],
        places: Vec::new(),
    };
    let mut packer = Packer {
        slots,
        wording,
        packed,
        dynamic_shared: &mut 0,
    };
    packer
        .put(0, layout, &setting.value)
        .map_err(|Mismatch { path, wants, value }| {
            let message = format!(
                "variable `{}{path}` takes {wants}, but got {}",
                setting.variable,
                describe(slots, value, wording)
            );
            Code::VariableType
                .error(message)
                .at(setting.location.clone())
        })?;
    Ok(packer.packed)
}

fn wrong_count(launch: &Launch, signature: &Signature) -> Diagnostic {
    let params: Vec<_> = signature.params.iter().map(declaration).collect();
    let message = format!(
        "kernel `{}` takes {} ({}), but the launch gives {}",
        launch.kernel,
        count(params.len(), "argument"),
        params.join(", "),
        launch.args.len(),
    );
    let location = launch
        .args
        .get(params.len())
        .map_or(&launch.location, |extra| &extra.location);
    Code::ArgumentCount.error(message).at(location.clone())
}

fn declaration(param: &Param) -> String {
    let gap = if param.name.is_empty() || param.spelling.ends_with('*') {
        ""
    } else {
        " "
    };
    format!("{}{gap}{}", param.spelling, param.name)
}

/// A value as the user spells it.
fn describe(slots: &[Slot], value: &Value, wording: Wording) -> String {
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => format!("{value:?}"),
        Value::List(values) => {
            format!(
                "[{}]",
                values
                    .iter()
                    .map(|value| describe(slots, value, wording))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Value::Buffer(index) => slots[*index].description.clone(),
        Value::Sampler(_) => "a sampler".to_owned(),
        Value::Local { bytes } if wording == Wording::Library => {
            format!("{bytes} bytes of local memory")
        }
        Value::Null if wording == Wording::Library => "a null pointer".to_owned(),
        Value::Local { bytes } => format!("{{ local = {bytes} }}"),
        Value::Null => "{ null = true }".to_owned(),
    }
}

struct Mismatch<'v> {
    /// From the parameter down to the part at fault, such as `.corner[1]`.
    path: String,
    wants: String,
    value: &'v Value,
}

impl Mismatch<'_> {
    fn within(mut self, step: &str) -> Self {
        self.path.insert_str(0, step);
        self
    }
}

struct Packer<'a> {
    slots: &'a [Slot],
    wording: Wording,
    packed: Packed,
    dynamic_shared: &'a mut u64,
}

impl Packer<'_> {
    /// Writes a value `bit` bits into the parameter.
    fn put<'v>(&mut self, bit: u64, layout: &Layout, value: &'v Value) -> Result<(), Mismatch<'v>> {
        match (&layout.kind, value) {
            (Kind::Array { element, len }, Value::List(values))
                if values.len() == *len as usize =>
            {
                values.iter().zip(0..).try_for_each(|(value, index)| {
                    self.put(bit + index * u64::from(element.size) * 8, element, value)
                        .map_err(|mismatch| mismatch.within(&format!("[{index}]")))
                })
            }
            (Kind::Struct { fields }, Value::List(values)) if values.len() == fields.len() => {
                fields.iter().zip(values).try_for_each(|(field, value)| {
                    self.put(bit + u64::from(field.bit_offset), &field.layout, value)
                        .map_err(|mismatch| mismatch.within(&format!(".{}", field.name)))
                })
            }
            (Kind::Untyped, Value::List(values)) if values.len() == layout.size as usize => {
                let element = Box::new(Layout {
                    size: 1,
                    kind: Kind::Int { bits: 8 },
                });
                self.put(
                    bit,
                    &Layout {
                        size: layout.size,
                        kind: Kind::Array {
                            element,
                            len: layout.size,
                        },
                    },
                    value,
                )
            }
            _ => self.put_scalar(bit, layout, value).ok_or_else(|| Mismatch {
                path: String::new(),
                wants: wants(layout, self.wording),
                value,
            }),
        }
    }

    fn put_scalar(&mut self, bit: u64, layout: &Layout, value: &Value) -> Option<()> {
        let width = layout.size.checked_mul(8)?;
        match (&layout.kind, value) {
            (Kind::Bool | Kind::Int { .. } | Kind::Untyped, Value::Bool(flag)) => {
                self.put_bits(bit, 1, i128::from(*flag))
            }
            (Kind::Bool, Value::Int(flag @ (0 | 1))) => self.put_bits(bit, 1, *flag),
            (Kind::Int { bits }, Value::Int(int)) if fits(*int, *bits) => {
                self.put_bits(bit, *bits, *int)
            }
            (Kind::Untyped, Value::Int(int)) if fits(*int, width) => {
                self.put_bits(bit, width, *int)
            }
            (Kind::Float { format }, Value::Int(int)) => {
                self.put_bits(bit, width, format.encode(*int as f64)?.into())
            }
            (Kind::Float { format }, Value::Float(float)) => {
                self.put_bits(bit, width, format.encode(*float)?.into())
            }
            (Kind::Untyped, Value::Float(float)) => {
                let format = match layout.size {
                    2 => FloatFormat::F16,
                    4 => FloatFormat::F32,
                    8 => FloatFormat::F64,
                    _ => return None,
                };
                self.put_bits(bit, width, format.encode(*float)?.into())
            }
            (Kind::Pointer, Value::Null) => Some(()),
            (Kind::Untyped, Value::Null) if layout.size == POINTER_SIZE => Some(()),
            (Kind::Sampler | Kind::Untyped, Value::Sampler(sampler)) => {
                self.put_bits(bit, width, sampler.flags().into())
            }
            (_, Value::Buffer(slot)) if takes(layout, &self.slots[*slot].role) => {
                self.put_bits(bit, width, 0)?;
                self.packed.places.push(((bit / 8) as usize, *slot));
                Some(())
            }
            (Kind::Local { align }, Value::Local { bytes }) => {
                let offset = self
                    .dynamic_shared
                    .next_multiple_of(u64::from(*align).max(1));
                *self.dynamic_shared = offset + u64::from(*bytes);
                self.put_bits(bit, u32::BITS, offset.into())
            }
            _ => None,
        }
    }

    /// Writes the low bits of a two's complement number, unless they would fall outside the parameter.
    fn put_bits(&mut self, start: u64, width: u32, value: i128) -> Option<()> {
        for index in 0..width {
            let at = start + u64::from(index);
            let set = (value >> index.min(i128::BITS - 1)) & 1;
            *self.packed.bytes.get_mut((at / 8) as usize)? |= (set as u8) << (at % 8);
        }
        Some(())
    }
}

fn takes(layout: &Layout, role: &Role) -> bool {
    match (&layout.kind, role) {
        (Kind::Local { .. } | Kind::Image { .. } | Kind::Sampler, Role::Bytes(_)) => false,
        (_, Role::Bytes(size)) => layout.size as usize == *size,
        (_, Role::View(View::TensorMap(_))) => layout.size == TENSOR_MAP_SIZE,
        _ if layout.size != POINTER_SIZE => false,
        (Kind::Int { .. } | Kind::Untyped, Role::View(_)) => true,
        (Kind::Image { image: kind, .. }, Role::Image(image)) => image.suits(*kind),
        (Kind::Pointer | Kind::Untyped, Role::Memory) | (Kind::Untyped, Role::Image(_)) => true,
        _ => false,
    }
}

/// From the least signed value to the greatest unsigned one; `None` where every `i128` is among them.
fn int_range(bits: u32) -> Option<(i128, i128)> {
    (bits < i128::BITS).then(|| {
        let greatest = ((1_u128 << bits) - 1) as i128;
        (-(greatest - greatest / 2), greatest)
    })
}

fn fits(value: i128, bits: u32) -> bool {
    int_range(bits).is_none_or(|(least, greatest)| (least..=greatest).contains(&value))
}

fn wants(layout: &Layout, wording: Wording) -> String {
    let is_library = wording == Wording::Library;
    match &layout.kind {
        Kind::Pointer if is_library => "an array, a buffer or a null pointer".to_owned(),
        Kind::Sampler if is_library => "a sampler".to_owned(),
        Kind::Local { .. } if is_library => "a size of local memory".to_owned(),
        Kind::Untyped if is_library && layout.size == POINTER_SIZE => {
            "an array, a buffer or a number of 8 bytes".to_owned()
        }
        Kind::Bool => "true or false".to_owned(),
        Kind::Int { bits } => match int_range(*bits) {
            Some((least, greatest)) => format!("an integer from {least} to {greatest}"),
            None => "an integer".to_owned(),
        },
        Kind::Float { format } => format!("a number in the range of {}", format.element()),
        Kind::Pointer => "a buffer's name or { null = true }".to_owned(),
        Kind::Image { image, .. } => {
            let (axes, has_layers) = image.axes_and_layers();
            let is_depth = matches!(image, ImageKind::Depth2d | ImageKind::DepthArray2d);
            let order = if is_depth { " of order `depth`" } else { "" };
            format!(
                "a {axes}D image{order} {} `layers`",
                if has_layers { "with" } else { "without" }
            )
        }
        Kind::Sampler => {
            "a sampler, such as { addressing = \"clamp\", filter = \"linear\" }".to_owned()
        }
        Kind::Local { .. } => "{ local = BYTES }".to_owned(),
        Kind::Array { len, .. } => format!("a list of {}", count(*len as usize, "element")),
        Kind::Struct { fields } => {
            let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
            format!(
                "a list of {} ({})",
                count(names.len(), "field"),
                names.join(", ")
            )
        }
        Kind::Untyped if layout.size == POINTER_SIZE => {
            "a buffer's name or a number of 8 bytes".to_owned()
        }
        Kind::Untyped => {
            format!(
                "a number of {}, or a list of those bytes",
                count(layout.size as usize, "byte")
            )
        }
    }
}
