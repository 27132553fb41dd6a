// What nvcc's device pass does differently from clang's.
#pragma once

#include "clang_asm.h"
#include "clang_shared.h"
#include "shim.h"

#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"

// Keeps what is an error only to clang, or only in a host function, from stopping device code.
class HostErrors {
public:
  explicit HostErrors(clang::CompilerInstance &Compiler) : Shared(Compiler), Asm(Compiler), Compiler(Compiler) {}

  SharedVariables Shared;
  AsmErrors Asm;

  // Whether nvcc would not have given this error, which is then mended or needs no mending.
  bool absorb(const clang::Diagnostic &, llvm::StringRef Body);
  // The function being parsed or instantiated, if no device code can depend on its body.
  const clang::FunctionDecl *hostFunction() const;
  // Notes that an error in it was set aside.
  void blame(const clang::FunctionDecl &Function) { Faulty.insert(&Function); }
  bool hasFaults() const { return !Faulty.empty(); }
  // Lets clang carry on as if those errors had not been.
  void forget();
  // Whether the kernel was instantiated with a type or lambda from a host function that has errors.
  bool reach(const clang::FunctionDecl &Kernel) const;

private:
  bool reach(llvm::ArrayRef<clang::TemplateArgument>) const;

  clang::CompilerInstance &Compiler;
  llvm::SmallPtrSet<const clang::DeclContext *, 4> Faulty;
};

// Generates code once the whole file is parsed, and reports kernel templates and probes as findings.
std::unique_ptr<clang::ASTConsumer> deviceConsumer(clang::CompilerInstance &, std::unique_ptr<clang::CodeGenerator>,
                                                   HostErrors &, MessageSink Findings);

// Runs before `Writer`, and makes the precompiled header cheap to load.
std::unique_ptr<clang::ASTConsumer> lazyHeaderConsumer(clang::CompilerInstance &, HostErrors &,
                                                       std::unique_ptr<clang::ASTConsumer> Writer);
