// nvcc never constructs a `__shared__` variable, and clang refuses one whose constructor does something.
#pragma once

#include "clang/Frontend/CompilerInstance.h"

class SharedVariables {
public:
  explicit SharedVariables(clang::CompilerInstance &Compiler) : Compiler(Compiler) {}

  // Whether this is clang's refusal of a variable that `revive` will mend.
  bool absorb(const clang::Diagnostic &);
  // To be called on each token, and so between a declaration and its first use.
  void revive();

  // No token is read while a template is instantiated, so there the constructor is dropped beforehand.
  static void prepareTemplates(clang::Sema &);
  // Instantiates the types that only those constructors would have.
  static void completeTypes(clang::Sema &, clang::FunctionDecl &Instance);

private:
  clang::CompilerInstance &Compiler;
  clang::VarDecl *Refused = nullptr;
};
