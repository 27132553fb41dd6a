// Users' files are to take nvcc's branches, and the toolchain's headers clang's, so each kind has macros of its own.
#pragma once

#include "clang_job.h"

#include "clang/Lex/Preprocessor.h"

std::unique_ptr<clang::PPCallbacks> swapUsersMacros(clang::Preprocessor &, const ClangJob &);
