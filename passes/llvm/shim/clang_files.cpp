#include "clang_files.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace {
struct OpenFile final : vfs::File {
  vfs::Status Status;
  StringRef Contents;

  OpenFile(vfs::Status Status, StringRef Contents) : Status(std::move(Status)), Contents(Contents) {}
  ErrorOr<vfs::Status> status() override { return Status; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &Name, int64_t, bool NeedsNul, bool) override {
    if (NeedsNul)
      return MemoryBuffer::getMemBufferCopy(Contents, Name);
    return MemoryBuffer::getMemBuffer(Contents, Name.str(), /*RequiresNullTerminator=*/false);
  }
  std::error_code close() override { return {}; }
};

// Only clang's driver lists folders, and those come from the disk.
struct JobFiles final : vfs::ProxyFileSystem {
  const ClangJob &Job;

  explicit JobFiles(const ClangJob &Job) : ProxyFileSystem(vfs::getRealFileSystem()), Job(Job) {}

  ErrorOr<OpenFile> find(const Twine &Asked, bool Opens) {
    std::string Path = Asked.str();
    FoundFile Found{};
    Job.FindFile(Job.State, text(Path), Opens, Found);
    if (Found.Error)
      return std::error_code(Found.Error, std::generic_category());
    vfs::Status Status(Found.Name.Size ? Found.Name.ref() : StringRef(Path), {Found.Device, Found.Inode},
                       sys::toTimePoint(Found.Modified), 0, 0, Found.Size,
                       Found.IsFolder ? sys::fs::file_type::directory_file : sys::fs::file_type::regular_file,
                       sys::fs::all_all);
    Status.ExposesExternalVFSPath = Found.Name.Size;
    return OpenFile(Status, Found.Contents.ref());
  }

  ErrorOr<vfs::Status> status(const Twine &Path) override {
    auto File = find(Path, /*Opens=*/false);
    if (!File)
      return File.getError();
    return File->Status;
  }
  bool exists(const Twine &Path) override { return bool(status(Path)); }
  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &Path) override {
    auto File = find(Path, /*Opens=*/true);
    if (!File)
      return File.getError();
    return std::make_unique<OpenFile>(*File);
  }
  vfs::directory_iterator dir_begin(const Twine &Folder, std::error_code &Error) override {
    Job.see(Sighting::Listing, Folder.str());
    return ProxyFileSystem::dir_begin(Folder, Error);
  }
  ErrorOr<std::string> getCurrentWorkingDirectory() const override { return Job.CurrentFolder.ref().str(); }
};
} // namespace

IntrusiveRefCntPtr<vfs::FileSystem> fileSystemOf(const ClangJob &Job) { return makeIntrusiveRefCnt<JobFiles>(Job); }
