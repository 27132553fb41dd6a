// Records the files that clang reads, and those that it would have read had they been there.
#include "watched_files.h"
#include "shim.h"

#include <map>

using namespace llvm;

static thread_local std::map<std::string, bool> WasFound;

namespace {
struct Watched final : vfs::ProxyFileSystem {
  using ProxyFileSystem::ProxyFileSystem;

  ErrorOr<vfs::Status> status(const Twine &Path) override {
    auto Status = ProxyFileSystem::status(Path);
    if (!Status || !Status->isDirectory())
      WasFound[Path.str()] = bool(Status);
    return Status;
  }
  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &Path) override {
    auto File = ProxyFileSystem::openFileForRead(Path);
    WasFound[Path.str()] = bool(File);
    return File;
  }
};
} // namespace

IntrusiveRefCntPtr<vfs::FileSystem> watchedFileSystem() { return makeIntrusiveRefCnt<Watched>(vfs::getRealFileSystem()); }

extern "C" void kpipe_take_file_lookups(TextSink Found, TextSink Absent) {
  for (auto &[Path, Exists] : std::exchange(WasFound, {}))
    (Exists ? Found : Absent)(Path);
}
