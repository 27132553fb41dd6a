// Notes on a module's symbols what clang's tree knows of them, and IR doesn't.
#pragma once

#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"

void noteDeclarations(clang::CompilerInstance &, clang::CodeGenerator &);
