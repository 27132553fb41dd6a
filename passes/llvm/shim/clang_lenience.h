// Slips that nvcc reads as they are meant, and clang refuses.
#pragma once

#include "clang/Sema/Sema.h"

// Whether clang goes on after this error just as nvcc does without one.
bool isForgiven(const clang::Diagnostic &, const clang::Sema &);

// From now on, `f<T::Type>(x)` needs no `typename` where `f` takes a type there.
void supplyTypenames(clang::Sema &);

// From now on, an alias template in these namespaces that only renames a class template is that template.
// nvcc has it so, and it shows in the symbol of a kernel that takes the alias as a template argument.
void resolveRenamedTemplates(clang::ASTContext &, clang::DeclGroupRef);
