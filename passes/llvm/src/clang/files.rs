//! The files of a run. clang reads none by itself.

use std::ffi::CString;
use std::fs::Metadata;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use inkwell::memory_buffer::MemoryBuffer;
use llvm_sys::core::{
    LLVMCreateMemoryBufferWithContentsOfFile, LLVMDisposeMessage, LLVMGetBufferSize,
    LLVMGetBufferStart,
};

/// A file's bytes, wherever they lie.
pub type Contents = Rc<dyn AsRef<[u8]>>;

pub trait Files {
    /// If clang `opens` a file, the entry must have its contents.
    fn find(&self, path: &Path, opens: bool) -> io::Result<Entry>;

    /// What clang puts before a relative path to make it absolute, as it does in a precompiled header.
    fn current_folder(&self) -> PathBuf;

    /// Whether this file of a CUDA source sees [`super::Run::users_macros`].
    fn is_users(&self, file: &Path, is_system_header: bool) -> bool;
}

/// A file or a folder.
#[derive(Clone)]
#[non_exhaustive]
pub struct Entry {
    pub is_folder: bool,
    /// The same for all paths to one file.
    pub identity: (u64, u64),
    pub size: u64,
    /// In seconds since 1970.
    pub modified: i64,
    /// What clang is to call the file, if not by the path that it asked for.
    pub name: Option<PathBuf>,
    pub contents: Option<Contents>,
}

impl Entry {
    pub fn on_disk(metadata: &Metadata) -> Self {
        Self {
            is_folder: metadata.is_dir(),
            identity: (metadata.dev(), metadata.ino()),
            size: metadata.len(),
            modified: metadata.mtime(),
            name: None,
            contents: None,
        }
    }

    /// A folder that is on no disk. Each such file and folder needs a `number` of its own.
    pub fn virtual_folder(number: u64) -> Self {
        Self {
            is_folder: true,
            identity: (u64::MAX, number),
            size: 0,
            modified: 0,
            name: None,
            contents: None,
        }
    }

    pub fn virtual_file(number: u64, contents: Contents) -> Self {
        Self::virtual_folder(number).holding(contents)
    }

    #[must_use]
    pub fn holding(self, contents: Contents) -> Self {
        Self {
            is_folder: false,
            size: (*contents).as_ref().len() as u64,
            contents: Some(contents),
            ..self
        }
    }
}

/// A file of which only the pages that are used get read. It must be replaced, never rewritten.
pub fn map_file(path: &Path) -> Option<Contents> {
    struct Mapped<'b>(MemoryBuffer<'b>);

    impl AsRef<[u8]> for Mapped<'_> {
        fn as_ref(&self) -> &[u8] {
            let buffer = self.0.as_mut_ptr();
            // SAFETY: the buffer owns that many bytes for as long as it lives.
            unsafe { crate::ffi::borrow(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)) }
        }
    }

    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    let (mut buffer, mut error) = (std::ptr::null_mut(), std::ptr::null_mut());
    // SAFETY: LLVM sets either the buffer or the message, and hands it over.
    unsafe {
        if LLVMCreateMemoryBufferWithContentsOfFile(path.as_ptr(), &mut buffer, &mut error) != 0 {
            LLVMDisposeMessage(error);
            return None;
        }
        Some(Rc::new(Mapped(MemoryBuffer::new(buffer))))
    }
}
