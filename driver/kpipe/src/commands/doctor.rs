//! `kpipe doctor`: what is found, and the remedy for what isn't.

use std::path::Path;

use kpipe_build::Compiler;
use kpipe_device::{Gpu, NoGpu};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::report::ToolReport;
use kpipe_tools::Toolkit;

use crate::output::{Console, summary};

pub fn run(console: &mut Console) -> Result<(), Failure> {
    let own_path = std::env::current_exe().ok();
    summary::tool(
        console,
        found(
            "kpipe",
            Some(env!("CARGO_PKG_VERSION")),
            own_path.as_deref(),
        ),
    );

    let mut problems = Vec::new();
    if let Err(failure) = show_llvm(console) {
        problems.extend(failure.diagnostics);
    }
    let ptxas_version = match Toolkit::find().and_then(|toolkit| show_toolkit(&toolkit, console)) {
        Ok(version) => Some(version),
        Err(failure) => {
            summary::tool(console, missing("ptxas"));
            problems.extend(failure.diagnostics);
            None
        }
    };
    match kpipe_device::probe_gpu() {
        Ok(gpu) => {
            summary::tool(
                console,
                ToolReport {
                    detail: Some(gpu.to_string()),
                    ..found("gpu", None, None)
                },
            );
            problems.extend(ptxas_version.and_then(|version| driver_too_old(&gpu, &version)));
        }
        Err(why) => {
            let detail = Some(format!("{why}, so launches run on the simulator"));
            summary::tool(
                console,
                ToolReport {
                    detail,
                    ..missing("gpu")
                },
            );
            if let NoGpu::Driver(_) = why {
                problems.push(
                    Code::NoDevice
                        .warning(why.to_string())
                        .help("check it with `nvidia-smi`"),
                );
            }
        }
    }
    console.diagnose(Blame::Missing, problems);
    Ok(())
}

fn show_llvm(console: &mut Console) -> Result<(), Failure> {
    let worker = console
        .compile(Compiler::worker_info)
        .inspect_err(|_| summary::tool(console, missing("llvm")))?;
    let detail = Some(format!("linked by {}", worker.path.display()));
    summary::tool(
        console,
        ToolReport {
            detail,
            ..found("llvm", Some(&worker.llvm_version), None)
        },
    );
    let Some(libclc) = worker.libclc else {
        summary::tool(console, missing("libclc"));
        let error = Code::MissingTool.error("libclc, which has OpenCL's builtins, was not found");
        return Err(Failure::missing(
            error.help("install it with `apt-get install libclc-22`"),
        ));
    };
    summary::tool(console, found("libclc", None, Some(&libclc)));
    Ok(())
}

/// Returns ptxas's version.
pub(super) fn show_toolkit(toolkit: &Toolkit, console: &mut Console) -> Result<String, Failure> {
    let version = toolkit.ptxas_version()?;
    let origin = toolkit.origin.to_string();
    let ptxas_origin = if toolkit.ptxas.starts_with(&toolkit.root) {
        &origin
    } else {
        "KPIPE_PTXAS"
    };
    let form = if toolkit.assembler_library().is_some() {
        "kept loaded as a library"
    } else {
        "started for each unit"
    };
    let ptxas_origin = &format!("{ptxas_origin}; {form}");
    let tools = [
        (
            found("ptxas", Some(&version), Some(&toolkit.ptxas)),
            ptxas_origin,
        ),
        (found("libdevice", None, Some(&toolkit.libdevice)), &origin),
        (
            found(
                "cuda-headers",
                None,
                toolkit.include.first().map(AsRef::as_ref),
            ),
            &origin,
        ),
    ];
    for (tool, origin) in tools {
        summary::tool(
            console,
            ToolReport {
                detail: Some(format!("from {origin}")),
                ..tool
            },
        );
    }
    Ok(version)
}

/// A driver loads the cubins of every CUDA release with its own major number, or an earlier one.
fn driver_too_old(gpu: &Gpu, ptxas_version: &str) -> Option<Diagnostic> {
    let major = |version: &str| version.split('.').next()?.parse::<u32>().ok();
    let needed = major(ptxas_version)?;
    (major(&gpu.driver_version)? < needed).then(|| {
        let message = format!(
            "NVIDIA's driver supports CUDA {}, which is too old for the cubins of ptxas {ptxas_version}",
            gpu.driver_version
        );
        Code::OldDriver.error(message).help(format!(
            "install a driver for CUDA {needed}, set CUDA_HOME to an older toolkit, or use `--device sim`"
        ))
    })
}

fn found(name: &str, version: Option<&str>, path: Option<&Path>) -> ToolReport {
    let path = path.map(|path| path.display().to_string());
    ToolReport {
        found: true,
        version: version.map(str::to_owned),
        path,
        ..missing(name)
    }
}

fn missing(name: &str) -> ToolReport {
    ToolReport {
        name: name.to_owned(),
        ..ToolReport::default()
    }
}
