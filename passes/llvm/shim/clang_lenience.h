// Slips that nvcc reads as they are meant, and clang refuses.
#pragma once

#include "clang/Sema/Sema.h"

// Whether clang goes on after this error just as nvcc does without one.
bool isForgiven(const clang::Diagnostic &, const clang::Sema &);

// From now on, `f<T::Type>(x)` needs no `typename` where `f` takes a type there.
void supplyTypenames(clang::Sema &);
