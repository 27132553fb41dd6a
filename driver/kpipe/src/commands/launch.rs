//! `kpipe launch`: runs the launches of a built folder.

use std::path::{Path, PathBuf};

use kpipe_device::{Built, DeviceChoice};
use kpipe_formats::arch::Arch;
use kpipe_formats::built::{self, BuiltFolder};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::guard::Role;
use kpipe_formats::plan::Extensions;
use kpipe_formats::unit::FailedKernel;
use kpipe_protocol::names::KernelFilter;

use crate::flags::{SimFlags, WorkFlags};
use crate::launching::{self, Launcher, open_device};
use crate::output::Console;
use crate::save::Destination;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that `kpipe build` or `kpipe run` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Use only the folder's code for this architecture
    #[arg(long)]
    arch: Option<Arch>,
    #[command(flatten)]
    work: WorkFlags,
    #[command(flatten)]
    sim: SimFlags,
    /// Run each launch on the simulator and on the GPU, and report where they differ
    #[arg(long, conflicts_with = "device")]
    compare_devices: bool,
}

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    console.locate_files_in(&args.folder);
    let (mut built, extensions) = read_folder(&args.folder, console)?;
    console.diagnose(Blame::Kernel, extensions.warnings.iter().cloned());
    if let Some(arch) = args.arch {
        keep_arch(&mut built, arch)?;
    }
    keep_kernels(&mut built, &args.work)?;
    let BuiltFolder {
        units,
        failed,
        left_out,
        plan,
        kernels,
        warnings,
    } = built;
    console.list_kernels(kernels, &args.folder);
    console.diagnose(
        Blame::Kernel,
        warnings.into_iter().chain(failed.iter().map(never_built)),
    );

    let refuse = |problem: &str, help: &str| {
        let message = format!("`{}` {problem}", args.folder.display());
        Failure::usage(Code::BuiltFolder.error(message).help(help))
    };
    let plan = plan.ok_or_else(|| {
        refuse(
            "was built without a pipeline file, so it has no launches",
            "write one, and use `kpipe build`",
        )
    })?;
    if units.iter().any(|unit| unit.code.ptx.is_none()) {
        return Err(refuse(
            "holds only IR",
            "build it again without `--stop-after ir`",
        ));
    }
    let saves = Destination::CurrentFolder;
    saves.check(&plan, &mut console.guard)?;
    let plan = kpipe_device::bind_extended(
        &plan,
        &extensions,
        &Built {
            units: &units,
            failed: &failed,
            left_out: &left_out,
        },
    )?;

    let launcher = Launcher {
        console,
        saves,
        request: None,
    };
    if args.compare_devices {
        let mut gpu = open_device(&launching::plain(DeviceChoice::Cuda), &args.work)?;
        let mut simulator = open_device(&args.sim.settings(DeviceChoice::Sim), &args.work)?;
        launcher.run_on_both(&mut *simulator, &mut *gpu, &plan);
    } else {
        let mut device = open_device(&args.sim.settings(args.work.device()), &args.work)?;
        launcher.run(&mut *device, &plan);
    }
    Ok(())
}

pub(super) fn read_folder(
    folder: &Path,
    console: &mut Console,
) -> Result<(BuiltFolder, Extensions), Failure> {
    console.guard.protect(Role::Input, built::files(folder));
    BuiltFolder::read_extended(folder)
}

fn keep_arch(built: &mut BuiltFolder, arch: Arch) -> Result<(), Failure> {
    let mut archs: Vec<_> = built.kernels.iter().map(|kernel| kernel.arch).collect();
    if !archs.contains(&arch) {
        archs.sort();
        archs.dedup();
        let names: Vec<_> = archs.iter().map(|arch| arch.name()).collect();
        let error = Code::Usage.error(format!("the folder holds no kernel for `--arch {arch}`"));
        return Err(Failure::usage(
            error.help(format!("it was built for {}", names.join(", "))),
        ));
    }
    built.units.retain(|unit| unit.arch == arch);
    built.failed.retain(|kernel| kernel.arch == arch);
    built.kernels.retain(|kernel| kernel.arch == arch);
    Ok(())
}

/// Leaves the other kernels out, as a build with the same `--kernel` would have.
fn keep_kernels(built: &mut BuiltFolder, work: &WorkFlags) -> Result<(), Failure> {
    let names: Vec<_> = built
        .kernels
        .iter()
        .map(|kernel| kernel.name.as_str())
        .collect();
    work.check_kernel_globs(&names)?;
    let filter = KernelFilter::new(&work.kernels);
    let wanted = |name: &str| filter.accepts(name);
    built.left_out.extend(
        built
            .kernels
            .extract_if(.., |kernel| !wanted(&kernel.name))
            .map(|kernel| kernel.name),
    );
    built
        .failed
        .retain(|kernel| kernel.name.as_deref().is_none_or(wanted));
    for unit in &mut built.units {
        unit.kernels.retain(|kernel| wanted(&kernel.signature.name));
    }
    Ok(())
}

fn never_built(FailedKernel { name, source, arch }: &FailedKernel) -> Diagnostic {
    let kernel = name
        .as_ref()
        .map(|name| format!("kernel `{name}` of "))
        .unwrap_or_default();
    Code::NotBuilt
        .error(format!("{kernel}`{source}` failed to build for {arch}"))
        .help("the folder's `report.json` has the cause")
}
