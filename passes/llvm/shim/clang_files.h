#pragma once

#include "clang_job.h"

#include "llvm/Support/VirtualFileSystem.h"

// A file system that asks the job for every file, so that Rust knows the very bytes that clang reads.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystemOf(const ClangJob &);
