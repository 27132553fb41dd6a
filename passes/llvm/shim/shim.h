// What the shim's files share. Each type here has its twin in src/ffi.rs.
#pragma once

#include "llvm-c/Core.h"
#include "llvm/ADT/StringRef.h"

// Borrowed bytes, valid for the call that they are passed to.
struct Text {
  const char *Data;
  size_t Size;

  llvm::StringRef ref() const { return {Data, Size}; }
};

inline Text text(llvm::StringRef S) { return {S.data(), S.size()}; }

enum class Level : uint32_t { Note, Warning, Error };

struct Message {
  Level Severity;
  Text Code, Body, Help, Symbol, File;
  uint32_t Line, Column;
};

struct MessageSink {
  void *State;
  void (*Put)(void *, const Message *);

  void operator()(const Message &M) const { Put(State, &M); }
  void error(llvm::StringRef Body, uint32_t Line = 0, uint32_t Column = 0) const {
    (*this)({Level::Error, {}, text(Body), {}, {}, {}, Line, Column});
  }
};

struct TextSink {
  void *State;
  void (*Put)(void *, Text);

  void operator()(llvm::StringRef S) const { Put(State, text(S)); }
};
