// One run of clang, and the questions that it asks of Rust. Each type has its twin in src/clang/ffi.rs.
#pragma once

#include "shim.h"

struct FoundFile {
  // An `errno`. Unless it is 0, the rest is not set.
  int32_t Error;
  bool IsFolder;
  uint64_t Device, Inode, Size;
  int64_t Modified;
  // What clang is to call the file, if not by the path that it asked for.
  Text Name;
  // Only of a file that is being opened. It stays until the run ends.
  Text Contents;
};

struct ClangDiagnostic {
  Message Said;
  // As in clang's sources: `err_pp_file_not_found`.
  Text Id;
  const Text *Arguments;
  size_t ArgumentCount;
  bool IsFatal, IsPreprocessors;
  // Whether it arose in the body of a CUDA host function on which no device code can depend.
  bool InHostFunction;
  // Whether the shim undoes what clang refused.
  bool IsMended;
};

enum class Sighting : uint32_t {
  UserFile,
  SystemFile,
  // A folder whose entries were listed.
  Listing,
  // The name of a header that was looked for along the include path.
  SearchedHeader,
  // The text of a preprocessor condition, or a name that one tests.
  Condition,
  // The name of a macro that clang computes, such as `__TIME__`.
  BuiltinMacro,
};

// Calls of `Name` may also mean the overloads of `Wider` whose results have 64 bits.
struct WiderBuiltin {
  Text Name, Wider;
};

// A macro as users' CUDA files see it. The value is one number or name, or empty for no definition.
struct UsersMacro {
  Text Name, Value;
};

struct ClangJob {
  const char *const *Arguments;
  size_t ArgumentCount;
  // Read as if it stood at the end of the main file.
  Text Epilogue;
  // What clang puts before a relative path to make it absolute.
  Text CurrentFolder;
  const WiderBuiltin *WiderBuiltins;
  size_t WiderBuiltinCount;
  const UsersMacro *UsersMacros;
  size_t UsersMacroCount;
  // Null unless the syntax tree is wanted.
  const TextSink *Tree;
  MessageSink Findings;

  // The first argument of the functions below.
  const void *State;
  void (*FindFile)(const void *, Text Path, bool Opens, FoundFile &);
  // Returns whether the diagnostic is set aside, so that it doesn't stop the run.
  bool (*Diagnose)(const void *, const ClangDiagnostic &);
  void (*See)(const void *, Sighting, Text);
  bool (*IsUsersFile)(const void *, Text File, bool IsSystem);
  // Offered each literal of an asm statement's own syntax, with the one before it in the template. It puts
  // a new spelling, or nothing.
  void (*RespellAsm)(const void *, bool InTemplate, Text Before, Text Spelling, const TextSink &);

  void see(Sighting What, llvm::StringRef Which) const { See(State, What, text(Which)); }
};
