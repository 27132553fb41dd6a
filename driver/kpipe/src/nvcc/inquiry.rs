//! Answers to what build tools ask of nvcc, in the forms that they look for.

use kpipe_formats::arch::{Arch, Reach};
use kpipe_formats::diagnostic::Failure;
use kpipe_tools::Toolkit;

use super::options::Inquiry;
use super::targets::virtual_name;
use super::tools::Tools;

const HELP: &str = "\
Usage: kpipe nvcc [OPTIONS] FILE...

Takes nvcc's command line, and builds with kpipe. The program `kpipe-nvcc` is the same.

  -ptx, -cubin, -fatbin   Write one module of device code for each file
  -c, -dc                 Write an object for each file; with neither, link a program
  -o FILE                 The output
  -arch, -code, -gencode  The architectures [default: sm_75]
  -MD, -MMD, -MF FILE     Also write a Make rule
  --options-file FILE     Read more options

docs/nvcc.md lists the others.
";

pub fn answer(inquiry: Inquiry) -> Result<String, Failure> {
    let archs = Arch::ALL
        .iter()
        .filter(|arch| arch.reach() == Reach::Forward);
    Ok(match inquiry {
        Inquiry::Help => HELP.to_owned(),
        Inquiry::RealArchs => archs.map(|arch| format!("{arch}\n")).collect(),
        Inquiry::VirtualArchs => archs.map(|&arch| virtual_name(arch) + "\n").collect(),
        Inquiry::Version => {
            let tools = Toolkit::find()?.ptxas_version()?;
            let release = tools
                .rsplit_once('.')
                .map_or(&*tools, |(release, _)| release);
            format!(
                "kpipe {}, in place of nvcc: NVIDIA (R) Cuda compiler driver\n\
                 Cuda compilation tools, release {release}, V{tools}\n",
                env!("CARGO_PKG_VERSION")
            )
        }
    })
}

/// What `-v` starts with. CMake finds the toolkit by it.
pub fn settings(tools: &Tools<'_>) -> String {
    let root = tools.toolkit.root.display();
    let includes = tools.include_flags();
    let includes = includes
        .iter()
        .map(|flag| format!("\"{}\"", flag.display()));
    // CMake takes the command that holds this very text for the link, so it is quoted as `-v` quotes that.
    let libraries = format!("-L{}", tools.library_folder().display());
    format!(
        "#$ TOP={root}\n#$ PATH={root}/bin\n#$ INCLUDES={}\n#$ LIBRARIES= {}\n",
        includes.collect::<Vec<_>>().join(" "),
        shlex::try_quote(&libraries).unwrap_or_default()
    )
}
