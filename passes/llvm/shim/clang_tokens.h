// What happens between clang's preprocessor and its parser.
#pragma once

#include "clang_job.h"
#include "clang_shared.h"

#include "clang/Frontend/CompilerInstance.h"

// Tells the job what the preprocessor sees, and lets it mend tokens. Conditions and searches are told only
// when precompiling, since they say for which flags the result holds.
void watchPreprocessor(clang::CompilerInstance &, const ClangJob &, SharedVariables &, bool IsPrecompiling);
