//! Links the builtins that a unit calls: from kpipe's own library, else libclc, else libdevice.
//!
//! A library is opened when a name is first looked up in it, and a body is read when it is first needed.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_llvm::ir::{Global, Linkage, Module};
use kpipe_llvm::{Context, OwnedModule, clang};
use kpipe_passes::References;
use kpipe_protocol::Reply;

use crate::session::{Session, crash};

const OWN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kpipe-devlib.bc"));

pub fn find_libclc() -> Option<PathBuf> {
    const FILE: &str = "nvptx64--nvidiacl.bc";
    let folders = [clang::library_folder().join("clc"), "/usr/lib/clc".into(), "/usr/share/clc".into()];
    folders.into_iter().map(|folder| folder.join(FILE)).find(|file| file.is_file())
}

/// What open libraries borrow from.
#[derive(Default)]
pub struct Shelf {
    context: Context,
    files: [OnceCell<Vec<u8>>; 2],
}

#[derive(Clone, Copy)]
enum Library {
    Libclc,
    Libdevice,
    Own,
}

impl Library {
    const IN_ORDER: [Self; 3] = [Self::Own, Self::Libclc, Self::Libdevice];

    /// Spares opening a library that can't have the name.
    fn may_define(self, name: &str) -> bool {
        match self {
            Self::Own => true,
            Self::Libclc => name.starts_with("_Z"),
            Self::Libdevice => name.starts_with("__nv_"),
        }
    }
}

pub struct Libraries<'s> {
    shelf: &'s Shelf,
    session: &'s Session,
    open: [OnceCell<OwnedModule<'s>>; 3],
}

impl<'s> Libraries<'s> {
    pub fn new(shelf: &'s Shelf, session: &'s Session) -> Self {
        Self { shelf, session, open: Default::default() }
    }

    /// Defines what `unit` declares and a library has. Returns whether there was anything.
    pub fn link<'c>(&self, unit: &mut OwnedModule<'c>, context: &'c Context) -> Reply<bool> {
        let mut linked = false;
        while let Some(piece) = self.next_piece(unit.ir())? {
            let piece = context
                .parse_bitcode(&piece)
                .ok_or_else(|| crash("a builtin's bitcode is damaged".to_owned()))?;
            prepare(piece.ir(), unit.ir());
            unit.link(piece).map_err(|reason| crash(format!("linking builtins failed: {reason}")))?;
            linked = true;
        }
        Ok(linked)
    }

    /// From the first library that has any of the missing names: those, and all that they refer to.
    fn next_piece(&self, unit: Module<'_>) -> Reply<Option<Vec<u8>>> {
        let missing =
            unit.functions().into_iter().filter(|function| function.is_declaration() && function.is_used());
        let missing: Vec<_> =
            missing.map(|function| function.name()).filter(|name| !name.starts_with("llvm.")).collect();
        for library in Library::IN_ORDER {
            let names: Vec<_> = missing.iter().filter(|name| library.may_define(name)).collect();
            if names.is_empty() {
                continue;
            }
            let module = self.module(library)?;
            let defined = |global: &Global<'_>| !global.is_declaration() && !global.is_local();
            let roots: Vec<_> =
                names.iter().filter_map(|name| module.ir().global(name)).filter(defined).collect();
            if !roots.is_empty() {
                return Ok(Some(module.extract(&References::default().closure(&roots)).to_bitcode()));
            }
        }
        Ok(None)
    }

    fn module(&self, library: Library) -> Reply<&OwnedModule<'s>> {
        let slot = &self.open[library as usize];
        if let Some(module) = slot.get() {
            return Ok(module);
        }
        let (name, remedy) = match library {
            Library::Own => ("kpipe's device library", "build kpipe again"),
            Library::Libclc => ("libclc", "install it: `apt-get install libclc-22`"),
            Library::Libdevice => ("libdevice", "run `kpipe setup`"),
        };
        let missing = |why: &str| {
            Failure::missing(Diagnostic::error("missing-tool", format!("{name} {why}")).help(remedy))
        };
        let read = |path: &Path| -> Reply<&'s [u8]> {
            let bytes = std::fs::read(path)
                .map_err(|error| missing(&format!("at `{}` can't be read: {error}", path.display())))?;
            Ok(self.shelf.files[library as usize].get_or_init(|| bytes))
        };
        let bitcode = match library {
            Library::Own => OWN,
            Library::Libclc => read(&find_libclc().ok_or_else(|| missing("was not found"))?)?,
            Library::Libdevice => read(&self.session.toolkit()?.libdevice)?,
        };
        let module = self
            .shelf
            .context
            .open_bitcode(bitcode)
            .ok_or_else(|| missing("is not bitcode that LLVM 22 reads"))?;
        Ok(slot.get_or_init(|| module))
    }
}

fn prepare(piece: Module<'_>, unit: Module<'_>) {
    piece.set_target(&unit.triple(), &unit.data_layout());
    piece.remove_named_metadata(c"llvm.module.flags");
    // A generic pointer suits a unit whose constant pointers may point to global memory, and any other.
    kpipe_passes::make_constant_pointers_generic(piece);
    for global in piece.globals().into_iter().filter(|global| !global.is_declaration() && !global.is_local())
    {
        global.set_linkage(Linkage::LinkOnceODR);
    }
}
