//! Puts a launch's arguments on its device, in the terms that pipelines' launches are checked in.

use kpipe_device::{Role, Slot};
use kpipe_formats::code::Code;
use kpipe_formats::image::Image;
use kpipe_formats::plan::Value;
use kpipe_formats::signature::{Kind, Layout, Signature};
use kpipe_formats::view::View;

use crate::dtype::{DeclaredParam, DeclaredType};
use crate::{Arg, Buffer, Device, Dtype, Error};

pub(crate) struct Staging<'k, 'a> {
    device: &'k Device,
    signature: &'k Signature,
    declared: Option<&'k [DeclaredParam]>,
    pub slots: Vec<Slot>,
    /// What the kernel gets for each slot.
    pub passed: Vec<Vec<u8>>,
    /// Each buffer that the launch uses, with its label and the slice that it is a copy of.
    buffers: Vec<(Buffer, String, Option<Host<'a>>)>,
}

enum Host<'a> {
    ReadOnly(&'a [u8]),
    Writable(&'a mut [u8]),
}

/// A parameter, or a part of one.
struct Place<'k> {
    /// As in `rows[2]`.
    path: String,
    layout: Option<&'k Layout>,
    declared: Option<&'k DeclaredType>,
}

impl Place<'_> {
    fn label(&self) -> String {
        format!("argument `{}`", self.path)
    }
}

impl<'k, 'a> Staging<'k, 'a> {
    pub fn new(
        device: &'k Device,
        signature: &'k Signature,
        declared: Option<&'k [DeclaredParam]>,
    ) -> Self {
        Self {
            device,
            signature,
            declared,
            slots: Vec::new(),
            passed: Vec::new(),
            buffers: Vec::new(),
        }
    }

    pub fn stage(&mut self, args: Vec<Arg<'a>>) -> Result<Vec<Value>, Error> {
        let params = &self.signature.params;
        // With one missing, the rest are out of place, and it is the count that is to be refused.
        if args.len() != params.len() {
            return Ok(vec![Value::Null; args.len()]);
        }
        let mut values = Vec::new();
        for (index, (arg, param)) in args.into_iter().zip(params).enumerate() {
            let place = Place {
                path: match param.name.as_str() {
                    "" => (index + 1).to_string(),
                    name => name.to_owned(),
                },
                layout: Some(&param.layout),
                declared: self.declared.map(|params| &params[index].ty),
            };
            values.push(self.value(arg, &place)?);
        }
        Ok(values)
    }

    fn value(&mut self, arg: Arg<'a>, place: &Place<'k>) -> Result<Value, Error> {
        Ok(match arg {
            Arg::Bool(value) => Value::Bool(value),
            Arg::Int(value) => Value::Int(value),
            Arg::Float(value) => Value::Float(value),
            Arg::Null => Value::Null,
            Arg::Local(bytes) => Value::Local { bytes },
            Arg::Sampler(sampler) => Value::Sampler(sampler),
            Arg::Bytes(bytes) => {
                let description = format!("{} bytes", bytes.len());
                self.slot(place, description, Role::Bytes(bytes.len()), bytes)
            }
            Arg::List(items) if !is_pointer_table(&items, place) => self.list(items, place)?,
            Arg::View(buffer, view) => self.view(buffer, view, place)?,
            Arg::Image(pixels, image) => self.image(pixels, image, place)?,
            Arg::List(_) | Arg::Slice(..) | Arg::MutSlice(..) | Arg::Buffer(_) => {
                let address = self.pointer(arg, place)?.to_le_bytes().to_vec();
                self.slot(place, "an array".to_owned(), Role::Memory, address)
            }
        })
    }

    fn slot(&mut self, place: &Place, description: String, role: Role, passed: Vec<u8>) -> Value {
        self.slots.push(Slot::new(place.label(), description, role));
        self.passed.push(passed);
        Value::Buffer(self.slots.len() - 1)
    }

    fn list(&mut self, items: Vec<Arg<'a>>, whole: &Place<'k>) -> Result<Value, Error> {
        let mut values = Vec::new();
        for (index, item) in items.into_iter().enumerate() {
            let (name, layout) = match whole.layout.map(|layout| &layout.kind) {
                Some(Kind::Array { element, .. }) => ("", Some(&**element)),
                Some(Kind::Struct { fields }) => fields
                    .get(index)
                    .map_or(("", None), |field| (&field.name, Some(&field.layout))),
                _ => ("", None),
            };
            let place = Place {
                path: match name {
                    "" => format!("{}[{index}]", whole.path),
                    name => format!("{}.{name}", whole.path),
                },
                layout,
                declared: whole.declared.and_then(|declared| declared.part(index)),
            };
            values.push(self.value(item, &place)?);
        }
        Ok(Value::List(values))
    }

    /// The address on the device of what `arg` points to.
    fn pointer(&mut self, arg: Arg<'a>, place: &Place<'k>) -> Result<u64, Error> {
        match arg {
            Arg::Null => Ok(0),
            Arg::Buffer(buffer) => {
                self.check_pointee(buffer.dtype(), place)?;
                self.keep(buffer, place, None)
            }
            Arg::Slice(bytes, dtype) => {
                self.check_pointee(Some(&dtype), place)?;
                self.keep(
                    self.upload(bytes, place)?,
                    place,
                    Some(Host::ReadOnly(bytes)),
                )
            }
            Arg::MutSlice(bytes, dtype) => {
                self.check_pointee(Some(&dtype), place)?;
                self.keep(
                    self.upload(bytes, place)?,
                    place,
                    Some(Host::Writable(bytes)),
                )
            }
            Arg::List(items) => self.pointer_table(items, place),
            _ => Err(self.refuse(place, "takes an array, a buffer or a null pointer")),
        }
    }

    fn pointer_table(&mut self, items: Vec<Arg<'a>>, whole: &Place<'k>) -> Result<u64, Error> {
        let declared = whole.declared.and_then(DeclaredType::pointee);
        if let Some(pointee) = declared.filter(|pointee| !pointee.is_pointer()) {
            return Err(self.refuse(
                whole,
                &format!("points to {pointee}, but got a list of pointers"),
            ));
        }
        let mut table = Vec::new();
        for (index, item) in items.into_iter().enumerate() {
            let place = Place {
                path: format!("{}[{index}]", whole.path),
                layout: None,
                declared,
            };
            table.extend(self.pointer(item, &place)?.to_le_bytes());
        }
        self.keep(self.upload(&table, whole)?, whole, None)
    }

    fn image(&mut self, pixels: Buffer, image: Image, place: &Place) -> Result<Value, Error> {
        let element = image.channel.element();
        let problem = if !(1..=3).contains(&image.extent().len())
            || image.size.is_empty()
            || image.elements() == 0
        {
            Some("it needs from one to three sizes, each at least 1".to_owned())
        } else if !image.order.allows(image.channel) {
            Some("OpenCL has no such format".to_owned())
        } else if pixels
            .dtype()
            .is_some_and(|dtype| !dtype.consists_of(element))
            || image.elements() * element.size() as u128 != pixels.size() as u128
        {
            Some(format!(
                "its pixels must be {} of {element}",
                image.elements()
            ))
        } else {
            None
        };
        if let Some(problem) = problem {
            return Err(self.refuse(
                place,
                &format!("got an image that is {image}, but {problem}"),
            ));
        }
        let descriptor = kpipe_device::image_descriptor(&image, self.keep(pixels, place, None)?);
        let address = self.keep(self.upload(&descriptor, place)?, place, None)?;
        let description = format!("an image that is {image}");
        Ok(self.slot(
            place,
            description,
            Role::Image(image),
            address.to_le_bytes().to_vec(),
        ))
    }

    fn view(&mut self, buffer: Buffer, view: View, place: &Place) -> Result<Value, Error> {
        if let Err(problem) = view.check(buffer.size() as u64) {
            return Err(self.refuse(place, &format!("is wrong: {problem}")));
        }
        let address = self.keep(buffer, place, None)?.to_le_bytes().to_vec();
        let description = kpipe_device::view_noun(&view).to_owned();
        Ok(self.slot(place, description, Role::View(view), address))
    }

    fn upload(&self, bytes: &[u8], place: &Place) -> Result<Buffer, Error> {
        let buffer = self.device.allocate(&place.label(), bytes.len())?;
        buffer.write_bytes(0, bytes).map(|()| buffer)
    }

    /// Holds a buffer for the length of the launch, and gives its address.
    fn keep(
        &mut self,
        buffer: Buffer,
        place: &Place,
        host: Option<Host<'a>>,
    ) -> Result<u64, Error> {
        if buffer.device() != self.device {
            let (label, own, used) = (place.label(), buffer.device(), self.device);
            let message =
                format!("{label} is on {own}, but the launch is on another device, {used}");
            return Err(Error::refusal(Code::WrongDevice, message));
        }
        let address = buffer.address();
        self.buffers.push((buffer, place.label(), host));
        Ok(address)
    }

    fn check_pointee(&self, dtype: Option<&Dtype>, place: &Place) -> Result<(), Error> {
        match dtype.zip(place.declared.and_then(DeclaredType::pointee)) {
            Some((dtype, pointee)) if !dtype.suits(pointee) => Err(self.refuse(
                place,
                &format!("points to {pointee}, but got an array of {dtype}"),
            )),
            _ => Ok(()),
        }
    }

    fn refuse(&self, place: &Place, problem: &str) -> Error {
        let message = format!(
            "{} of kernel `{}` {problem}",
            place.label(),
            self.signature.name
        );
        Error::launch([Code::ArgumentType
            .error(message)
            .at(self.signature.location.clone())])
    }

    pub fn check_alive(&self) -> Result<(), Error> {
        let mut buffers = self.buffers.iter();
        buffers.try_for_each(|(buffer, label, _)| buffer.check_alive(label))
    }

    /// A write to a slice that can't take it would be lost, so it is an error.
    pub fn copy_back(mut self) -> Result<(), Error> {
        for (buffer, label, host) in &self.buffers {
            if let Some(Host::ReadOnly(before)) = host {
                let mut after = vec![0; before.len()];
                buffer.read_bytes(0, &mut after)?;
                if after != *before {
                    let message = format!(
                        "kernel `{}` wrote to {label}, which is read-only",
                        self.signature.name
                    );
                    return Err(Error::launch([Code::ArgumentType
                        .error(message)
                        .help("pass it as `&mut`")]));
                }
            }
        }
        for (buffer, _, host) in &mut self.buffers {
            if let Some(Host::Writable(bytes)) = host {
                buffer.read_bytes(0, bytes)?;
            }
        }
        Ok(())
    }
}

/// A list that is given for a pointer, and holds no plain values.
fn is_pointer_table(items: &[Arg], place: &Place) -> bool {
    let takes_pointer = place
        .layout
        .is_some_and(|layout| matches!(layout.kind, Kind::Pointer | Kind::Untyped));
    let is_pointer = |item: &Arg| {
        matches!(
            item,
            Arg::Null | Arg::Slice(..) | Arg::MutSlice(..) | Arg::Buffer(_) | Arg::List(_)
        )
    };
    takes_pointer && items.iter().all(is_pointer)
}
