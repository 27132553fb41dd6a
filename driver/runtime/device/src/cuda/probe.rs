//! Finds the GPU, and says which builds it can run.

use std::fmt;

use kpipe_formats::arch::{Arch, Reach};

use super::driver::{self, CUdevice_attribute, CUresult, Card, Driver};

/// The first GPU that `CUDA_VISIBLE_DEVICES` leaves visible.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub name: String,
    /// Its own architecture or, for a GPU newer than kpipe, the newest that it can run.
    pub arch: Arch,
    /// The newest CUDA release that the driver supports, such as `13.0`.
    pub driver_version: String,
    pub(super) capability: u32,
    pub(super) card: Card,
}

/// How much a GPU has.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Capacity {
    pub memory_bytes: u64,
    pub multiprocessors: u32,
    pub megahertz: u32,
}

impl Gpu {
    pub fn capacity(&self) -> Result<Capacity, NoGpu> {
        use CUdevice_attribute::{
            CU_DEVICE_ATTRIBUTE_CLOCK_RATE, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        };
        let card = self.card;
        Ok(Capacity {
            memory_bytes: card.memory_bytes()? as u64,
            multiprocessors: card.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            megahertz: card.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? / 1000,
        })
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} (sm_{}, CUDA {})",
            self.name, self.capability, self.driver_version
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoGpu {
    #[error("NVIDIA's driver (libcuda.so.1) is not installed")]
    NoDriver,
    #[error("NVIDIA's driver finds no device")]
    NoDevice,
    #[error("{name} is an sm_{capability}, and kpipe builds for {} and later", Arch::ALL[0])]
    TooOld { name: String, capability: u32 },
    #[error("NVIDIA's driver does not work: {0}")]
    Driver(String),
}

impl From<driver::Error> for NoGpu {
    fn from(error: driver::Error) -> Self {
        if error.is(CUresult::CUDA_ERROR_NO_DEVICE) {
            Self::NoDevice
        } else if error.is(CUresult::CUDA_ERROR_STUB_LIBRARY) {
            Self::NoDriver
        } else {
            Self::Driver(error.to_string())
        }
    }
}

pub fn probe_gpu() -> Result<Gpu, NoGpu> {
    let driver = Driver::load()?.ok_or(NoGpu::NoDriver)?;
    let card = driver.first_device()?.ok_or(NoGpu::NoDevice)?;
    let name = card.name()?;
    let capability =
        card.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? * 10
            + card.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let portable = Arch::ALL
        .iter()
        .copied()
        .filter(|arch| arch.reach() == Reach::Forward);
    let Some(arch) = portable.filter(|&arch| can_run(capability, arch)).max() else {
        return Err(NoGpu::TooOld { name, capability });
    };
    let (major, minor) = driver.release();
    let driver_version = format!("{major}.{minor}");
    Ok(Gpu {
        name,
        arch,
        driver_version,
        capability,
        card,
    })
}

/// The newest of the builds that a GPU of this capability can run, which is its own if that is there.
pub(super) fn best_build(capability: u32, builds: &[Arch]) -> Option<usize> {
    (0..builds.len())
        .filter(|&index| can_run(capability, builds[index]))
        .max_by_key(|&index| builds[index])
}

fn can_run(capability: u32, arch: Arch) -> bool {
    match arch.reach() {
        Reach::Forward => arch.capability() <= capability,
        Reach::Family => {
            arch.capability() <= capability && arch.capability() / 10 == capability / 10
        }
        Reach::Exact => arch.capability() == capability,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_takes_the_newest_build_within_its_reach() {
        let builds = [Arch::Sm100f, Arch::Sm80, Arch::Sm90a, Arch::Sm86];
        let best = |capability| best_build(capability, &builds).map(|index| builds[index]);
        assert_eq!(best(75), None);
        assert_eq!(best(80), Some(Arch::Sm80));
        assert_eq!(best(89), Some(Arch::Sm86));
        assert_eq!(best(90), Some(Arch::Sm90a));
        assert_eq!(best(103), Some(Arch::Sm100f));
        assert_eq!(best(120), Some(Arch::Sm86));
    }
}
