//! Samplers.

use std::sync::Arc;

use kpipe_formats::image::{self, Addressing, Filter};
use opencl_sys::*;

use crate::c::In;
use crate::context::{Context, pairs};
use crate::handle::{Handle, Object, Raw, hand_out, object};
use crate::info::Info;
use crate::{Result, require};

pub struct Sampler {
    handle: Handle,
    pub context: Arc<Context>,
    pub value: image::Sampler,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<cl_sampler_properties>,
}

object!(Sampler, CL_INVALID_SAMPLER);

impl Sampler {
    fn new(context: Raw, [normalized, addressing, filter]: [u32; 3]) -> Result<Self> {
        let context = context.get()?;
        require(normalized <= CL_TRUE, CL_INVALID_VALUE)?;
        let value = image::Sampler {
            normalized: normalized == CL_TRUE,
            addressing: match addressing {
                CL_ADDRESS_NONE => Addressing::None,
                CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
                CL_ADDRESS_CLAMP => Addressing::Clamp,
                CL_ADDRESS_REPEAT => Addressing::Repeat,
                CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
                _ => return Err(CL_INVALID_VALUE),
            },
            filter: match filter {
                CL_FILTER_NEAREST => Filter::Nearest,
                CL_FILTER_LINEAR => Filter::Linear,
                _ => return Err(CL_INVALID_VALUE),
            },
        };
        Ok(Self {
            handle: Handle::new(),
            context,
            value,
            addressing,
            filter,
            properties: Vec::new(),
        })
    }
}

pub fn create(context: Raw, normalized: cl_bool, addressing: u32, filter: u32) -> Result<Raw> {
    Sampler::new(context, [normalized, addressing, filter]).map(hand_out)
}

pub fn create_with_properties(context: Raw, properties: In<cl_sampler_properties>) -> Result<Raw> {
    let properties = properties.properties();
    let mut settings = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
    for &[name, value] in pairs(&properties).ok_or(CL_INVALID_VALUE)? {
        let index = match u32::try_from(name) {
            Ok(CL_SAMPLER_NORMALIZED_COORDS) => 0,
            Ok(CL_SAMPLER_ADDRESSING_MODE) => 1,
            Ok(CL_SAMPLER_FILTER_MODE) => 2,
            _ => return Err(CL_INVALID_VALUE),
        };
        settings[index] = u32::try_from(value).or(Err(CL_INVALID_VALUE))?;
    }
    Ok(hand_out(Sampler {
        properties,
        ..Sampler::new(context, settings)?
    }))
}

pub fn info(sampler: Raw, name: cl_sampler_info) -> Result<Info> {
    let sampler = sampler.get::<Sampler>()?;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => sampler.reference_count().into(),
        CL_SAMPLER_CONTEXT => sampler.context.raw().into(),
        CL_SAMPLER_NORMALIZED_COORDS => sampler.value.normalized.into(),
        CL_SAMPLER_ADDRESSING_MODE => sampler.addressing.into(),
        CL_SAMPLER_FILTER_MODE => sampler.filter.into(),
        CL_SAMPLER_PROPERTIES => Info::list(sampler.properties.iter().copied()),
        _ => return Err(CL_INVALID_VALUE),
    })
}
