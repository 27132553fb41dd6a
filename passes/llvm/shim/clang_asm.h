// nvcc checks an asm statement only if it generates code for it, and clang checks each one that it parses.
#pragma once

#include "clang/Frontend/CompilerInstance.h"

class AsmErrors {
public:
  explicit AsmErrors(clang::CompilerInstance &Compiler) : Compiler(Compiler) {}

  // Whether this error is about an asm statement in a function that may never be needed.
  bool absorb(const clang::Diagnostic &, llvm::StringRef Body);
  // Makes each such statement a comment that holds its error, for a pass to report where a kernel reaches it.
  void mark();

private:
  struct Error {
    const clang::FunctionDecl *Function;
    clang::SourceLocation At;
    std::string Body;
  };

  clang::CompilerInstance &Compiler;
  std::vector<Error> Errors;
};
