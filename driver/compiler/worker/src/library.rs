//! Links the builtins that a unit calls: from kpipe's own library, else libclc, else libdevice.
//!
//! A library is opened when a name is first looked up in it, and a body is read when it is first needed.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_llvm::ir::{Global, Module};
use kpipe_llvm::{Context, OwnedModule, clang};
use kpipe_passes::{References, run_directly};
use kpipe_protocol::Reply;

use crate::session::{Session, crash};

// `PARTS` has the bitcode of each file in `devlib/`, and `SYMBOLS` the part that defines each name, sorted.
include!(concat!(env!("OUT_DIR"), "/devlib.rs"));

pub fn find_libclc() -> Option<PathBuf> {
    const FILE: &str = "nvptx64--nvidiacl.bc";
    let folders = [
        clang::library_folder().join("clc"),
        "/usr/lib/clc".into(),
        "/usr/share/clc".into(),
    ];
    folders
        .into_iter()
        .map(|folder| folder.join(FILE))
        .find(|file| file.is_file())
}

/// Whether kpipe's own library has the builtin.
pub fn is_own(name: &str) -> bool {
    let has = |name: &str| SYMBOLS.binary_search_by_key(&name, |(own, _)| own).is_ok();
    has(name) || has(&with_generic_pointers(name))
}

/// What open libraries borrow from.
#[derive(Default)]
pub struct Shelf {
    context: Context,
    libclc: OnceCell<Vec<u8>>,
    libdevice: OnceCell<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Library {
    Own { part: usize },
    Libclc,
    Libdevice,
}

pub struct Libraries<'s> {
    shelf: &'s Shelf,
    session: &'s Session,
    own: [OnceCell<OwnedModule<'s>>; PARTS.len()],
    libclc: OnceCell<OwnedModule<'s>>,
    libdevice: OnceCell<OwnedModule<'s>>,
}

impl<'s> Libraries<'s> {
    pub fn new(shelf: &'s Shelf, session: &'s Session) -> Self {
        Self {
            shelf,
            session,
            own: [const { OnceCell::new() }; PARTS.len()],
            libclc: OnceCell::new(),
            libdevice: OnceCell::new(),
        }
    }

    /// Defines what `unit` declares and a library has. Returns whether there was anything.
    pub fn link<'c>(&self, unit: &mut OwnedModule<'c>, context: &'c Context) -> Reply<bool> {
        let mut linked = false;
        while let Some(piece) = self.next_piece(unit.ir())? {
            let piece = context
                .parse_bitcode(&piece)
                .ok_or_else(|| crash("a builtin's bitcode is damaged".to_owned()))?;
            run_directly("prepare-builtins", piece.ir());
            unit.link(piece)
                .map_err(|reason| crash(format!("linking builtins failed: {reason}")))?;
            linked = true;
        }
        Ok(linked)
    }

    /// From the first library that has any of the missing names: those, and all that they refer to.
    fn next_piece(&self, unit: Module<'_>) -> Reply<Option<Vec<u8>>> {
        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for function in unit.functions() {
            if !function.is_declaration() || !function.is_used() {
                continue;
            }
            let Some((library, name)) = self.find(&function.name())? else {
                continue;
            };
            // The calls keep their types, and `match-calls` casts their pointers.
            let callee = unit.declare(&name, function.function_type());
            if callee != function {
                function.replace_uses(callee.value());
                function.erase();
            }
            if callee.is_declaration() {
                wanted.entry(library).or_default().push(name);
            }
        }
        let Some((library, names)) = wanted.pop_first() else {
            return Ok(None);
        };
        let module = self.module(library)?;
        let roots: Vec<_> = names
            .iter()
            .filter_map(|name| module.ir().global(name))
            .collect();
        Ok(Some(
            module
                .extract(&References::default().closure(&roots))
                .to_bitcode(),
        ))
    }

    /// The library that has the builtin, and its name there.
    fn find(&self, name: &str) -> Reply<Option<(Library, String)>> {
        let names = [name.to_owned(), with_generic_pointers(name)];
        for name in &names {
            if let Ok(index) = SYMBOLS.binary_search_by_key(&name.as_str(), |(symbol, _)| symbol) {
                return Ok(Some((
                    Library::Own {
                        part: SYMBOLS[index].1,
                    },
                    name.clone(),
                )));
            }
        }
        let library = match name {
            _ if name.starts_with("_Z") => Library::Libclc,
            _ if name.starts_with("__nv_") => Library::Libdevice,
            _ => return Ok(None),
        };
        let module = self.module(library)?.ir();
        let is_exported = |global: Global<'_>| !global.is_declaration() && !global.is_local();
        let found = names
            .into_iter()
            .find(|name| module.global(name).is_some_and(is_exported));
        Ok(found.map(|name| (library, name)))
    }

    fn module(&self, library: Library) -> Reply<&OwnedModule<'s>> {
        let (slot, name, remedy) = match library {
            Library::Own { part } => (
                &self.own[part],
                "kpipe's device library",
                "build kpipe again",
            ),
            Library::Libclc => (
                &self.libclc,
                "libclc",
                "install it: `apt-get install libclc-22`",
            ),
            Library::Libdevice => (&self.libdevice, "libdevice", "run `kpipe setup`"),
        };
        if let Some(module) = slot.get() {
            return Ok(module);
        }
        let missing = |why: &str| {
            Failure::missing(
                Code::MissingTool
                    .error(format!("{name} {why}"))
                    .help(remedy),
            )
        };
        let read = |path: &Path, kept: &'s OnceCell<Vec<u8>>| -> Reply<&'s [u8]> {
            let bytes = std::fs::read(path).map_err(|error| {
                missing(&format!("at `{}` can't be read: {error}", path.display()))
            })?;
            Ok(kept.get_or_init(|| bytes))
        };
        let bitcode = match library {
            Library::Own { part } => PARTS[part],
            Library::Libclc => read(
                &find_libclc().ok_or_else(|| missing("was not found"))?,
                &self.shelf.libclc,
            )?,
            Library::Libdevice => read(&self.session.toolkit()?.libdevice, &self.shelf.libdevice)?,
        };
        let module = self
            .shelf
            .context
            .open_bitcode(bitcode)
            .ok_or_else(|| missing("is not bitcode that LLVM 22 reads"))?;
        Ok(slot.get_or_init(|| module))
    }
}

/// The mangled name of the overload for generic pointers, which serves every space, in SPIR's numbering too.
///
/// clang counts a qualifier that it doesn't spell among a name's substitutions, so their numbers stay.
fn with_generic_pointers(name: &str) -> String {
    ["PU3AS1", "PU3AS2", "PU3AS3", "PU3AS4"]
        .iter()
        .fold(name.to_owned(), |name, space| name.replace(space, "P"))
}
