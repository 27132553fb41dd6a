#pragma once

#include <string>

namespace clang {
class CompilerInstance;
}

// Whether the arguments ask for the program, with `-plugin-arg-kpipe program`, in place of the tree.
bool wantsProgram(const clang::CompilerInstance &Compiler);

// A CUDA source's kernels and all that they reach, as JSON. Its twin is driver/analysis/translate/src/source.
std::string describeProgram(clang::CompilerInstance &Compiler);
