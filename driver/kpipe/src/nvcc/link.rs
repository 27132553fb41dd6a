//! Links objects: their device code with NVIDIA's linker, and all of them with the host's.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;

use super::targets::Target;
use super::tools::{Tools, image, joined};
use crate::output::Console;

/// The section of an object whose device code is still to be linked.
const RELOCATABLE_SECTION: &[u8] = b"__nv_relfatbin";

impl Tools<'_> {
    pub fn library_folder(&self) -> PathBuf {
        let folders = ["lib64", "lib"].map(|name| self.toolkit.root.join(name));
        let found = folders.iter().find(|folder| folder.is_dir());
        found.unwrap_or(&folders[1]).clone()
    }

    /// The flag for the shared runtime, which NVIDIA's wheels have only under its version's name. CMake links with
    /// the runtime that it sees named here.
    fn runtime(&self) -> Result<&'static str, Failure> {
        let folder = self.library_folder();
        let names = [
            ("libcudart.so", "-lcudart"),
            ("libcudart.so.13", "-l:libcudart.so.13"),
            ("libcudart.so.12", "-l:libcudart.so.12"),
        ];
        let found = names
            .into_iter()
            .find(|(name, _)| folder.join(name).is_file());
        let found = found.map(|(_, flag)| flag);
        found.ok_or_else(|| {
            let message = format!("`{}` has no shared CUDA runtime", folder.display());
            Failure::missing(Code::MissingTool.error(message).help("run `kpipe setup`"))
        })
    }

    pub fn link_program(
        &self,
        objects: &[PathBuf],
        targets: &[Target],
        output: &Path,
        console: &mut Console,
    ) -> Result<(), Failure> {
        super::check_output(output, console)?;
        let mut command = self.host_compiler();
        if !self.line.skips_device_link && objects.iter().any(|object| is_relocatable(object)) {
            let linked = self.scratch_file("linked.o");
            self.link_device_code(objects, targets, &linked, console)?;
            command.arg(linked);
        }
        let folder = self.library_folder();
        command.args(&self.line.host).args(objects);
        // Whichever runtime is asked for, it is the shared one, which `kpipe exec` can stand in for.
        let runtimes = ["-lcudart", "-lcudart_static"];
        let is_runtime = |flag: &&String| runtimes.contains(&flag.as_str());
        let linker = self.line.linker.iter();
        command.args(linker.clone().filter(|flag| !is_runtime(flag)));
        command
            .arg(joined("-L", &folder))
            .arg(joined("-L", folder.join("stubs")));
        if !self.line.has_no_runtime || linker.clone().any(|flag| is_runtime(&flag)) {
            command
                .arg(self.runtime()?)
                .args(["-Xlinker", "-rpath", "-Xlinker"])
                .arg(folder);
        }
        // A C compiler may be named as the host's.
        command
            .args(["-lstdc++", "-lm", "-ldl", "-pthread", "-o"])
            .arg(output);
        self.run(&mut command, console)
    }

    /// Writes an object that registers the linked code for all of `objects`, from the toolkit's `link.stub`.
    pub fn link_device_code(
        &self,
        objects: &[PathBuf],
        targets: &[Target],
        output: &Path,
        console: &mut Console,
    ) -> Result<(), Failure> {
        super::check_output(output, console)?;
        let (names, packed) = (self.scratch_file("names.c"), self.scratch_file("fatbin.c"));
        let mut pack = self.nvidias("fatbinary");
        pack.args(["-64", "-link"])
            .arg(joined("--embedded-fatbin=", &packed));
        let gpus = targets.iter().flat_map(|target| match &target.gpus[..] {
            [] => std::slice::from_ref(&target.arch),
            gpus => gpus,
        });
        for &gpu in gpus {
            let cubin = self.scratch_file("linked.cubin");
            let mut link = self.nvidias("nvlink");
            link.args(["-m64", &format!("--arch={gpu}")]);
            link.arg(joined("--register-link-binaries=", &names))
                .args(objects);
            let is_library = |flag: &&String| flag.starts_with("-l") || flag.starts_with("-L");
            link.args(self.line.linker.iter().filter(is_library));
            self.run(link.arg("-o").arg(&cubin), console)?;
            pack.arg(image("elf", gpu, &cubin));
        }
        self.run(&mut pack, console)?;

        let quoted = |name: &str, file: &Path| {
            let mut flag = joined(&format!("-D{name}=\""), file);
            flag.push("\"");
            flag
        };
        let mut compile = self.host_compiler();
        compile.args([
            "-c",
            "-fPIC",
            "-x",
            "c++",
            "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__",
        ]);
        compile.args(["-D__NV_EXTRA_INITIALIZATION=", "-D__NV_EXTRA_FINALIZATION="]);
        compile.arg(quoted("FATBINFILE", &packed));
        compile.arg(quoted("REGISTERLINKBINARYFILE", &names));
        compile.args(self.include_flags());
        compile.arg(self.toolkit.root.join("bin/crt/link.stub"));
        self.run(compile.arg("-o").arg(output), console)
    }

    pub fn archive(
        &self,
        objects: &[PathBuf],
        output: &Path,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let archive = self.scratch_file("library.a");
        self.run(
            Command::new("ar").arg("rcs").arg(&archive).args(objects),
            console,
        )?;
        super::write(
            output,
            &std::fs::read(archive).map_err(super::tools::scratch_failed)?,
            console,
        )
    }

    pub fn include_flags(&self) -> Vec<OsString> {
        let folders = self.toolkit.include.iter();
        folders.map(|folder| joined("-I", folder)).collect()
    }
}

/// Section names stand in an object, and in an archive of them, as plain text.
fn is_relocatable(object: &Path) -> bool {
    let bytes = std::fs::read(object).unwrap_or_default();
    let mut windows = bytes.windows(RELOCATABLE_SECTION.len());
    windows.any(|window| window == RELOCATABLE_SECTION)
}
