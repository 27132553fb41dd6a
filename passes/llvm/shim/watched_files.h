#pragma once

#include "llvm/Support/VirtualFileSystem.h"

// The real file system, with a record of what was looked for.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> watchedFileSystem();
